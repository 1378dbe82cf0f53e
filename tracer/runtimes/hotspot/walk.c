#include "walk.h"

#include <string.h>

#define WORD sizeof(uintptr_t)
#define MAX_STEPS 512

/* Words below the frame pointer: of an interpreted frame, and of the stub that calls Java. */
enum {
    CALLER_SP_DEPTH = 1,
    METHOD_DEPTH = 3,
    BYTECODE_DEPTH = 8,
    CALL_WRAPPER_DEPTH = 6,
};

struct frame {
    uintptr_t pc, sp, fp;
};

struct walk {
    const struct tl_hotspot_reader *reader;
    const struct tl_hotspot_start *start;
    struct tl_java_stack *stack;
};

static bool is_on_stack(const struct walk *walk, uintptr_t address)
{
    const struct tl_hotspot_start *start = walk->start;
    return start->stack_bytes >= WORD &&
           address - start->stack_address <= start->stack_bytes - WORD;
}

/* 0 outside the stack. */
static uintptr_t word_at(const struct walk *walk, uintptr_t address)
{
    uintptr_t word = 0;
    if (is_on_stack(walk, address))
        memcpy(&word, (const char *)walk->start->stack + (address - walk->start->stack_address),
               WORD);
    return word;
}

static bool is_interpreter(const struct tl_hotspot *vm, uintptr_t pc)
{
    return pc >= vm->interpreter_start && pc < vm->interpreter_end;
}

static void add_frames(const struct walk *walk, const struct tl_hotspot_place *place)
{
    struct tl_java_stack *stack = walk->stack;
    for (unsigned i = 0; i < place->depth && stack->depth < stack->room; i++)
        stack->frames[stack->depth++] = place->frames[i];
}

/* The caller of a frame that ends at `end` with a saved frame pointer and a return address. */
static struct frame caller_above(const struct walk *walk, uintptr_t end)
{
    return (struct frame){word_at(walk, end - WORD), end, word_at(walk, end - 2 * WORD)};
}

static struct frame leave_interpreted(const struct walk *walk, struct frame frame)
{
    uintptr_t method = word_at(walk, frame.fp - METHOD_DEPTH * WORD);
    const struct tl_hotspot_place *place =
        method ? tl_hotspot_find_interpreted(walk->reader, method,
                                             word_at(walk, frame.fp - BYTECODE_DEPTH * WORD))
               : NULL;
    if (!place)
        return (struct frame){0};
    add_frames(walk, place);
    struct frame caller = caller_above(walk, frame.fp + 2 * WORD);
    caller.sp = word_at(walk, frame.fp - CALLER_SP_DEPTH * WORD);
    return caller;
}

/* The JVM has called Java, and noted on the stack which Java frame had called the JVM, if any. */
static struct frame leave_call(const struct walk *walk, struct frame frame)
{
    const struct tl_hotspot_fields *at = &walk->reader->vm->fields;
    uintptr_t anchor = word_at(walk, frame.fp - CALL_WRAPPER_DEPTH * WORD) + at->call.anchor;
    uintptr_t sp = word_at(walk, anchor + at->call.sp);

    walk->stack->is_whole = sp == 0 && is_on_stack(walk, anchor + at->call.sp);
    if (sp == 0)
        return (struct frame){0};
    return (struct frame){word_at(walk, anchor + at->call.pc) ?: word_at(walk, sp - WORD), sp,
                          word_at(walk, anchor + at->call.fp)};
}

static bool is_return(const struct walk *walk, uintptr_t pc)
{
    const struct tl_hotspot *vm = walk->reader->vm;
    if (pc == vm->call_return || is_interpreter(vm, pc))
        return true;
    const struct tl_hotspot_place *place = tl_hotspot_find_compiled(walk->reader, pc);
    return place && place->is_return;
}

/* A method ends in `pop %rbp; cmp POLL(%r15),%rsp; ja SLOW; ret`. */
static bool is_in_epilogue(const struct walk *walk, uintptr_t pc)
{
    uint8_t bytes[7];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = tl_hotspot_number(&walk->reader->memory, pc + i, 1);
    return bytes[0] == 0x5d || bytes[0] == 0xc3 || memcmp(bytes, "\x49\x3b\xa7", 3) == 0 ||
           (memcmp(bytes, "\x0f\x87", 2) == 0 && bytes[6] == 0xc3);
}

/* The frame is being built or taken down, or is a stub's: the first way out that fits is taken. */
static struct frame guess_caller(const struct walk *walk, struct frame frame, uint32_t frame_bytes)
{
    const struct frame guesses[] = {
        {word_at(walk, frame.sp), frame.sp + WORD, frame.fp},
        caller_above(walk, frame.sp + 2 * WORD),
        caller_above(walk, frame_bytes ? frame.sp + frame_bytes : frame.fp + 2 * WORD),
    };
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++)
        if (is_return(walk, guesses[i].pc))
            return guesses[i];
    return (struct frame){0};
}

static struct frame leave_compiled(const struct walk *walk, struct frame frame, bool is_interrupted)
{
    /* A place describes the instructions before it. */
    const struct tl_hotspot_place *place =
        tl_hotspot_find_compiled(walk->reader, frame.pc + is_interrupted);
    if (place && place->is_deoptimizer && !is_interrupted)
        place =
            tl_hotspot_find_compiled(walk->reader, word_at(walk, frame.sp + place->original_pc_at));
    if (!place)
        return (struct frame){0};
    add_frames(walk, place);

    struct frame caller = caller_above(walk, frame.sp + place->frame_bytes);
    bool is_built =
        place->frame_bytes != 0 &&
        (!is_interrupted ||
         (!place->is_in_prologue && !is_in_epilogue(walk, frame.pc) && is_return(walk, caller.pc)));
    return is_built ? caller : guess_caller(walk, frame, place->frame_bytes);
}

void tl_hotspot_walk(const struct tl_hotspot_reader *reader, const struct tl_hotspot_start *start,
                     struct tl_java_stack *stack)
{
    const struct walk walk = {reader, start, stack};
    struct frame frame = {start->pc, start->sp, start->fp};

    stack->depth = 0;
    stack->is_whole = false;
    for (unsigned step = 0; frame.pc && stack->depth < stack->room && step < MAX_STEPS; step++) {
        if (frame.pc == reader->vm->call_return)
            frame = leave_call(&walk, frame);
        else if (is_interpreter(reader->vm, frame.pc))
            frame = leave_interpreted(&walk, frame);
        else
            frame = leave_compiled(&walk, frame, step == 0 && start->is_interrupted);
    }
}
