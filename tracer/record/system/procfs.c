#include "procfs.h"

#include <unistd.h>

bool tl_read_number(const char *path, int64_t *number)
{
    g_autofree char *text = NULL;
    char *end;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    *number = g_ascii_strtoll(text, &end, 10);
    return end != text;
}

bool tl_procfs_is_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);

    return self && g_ascii_strtoll(self, NULL, 10) == getpid();
}

char *tl_procfs_read(pid_t pid, pid_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, tid, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

bool tl_procfs_status(pid_t pid, pid_t tid, struct tl_task_status *status)
{
    // clang-format off
    enum { STATE = 0, FLAGS = 6, CPU = 36, FLAG_EXITING = 4 };
    // clang-format on
    g_autofree char *stat = tl_procfs_read(pid, tid, "stat");
    /* The state follows the name, which may itself hold parentheses. */
    const char *name_end = g_strrstr(stat ?: "", ") ");
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);

    if (g_strv_length(fields) <= CPU)
        return false;
    *status = (struct tl_task_status){fields[STATE][0],
                                      g_ascii_strtoull(fields[FLAGS], NULL, 10) & FLAG_EXITING,
                                      (int)g_ascii_strtoll(fields[CPU], NULL, 10)};
    return true;
}

bool tl_procfs_is_alive(pid_t pid, pid_t tid)
{
    struct tl_task_status status;

    return tl_procfs_status(pid, tid, &status) && !status.exiting;
}

char tl_procfs_state(pid_t pid, pid_t tid)
{
    struct tl_task_status status;

    return tl_procfs_status(pid, tid, &status) ? status.state : '\0';
}

const char *tl_procfs_value(const char *text, const char *key)
{
    const char *at = text ? strstr(text, key) : NULL;

    return at ? at + strlen(key) + strspn(at + strlen(key), " \t") : NULL;
}

int64_t tl_procfs_number(const char *text, const char *key, int64_t if_absent)
{
    const char *value = tl_procfs_value(text, key);

    return value ? g_ascii_strtoll(value, NULL, 10) : if_absent;
}

int64_t tl_procfs_count_switches(pid_t pid, pid_t tid)
{
    g_autofree char *status = tl_procfs_read(pid, tid, "status");

    return status ? tl_procfs_number(status, TL_STATUS_SLEEPS, 0) +
                        tl_procfs_number(status, TL_STATUS_PREEMPTIONS, 0)
                  : -1;
}

bool tl_procfs_handles_signals(pid_t pid)
{
    static const int usual[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGIO};
    g_autofree char *status = tl_procfs_read(pid, pid, "status");
    uint64_t caught = g_ascii_strtoull(tl_procfs_value(status, "\nSigCgt:") ?: "", NULL, 16);

    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (caught >> (usual[i] - 1) & 1)
            return true;
    }
    return false;
}

static void append_id(GArray *ids, const char *text)
{
    pid_t id = (pid_t)g_ascii_strtoll(text, NULL, 10);

    if (id > 0)
        g_array_append_val(ids, id);
}

GArray *tl_procfs_list_threads(pid_t pid)
{
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        append_id(tids, name);
    return tids;
}

GArray *tl_procfs_list_children(pid_t pid, pid_t tid)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *text = tl_procfs_read(pid, tid, "children");
    g_auto(GStrv) words = g_strsplit(text ?: "", " ", -1);

    for (char **word = words; *word; word++)
        append_id(pids, *word);
    return pids;
}
