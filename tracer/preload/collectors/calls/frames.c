/*
 * A call is counted when it begins and timed when it ends. Meanwhile it stands in the shared
 * memory, where the recorder finds it if the thread never returns from it.
 */
#include "frames.h"

#include "batch.h"
#include "choice.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/tracking/sums.h"

#include <threadlane/recording.h>

#include <string.h>
#include <sys/param.h>

#define FIRST_CAPACITY 64

/* Where a call began. Inlined calls share the stack pointer of the function that they lie in. */
struct entry {
    const void *function;
    uintptr_t stack, hook_return;
};

struct frame {
    struct entry entry;
    struct tl_sum *total;       /* of its function */
    struct tl_sum *open;        /* kept for whichever call next reaches this depth */
    uint32_t outer_depth;       /* of the nearest call of the same function around it, or 0 */
    uint64_t caught_ns;         /* when an exception was first caught at its stack pointer, or 0 */
    uint64_t caught_callees_ns; /* its callees' time until then */
    uint64_t repeats_ns;        /* the time since then in calls of the same function */
};

static __thread struct {
    uint32_t life, generation;
    uint32_t depth, capacity;
    uint32_t untimed_depth; /* of calls above the last frame, for which there was no room */
    struct frame *frames;
    struct tl_sum *brief_calls;
    struct tl_sum_index totals;
    struct tl_sum_chain total_chain, open_chain;
} self;

/* Stands in the index for a function that is not timed. */
static struct tl_sum left_out;

static struct tl_sum *add_total(enum tl_sum_kind kind, uint32_t stack)
{
    struct tl_sum *sum = tl_sums_append(&self.total_chain, TL_CHAIN_CALLS);
    if (sum)
        *sum = (struct tl_sum){.tid = tl_self.tid, .stack = stack, .kind = kind};
    return sum;
}

static struct tl_sum *find_total(const void *function)
{
    struct tl_sum *total = tl_sum_index_find(&self.totals, (uintptr_t)function);
    if (TL_LIKELY(total))
        return total;
    total = tl_choice_includes(function) ? add_total(TL_SUM_CALLS, tl_stack_of_function(function))
                                         : &left_out;
    if (total)
        tl_sum_index_add(&self.totals, (uintptr_t)function, total);
    return total;
}

static bool grow(void)
{
    uint32_t capacity = MAX(2 * self.capacity, FIRST_CAPACITY);
    struct frame *frames = tl_arena_borrow(capacity * sizeof *frames);
    if (!frames)
        return false;
    if (self.frames) {
        memcpy(frames, self.frames, self.capacity * sizeof *frames);
        tl_arena_give_back(self.frames, self.capacity * sizeof *frames);
    }
    self.frames = frames;
    self.capacity = capacity;
    return true;
}

static void push(struct entry entry, struct tl_sum *total)
{
    bool has_room = total && self.untimed_depth == 0 && (self.depth < self.capacity || grow());
    struct frame *frame = has_room ? &self.frames[self.depth] : NULL;
    if (frame && !frame->open)
        frame->open = tl_sums_append(&self.open_chain, TL_CHAIN_OPEN_CALLS);
    if (!frame || !frame->open) {
        self.untimed_depth++;
        tl_process_count_shortfall(TL_SHORT_OF_SUMS);
        return;
    }
    *frame = (struct frame){.entry = entry,
                            .total = total,
                            .open = frame->open,
                            .outer_depth = MIN(total->open_depth, self.depth)};
    self.depth++;
    tl_self.has_span_edge = true;
    frame->open->stack = total->stack;
    frame->open->open_depth = frame->outer_depth;
    total->open_depth = self.depth;
    frame->open->callees_ns = 0;
    atomic_signal_fence(memory_order_release);
    frame->open->begin_ns = tl_now_ns();
}

/* Returns false if there is no room to say that a call was not stored. */
static bool note_brief_call(uint64_t elapsed_ns)
{
    if (!self.brief_calls)
        self.brief_calls = add_total(TL_SUM_BRIEF_CALLS, 0);
    if (self.brief_calls) {
        self.brief_calls->count++;
        self.brief_calls->amount = MAX(self.brief_calls->amount, elapsed_ns);
    }
    return self.brief_calls;
}

/* A call around it of the same function covers this time, unless that turns out to have ended. */
static inline void add_inclusive(const struct frame *frame, uint64_t begin_ns, uint64_t time_ns)
{
    struct frame *outer = frame->outer_depth ? &self.frames[frame->outer_depth - 1] : NULL;
    if (!outer)
        frame->total->amount += time_ns;
    else if (outer->caught_ns && outer->caught_ns <= begin_ns)
        outer->repeats_ns += time_ns;
}

static void pop(uint64_t end_ns)
{
    const struct frame *frame = &self.frames[--self.depth];
    struct tl_sum *total = frame->total;
    uint64_t begin_ns = frame->open->begin_ns, elapsed_ns = end_ns - begin_ns;
    frame->open->begin_ns = 0;
    total->open_depth = frame->outer_depth;
    tl_self.has_span_edge = true;
    if (tl_is_paused_since(begin_ns))
        return;
    add_inclusive(frame, begin_ns, elapsed_ns);
    total->time_ns += elapsed_ns - frame->open->callees_ns;
    if (self.depth > 0)
        frame[-1].open->callees_ns += elapsed_ns;
    if (elapsed_ns >= tl_process.shared->call_rules.minimum_ns || !note_brief_call(elapsed_ns))
        tl_batch_add(total->stack, begin_ns, end_ns);
}

