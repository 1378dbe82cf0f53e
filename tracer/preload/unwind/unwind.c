#include "unwind.h"

#include "cfi.h"
#include "tracer/preload/base/modules.h"

#include <sys/syscall.h>
#include <unistd.h>

#define RULE_CACHE_SIZE 4096
#define PROBE_BYTES ((uintptr_t)4096)
/* A caller further away than this is taken to be on another stack, or to be nonsense. */
#define MAX_FRAME_BYTES ((uintptr_t)8 << 20)
/* An interpreter has several native frames for each call that passes through C. */
#define MAX_STEPS_AROUND (8 * TL_MAX_STACK_DEPTH)
#define KERNEL_SIGSET_BYTES 8

#if defined(__aarch64__)
#define ADDRESS_MASK (((uintptr_t)1 << 48) - 1) /* leaves out the pointer authentication code */
#else
#define ADDRESS_MASK UINTPTR_MAX
#endif

union packed_rule {
    struct tl_frame_rule rule;
    uint64_t bits;
};
_Static_assert(sizeof(union packed_rule) == sizeof(uint64_t), "a rule is stored atomically");

/* `check` is the key mixed with the rule, so that halves written by two threads match no key. */
static struct {
    _Atomic uint64_t check, bits;
} rule_cache[RULE_CACHE_SIZE];

/* The part of the current stack that is known to be readable. */
static __thread struct tl_code_range readable;

static inline struct tl_frame_rule find_rule(uintptr_t address, uint64_t generation)
{
    size_t index = (address ^ address >> 12) % RULE_CACHE_SIZE;
    uint64_t key = address ^ generation << 48;
    union packed_rule packed = {
        .bits = atomic_load_explicit(&rule_cache[index].bits, memory_order_relaxed)};
    uint64_t check = atomic_load_explicit(&rule_cache[index].check, memory_order_relaxed);
    if (TL_UNLIKELY(check != (key ^ packed.bits))) {
        packed.rule = tl_cfi_find_rule(address);
        atomic_store_explicit(&rule_cache[index].bits, packed.bits, memory_order_relaxed);
        atomic_store_explicit(&rule_cache[index].check, key ^ packed.bits, memory_order_relaxed);
    }
    return packed.rule;
}

/* The kernel reads the mask before it refuses the meaningless request, and says if it could not. */
bool tl_page_is_readable(uintptr_t page)
{
    return syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_BYTES) != 0 && errno == EINVAL;
}

static bool extend_readable(uintptr_t address)
{
    if (address - readable.end > MAX_FRAME_BYTES)
        return false;
    for (; readable.end <= address; readable.end += PROBE_BYTES)
        if (!tl_page_is_readable(readable.end))
            return false;
    return true;
}

