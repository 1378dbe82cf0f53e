/*
 * Names every block of the program's threads, from the kernel's call chain at the switch. Tracing
 * system calls would do too, but slows each call of every process on the machine.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/kernel_calls.h"
#include "tracer/record/perf/tracefs.h"

struct kernel_reasons {
    struct tl_kernel_calls *calls;
};

struct call_chain {
    uint64_t depth;
    uint64_t addresses[];
};

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct kernel_reasons *self = state;
    struct tl_task *task = tl_roster_find(capture->roster, record->tid);
    const struct call_chain *chain = (const void *)record->body;

    if (!task || record->type != PERF_RECORD_SAMPLE)
        return;

    const char *reason = tl_kernel_calls_name(self->calls, chain->addresses, chain->depth);

    capture->roster->blocks_beyond_futexes += g_strcmp0(reason, "futex") != 0;
    /* The switch itself is a record of another feed, which may come before or after this one. */
    if (!task->blocked)
        task->coming_reason = reason;
    else if (reason)
        tl_roster_name_block(capture->roster, record->place, task, reason);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_TRACEPOINTS;
}

/* Where the kernel's symbols are hidden, long blocks are still named from /proc. */
static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct kernel_reasons *self = state;
    struct tl_tracepoint switching;

    self->calls = tl_kernel_calls_load();
    if (!self->calls)
        return true;
    if (!tl_tracepoint_find("sched/sched_switch", (const char *[]){NULL}, &switching, error))
        return false;

    struct tl_perf_request request = {
        .attributes = tl_tracepoint_attributes(&switching),
        .filter = "prev_state & 3", /* asleep, interruptibly or not */
        .machine_wide = tl_capture_watches_machine(capture),
        .sheddable = true,
        .handler = handle,
        .state = self,
    };

    request.attributes.sample_type = PERF_SAMPLE_CALLCHAIN;
    request.attributes.exclude_callchain_user = true;
    capture->names_blocks = true;
    return tl_perf_open(capture->perf, &request, error);
}

static void clear(void *state)
{
    struct kernel_reasons *self = state;

    tl_kernel_calls_destroy(self->calls);
}

const struct tl_source tl_kernel_reasons_source = {sizeof(struct kernel_reasons), .wanted = wanted,
                                                   .start = start, .clear = clear};
