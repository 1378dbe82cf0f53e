/* The threads that a process has when the recorder attaches, and what attaching cannot see. */
#include "tracer/record/capture/roster.h"
#include "tracer/record/capture/source.h"
#include "tracer/record/system/procfs.h"

#include <unistd.h>

static void meet_thread(struct tl_capture *capture, pid_t tid)
{
    struct tl_place place = {TL_STREAM_POLLED, capture->start_ns};
    g_autofree char *name = tl_procfs_read(capture->pid, tid, "comm");
    struct tl_task_status status;

    if (!name || !tl_procfs_status(capture->pid, tid, &status) || status.exiting)
        return;

    struct tl_task *task = tl_roster_begin(capture->roster, place, capture->pid, tid, -1);

    task->found = true;
    task->blocked = status.state != 'R';
    task->cpu = status.cpu < capture->machine.cpu_count ? status.cpu : -1;
    tl_roster_name(capture->roster, place, task, g_strchomp(name), false);
    if (capture->scheduler != TL_SOURCE_NONE)
        TL_CTF_WRITE(capture->ctf, place, task_found, .tid = tid, .runnable = !task->blocked,
                     .cpu = status.cpu);
}

/* The master of a forking server does little, and would pass for an idle server. */
static void tell_of_children(struct tl_capture *capture, const GArray *tids)
{
    unsigned count = 0;
    pid_t first = 0;

    for (unsigned i = 0; i < tids->len; i++) {
        g_autoptr(GArray) children =
            tl_procfs_list_children(capture->pid, g_array_index(tids, pid_t, i));

        for (unsigned j = 0; j < children->len; j++) {
            pid_t child = g_array_index(children, pid_t, j);

            if (child != getpid() && tl_procfs_is_alive(child, child) && count++ == 0)
                first = child;
        }
    }
    if (count)
        tl_capture_lacks(
            capture, "It already had %u child %s, left out here; attach to each, as with --pid %d.",
            count, count == 1 ? "process" : "processes", first);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->options->pid;
}

static void join(void *state G_GNUC_UNUSED, struct tl_capture *capture)
{
    g_autoptr(GArray) tids = tl_procfs_list_threads(capture->pid);

    for (unsigned i = 0; i < tids->len; i++)
        meet_thread(capture, g_array_index(tids, pid_t, i));
    capture->roster->processes_begun = 1;
    if (tl_capture_traces_futexes(capture))
        tl_capture_lacks(capture,
                         "Attached, so locks are seen only where they sleep in the kernel: "
                         "no acquisition counts, spinning or file names, and a holder is "
                         "named by where it released. Launch the program for those.");
    else if (!capture->options->no_contention)
        tl_capture_lacks(capture,
                         "Attached without kernel tracepoints, so there are no locks, wakers, wait "
                         "stacks or file names: %s. Launch the program for locks and names.",
                         capture->tracepoints_refusal ? capture->tracepoints_refusal->message
                                                      : "--scheduler chose another source");
    tell_of_children(capture, tids);
}

const struct tl_source tl_present_tasks_source = {.wanted = wanted, .join = join};
