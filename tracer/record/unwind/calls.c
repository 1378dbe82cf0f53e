#include "calls.h"

#include <string.h>
#include <sys/uio.h>

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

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

bool tl_call_read_target(pid_t pid, uint64_t return_address, uint64_t *target)
{
    uint8_t call[INDIRECT_BYTES];
    uint64_t slot = 0;

    *target = 0;
    if (!read_memory(pid, return_address - sizeof call, call, sizeof call))
        return false;
    if (call[1] == CALL_DIRECT) {
        *target = operand_of(call, return_address);
        slot = slot_of_stub(pid, *target);
    } else if (call[0] == INDIRECT && call[1] == CALL_THROUGH_SLOT) {
        slot = operand_of(call, return_address);
    }
    return !slot || read_memory(pid, slot, target, sizeof *target);
}

/* Its instructions differ in length, and no return address stays in a register. */
GArray *tl_call_list_returns(pid_t pid G_GNUC_UNUSED, uint64_t start G_GNUC_UNUSED,
                             uint64_t end G_GNUC_UNUSED)
{
    return g_array_new(false, false, sizeof(uint64_t));
}
#else
#define IS_CALL(word) (((word)&0xfc000000) == 0x94000000)         /* bl */
#define IS_BRANCH_TARGET(word) ((word) == 0xd503245f)             /* bti c */
#define IS_PAGE_OF_SLOT(word) (((word)&0x9f00001f) == 0x90000010) /* adrp x16 */
#define IS_LOAD_OF_SLOT(word) (((word)&0xffc003ff) == 0xf9400211) /* ldr x17, [x16, offset] */
#define PAGE_BYTES INT64_C(4096)
#define MOST_LISTED_INSTRUCTIONS 4096

/* The low `bits` of a word, as a number with a sign. */
static int64_t extend(uint64_t word, unsigned bits)
{
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}

/* The slot that a stub of the procedure linkage table jumps through, or 0 for other code. */
static uint64_t slot_of_stub(pid_t pid, uint64_t address)
{
    uint32_t stub[3];

    if (!read_memory(pid, address, stub, sizeof stub))
        return 0;

    size_t at = IS_BRANCH_TARGET(stub[0]);
    uint64_t page = (address + at * sizeof *stub) & -PAGE_BYTES;
    int64_t pages = extend(stub[at] >> 5 << 2 | (stub[at] >> 29 & 3), 21);

    return IS_PAGE_OF_SLOT(stub[at]) && IS_LOAD_OF_SLOT(stub[at + 1])
               ? page + pages * PAGE_BYTES + (stub[at + 1] >> 10 & 0xfff) * sizeof(uint64_t)
               : 0;
}

bool tl_call_read_target(pid_t pid, uint64_t return_address, uint64_t *target)
{
    uint32_t call;
    uint64_t slot = 0;

    *target = 0;
    if (!read_memory(pid, return_address - sizeof call, &call, sizeof call))
        return false;
    if (IS_CALL(call)) {
        *target = return_address + (extend(call, 26) - 1) * sizeof call;
        slot = slot_of_stub(pid, *target);
    }
    return !slot || read_memory(pid, slot, target, sizeof *target);
}

GArray *tl_call_list_returns(pid_t pid, uint64_t start, uint64_t end)
{
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    uint32_t code[MOST_LISTED_INSTRUCTIONS];
    size_t count = (end - start) / sizeof *code;

    if (count > G_N_ELEMENTS(code) || !read_memory(pid, start, code, count * sizeof *code))
        return addresses;
    for (size_t i = 0; i < count; i++) {
        if (IS_CALL(code[i]))
            g_array_append_vals(addresses, &(uint64_t){start + (i + 1) * sizeof *code}, 1);
    }
    return addresses;
}
#endif
