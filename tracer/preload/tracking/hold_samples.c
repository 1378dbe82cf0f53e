#include "hold_samples.h"

/* The period, in holds, is a power of two. Half as much again still fits `untimed`. */
#define MAX_PERIOD_LOG 14
/* A site is sampled about this often, and less often while the thread has many busy sites. */
#define LEAST_INTERVAL_US 1000
#define SAMPLES_PER_REVIEW 64
/* The first hold of this many sites is timed. A program can have millions, each used once. */
#define EAGER_SITES 128

static __thread uint32_t slowness_log, reviewed_us, samples_since_review;

static unsigned log_of(uint32_t number)
{
    return 31 - __builtin_clz(number | 1);
}

/* A fixed period could keep step with a pattern in the program. */
static uint32_t random_below(uint32_t limit, uint64_t seed)
{
    return (seed * 0x9e3779b97f4a7c15 >> 40) % limit;
}

void tl_hold_sample_plan_first(struct tl_shared_tally *tally, uint32_t rank)
{
    tally->period_log = log_of(2 * rank / EAGER_SITES);
    tally->untimed = (int16_t)random_below(1U << tally->period_log, rank);
}

/* Keeps the whole thread near one sample for each LEAST_INTERVAL_US. */
static void review_pace(uint32_t now_us)
{
    if (++samples_since_review < SAMPLES_PER_REVIEW)
        return;
    uint32_t spacing_us = (now_us - reviewed_us) / SAMPLES_PER_REVIEW;
    if (spacing_us < LEAST_INTERVAL_US / 2 && slowness_log < MAX_PERIOD_LOG)
        slowness_log++;
    else if (spacing_us > LEAST_INTERVAL_US * 2 && slowness_log > 0)
        slowness_log--;
    reviewed_us = now_us;
    samples_since_review = 0;
}

static void plan_next(struct tl_shared_tally *tally, uint64_t now_ns)
{
    uint32_t now_us = now_ns / 1000;
    int shortfall_log =
        (int)(log_of(LEAST_INTERVAL_US) + slowness_log) - (int)log_of(now_us - tally->timed_us);
    /* A burst may end at once, so the period grows at most fourfold at a time. */
    int period_log = tally->period_log + (shortfall_log > 2 ? 2 : shortfall_log);

    tally->period_log = period_log < 0                ? 0
                        : period_log > MAX_PERIOD_LOG ? MAX_PERIOD_LOG
                                                      : period_log;
    tally->timed_us = now_us;
    uint32_t period = 1U << tally->period_log;
    tally->untimed = (int16_t)(period > 1 ? period / 2 - 1 + random_below(period + 1, now_ns) : 0);
    review_pace(now_us);
}

void tl_hold_sample_begin(struct tl_shared_tally *tally, struct tl_holding *holding)
{
    holding->address |= TL_HOLDING_TIMED;
    holding->tally = tally;
    /* The first reading brings the clock's code and data into the cache. */
    tl_now_ns();
    uint64_t before_ns = tl_now_ns(), now_ns = tl_now_ns();
    /* Leaves out what reading the clock takes, which is longer than many a hold. */
    holding->timed_ns = now_ns + (now_ns - before_ns);
}

void tl_hold_sample_end(const struct tl_holding *holding, const struct tl_held_lock *held,
                        struct tl_hold_sample_record *sample)
{
    uint64_t end_ns = tl_now_ns();
    struct tl_shared_tally *tally = holding->tally;

    *sample = (struct tl_hold_sample_record){
        .tid = tl_self.tid,
        .begin_ns = holding->timed_ns < end_ns ? holding->timed_ns : end_ns,
        .end_ns = end_ns,
        .count = 1U << tally->period_log,
        .object = held->origin.object,
        .taken_at = held->origin.stack,
        .flags = held->flags & TL_HOLD_SHARED,
    };
    if (end_ns - sample->begin_ns < TL_LONG_HOLD_NS) {
        plan_next(tally, end_ns);
        return;
    }
    tally->period_log = 0;
    tally->untimed = 0;
    tally->timed_us = end_ns / 1000;
}
