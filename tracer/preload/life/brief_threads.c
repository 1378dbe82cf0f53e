#include "brief_threads.h"

#include <stdatomic.h>

/* LTTng's few microseconds are under a percent of a thread that runs for longer. */
#define BRIEF_NS 1000000
/* After this many brief threads in a row, a place's threads use the queue. */
#define LEAST_STREAK 64
/* Stack ids are consecutive. A collision or a race only picks LTTng or the queue wrongly. */
#define PLACES 256

static _Atomic uint8_t streaks[PLACES];

void tl_brief_threads_note_end(uint32_t created_at, uint64_t cpu_ns)
{
    _Atomic uint8_t *streak = &streaks[created_at % PLACES];
    uint8_t length = *streak;
    if (cpu_ns >= BRIEF_NS)
        *streak = 0;
    else if (length < LEAST_STREAK)
        *streak = length + 1;
}

bool tl_brief_threads_come_from(uint32_t created_at)
{
    return streaks[created_at % PLACES] >= LEAST_STREAK;
}