static void pop_to(uint32_t depth)
{
    uint64_t end_ns = tl_now_ns();
    while (self.depth > depth)
        pop(end_ns);
}

/*
 * Ends calls that were left in a way that no hook saw. Clang's code tells nothing when an exception
 * leaves an inlined call, so only now is it known that the call ended at the catch. What has been
 * charged to it since is its caller's.
 */
static void pop_abandoned_to(uint32_t depth)
{
    while (self.depth > depth) {
        const struct frame *frame = &self.frames[self.depth - 1];
        if (!frame->caught_ns) {
            pop(tl_now_ns());
            continue;
        }
        if (self.depth > 1)
            frame[-1].open->callees_ns += frame->open->callees_ns - frame->caught_callees_ns;
        frame->open->callees_ns = frame->caught_callees_ns;
        add_inclusive(frame, frame->caught_ns, frame->repeats_ns);
        pop(frame->caught_ns);
    }
}

/* A new call at the same stack position shows that the previous call there has ended. */
static void pop_predecessor(struct entry entry)
{
    for (uint32_t depth = self.depth; depth > 0; depth--) {
        const struct entry *earlier = &self.frames[depth - 1].entry;
        if (earlier->stack != entry.stack)
            return;
        if (earlier->hook_return == entry.hook_return)
            pop_abandoned_to(depth - 1);
    }
}

/* A forked child is in its parent's calls. It times the rest of them, and does not count them. */
static void begin_life(void)
{
    uint32_t depth = self.depth;
    self.life = tl_self.life;
    self.depth = self.untimed_depth = 0;
    self.brief_calls = NULL;
    tl_batch_forget();
    tl_sum_index_clear(&self.totals);
    self.total_chain = self.open_chain = (struct tl_sum_chain){0};
    for (uint32_t i = 0; i < self.capacity; i++)
        self.frames[i].open = NULL;
    for (uint32_t i = 0; i < depth; i++)
        push(self.frames[i].entry, find_total(self.frames[i].entry.function));
}

static void forget_unloaded_totals(void)
{
    struct tl_sum_index kept = {0};
    for (uint32_t i = 0; i < self.totals.capacity; i++) {
        struct tl_sum_entry known = self.totals.entries[i];
        if (known.key && tl_choice_has_stayed((const void *)known.key, self.generation))
            tl_sum_index_add(&kept, known.key, known.sum);
    }
    tl_sum_index_clear(&self.totals);
    self.totals = kept;
}

static inline void catch_up(void)
{
    uint32_t generation = atomic_load_explicit(&tl_modules.generation, memory_order_relaxed);
    if (TL_LIKELY(self.life == tl_self.life && self.generation == generation))
        return;
    if (self.life != tl_self.life)
        begin_life();
    else
        forget_unloaded_totals();
    self.generation = generation;
}

bool tl_frames_enter(const void *function)
{
    catch_up();
    struct tl_sum *total = find_total(function);
    if (total == &left_out)
        return false;
    if (total && tl_is_collecting())
        total->count++;
    struct entry entry = {function, (uintptr_t)tl_self.caller.stack,
                          tl_caller_address(tl_self.caller)};
    if (TL_UNLIKELY(self.depth > 0 && self.frames[self.depth - 1].caught_ns))
        pop_predecessor(entry);
    push(entry, total);
    return true;
}

void tl_frames_exit(const void *function)
{
    catch_up();
    uint32_t depth = self.depth;
    bool is_top = depth > 0 && self.frames[depth - 1].entry.function == function;
    if (!is_top && find_total(function) == &left_out)
        return;
    if (self.untimed_depth > 0) {
        self.untimed_depth--;
        return;
    }
    while (depth > 0 && self.frames[depth - 1].entry.function != function)
        depth--;
    if (depth == 0)
        return;
    pop_abandoned_to(depth);
    pop(tl_now_ns());
}

/* From the outermost call inwards, because a signal handler may have a stack of its own. */
static void return_to(uintptr_t stack, bool ends_inlined)
{
    catch_up();
    uint32_t depth = 0;
    while (depth < self.depth && self.frames[depth].entry.stack >= stack)
        if (self.frames[depth++].entry.stack == stack && ends_inlined)
            break;
    if (depth < self.depth) {
        self.untimed_depth = 0;
        pop_to(depth);
    }
}

/* A function that calls setjmp() is never inlined, but one that catches may be. */
void tl_frames_jump_to(uintptr_t stack)
{
    return_to(stack, true);
}

void tl_frames_catch_at(uintptr_t stack)
{
    return_to(stack, false);
    uint64_t now_ns = tl_now_ns();
    for (uint32_t depth = self.depth; depth > 0; depth--) {
        struct frame *frame = &self.frames[depth - 1];
        if (frame->entry.stack != stack || frame->caught_ns)
            return;
        frame->caught_ns = now_ns;
        frame->caught_callees_ns = frame->open->callees_ns;
    }
}

void tl_frames_end_thread(void)
{
    return_to(UINTPTR_MAX, true);
    tl_sum_index_clear(&self.totals);
    if (self.frames)
        tl_arena_give_back(self.frames, self.capacity * sizeof *self.frames);
    self.frames = NULL;
    self.capacity = 0;
}
