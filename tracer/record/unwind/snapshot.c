#include "snapshot.h"

#include <glib.h>
#include <sys/uio.h>

/* The registers that perf is asked for, and DWARF's number for each, in perf's order. */
#if defined(__aarch64__)
#define PERF_REGISTERS ((UINT64_C(1) << TL_REGISTER_COUNT) - 1)
#define DWARF_NUMBER(place) (place)
#else
#define PERF_REGISTERS UINT64_C(0xff01ff)
static const uint8_t dwarf_numbers[TL_REGISTER_COUNT] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                         8, 9, 10, 11, 12, 13, 14, 15};
#define DWARF_NUMBER(place) dwarf_numbers[place]
#endif

/* More than all else in a sample takes. */
#define RECORD_OVERHEAD_BYTES 1024

void tl_snapshot_request(struct perf_event_attr *attributes, uint32_t stack_bytes)
{
    attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = PERF_REGISTERS;
    attributes->sample_stack_user = stack_bytes & ~(sizeof(uint64_t) - 1);
}

struct tl_snapshot tl_snapshot_parse(const uint8_t *bytes)
{
    const uint64_t *word = (const void *)bytes;
    uint64_t abi = *word++;
    struct tl_snapshot snapshot = {0};

    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return snapshot;
    for (unsigned place = 0; place < TL_REGISTER_COUNT; place++)
        tl_registers_set(&snapshot.registers, DWARF_NUMBER(place), *word++);

    uint64_t room_bytes = *word++;

    snapshot.stack_address = snapshot.registers.values[TL_REGISTER_SP];
    snapshot.stack = (const uint8_t *)word;
    /* A 32-bit program numbers its registers differently, so it gets only its innermost frame. */
    if (room_bytes && abi == PERF_SAMPLE_REGS_ABI_64) {
        snapshot.stack_bytes = MIN(word[room_bytes / sizeof *word], room_bytes);
        snapshot.room_bytes = room_bytes;
    }
    return snapshot;
}

bool tl_snapshot_read(const struct tl_snapshot *snapshot, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - snapshot->stack_address;

    if (snapshot->stack_bytes < sizeof *word || offset > snapshot->stack_bytes - sizeof *word)
        return false;
    memcpy(word, snapshot->stack + offset, sizeof *word);
    return true;
}

bool tl_snapshot_could_reach(const struct tl_snapshot *snapshot, uint64_t end_address)
{
    uint64_t needed_bytes = end_address - snapshot->stack_address;

    /* The size of a perf record has 16 bits. */
    return snapshot->room_bytes && needed_bytes > snapshot->room_bytes &&
           needed_bytes < UINT16_MAX && snapshot->room_bytes < UINT16_MAX - RECORD_OVERHEAD_BYTES;
}

void tl_snapshot_bridge_gap(const struct tl_snapshot *snapshot, pid_t pid, uint64_t end_address)
{
    uint64_t needed_bytes = end_address - snapshot->stack_address;

    if (needed_bytes <= snapshot->stack_bytes || needed_bytes > snapshot->room_bytes)
        return;

    size_t size = needed_bytes - snapshot->stack_bytes;
    g_autofree void *discarded = g_malloc(size);

    process_vm_readv(pid, &(struct iovec){discarded, size}, 1,
                     &(struct iovec){(void *)(end_address - size), size}, 1, 0);
}
