/* Tells which processes are Go programs. Most never load the wrappers, so none can say it itself.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/capture/source.h"
#include "tracer/record/system/procfs.h"

#include <threadlane/recording.h>

struct go_programs {
    GHashTable *inspected;                /* pids */
    unsigned task_count, processes_begun; /* at the last poll */
};

static bool wanted(const struct tl_capture *capture G_GNUC_UNUSED)
{
    return tl_procfs_is_ours();
}

static void begin(void *state, struct tl_capture *capture G_GNUC_UNUSED)
{
    ((struct go_programs *)state)->inspected = g_hash_table_new(NULL, NULL);
}

static void inspect(struct tl_capture *capture, const struct tl_task *task, int64_t now_ns)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/exe", task->pid, task->tid);

    if (tl_executable_inspect(path).is_go)
        tl_ctf_write_record(capture->ctf, (struct tl_place){TL_STREAM_DEFINITIONS, now_ns},
                            TL_RECORD_runtime,
                            &(struct tl_runtime_record){task->pid, TL_RUNTIME_GO, "",
                                                        "its scheduler parks them by itself"});
}

static gboolean has_ended(void *pid, void *value G_GNUC_UNUSED, void *roster)
{
    return !tl_roster_find_process(roster, GPOINTER_TO_INT(pid));
}

/* Go always starts threads, so the many processes of a script or a build need no look. */
static void poll_roster(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct go_programs *self = state;
    struct tl_roster *roster = capture->roster;
    GHashTableIter each;
    struct tl_task *task;

    if (self->task_count == g_hash_table_size(roster->by_tid) &&
        self->processes_begun == roster->processes_begun)
        return;
    self->task_count = g_hash_table_size(roster->by_tid);
    self->processes_begun = roster->processes_begun;
    g_hash_table_foreach_remove(self->inspected, has_ended, roster);
    g_hash_table_iter_init(&each, roster->by_tid);
    while (g_hash_table_iter_next(&each, NULL, (void **)&task)) {
        if (task->tid != task->pid && !task->left_out &&
            g_hash_table_add(self->inspected, GINT_TO_POINTER(task->pid)))
            inspect(capture, task, now_ns);
    }
}

static void clear(void *state)
{
    g_clear_pointer(&((struct go_programs *)state)->inspected, g_hash_table_unref);
}

const struct tl_source tl_go_programs_source = {sizeof(struct go_programs), .wanted = wanted,
                                                .begin = begin, .poll = poll_roster,
                                                .clear = clear};
