#include "entries.h"

#include <string.h>
#include <sys/uio.h>

#if defined(__x86_64__)
enum {
    CALL_DIRECT = 0xe8,
    INDIRECT = 0xff, /* followed by one of the next two, and a distance to the slot */
    CALL_THROUGH_SLOT = 0x15,
    JUMP_THROUGH_SLOT = 0x25,
    BOUND_PREFIX = 0xf2,
    INDIRECT_BYTES = 6,
    STUB_BYTES = 16,
};

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* An instruction that ends at `end` has its operand in its last four bytes. */
static uint64_t operand_of(const uint8_t *instruction, uint64_t end)
{
    int32_t distance;

    memcpy(&distance, instruction + INDIRECT_BYTES - sizeof distance, sizeof distance);
    return end + (int64_t)distance;
}

/* The slot that a stub of the procedure linkage table jumps through, or 0 for other code. */
static uint64_t slot_of_stub(pid_t pid, uint64_t address)
{
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t stub[STUB_BYTES];

    if (!read_memory(pid, address, stub, sizeof stub))
        return 0;

    size_t at = memcmp(stub, branch_target, sizeof branch_target) == 0 ? sizeof branch_target : 0;

    at += stub[at] == BOUND_PREFIX;
    return stub[at] == INDIRECT && stub[at + 1] == JUMP_THROUGH_SLOT
               ? operand_of(stub + at, address + at + INDIRECT_BYTES)
               : 0;
}

/* False if the process cannot be read. `*target` is 0 unless the loader bound the call. */
static bool read_target(pid_t pid, uint64_t return_address, uint64_t *target)
{
    uint8_t call[INDIRECT_BYTES];
    uint64_t slot = 0;

    *target = 0;
    if (!read_memory(pid, return_address - sizeof call, call, sizeof call))
        return false;
    if (call[1] == CALL_DIRECT)
        slot = slot_of_stub(pid, operand_of(call, return_address));
    else if (call[0] == INDIRECT && call[1] == CALL_THROUGH_SLOT)
        slot = operand_of(call, return_address);
    return !slot || read_memory(pid, slot, target, sizeof *target);
}
#else
static bool read_target(pid_t pid G_GNUC_UNUSED, uint64_t return_address G_GNUC_UNUSED,
                        uint64_t *target)
{
    *target = 0;
    return true;
}
#endif

/* In the library's own addresses, which are the same in every process; or 0. */
static uint64_t find_entry(struct tl_space *space, const struct tl_region *caller,
                           const struct tl_region *library, uint64_t return_address)
{
    void *site = GSIZE_TO_POINTER(return_address - caller->bias), *known;
    uint64_t target;

    if (g_hash_table_lookup_extended(caller->image->entries, site, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    if (!read_target(space->pid, return_address, &target))
        return 0;
    target = tl_space_find_code(space, target) == library ? target - library->bias : 0;
    g_hash_table_insert(caller->image->entries, site, GSIZE_TO_POINTER(target));
    return target;
}

uint64_t tl_entry_find_missing(struct tl_space *space, uint64_t inner, uint64_t outer)
{
    const struct tl_region *library = tl_space_find_code(space, inner - 1);

    if (!library || !library->image || !library->image->exports)
        return 0;

    const struct tl_region *caller = tl_space_find_code(space, outer - 1);

    if (!caller || !caller->image || caller->image == library->image)
        return 0;

    uint64_t entry = find_entry(space, caller, library, outer);
    uint64_t size =
        GPOINTER_TO_SIZE(g_hash_table_lookup(library->image->exports, GSIZE_TO_POINTER(entry)));

    return size && inner - 1 - library->bias - entry >= size ? entry + library->bias : 0;
}