static inline bool read_word(uintptr_t address, uintptr_t *word)
{
    address &= ~(sizeof *word - 1);
    if (TL_UNLIKELY(!tl_range_contains(readable, address)) && !extend_readable(address))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

struct walk {
    uintptr_t address, sp;
    uintptr_t fp_place; /* where the frame pointer is saved; most code has no use for its value */
    struct tl_walk_inputs *inputs;
};

static inline bool follow(const struct walk *walk, uintptr_t place, uintptr_t *word)
{
    bool is_read = read_word(place, word);
    struct tl_walk_inputs *inputs = walk->inputs;
    if (!inputs || !inputs->frame)
        return is_read;
    if (is_read && inputs->count < TL_MAX_WALK_INPUTS && place >= (uintptr_t)inputs->frame) {
        inputs->offsets[inputs->count] = (place - (uintptr_t)inputs->frame) / sizeof *word;
        inputs->values[inputs->count++] = *word;
    } else {
        inputs->frame = NULL;
    }
    return is_read;
}

static inline bool step_to_caller(struct walk *walk, struct tl_frame_rule rule)
{
    uintptr_t base = walk->sp;
    if (rule.base == TL_CFA_UNKNOWN ||
        (rule.base != TL_CFA_FROM_SP && !follow(walk, walk->fp_place, &base)))
        return false;
    uintptr_t cfa = base + (intptr_t)rule.cfa_offset * sizeof cfa;
    if (TL_UNLIKELY(rule.base == TL_CFA_STORED_AT_FP)) {
        if (!follow(walk, cfa, &cfa))
            return false;
        walk->fp_place = base;
    }
    if (cfa <= walk->sp)
        return false;
    if (rule.fp_depth != 0)
        walk->fp_place = cfa - rule.fp_depth * sizeof cfa;
    walk->sp = cfa;
    return follow(walk, cfa - rule.return_depth * sizeof cfa, &walk->address);
}

static inline struct walk begin_walk(struct tl_caller caller, struct tl_walk_inputs *inputs)
{
    uintptr_t frame = (uintptr_t)caller.frame;
    if (!tl_range_contains(readable, frame))
        readable =
            (struct tl_code_range){frame & -PROBE_BYTES, (frame & -PROBE_BYTES) + PROBE_BYTES};
    if (inputs) {
        inputs->frame = caller.frame;
        inputs->stack = caller.stack;
        inputs->count = 0;
    }
    return (struct walk){.sp = (uintptr_t)caller.stack, .fp_place = frame, .inputs = inputs};
}

unsigned tl_unwind(struct tl_caller caller, uint64_t addresses[static TL_MAX_STACK_DEPTH],
                   struct tl_walk_inputs *inputs)
{
    struct walk walk = begin_walk(caller, inputs);
    uint64_t generation = tl_modules.generation;

    unsigned depth = 0;
    bool goes_on = follow(&walk, (uintptr_t)&caller.frame[1], &walk.address);
    while (goes_on && walk.address != 0 && depth < TL_MAX_STACK_DEPTH) {
        uintptr_t address = walk.address & ADDRESS_MASK;
        if (!tl_modules_find_own(address))
            addresses[depth++] = address;
        goes_on = step_to_caller(&walk, find_rule(address, generation));
    }
    return depth;
}

void tl_unwind_around(struct tl_caller caller, struct tl_code_range hidden,
                      struct tl_code_range generated, struct tl_native_frames *frames)
{
    struct walk walk = begin_walk(caller, NULL);
    uint64_t generation = tl_modules.generation;
    union packed_rule last = {0}, outermost = {TL_OUTERMOST_RULE};

    unsigned depth = 0, steps = 0;
    frames->entry = (struct tl_generated_frame){0};
    bool goes_on = follow(&walk, (uintptr_t)&caller.frame[1], &walk.address);
    while (goes_on && walk.address != 0 && depth < TL_MAX_STACK_DEPTH &&
           steps++ < MAX_STEPS_AROUND) {
        uintptr_t address = walk.address & ADDRESS_MASK;
        if (tl_range_contains(generated, address)) {
            frames->entry = (struct tl_generated_frame){address, walk.sp, 0};
            read_word(walk.fp_place, &frames->entry.fp);
            break;
        }
        if (!tl_modules_find_own(address) && !tl_range_contains(hidden, address)) {
            frames->starts[depth] = walk.sp;
            frames->addresses[depth++] = address;
        }
        last.rule = find_rule(address, generation);
        goes_on = step_to_caller(&walk, last.rule);
    }
    frames->depth = depth;
    frames->is_uninterrupted = goes_on || last.bits == outermost.bits;
}

/* In the walk's order, so that no word is read which the walk itself would not come to. */
bool tl_walk_inputs_are_unchanged(const struct tl_walk_inputs *inputs, struct tl_caller caller)
{
    if (inputs->frame != caller.frame || inputs->stack != caller.stack)
        return false;
    for (uint32_t i = 0; i < inputs->count; i++)
        if ((uintptr_t)caller.frame[inputs->offsets[i]] != inputs->values[i])
            return false;
    return true;
}
