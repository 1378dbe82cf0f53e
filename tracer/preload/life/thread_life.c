#include "thread_life.h"

#include "brief_threads.h"
#include "last_clocks.h"
#include "pausing.h"
#include "tracer/preload/base/collector.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/output/lttng.h"
#include "tracer/preload/tracking/frames.h"
#include "tracer/preload/tracking/hold_sums.h"
#include "tracer/preload/tracking/marks.h"
#include "tracer/preload/tracking/sites.h"
#include "tracer/preload/tracking/stacks.h"
#include "tracer/preload/tracking/waits.h"

#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static __thread const struct tl_thread_origin *starting_origin;
static __thread unsigned destructor_rounds;
static __thread uint32_t created_at;
static pthread_key_t end_key;

static bool take_slot(void)
{
    tl_self.tid = tl_process_find_tid();
    tl_self.own_tid = tl_process.is_in_nested_namespace ? gettid() : tl_self.tid;
    struct tl_thread_slot *slot = tl_self.tid ? tl_layout_take_slot(tl_process.shared) : NULL;
    if (!slot) {
        tl_process_count_shortfall(tl_self.tid ? TL_SHORT_OF_THREAD_SLOTS : TL_SHORT_OF_THREAD_IDS);
        return false;
    }
    slot->pid = tl_process.pid;
    slot->tid = tl_self.tid;
    slot->own_tid = tl_self.own_tid;
    slot->begin_ns = tl_now_ns();
    slot->state = TL_SLOT_LIVE;
    tl_thread_flip_ownership(slot);
    tl_self.slot = slot;
    return true;
}

void tl_thread_record_name(bool is_new_program)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    TL_EMIT(task_name, .tid = tl_self.tid, .name = name, .exec = is_new_program);
}

/* In a forked child, what the thread has in its variables is its parent's. */
static bool begin_life(void)
{
    bool is_forked = tl_self.life != 0;
    struct tl_thread_origin origin = {.creator_tid = tl_self.tid, .created_at = tl_self.forked_at};
    if (starting_origin)
        origin = *starting_origin;
    tl_self.life = tl_process.life;
    tl_self.slot = NULL;
    tl_self.held_count = 0;
    tl_self.may_use_lttng = origin.may_use_lttng && !tl_brief_threads_come_from(origin.created_at);
    created_at = origin.created_at;
    tl_wait_forget();
    tl_sites_release();
    if (!take_slot())
        return false;
    pthread_setspecific(end_key, &tl_self);
    /* After vfork() or posix_spawn(), and without perf, nothing else tells of the parent. */
    if (!origin.creator_tid && tl_self.tid == tl_process.pid && !tl_process.is_in_nested_namespace)
        origin.creator_tid = getppid();

    /* LTTng allocates at a thread's first event, so let that be now, with no lock held. */
    TL_EMIT(thread, .tid = tl_self.tid, .pid = tl_process.pid, .creator_tid = origin.creator_tid,
            .begin_ns = origin.created_ns ?: tl_self.slot->begin_ns, .routine = origin.routine,
            .created_at = origin.created_at);
    tl_thread_record_name(!is_forked && tl_self.tid == tl_process.pid);
    tl_pause_begin_life();
    return true;
}

bool tl_thread_enter_epoch(uint32_t epoch)
{
    if (tl_self.life != tl_process.life && !begin_life())
        return false;
    tl_sites_reset();
    tl_stacks_forget_recent();
    tl_self.epoch = epoch;
    return true;
}

void tl_thread_begin(const struct tl_thread_origin *origin, struct tl_caller caller)
{
    starting_origin = origin;
    if (tl_enter(caller))
        tl_leave();
    starting_origin = NULL;
}

void tl_thread_record_end(struct tl_thread_slot *slot)
{
    /* The kernel's encoding of a thread's CPU clock, which needs no pthread_t that may be stale. */
    clockid_t cpu_clock = slot == tl_self.slot ? CLOCK_THREAD_CPUTIME_ID
                                               : (clockid_t)(~(uint32_t)slot->own_tid << 3 | 6);
    int32_t tid = slot->tid;
    uint64_t cpu_ns = tl_read_clock_ns(cpu_clock);
    uint64_t unset = 0;
    if (cpu_ns == 0 || !atomic_compare_exchange_strong(&slot->end_ns, &unset, tl_now_ns()))
        return;
    tl_last_clocks_record(slot, cpu_ns);
    TL_EMIT(task_end, .tid = tid);
    if (slot == tl_self.slot)
        tl_brief_threads_note_end(created_at, cpu_ns);
}

/* The program's destructors take locks too, so this one puts itself off until they have run. */
static void end_thread(void *value)
{
    tl_lttng_end_thread();
    /* The very last round is where sanitizers take down their own state. */
    if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(end_key, value);
        return;
    }
    /* The process lives until its last thread ends, and that must not be one of LTTng's. This comes
     * before the guard, which a signal handler that never returned has left held. */
    if (tl_self.tid == tl_process.pid)
        tl_lttng_leave();
    if (!tl_enter(TL_CALLER))
        return;
    tl_wait_interrupt();
    TL_TELL_COLLECTORS(end_thread);
    tl_hold_sums_close();
    tl_emit_deferred();
    tl_thread_record_end(tl_self.slot);
    tl_language_stack_release();
    tl_stacks_forget_recent();
    tl_sites_release();
    tl_marks_forget();
    tl_thread_flip_ownership(tl_self.slot);
    tl_self.slot->state = TL_SLOT_ENDED;
    tl_self.slot = NULL;
}

bool tl_thread_set_up(void)
{
    return pthread_key_create(&end_key, end_thread) == 0;
}
