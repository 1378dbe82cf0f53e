#include "hold_sums.h"

#include "tracer/preload/output/emit.h"

/* The analyzer spreads a sum's held time evenly over it, so a sum is kept this short. */
#define MAX_SUM_NS 1000000

/* The lock's word of waiters during each sum. While that is unchanged, so are the waiters. */
static __thread uint64_t summed_waiters[TL_MAX_SUMMED_HOLDS];
/* A bit for each sum that is open. */
static __thread unsigned open_sums;

static void close_sum(unsigned index)
{
    struct tl_hold_record *sum = &tl_self.slot->summed_holds[index];
    struct tl_deferred deferred = {.type = TL_RECORD_hold, .record.hold = *sum};
    open_sums &= ~(1U << index);
    sum->count = 0;
    if (deferred.record.hold.count > 0)
        tl_defer(&deferred);
}

void tl_hold_sums_close(void)
{
    while (open_sums != 0)
        close_sum(__builtin_ctz(open_sums));
}

/* The sum for that lock and those sites, or else a free place. A thread often alternates between
 * sites. */
static unsigned find_sum(const struct tl_held_lock *held, uint32_t released_at)
{
    for (unsigned index = 0; index < TL_MAX_SUMMED_HOLDS; index++) {
        const struct tl_hold_record *sum = &tl_self.slot->summed_holds[index];
        if (sum->count > 0 && sum->object == held->origin.object &&
            sum->taken_at == held->origin.stack && sum->released_at == released_at &&
            sum->flags == held->flags)
            return index;
    }
    if (open_sums == (1U << TL_MAX_SUMMED_HOLDS) - 1)
        tl_hold_sums_close();
    return __builtin_ctz(~open_sums);
}

void tl_hold_sums_add(const struct tl_release *release, uint32_t released_at)
{
    const struct tl_held_lock *held = &release->held;
    uint64_t held_ns = held->begin_ns ? release->end_ns - held->begin_ns : 0;
    unsigned index = find_sum(held, released_at);
    struct tl_hold_record *sum = &tl_self.slot->summed_holds[index];
    if (sum->count > 0 && release->waiters == summed_waiters[index] && sum->begin_ns != 0 &&
        held->begin_ns >= sum->end_ns && release->end_ns - sum->begin_ns <= MAX_SUM_NS) {
        sum->end_ns = release->end_ns;
        sum->held_ns += held_ns;
        sum->count++;
        return;
    }
    close_sum(index);
    *sum = (struct tl_hold_record){
        .tid = tl_self.tid,
        .begin_ns = held->begin_ns,
        .end_ns = release->end_ns,
        .held_ns = held_ns,
        .count = 1,
        .object = held->origin.object,
        .taken_at = held->origin.stack,
        .released_at = released_at,
        .flags = held->flags,
    };
    summed_waiters[index] = release->waiters;
    open_sums |= 1U << index;
}
