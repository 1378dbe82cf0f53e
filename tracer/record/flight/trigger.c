#include "trigger.h"

#include "tracer/record/system/clock.h"

/* A snapshot shows this much of what followed a stall. */
#define AFTERMATH_NS (250 * TL_MILLISECOND_NS)
/* The end of a stall is awaited for this long. */
#define PATIENCE_NS (5 * TL_SECOND_NS)
/* A stall that goes on is told again within this time. */
#define RETOLD_NS (6 * TL_SECOND_NS)
/* Ever more threads run into a hang, and their snapshots must not displace that of its beginning.
 */
#define BACKOFF_FACTOR 4

static int64_t length_ns(struct tl_stall stall)
{
    return stall.end_ns - stall.begin_ns;
}

void tl_trigger_notice(struct tl_trigger *trigger, struct tl_stall stall, int64_t now_ns)
{
    int64_t due_ns = now_ns + (stall.goes_on ? PATIENCE_NS : AFTERMATH_NS);

    if (length_ns(stall) < trigger->least_ns || stall.end_ns <= trigger->saved_ns)
        return;
    if (stall.goes_on && stall.begin_ns <= trigger->saved_going_ns) {
        trigger->hanging_ns = now_ns;
        return;
    }
    if (!trigger->pending.end_ns) {
        trigger->first_ns = stall.begin_ns;
        trigger->due_ns = due_ns;
        trigger->has_ended = false;
    }
    trigger->first_ns = MIN(trigger->first_ns, stall.begin_ns);
    trigger->due_ns = MIN(trigger->due_ns, due_ns);
    trigger->has_ended |= !stall.goes_on;
    if (stall.goes_on)
        trigger->latest_going_ns = MAX(trigger->latest_going_ns, stall.begin_ns);
    if (length_ns(stall) >= length_ns(trigger->pending))
        trigger->pending = stall;
}

bool tl_trigger_fires(struct tl_trigger *trigger, int64_t kept_from_ns, int64_t now_ns,
                      struct tl_stall *stall)
{
    if (!trigger->pending.end_ns)
        return false;

    bool joins_hang =
        !trigger->has_ended && trigger->hanging_ns && now_ns - trigger->hanging_ns < RETOLD_NS;
    int64_t interval_ns = joins_hang ? trigger->backoff_ns : trigger->interval_ns;

    if (trigger->saved_ns && now_ns - trigger->saved_ns < interval_ns) {
        if (trigger->pending.end_ns < kept_from_ns) {
            trigger->missed += trigger->has_ended;
            trigger->pending = (struct tl_stall){0};
        }
        return false;
    }
    if (now_ns < trigger->due_ns && trigger->first_ns >= kept_from_ns)
        return false;
    *stall = trigger->pending;
    trigger->pending = (struct tl_stall){0};
    trigger->saved_ns = now_ns;
    trigger->saved_going_ns = trigger->latest_going_ns;
    trigger->backoff_ns = interval_ns * BACKOFF_FACTOR;
    return true;
}
