/* Notices that the program may run where perf does not watch: on a core that came later. */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/clock.h"

#define INTERVAL_NS (500 * TL_MILLISECOND_NS)

struct unwatched_cores {
    int64_t looked_ns;
    bool found;
};

static void look_at(struct unwatched_cores *self, const struct tl_capture *capture, pid_t tid)
{
    struct tl_core_set allowed = tl_cores_allowed(tid);

    self->found |=
        !tl_cores_cover(tl_perf_cores(capture, tl_capture_watches_machine(capture)), &allowed);
}

static void look(struct unwatched_cores *self, const struct tl_capture *capture)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, capture->roster->by_tid);
    for (struct tl_task *task; !self->found && g_hash_table_iter_next(&each, NULL, (void **)&task);)
        look_at(self, capture, task->tid);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler != TL_SOURCE_NONE || capture->sampling.event;
}

static void poll_affinity(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct unwatched_cores *self = state;

    if (now_ns < self->looked_ns + INTERVAL_NS)
        return;
    self->looked_ns = now_ns;
    look(self, capture);
}

static void stop(void *state, struct tl_capture *capture)
{
    struct unwatched_cores *self = state;

    look(self, capture);
    /* It has left the roster, but has not been reaped yet. */
    look_at(self, capture, capture->pid);
    if (self->found)
        tl_capture_lacks(capture,
                         "The program got cores that were offline or outside its cpuset at "
                         "the start, and what it did there is not recorded.");
}

const struct tl_source tl_unwatched_cores_source = {
    sizeof(struct unwatched_cores), .wanted = wanted, .poll = poll_affinity, .stop = stop};
