#include "cfi.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#if defined(__x86_64__)
enum {
    FP_REGISTER = 6,
    SP_REGISTER = 7
};
#elif defined(__aarch64__)
enum {
    FP_REGISTER = 29,
    SP_REGISTER = 31
};
#else
#error "The DWARF numbers of this architecture's frame and stack pointers are needed"
#endif

#define MAX_REMEMBERED_ROWS 4
#define WORD_BYTES ((int64_t)sizeof(uintptr_t))

/* From the DWARF standard, section 7.24. The last three have an operand in their low six bits. */
enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70
};

struct row {
    enum tl_cfa_base base;
    int64_t cfa_offset, return_offset, fp_offset;
};

struct machine {
    const uint8_t *at;
    uint64_t code_alignment, return_register;
    int64_t data_alignment;
    uintptr_t location;
    struct row row, initial, remembered[MAX_REMEMBERED_ROWS];
    unsigned remembered_count;
};

static uint64_t read_fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static uint64_t read_unsigned(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (byte < 0x80)
            return value;
    }
}

static int64_t read_signed(const uint8_t **at)
{
    const uint8_t *start = *at;
    uint64_t value = read_unsigned(at);
    size_t bits = 7 * (*at - start);
    return (int64_t)(bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

/* The size of a pointer in one of the fixed-width DW_EH_PE encodings. */
static size_t pointer_size(uint8_t encoding)
{
    static const uint8_t sizes[8] = {[0] = sizeof(void *), [2] = 2, [3] = 4, [4] = 8};
    return sizes[encoding % 8];
}

static void save_register(struct machine *machine, uint64_t number, int64_t offset)
{
    if (number == machine->return_register)
        machine->row.return_offset = offset;
    else if (number == FP_REGISTER)
        machine->row.fp_offset = offset;
}

static void restore_register(struct machine *machine, uint64_t number)
{
    save_register(machine, number,
                  number == FP_REGISTER ? machine->initial.fp_offset
                                        : machine->initial.return_offset);
}

static void define_base(struct machine *machine, uint64_t number)
{
    machine->row.base = number == SP_REGISTER   ? TL_CFA_FROM_SP
                        : number == FP_REGISTER ? TL_CFA_FROM_FP
                                                : TL_CFA_UNKNOWN;
}

/* The one expression that compilers write for ordinary functions is "load from FP + offset". */
static void define_base_by_expression(struct machine *machine)
{
    uint64_t size = read_unsigned(&machine->at);
    const uint8_t *operation = machine->at;
    machine->at += size;
    machine->row.base = TL_CFA_UNKNOWN;
    if (size < 3 || *operation++ != OP_BREG0 + FP_REGISTER)
        return;
    machine->row.cfa_offset = read_signed(&operation);
    if (operation + 1 == machine->at && *operation == OP_DEREF)
        machine->row.base = TL_CFA_STORED_AT_FP;
}

static void step_for_register(struct machine *machine, enum instruction instruction)
{
    uint64_t number = read_unsigned(&machine->at);
    int64_t offset = 0;
    if (instruction == CFA_RESTORE_EXTENDED) {
        restore_register(machine, number);
        return;
    }
    if (instruction == CFA_OFFSET_EXTENDED) {
        offset = (int64_t)read_unsigned(&machine->at) * machine->data_alignment;
    } else if (instruction == CFA_OFFSET_EXTENDED_SF) {
        offset = read_signed(&machine->at) * machine->data_alignment;
    } else if (instruction == CFA_REGISTER || instruction == CFA_EXPRESSION) {
        uint64_t operand = read_unsigned(&machine->at);
        machine->at += instruction == CFA_EXPRESSION ? operand : 0;
    }
    save_register(machine, number, offset);
}

/* Returns false at an instruction that it does not know. */
static bool step(struct machine *machine)
{
    uint8_t byte = *machine->at++;
    uint8_t operand = byte % CFA_ADVANCE_LOC;
    enum instruction instruction = byte < CFA_ADVANCE_LOC ? byte : byte - operand;
    switch (instruction) {
    case CFA_ADVANCE_LOC:
        machine->location += operand * machine->code_alignment;
        return true;
    case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
        machine->location +=
            read_fixed(&machine->at, 1U << (byte - CFA_ADVANCE_LOC1)) * machine->code_alignment;
        return true;
    case CFA_OFFSET:
        save_register(machine, operand,
                      (int64_t)read_unsigned(&machine->at) * machine->data_alignment);
        return true;
    case CFA_RESTORE:
        restore_register(machine, operand);
        return true;
    case CFA_OFFSET_EXTENDED ... CFA_REGISTER:
    case CFA_EXPRESSION:
    case CFA_OFFSET_EXTENDED_SF:
        step_for_register(machine, instruction);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA ... CFA_DEF_CFA_OFFSET:
        if (instruction != CFA_DEF_CFA_OFFSET)
            define_base(machine, read_unsigned(&machine->at));
        if (instruction != CFA_DEF_CFA_REGISTER)
            machine->row.cfa_offset = (int64_t)read_unsigned(&machine->at);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        define_base_by_expression(machine);
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(&machine->at);
        return true;
    default:
        return instruction == CFA_NOP || instruction == CFA_NEGATE_RA_STATE;
    }
}

static bool run(struct machine *machine, const uint8_t *end, uintptr_t address)
{
    while (machine->at < end && machine->location <= address)
        if (!step(machine))
            return false;
    return true;
}

/* Runs a common information entry, and returns the size of its functions' addresses, or 0. */
static size_t run_cie(struct machine *machine, const uint8_t *at)
{
    size_t length = read_fixed(&at, 4);
    const uint8_t *end = at + length;
    const char *augmentation = (const char *)at + 5; /* after the id and the version */
    if (augmentation[0] != 'z')
        return 0;
    at = (const uint8_t *)strchr(augmentation, '\0') + 1;
    machine->code_alignment = read_unsigned(&at);
    machine->data_alignment = read_signed(&at);
    machine->return_register = read_unsigned(&at);
    uint64_t data_size = read_unsigned(&at);
    machine->at = at + data_size;

    size_t address_size = sizeof(void *);
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            address_size = pointer_size(*at++);
        else if (*letter == 'P')
            at += 1 + pointer_size(*at);
        else if (*letter == 'L')
            at++;
        else if (*letter == 'S') /* a signal's frame, whose caller made no call */
            return 0;
    }
    bool is_understood = run(machine, end, UINTPTR_MAX);
    machine->initial = machine->row;
    return is_understood ? address_size : 0;
}

/* Searches the sorted table in .eh_frame_hdr, in the one form that linkers write. */
static const uint8_t *find_fde(uintptr_t address, uintptr_t *function)
{
    static const uint8_t usual_form[4] = {1, 0x1b, 0x03, 0x3b};
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_eh_frame)
        return NULL;
    const struct {
        uint8_t form[4];
        int32_t eh_frame;
        uint32_t count;
        struct {
            int32_t function, fde;
        } table[];
    } *header = found.dlfo_eh_frame;
    if (memcmp(header->form, usual_form, sizeof usual_form) != 0)
        return NULL;

    uint32_t low = 0, high = header->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)header + header->table[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    *function = (uintptr_t)header + header->table[low - 1].function;
    return (const uint8_t *)header + header->table[low - 1].fde;
}

