#include "heap.h"

#include "tracer/preload/base/collector.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/tracking/sums.h"

#include <threadlane/recording.h>

/* At this many sums, a thread hands them to the recorder and starts again. */
#define MAX_SUMS 16384

__thread const void *tl_heap_last_block;

static __thread struct {
    uint32_t life;
    struct tl_sum_index index;
    struct tl_sum_chain chain;
} self;

static void forget_sums(void)
{
    tl_sum_index_clear(&self.index);
    self.chain = (struct tl_sum_chain){0};
    self.life = tl_self.life;
}

/* A lifetime's class, with four classes to each doubling. They give the median to within 25%. */
static uint8_t class_of(uint64_t lifetime_ns)
{
    unsigned shift = 61 - __builtin_clzll(lifetime_ns | 4);
    return 4 * shift + (lifetime_ns >> shift);
}

static void add(enum tl_sum_kind kind, const struct tl_heap_block *block, uint64_t lifetime_ns)
{
    if (TL_UNLIKELY(self.life != tl_self.life))
        forget_sums();
    /* A thread id has at most 22 bits, and these three kinds differ in their last two. */
    uint64_t key = (uint64_t)block->stack << 32 | (uint32_t)block->tid << 10 |
                   class_of(lifetime_ns) << 2 | kind % 4;
    struct tl_sum *sum = tl_sum_index_find(&self.index, key);
    if (TL_UNLIKELY(!sum)) {
        if (self.index.count >= MAX_SUMS && tl_sums_hand_over(&self.chain, TL_CHAIN_HEAP))
            forget_sums();
        sum = tl_sums_append(&self.chain, TL_CHAIN_HEAP);
        if (!sum) {
            tl_process_count_shortfall(TL_SHORT_OF_SUMS);
            return;
        }
        *sum = (struct tl_sum){.tid = block->tid, .stack = block->stack, .kind = kind};
        tl_sum_index_add(&self.index, key, sum);
    }
    sum->count++;
    sum->amount += block->bytes;
    sum->time_ns += lifetime_ns;
    tl_self.slot->heap_bytes += kind == TL_SUM_ALLOCATED ? block->bytes : -block->bytes;
}

/* A free counts even during a pause; otherwise the block would be reported as live. */
static void count_freed(const struct tl_heap_block *block)
{
    if (block->address != 0)
        add(block->tid == tl_self.tid ? TL_SUM_FREED : TL_SUM_FREED_ELSEWHERE, block,
            tl_now_ns() - block->begin_ns);
}

/* LTTng may allocate, and this allocation may be the loader's, in the midst of setting it up. */
static uint32_t capture_stack(void)
{
    bool may_use_lttng = tl_self.may_use_lttng;
    tl_self.may_use_lttng = false;
    uint32_t stack = tl_stack_capture();
    tl_self.may_use_lttng = may_use_lttng;
    return stack;
}

void *tl_heap_allocated(struct tl_caller caller, void *address, size_t bytes)
{
    if (!address || !tl_enter(caller))
        return address;
    tl_heap_last_block = address;
    if (tl_is_collecting()) {
        struct tl_heap_block block = {(uintptr_t)address, bytes, 0, capture_stack(), tl_self.tid};
        struct tl_heap_block displaced = {0};
        block.begin_ns = tl_now_ns();
        if (tl_blocks_add(&block, &displaced))
            add(TL_SUM_ALLOCATED, &block, 0);
        else
            tl_process_count_shortfall(TL_SHORT_OF_SUMS);
        /* It was freed out of sight: by a thread's last steps, or by the allocator's own API. */
        count_freed(&displaced);
    }
    tl_leave();
    return address;
}

void tl_heap_freeing(struct tl_caller caller, const void *address)
{
    if (!address || !tl_enter(caller))
        return;
    struct tl_heap_block block = tl_blocks_remove((uintptr_t)address);
    count_freed(&block);
    tl_leave();
}

struct tl_heap_block tl_heap_withdraw(struct tl_caller caller, const void *address)
{
    if (!address || !tl_enter(caller))
        return (struct tl_heap_block){0};
    struct tl_heap_block block = tl_blocks_remove((uintptr_t)address);
    tl_leave();
    return block;
}

void tl_heap_settle(struct tl_caller caller, const struct tl_heap_block *block, bool is_freed)
{
    if (block->address == 0 || !tl_enter(caller))
        return;
    if (is_freed)
        count_freed(block);
    else
        tl_blocks_add(block, &(struct tl_heap_block){0});
    tl_leave();
}

TL_COLLECTOR(.end_thread = forget_sums);
