#include "stacks.h"

#include "announcements.h"
#include "frames.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/modules.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/unwind/unwind.h"

#define BUCKET_COUNT 16384
#define MAX_STACKS 1000000
#define RECENT_COUNT 64
#define CAPTURES_BEFORE_CACHING 256

/* A stack is known by its 64-bit hash alone. A forked child goes on using its parent's ids. */
struct known_stack {
    struct known_stack *next;
    uint64_t hash;
    uint32_t id;
};

struct recent_stack {
    uint32_t id;
    struct tl_walk_inputs inputs;
};

static __thread struct recent_stack *recent_stacks;
static __thread unsigned capture_count;
static struct known_stack *_Atomic buckets[BUCKET_COUNT];
static _Atomic uint32_t stack_count;

/* Two threads that meet a new stack together give it two ids, which does no harm. */
static uint32_t define(const uint64_t *addresses, unsigned depth, uint64_t hash)
{
    struct known_stack *stack = stack_count < MAX_STACKS ? tl_arena_allocate(sizeof *stack) : NULL;
    if (!stack) {
        tl_process_count_shortfall(TL_SHORT_OF_STACKS);
        return 0;
    }
    stack_count++;
    for (unsigned i = 0; i < depth; i++)
        if (!(addresses[i] & TL_FRAME_ID_BIT))
            tl_modules_announce(addresses[i] - 1);
    stack->hash = hash;
    stack->id = ++tl_process.shared->last_stack_id;
    TL_EMIT(stack, .pid = tl_process.pid, .id = stack->id, .addresses = {addresses, depth});
    while (!atomic_compare_exchange_weak(&buckets[hash % BUCKET_COUNT], &stack->next, stack))
        continue;
    return stack->id;
}

static uint32_t intern(const uint64_t *addresses, unsigned depth)
{
    uint64_t hash = tl_hash_mix(tl_modules.generation, (uint64_t)depth << 32);
    for (unsigned i = 0; i < depth; i++)
        hash = tl_hash_mix(hash, addresses[i]);
    for (const struct known_stack *stack = buckets[hash % BUCKET_COUNT]; stack; stack = stack->next)
        if (stack->hash == hash)
            return stack->id;
    return depth > 0 ? define(addresses, depth, hash) : 0;
}

/* Returns NULL until the thread has shown that it is worth the memory. */
static struct recent_stack *find_recent(struct tl_caller caller)
{
    if (TL_UNLIKELY(!recent_stacks)) {
        if (++capture_count == CAPTURES_BEFORE_CACHING)
            recent_stacks = tl_arena_borrow(RECENT_COUNT * sizeof *recent_stacks);
        return NULL;
    }
    return &recent_stacks[tl_hash_mix((uintptr_t)caller.frame, tl_caller_address(caller)) %
                          RECENT_COUNT];
}

uint32_t tl_stack_capture(void)
{
    uint64_t addresses[TL_MAX_STACK_DEPTH];
    unsigned mixed_depth = tl_unwind_with_language(tl_self.caller, addresses);
    if (mixed_depth > 0)
        return intern(addresses, mixed_depth);
    struct recent_stack *recent = find_recent(tl_self.caller);
    if (recent && tl_walk_inputs_are_unchanged(&recent->inputs, tl_self.caller))
        return recent->id;
    uint32_t id =
        intern(addresses, tl_unwind(tl_self.caller, addresses, recent ? &recent->inputs : NULL));
    if (recent)
        recent->id = id;
    return id;
}

void tl_stacks_forget_recent(void)
{
    if (recent_stacks)
        tl_arena_give_back(recent_stacks, RECENT_COUNT * sizeof *recent_stacks);
    recent_stacks = NULL;
    capture_count = 0;
}

uint32_t tl_stack_of_function(const void *function)
{
    return intern(&(uint64_t){(uintptr_t)function + 1}, 1);
}

uint32_t tl_stack_of_frames(const uint64_t *ids, unsigned depth)
{
    return intern(ids, depth < TL_MAX_STACK_DEPTH ? depth : TL_MAX_STACK_DEPTH);
}
