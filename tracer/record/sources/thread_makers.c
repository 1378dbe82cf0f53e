/*
 * Keeps the samples of a thread that starts many short ones.
 *
 * When a core passes between two threads with the same inherited events, the kernel swaps their
 * events rather than stop and start them. The time towards the maker's next sample then ends with
 * each short thread. One event that is not inherited makes the maker differ from them.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A pool that is started once keeps the swap, which makes its switches cheaper. */
#define LEAST_ENDED_CHILDREN 16

struct thread_makers {
    GHashTable *events; /* by tid: the descriptor of that event, or -1 */
};

static void close_event(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

static int open_own_event(pid_t tid)
{
    struct perf_event_attr attributes =
        TL_PERF_RECORDS(.size = sizeof attributes, .disabled = true);

    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static gboolean has_ended(void *tid, void *fd G_GNUC_UNUSED, void *roster)
{
    return !tl_roster_find(roster, GPOINTER_TO_INT(tid));
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->sampling.event && !tl_capture_samples_machine(capture);
}

static bool start(void *state, struct tl_capture *capture G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
    ((struct thread_makers *)state)->events = g_hash_table_new_full(NULL, NULL, NULL, close_event);
    return true;
}

static void open_for_makers(void *state, struct tl_capture *capture, int64_t now_ns G_GNUC_UNUSED)
{
    struct thread_makers *self = state;
    GHashTableIter each;
    struct tl_task *task;

    g_hash_table_foreach_remove(self->events, has_ended, capture->roster);
    g_hash_table_iter_init(&each, capture->roster->by_tid);
    for (void *tid; g_hash_table_iter_next(&each, &tid, (void **)&task);) {
        if (task->ended_children >= LEAST_ENDED_CHILDREN &&
            !g_hash_table_contains(self->events, tid))
            g_hash_table_insert(self->events, tid, GINT_TO_POINTER(open_own_event(task->tid)));
    }
}

static void clear(void *state)
{
    g_hash_table_unref(((struct thread_makers *)state)->events);
}

const struct tl_source tl_thread_makers_source = {sizeof(struct thread_makers), .wanted = wanted,
                                                  .start = start, .poll = open_for_makers,
                                                  .clear = clear};
