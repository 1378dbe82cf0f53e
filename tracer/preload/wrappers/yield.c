/*
 * sched_yield(). A single call is nothing, and a loop makes millions, so a run of calls with next
 * to nothing between them is written as one wait.
 */
#include "wrapper.h"

#include "../emit.h"
#include "../pause.h"
#include "../stacks.h"

#include <sched.h>

/* Looking at a flag or an empty queue takes less than this. */
#define MOST_GAP_NS 5000
/* Fewer calls are a runtime's brief try before it sleeps. */
#define LEAST_CALLS 8
/* A loop may never end, so what it has done is written this often. */
#define MOST_UNWRITTEN_NS 2000000

static __thread struct {
    uint64_t begin_ns, end_ns;
    uint32_t calls, stack, life;
} run;

static void write_run(void)
{
    if (run.calls >= LEAST_CALLS && run.end_ns > run.begin_ns && run.life == tl_self.life &&
        !tl_is_paused_since(run.begin_ns)) {
        TL_DEFER(wait, .tid = tl_self.tid, .begin_ns = run.begin_ns, .end_ns = run.end_ns,
                 .kind = TL_WAIT_YIELD, .stack = run.stack);
        tl_emit_deferred_unless_locked();
    }
    run.begin_ns = run.end_ns;
}

static void note_call(uint64_t begin_ns)
{
    if (begin_ns - run.end_ns > MOST_GAP_NS || tl_last_wait_end_ns > run.begin_ns ||
        run.life != tl_self.life) {
        write_run();
        run.begin_ns = begin_ns;
        run.calls = 0;
        run.life = tl_self.life;
    }
    if (run.calls < LEAST_CALLS && ++run.calls == LEAST_CALLS)
        run.stack = tl_stack_capture();
    run.end_ns = tl_now_ns();
    if (run.calls == LEAST_CALLS && run.end_ns - run.begin_ns >= MOST_UNWRITTEN_NS) {
        write_run();
        run.end_ns = tl_now_ns();
    }
}

TL_WRAPPER(int, sched_yield, (void))
{
    uint64_t begin_ns = tl_now_ns();
    int result = TL_REAL(sched_yield)();

    if (tl_enter(TL_CALLER)) {
        /* A runtime that yields inside a wrapped call is in a wait already. */
        if (tl_self.slot->wait_begin_ns == 0)
            note_call(begin_ns);
        tl_leave();
    }
    return result;
}
