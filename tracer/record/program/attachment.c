#include "attachment.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The leader may have ended before the others. Returns 0 if all have. */
static pid_t find_living_thread(pid_t pid)
{
    g_autoptr(GArray) tids = tl_procfs_list_threads(pid);

    for (unsigned i = 0; i < tids->len; i++) {
        if (tl_procfs_is_alive(pid, g_array_index(tids, pid_t, i)))
            return g_array_index(tids, pid_t, i);
    }
    return 0;
}

static GStrv read_command(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", tid);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *text = NULL;
    size_t size = 0;

    g_file_get_contents(path, &text, &size, NULL);
    /* A program that sets its title pads it with zeros. */
    while (size && !text[size - 1])
        size--;
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(words, text + at);
    if (!size)
        g_strv_builder_add(words, "process");
    return g_strv_builder_end(words);
}

static bool check_process(pid_t pid, pid_t living_tid, GError **error)
{
    g_autofree char *status = tl_procfs_read(pid, pid, "status");
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", living_tid);
    pid_t leader = (pid_t)tl_procfs_number(status, "\nTgid:", 0);

    if (!tl_procfs_is_ours())
        return tl_fail(error, "/proc is absent, or belongs to another PID namespace");
    if (!leader)
        return tl_fail(error, "there is no such process");
    if (leader != pid)
        return tl_fail(error, "it is a thread of process %d; give that id", leader);
    if (pid == getpid())
        return tl_fail(error, "that is the recorder itself");
    if (!living_tid)
        return tl_fail(error, "it has ended");
    /* The kernel asks the same of this link as of perf_event_open. */
    if (readlink(program, &(char){0}, 1) >= 0)
        return true;
    return tl_fail(error, errno == ENOENT ? "it is a kernel thread, or has ended"
                                          : "it belongs to another user, or has changed its "
                                            "identity or made itself undumpable; attach as root");
}

bool tl_attachment_open(struct tl_attachment *attachment, pid_t pid, GError **error)
{
    pid_t living_tid = find_living_thread(pid);

    if (!check_process(pid, living_tid, error)) {
        g_prefix_error(error, "cannot attach to %d: ", pid);
        return false;
    }
    *attachment = (struct tl_attachment){pid, .pid_fd = (int)syscall(SYS_pidfd_open, pid, 0)};
    if (attachment->pid_fd < 0)
        return tl_fail_errno(error, "cannot attach to %d", pid);
    attachment->command = read_command(living_tid);
    return true;
}

void tl_attachment_clear(struct tl_attachment *attachment)
{
    if (attachment->command)
        close(attachment->pid_fd);
    g_clear_pointer(&attachment->command, g_strfreev);
}

bool tl_attachment_lasts(const struct tl_attachment *attachment, struct tl_signal_catcher *signals)
{
    for (struct tl_caught_signal signal; tl_signals_next(signals, &signal);) {
        if (tl_signal_asks_to_end(signal.number))
            return false;
        if (signal.number == SIGTSTP)
            tl_signals_stop_self(SIGTSTP);
    }
    return poll(&(struct pollfd){attachment->pid_fd, POLLIN, 0}, 1, 0) == 0 &&
           (!attachment->deadline_ns || tl_now_ns() < attachment->deadline_ns);
}