static struct tl_frame_rule pack(const struct row *row)
{
    struct tl_frame_rule rule = {.base = row->base,
                                 .cfa_offset = row->cfa_offset / WORD_BYTES,
                                 .return_depth = row->return_offset / -WORD_BYTES,
                                 .fp_depth = row->fp_offset / -WORD_BYTES};
    bool fits = (int64_t)rule.cfa_offset * WORD_BYTES == row->cfa_offset &&
                (int64_t)rule.return_depth * -WORD_BYTES == row->return_offset &&
                (int64_t)rule.fp_depth * -WORD_BYTES == row->fp_offset;
    if (row->base != TL_CFA_UNKNOWN && row->return_offset == 0)
        return TL_OUTERMOST_RULE;
    return fits && rule.return_depth != 0 ? rule : (struct tl_frame_rule){.base = TL_CFA_UNKNOWN};
}

struct tl_frame_rule tl_cfi_find_rule(uintptr_t return_address)
{
    const struct tl_frame_rule unknown = {.base = TL_CFA_UNKNOWN};
    uintptr_t call = return_address - 1, function;
    const uint8_t *at = find_fde(call, &function);
    if (!at)
        return unknown;
    size_t length = read_fixed(&at, 4);
    const uint8_t *body = at;
    struct machine machine = {0};
    size_t address_size = length == UINT32_MAX ? 0 : run_cie(&machine, body - read_fixed(&at, 4));
    at += address_size;
    if (address_size == 0 || call - function >= read_fixed(&at, address_size))
        return unknown;
    uint64_t data_size = read_unsigned(&at);
    machine.at = at + data_size;
    machine.location = function;
    return run(&machine, body + length, call) ? pack(&machine.row) : unknown;
}
