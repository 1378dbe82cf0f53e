#include "unwind.h"

#include "expression.h"
#include "guesses.h"

#include <dwarf.h>

#if defined(__aarch64__)
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1) /* leaves out the pointer authentication code */
#else
#define ADDRESS_MASK UINT64_MAX
#endif

static void restore_register(const struct tl_expression_inputs *inputs, Dwarf_Frame *frame,
                             int number, struct tl_registers *caller)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    uint64_t value;

    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 ||
        !tl_expression_run(inputs, operations, count, &value)) {
        caller->known &= ~(UINT64_C(1) << number);
        return;
    }

    uint8_t last = operations[count - 1].atom;

    if (last == DW_OP_stack_value || last == DW_OP_regx ||
        tl_snapshot_read(inputs->snapshot, value, &value))
        tl_registers_set(caller, number, value);
    /* In an epilogue, the table still names the place of a register that has been popped. */
    else if (value >= inputs->snapshot->stack_address || number == TL_REGISTER_PC)
        caller->known &= ~(UINT64_C(1) << number);
}

static bool step_by_rule(const struct tl_snapshot *snapshot, const struct tl_step_rule *rule,
                         struct tl_registers *registers, uint64_t *frame_end)
{
    const struct tl_registers callee = *registers;
    struct tl_expression_inputs inputs = {snapshot, &callee, 0};
    Dwarf_Op *operations;
    size_t count;
    uint64_t address;

    if (dwarf_frame_cfa(rule->frame, &operations, &count) != 0 ||
        !tl_expression_run(&inputs, operations, count, &inputs.cfa))
        return false;
    *frame_end = inputs.cfa;
    for (uint64_t left = rule->saved; left; left &= left - 1)
        restore_register(&inputs, rule->frame, __builtin_ctzll(left), registers);
    if (!tl_registers_get(registers, rule->return_register, &address))
        return false;
    tl_registers_set(registers, TL_REGISTER_SP, inputs.cfa);
    tl_registers_set(registers, TL_REGISTER_PC, address & ADDRESS_MASK);
    return inputs.cfa > callee.values[TL_REGISTER_SP] || address != callee.values[TL_REGISTER_PC];
}

static bool step_by_frame_pointer(const struct tl_snapshot *snapshot,
                                  struct tl_registers *registers)
{
    uint64_t frame, outer_frame, address;

    if (!tl_registers_get(registers, TL_REGISTER_FP, &frame) ||
        frame < registers->values[TL_REGISTER_SP] ||
        !tl_snapshot_read(snapshot, frame, &outer_frame) ||
        !tl_snapshot_read(snapshot, frame + sizeof frame, &address))
        return false;
    registers->known = 0;
    tl_registers_set(registers, TL_REGISTER_FP, outer_frame);
    tl_registers_set(registers, TL_REGISTER_SP, frame + 2 * sizeof frame);
    tl_registers_set(registers, TL_REGISTER_PC, address & ADDRESS_MASK);
    return true;
}

/* Adds frames from `last` on, and leaves in that the registers of the last one added. */
static void walk(struct tl_space *space, const struct tl_snapshot *snapshot,
                 struct tl_registers *last, bool exact, struct tl_unwound *unwound)
{
    struct tl_registers registers = *last;

    while (registers.known && unwound->depth < TL_MAX_UNWOUND_DEPTH) {
        uint64_t instruction = registers.values[TL_REGISTER_PC] - !exact;
        const struct tl_code_region *region = tl_space_find_code(space, instruction);

        /* A return into anything but code shows that the last step was a wrong guess. */
        if (!region && unwound->depth)
            return;
        if (region && !region->image && !unwound->generated.registers.known) {
            unwound->generated.registers = registers;
            unwound->generated.depth = unwound->depth;
            unwound->generated.is_interrupted = exact;
        }
        unwound->addresses[unwound->depth++] = instruction + 1;
        *last = registers;

        const struct tl_step_rule *rule =
            region && region->image ? tl_image_find_rule(region->image, instruction - region->bias)
                                    : NULL;
        bool has_rule = rule && rule->frame;

        unwound->whole = has_rule ? rule->outermost
                                  : registers.known >> TL_REGISTER_FP & 1 && unwound->depth > 1 &&
                                        !registers.values[TL_REGISTER_FP];
        if (unwound->whole ||
            !(has_rule ? step_by_rule(snapshot, rule, &registers, &unwound->frame_end)
                       : step_by_frame_pointer(snapshot, &registers)))
            return;
        exact = has_rule && rule->signal_frame;
    }
}

static bool are_same(const struct tl_unwound *a, const struct tl_unwound *b)
{
    return a->depth == b->depth &&
           memcmp(a->addresses, b->addresses, a->depth * sizeof *a->addresses) == 0;
}

/* A guess is used only if it unwinds to the thread's start, and no different guess does. */
static void walk_by_guesses(struct tl_space *space, const struct tl_snapshot *snapshot,
                            const struct tl_registers *last, struct tl_unwound *unwound)
{
    uint64_t instruction = unwound->addresses[unwound->depth - 1] - 1;
    g_autoptr(GArray) guesses = tl_guess_registers(space, snapshot, last, instruction);
    struct tl_unwound found = *unwound;

    for (unsigned i = 0; i < guesses->len; i++) {
        struct tl_unwound tried = *unwound;

        tried.depth--;
        walk(space, snapshot, &g_array_index(guesses, struct tl_registers, i),
             instruction == last->values[TL_REGISTER_PC], &tried);
        if (tried.whole && found.whole && !are_same(&tried, &found))
            return;
        if (tried.whole)
            found = tried;
    }
    *unwound = found;
}

void tl_unwind_snapshot(struct tl_space *space, const struct tl_snapshot *snapshot,
                        struct tl_unwound *unwound)
{
    struct tl_registers last = snapshot->registers;
    uint64_t frame;

    unwound->depth = unwound->named_depth = 0;
    unwound->whole = false;
    unwound->frame_end = 0;
    unwound->generated.registers.known = 0;
    walk(space, snapshot, &last, true, unwound);
    if (!unwound->whole && unwound->depth &&
        !tl_registers_get(&snapshot->registers, TL_REGISTER_FP, &frame) &&
        !tl_registers_get(&last, TL_REGISTER_FP, &frame))
        walk_by_guesses(space, snapshot, &last, unwound);
}
