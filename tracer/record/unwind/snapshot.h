/*
 * A thread's registers and the top of its stack, at one instant. The memory may hold anything that
 * the program knows, so it is read where the kernel put it, and never stored.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* DWARF's numbers. */
#if defined(__aarch64__)
enum tl_register {
    TL_REGISTER_FP = 29,
    TL_REGISTER_SP = 31,
    TL_REGISTER_PC = 32,
    TL_REGISTER_COUNT
};
#else
enum tl_register {
    TL_REGISTER_FP = 6,
    TL_REGISTER_SP = 7,
    TL_REGISTER_PC = 16,
    TL_REGISTER_COUNT
};
#endif

struct tl_registers {
    uint64_t values[TL_REGISTER_COUNT];
    uint64_t known; /* a bit for each */
};

struct tl_snapshot {
    struct tl_registers registers;
    uint64_t stack_address;
    const uint8_t *stack;
    size_t stack_bytes;
    size_t room_bytes; /* how much was asked for */
};

static inline void tl_registers_set(struct tl_registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline bool tl_registers_get(const struct tl_registers *registers, uint64_t number,
                                    uint64_t *value)
{
    if (number >= TL_REGISTER_COUNT || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

/* Makes each sample of an event end with a snapshot. */
void tl_snapshot_request(struct perf_event_attr *attributes, uint32_t stack_bytes);
/* From that part of a sample. No register is known for a thread that has left user space for good.
 */
struct tl_snapshot tl_snapshot_parse(const uint8_t *bytes);

/* False outside the part of the stack that was copied. */
bool tl_snapshot_read(const struct tl_snapshot *snapshot, uint64_t address, uint64_t *word);

/*
 * The kernel's copy ends at the first page that the program has never touched, as in a large local
 * buffer. Reading the stack up to `end_address` from here maps the shared page of zeros there, so
 * that the thread's later snapshots get past it.
 */
void tl_snapshot_bridge_gap(const struct tl_snapshot *snapshot, pid_t pid, uint64_t end_address);

/* Whether that address lies beyond the room for this copy, but within the largest one. */
bool tl_snapshot_could_reach(const struct tl_snapshot *snapshot, uint64_t end_address);
