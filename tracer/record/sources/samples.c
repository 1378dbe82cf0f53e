/* Samples of the program's stacks. They are unwound here, so that only addresses are stored. */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/stacks/stacks.h"
#include "tracer/record/system/failure.h"
#include "tracer/runtimes/cpython/positions.h"

#include <inttypes.h>

/* It holds a few of the largest samples, and fits what perf grants any user for each core. */
#define LEAST_RING_BYTES (256 << 10)
/* It holds one light sample, which wakes the recorder long before the next. */
#define LEAST_LIGHT_RING_BYTES (64 << 10)

struct samples {
    bool throttled;
    struct tl_cpython_positions *python;
};

/* Without scheduler data, a sample can be the first news of a thread. */
static bool meet_thread(struct tl_capture *capture, const struct tl_perf_record *record)
{
    if (tl_roster_find(capture->roster, record->tid))
        return true;
    if (capture->scheduler != TL_SOURCE_NONE || record->tid <= 0)
        return false;
    if (record->tid != capture->pid)
        tl_roster_begin(capture->roster, record->place, record->pid, record->tid, -1);
    return true;
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    ((struct samples *)state)->throttled |= record->type == PERF_RECORD_THROTTLE;
    if (record->type != PERF_RECORD_SAMPLE || !meet_thread(capture, record))
        return;

    const struct tl_task *task = tl_roster_find(capture->roster, record->tid);

    if (task && task->paused)
        return;

    struct tl_snapshot snapshot = tl_snapshot_parse(record->body);
    bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    uint32_t stack = tl_stacks_capture(capture->stacks, record->pid, record->place.time_ns,
                                       &snapshot, in_kernel);

    tl_cpython_positions_note(&((struct samples *)state)->python, capture->stacks, record->pid,
                              record->tid);
    capture->sampling.too_deep += capture->stacks->outgrew_copy;
    TL_CTF_WRITE(capture->ctf, record->place, sample, .tid = record->tid, .stack = stack);
}

static void count_loss(void *state G_GNUC_UNUSED, struct tl_capture *capture,
                       const struct tl_loss_record *loss)
{
    capture->sampling.lost += loss->count;
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->sampling.event;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    const struct tl_sampling *sampling = &capture->sampling;
    struct tl_perf_request request = {
        .attributes = {.type = sampling->event->type,
                       .config = sampling->event->config,
                       .sample_period = sampling->period,
                       .exclude_kernel = !sampling->kernel,
                       .exclude_idle = tl_capture_samples_machine(capture)},
        .machine_wide = tl_capture_samples_machine(capture),
        .staggered = tl_capture_samples_machine(capture),
        .least_ring_bytes = sampling->light ? LEAST_LIGHT_RING_BYTES : LEAST_RING_BYTES,
        .spare = sampling->light,
        .handler = handle,
        .on_loss = count_loss,
        .state = state,
    };

    if (capture->executable.gains_privileges)
        return tl_fail(error, "cannot sample: the kernel hides a program that gains privileges");
    /* Python's frames are read when a sample is handled, so that has to be at once. */
    request.attributes.wakeup_watermark = capture->executable.is_python;
    tl_snapshot_request(&request.attributes, sampling->stack_bytes);
    return tl_perf_open(capture->perf, &request, error);
}

static void stop(void *state, struct tl_capture *capture)
{
    /* The manifest counts lost light samples, and the profile says how much the rest cover. */
    if (capture->sampling.light)
        return;
    if (capture->sampling.lost)
        tl_capture_lost(capture,
                        "The kernel dropped %" PRIu64 " samples; sample less often, lower "
                        "--sample-stack-size, or raise --scheduler-buffer-size and `ulimit -l`.",
                        capture->sampling.lost);
    if (((struct samples *)state)->throttled)
        tl_capture_lacks(capture, "The kernel took fewer samples than asked for, to stay within "
                                  "kernel.perf_event_max_sample_rate; sample less often.");
}

static void clear(void *state)
{
    tl_cpython_positions_destroy(((struct samples *)state)->python);
}

const struct tl_source tl_samples_source = {sizeof(struct samples), .wanted = wanted,
                                            .start = start, .stop = stop, .clear = clear};
