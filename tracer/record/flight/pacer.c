#include "pacer.h"

#include "tracer/record/system/clock.h"
#include "tracer/shared/shared.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#define LOWEST_PRIORITY_NICENESS 19
#define LOOK_INTERVAL_US (TL_SHARED_SCAN_INTERVAL_MS * 1000)
/* A poll has been missed by then. The kernel's smallest buffers hold little more. */
#define LATE_NS (2 * TL_SHARED_SCAN_INTERVAL_MS * TL_MILLISECOND_NS)
/* A machine that had no time for the recorder is likely to stay so for this long. */
#define RAISED_FOR_NS TL_SECOND_NS

struct tl_pacer {
    pthread_t thread;
    pid_t recorder_tid;
    int raised_niceness;
    _Atomic int64_t polled_ns, raised_until_ns;
    _Atomic bool is_lowered, is_ending;
};

static void set_niceness(const struct tl_pacer *pacer, int niceness)
{
    setpriority(PRIO_PROCESS, pacer->recorder_tid, niceness);
}

void tl_pacer_hurry(struct tl_pacer *pacer)
{
    if (pacer && atomic_exchange(&pacer->is_lowered, false))
        set_niceness(pacer, pacer->raised_niceness);
}

/* It takes no lock, so the recorder may fork meanwhile. */
static void *watch_recorder(void *context)
{
    struct tl_pacer *pacer = context;

    for (; !pacer->is_ending; usleep(LOOK_INTERVAL_US)) {
        int64_t now_ns = tl_now_ns();

        if (now_ns - pacer->polled_ns < LATE_NS)
            continue;
        /* Whatever the flag says: the recorder may have lost its core while it changed both. */
        pacer->raised_until_ns = now_ns + RAISED_FOR_NS;
        set_niceness(pacer, pacer->raised_niceness);
        pacer->is_lowered = false;
    }
    return NULL;
}

/* Only the right to raise a priority gives a thread a lesser niceness than it has. */
static bool may_raise_priority(int niceness)
{
    return setpriority(PRIO_PROCESS, 0, niceness - 1) == 0 &&
           setpriority(PRIO_PROCESS, 0, niceness) == 0;
}

struct tl_pacer *tl_pacer_create(void)
{
    struct tl_pacer *pacer = g_new0(struct tl_pacer, 1);

    pacer->recorder_tid = gettid();
    pacer->raised_niceness = getpriority(PRIO_PROCESS, 0);
    pacer->polled_ns = tl_now_ns();
    if (pacer->raised_niceness <= -NZERO || !may_raise_priority(pacer->raised_niceness) ||
        pthread_create(&pacer->thread, NULL, watch_recorder, pacer) != 0)
        g_clear_pointer(&pacer, g_free);
    return pacer;
}

void tl_pacer_destroy(struct tl_pacer *pacer)
{
    if (!pacer)
        return;
    pacer->is_ending = true;
    set_niceness(pacer, pacer->raised_niceness);
    pthread_join(pacer->thread, NULL);
    g_free(pacer);
}

void tl_pacer_note_poll(struct tl_pacer *pacer, int64_t now_ns)
{
    if (!pacer)
        return;
    pacer->polled_ns = now_ns;
    if (now_ns >= pacer->raised_until_ns && !atomic_exchange(&pacer->is_lowered, true))
        set_niceness(pacer, LOWEST_PRIORITY_NICENESS);
}
