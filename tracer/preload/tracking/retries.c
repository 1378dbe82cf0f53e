#include "retries.h"

#include "stacks.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"

/* Looking at a flag or an empty queue takes less than this. Useful work may follow a failed try. */
#define MOST_YIELD_GAP_NS 5000
#define MOST_RETRY_GAP_NS 2000
/* Less is a runtime's brief try before it sleeps. */
#define LEAST_CALLS 8
#define LEAST_RETRYING_NS 100000
/* A loop may never end, so what it has done is written this often. */
#define MOST_UNWRITTEN_NS 2000000

static __thread struct run {
    uint64_t begin_ns, end_ns;
    uint32_t calls, stack, life;
    bool yields, is_loop, has_ended;
} run;

static void write_run(void)
{
    if (run.is_loop && run.end_ns > run.begin_ns && run.life == tl_self.life &&
        !tl_is_paused_since(run.begin_ns)) {
        TL_DEFER(wait, .tid = tl_self.tid, .begin_ns = run.begin_ns, .end_ns = run.end_ns,
                 .kind = run.yields ? TL_WAIT_YIELD : TL_WAIT_RETRY, .stack = run.stack);
        tl_emit_deferred_unless_locked();
    }
    run.begin_ns = run.end_ns;
}

void tl_retry_note(enum tl_wait_kind kind, uint64_t begin_ns, uint64_t end_ns)
{
    bool yields = kind == TL_WAIT_YIELD;

    /* A runtime that tries inside a wrapped call is in a wait already. */
    if (tl_self.slot->wait_begin_ns != 0)
        return;
    if (begin_ns - run.end_ns > (yields || run.yields ? MOST_YIELD_GAP_NS : MOST_RETRY_GAP_NS) ||
        run.has_ended || tl_last_wait_end_ns > run.begin_ns || run.life != tl_self.life) {
        write_run();
        run = (struct run){.begin_ns = begin_ns, .life = tl_self.life};
    }
    run.yields |= yields;
    run.end_ns = end_ns;
    if (!run.is_loop && ++run.calls >= LEAST_CALLS &&
        (yields || end_ns - run.begin_ns >= LEAST_RETRYING_NS)) {
        run.is_loop = true;
        run.stack = tl_stack_capture();
        run.end_ns = tl_now_ns();
    }
    if (run.is_loop && run.end_ns - run.begin_ns >= MOST_UNWRITTEN_NS) {
        write_run();
        run.end_ns = tl_now_ns();
    }
}

void tl_retries_end(void)
{
    run.has_ended = true;
}

void tl_try_end(struct tl_caller caller, bool was_in_vain)
{
    tl_has_tried_in_vain = was_in_vain;
    if (!was_in_vain) {
        tl_retries_end();
    } else if (tl_enter(caller)) {
        uint64_t now_ns = tl_now_ns();

        tl_retry_note(TL_WAIT_RETRY, now_ns, now_ns);
        tl_leave();
    }
}
