#include "expression.h"

#include <dwarf.h>

#define MOST_OPERANDS 16

static bool add_to_register(const struct tl_registers *registers, uint64_t number, uint64_t offset,
                            uint64_t *value)
{
    if (!tl_registers_get(registers, number, value))
        return false;
    *value += offset;
    return true;
}

/* For the operations that take no operand. */
static bool produce(const struct tl_expression_inputs *inputs, const Dwarf_Op *operation,
                    uint64_t *value)
{
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        *value = inputs->cfa;
        return true;
    case DW_OP_lit0 ... DW_OP_lit31:
        *value = operation->atom - DW_OP_lit0;
        return true;
    case DW_OP_const1u ... DW_OP_consts:
        *value = operation->number;
        return true;
    case DW_OP_breg0 ... DW_OP_breg31:
        return add_to_register(inputs->registers, operation->atom - DW_OP_breg0, operation->number,
                               value);
    case DW_OP_bregx:
        return add_to_register(inputs->registers, operation->number, operation->number2, value);
    case DW_OP_regx:
        return add_to_register(inputs->registers, operation->number, 0, value);
    default:
        return false;
    }
}

static bool transform(const struct tl_expression_inputs *inputs, const Dwarf_Op *operation,
                      uint64_t *top)
{
    if (operation->atom == DW_OP_deref)
        return tl_snapshot_read(inputs->snapshot, *top, top);
    if (operation->atom == DW_OP_plus_uconst)
        *top += operation->number;
    return operation->atom == DW_OP_plus_uconst || operation->atom == DW_OP_stack_value;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return atom == DW_OP_drop;
    }
}

bool tl_expression_run(const struct tl_expression_inputs *inputs, const Dwarf_Op *operations,
                       size_t count, uint64_t *result)
{
    uint64_t operands[MOST_OPERANDS];
    size_t depth = 0;

    for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
        if (depth < MOST_OPERANDS && produce(inputs, operation, &operands[depth]))
            depth++;
        else if (depth >= 2 && combine(operation->atom, &operands[depth - 2], operands[depth - 1]))
            depth--;
        else if (!depth || !transform(inputs, operation, &operands[depth - 1]))
            return false;
    }
    if (depth)
        *result = operands[depth - 1];
    return depth;
}
