/* A binary's machine code, reduced to what flows where. Only x86-64 is decoded. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* The general registers by their number in the encoding, the flags, and the vector registers. */
enum tl_x86_register {
    TL_REGISTER_RESULT = 0,
    TL_REGISTER_STACK = 4,
    TL_REGISTER_FRAME = 5,
    TL_REGISTER_FLAGS = 16,
    TL_REGISTER_VECTORS,
    TL_REGISTER_NONE = TL_REGISTER_VECTORS + 16,
};

#define TL_REGISTER_BIT(number) (UINT64_C(1) << (number))
/* What a function leaves as it found it: rbx, rsp, rbp, and r12 to r15. */
#define TL_SAVED_REGISTERS UINT64_C(0xf038)

enum tl_operation {
    TL_OPERATION_OPAQUE, /* it may have any effect, or could not be decoded */
    TL_OPERATION_COMPUTE,
    TL_OPERATION_COPY,     /* of its one input, or else of its immediate */
    TL_OPERATION_ADD,      /* its immediate to its one input */
    TL_OPERATION_LOCATE,   /* it yields the address of its memory operand */
    TL_OPERATION_COMPARE,  /* it writes only the flags */
    TL_OPERATION_EXCHANGE, /* an atomic one, as takes a lock */
    TL_OPERATION_PAUSE,
    TL_OPERATION_BRANCH,
    TL_OPERATION_JUMP,
    TL_OPERATION_CALL,
    TL_OPERATION_RETURN,
};

struct tl_instruction {
    enum tl_operation operation;
    uint64_t next;          /* the address after it */
    uint64_t reads, writes; /* sets of registers, without those that make the address */
    int64_t immediate;
    bool loads, stores, is_thread_local;
    enum tl_x86_register base, index;
    int64_t displacement;
    uint64_t target;    /* of a branch, jump or call; 0 if unknown */
    const char *import; /* where the target is another module's function */
};

struct tl_instructions;

/* NULL for no file, or one of another architecture. The file must outlive the result. */
struct tl_instructions *tl_instructions_open(Elf *elf);
void tl_instructions_close(struct tl_instructions *code);

struct tl_instruction tl_instruction_at(struct tl_instructions *code, uint64_t address);

/* The start of the call that returns to this address; or 0. */
uint64_t tl_instruction_find_call(struct tl_instructions *code, uint64_t return_address);
