#include "instructions.h"

#include <capstone.h>
#include <glib.h>

#define HIGH_REGISTER_PREFIX 0x41

struct tl_instructions {
    Elf *elf;
    csh decoder;
    cs_insn *decoded;
    GHashTable *slots; /* by address: struct slot; NULL until needed */
};

/* What the loader puts in an entry of the global offset table. */
struct slot {
    uint64_t target;
    const char *import;
};

struct tl_instructions *tl_instructions_open(Elf *elf)
{
    struct tl_instructions code = {.elf = elf};
    GElf_Ehdr header;

    if (!elf || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64 ||
        cs_open(CS_ARCH_X86, CS_MODE_64, &code.decoder) != CS_ERR_OK)
        return NULL;
    cs_option(code.decoder, CS_OPT_DETAIL, CS_OPT_ON);
    code.decoded = cs_malloc(code.decoder);
    return g_memdup2(&code, sizeof code);
}

void tl_instructions_close(struct tl_instructions *code)
{
    if (!code)
        return;
    g_clear_pointer(&code->slots, g_hash_table_unref);
    cs_free(code->decoded, 1);
    cs_close(&code->decoder);
    g_free(code);
}

static bool decode(struct tl_instructions *code, uint64_t address)
{
    size_t file_size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(code->elf, &file_size);
    GElf_Phdr segment;

    for (int i = 0; file && gelf_getphdr(code->elf, i, &segment); i++) {
        uint64_t inside = address - segment.p_vaddr, offset = segment.p_offset + inside;

        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && inside < segment.p_filesz &&
            offset < file_size) {
            const uint8_t *bytes = file + offset;
            size_t left = file_size - offset;

            return cs_disasm_iter(code->decoder, &bytes, &left, &address, code->decoded);
        }
    }
    return false;
}

static void add_slots(struct tl_instructions *code, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbols = elf_getscn(code->elf, header->sh_link);
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr symbols_header;
    GElf_Rela entry;

    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        uint64_t type = GELF_R_TYPE(entry.r_info);
        struct slot slot = {.target = type == R_X86_64_RELATIVE ? entry.r_addend : 0};
        GElf_Sym symbol;

        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
            gelf_getshdr(symbols, &symbols_header) &&
            gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(entry.r_info), &symbol))
            slot = symbol.st_shndx != SHN_UNDEF
                       ? (struct slot){.target = symbol.st_value}
                       : (struct slot){
                             0, elf_strptr(code->elf, symbols_header.sh_link, symbol.st_name)};
        g_hash_table_insert(code->slots, GSIZE_TO_POINTER(entry.r_offset),
                            g_memdup2(&slot, sizeof slot));
    }
}

static struct slot find_slot(struct tl_instructions *code, uint64_t address)
{
    if (!code->slots) {
        GElf_Shdr header;

        code->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
            if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
                add_slots(code, section, &header);
        }
    }

    const struct slot *slot = g_hash_table_lookup(code->slots, GSIZE_TO_POINTER(address));

    return slot ? *slot : (struct slot){0};
}

static enum tl_x86_register number_of(unsigned name)
{
#define OLD(x)                                                  \
    {                                                           \
        X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L \
    }
#define OLDEST(x)                                                                        \
    {                                                                                    \
        X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H \
    }
#define NEW(n)                                                          \
    {                                                                   \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
    }
    static const unsigned names[][5] = {OLDEST(A), OLDEST(C),       OLDEST(D), OLDEST(B), OLD(SP),
                                        OLD(BP),   OLD(SI),         OLD(DI),   NEW(8),    NEW(9),
                                        NEW(10),   NEW(11),         NEW(12),   NEW(13),   NEW(14),
                                        NEW(15),   {X86_REG_EFLAGS}};
    static const unsigned first_vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0};

    for (unsigned number = 0; name != X86_REG_INVALID && number < G_N_ELEMENTS(names); number++) {
        for (unsigned width = 0; width < G_N_ELEMENTS(*names); width++) {
            if (names[number][width] == name)
                return number;
        }
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(first_vectors); i++) {
        if (name - first_vectors[i] < TL_REGISTER_NONE - TL_REGISTER_VECTORS)
            return TL_REGISTER_VECTORS + name - first_vectors[i];
    }
    return TL_REGISTER_NONE;
}

static uint64_t bit_of(unsigned name)
{
    return TL_REGISTER_BIT(number_of(name)) & ~TL_REGISTER_BIT(TL_REGISTER_NONE);
}

static enum tl_operation classify(const struct tl_instructions *code)
{
    const cs_insn *decoded = code->decoded;
    const cs_x86_op *operands = decoded->detail->x86.operands;

