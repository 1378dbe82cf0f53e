#include "batch.h"

#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/sums.h"

#define BATCH_CALLS 20
#define WORDS_PER_CALL 3

static __thread struct batch {
    unsigned count;
    struct tl_sum *calls[BATCH_CALLS];
    struct tl_sum_chain chain;
} batch;

static void write_batch(void)
{
    uint64_t words[BATCH_CALLS * WORDS_PER_CALL], *word = words;
    for (unsigned i = 0; i < batch.count; i++) {
        *word++ = batch.calls[i]->stack;
        *word++ = batch.calls[i]->begin_ns;
        *word++ = batch.calls[i]->end_ns;
        batch.calls[i]->begin_ns = 0;
    }
    batch.count = 0;
    TL_EMIT(calls, .tid = tl_self.tid, .words = {words, word - words});
}

void tl_batch_add(uint32_t stack, uint64_t begin_ns, uint64_t end_ns)
{
    struct tl_sum **call = &batch.calls[batch.count];
    if (!*call && !(*call = tl_sums_append(&batch.chain, TL_CHAIN_ENDED_CALLS))) {
        TL_EMIT(calls, .tid = tl_self.tid,
                .words = {(uint64_t[]){stack, begin_ns, end_ns}, WORDS_PER_CALL});
        return;
    }
    (*call)->stack = stack;
    (*call)->end_ns = end_ns;
    atomic_signal_fence(memory_order_release);
    (*call)->begin_ns = begin_ns;
    if (++batch.count == BATCH_CALLS)
        write_batch();
}

void tl_batch_forget(void)
{
    batch = (struct batch){0};
}