    switch (decoded->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVZX:
    case X86_INS_MOVSX:
    case X86_INS_MOVSXD:
        return TL_OPERATION_COPY;
    case X86_INS_INC:
    case X86_INS_DEC:
        return TL_OPERATION_ADD;
    case X86_INS_ADD:
    case X86_INS_SUB:
        return operands[1].type == X86_OP_IMM ? TL_OPERATION_ADD : TL_OPERATION_COMPUTE;
    case X86_INS_LEA:
        return TL_OPERATION_LOCATE;
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_BT:
    case X86_INS_COMISD:
    case X86_INS_COMISS:
    case X86_INS_UCOMISD:
    case X86_INS_UCOMISS:
        return TL_OPERATION_COMPARE;
    case X86_INS_XCHG:
    case X86_INS_CMPXCHG:
    case X86_INS_BTS:
        return operands[0].type == X86_OP_MEM || operands[1].type == X86_OP_MEM
                   ? TL_OPERATION_EXCHANGE
                   : TL_OPERATION_COMPUTE;
    case X86_INS_PAUSE:
        return TL_OPERATION_PAUSE;
    case X86_INS_JMP:
        return TL_OPERATION_JUMP;
    case X86_INS_CALL:
        return TL_OPERATION_CALL;
    case X86_INS_RET:
        return TL_OPERATION_RETURN;
    case X86_INS_SYSCALL:
    case X86_INS_RDTSC:
    case X86_INS_RDTSCP:
    case X86_INS_INT3:
    case X86_INS_UD2:
    case X86_INS_HLT:
        return TL_OPERATION_OPAQUE;
    default:
        return cs_insn_group(code->decoder, decoded, CS_GRP_JUMP) ? TL_OPERATION_BRANCH
                                                                  : TL_OPERATION_COMPUTE;
    }
}

/* Capstone is often wrong about what is written, but in Intel's order that is the first operand. */
static void add_operand(struct tl_instruction *instruction, const cs_x86_op *operand, bool is_first)
{
    enum tl_operation operation = instruction->operation;
    bool is_written =
        operation == TL_OPERATION_EXCHANGE || (is_first && operation < TL_OPERATION_COMPARE);
    bool is_read = !is_written || operation == TL_OPERATION_EXCHANGE ||
                   (operation != TL_OPERATION_COPY && operand->access & CS_AC_READ);

    if (operand->type == X86_OP_IMM) {
        instruction->immediate = operand->imm;
    } else if (operand->type == X86_OP_REG) {
        instruction->reads |= is_read ? bit_of(operand->reg) : 0;
        instruction->writes |= is_written ? bit_of(operand->reg) : 0;
    } else {
        instruction->loads = is_read && operation != TL_OPERATION_LOCATE;
        instruction->stores |= is_written;
        instruction->is_thread_local = operand->mem.segment == X86_REG_FS;
        instruction->base = number_of(operand->mem.base);
        instruction->index = number_of(operand->mem.index);
        instruction->displacement =
            operand->mem.disp + (operand->mem.base == X86_REG_RIP ? (int64_t)instruction->next : 0);
    }
}

static void add_operands(struct tl_instruction *instruction, const cs_insn *decoded)
{
    const cs_detail *detail = decoded->detail;
    const cs_x86_op *operands = detail->x86.operands;

    for (unsigned i = 0; i < detail->x86.op_count; i++)
        add_operand(instruction, &operands[i], i == 0);
    for (unsigned i = 0; i < detail->regs_read_count; i++)
        instruction->reads |= bit_of(detail->regs_read[i]);
    for (unsigned i = 0; i < detail->regs_write_count; i++)
        instruction->writes |= bit_of(detail->regs_write[i]);
    if (decoded->id == X86_INS_XOR && operands[0].type == X86_OP_REG &&
        operands[1].type == X86_OP_REG && operands[0].reg == operands[1].reg)
        instruction->reads = 0;
    if (decoded->id == X86_INS_INC || decoded->id == X86_INS_DEC)
        instruction->immediate = 1;
    if (decoded->id == X86_INS_SUB || decoded->id == X86_INS_DEC)
        instruction->immediate = (int64_t)(0 - (uint64_t)instruction->immediate);
    /* It compares with the result's register, and leaves the new value's alone. */
    if (decoded->id == X86_INS_CMPXCHG) {
        instruction->reads = bit_of(operands[1].reg);
        instruction->writes = bit_of(X86_REG_RAX) | bit_of(X86_REG_EFLAGS);
    }
}

/* Saving and restoring registers comes to nothing by the time that the function returns. */
static bool is_ignored(unsigned id)
{
    return id == X86_INS_NOP || id == X86_INS_PUSH || id == X86_INS_POP || id == X86_INS_LEAVE;
}

struct tl_instruction tl_instruction_at(struct tl_instructions *code, uint64_t address)
{
    struct tl_instruction instruction = {.base = TL_REGISTER_NONE, .index = TL_REGISTER_NONE};

    if (!decode(code, address))
        return instruction;
    instruction.operation = classify(code);
    instruction.next = address + code->decoded->size;
    if (!is_ignored(code->decoded->id))
        add_operands(&instruction, code->decoded);
    if (instruction.operation < TL_OPERATION_BRANCH)
        return instruction;

    struct slot slot = {.target = instruction.immediate};

    if (instruction.loads && instruction.base == TL_REGISTER_NONE &&
        instruction.index == TL_REGISTER_NONE)
        slot = find_slot(code, instruction.displacement);
    instruction.target = slot.target;
    instruction.import = slot.import;
    return instruction;
}

uint64_t tl_instruction_find_call(struct tl_instructions *code, uint64_t return_address)
{
    /* The commonest first: direct, through the global offset table, and through registers. */
    static const unsigned sizes[] = {5, 6, 2, 3};

    /* Without its prefix, a call through r8 to r15 is one through another register. */
    if (decode(code, return_address - 3) && code->decoded->id == X86_INS_CALL &&
        code->decoded->size == 3 && code->decoded->bytes[0] == HIGH_REGISTER_PREFIX)
        return return_address - 3;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (decode(code, return_address - sizes[i]) && code->decoded->id == X86_INS_CALL &&
            code->decoded->size == sizes[i])
            return return_address - sizes[i];
    }
    return 0;
}
