#include "remote.h"

#include <string.h>
#include <sys/uio.h>

void tl_remote_memory_begin(struct tl_remote_memory *memory, pid_t pid)
{
    memory->pid = pid;
    memset(memory->numbers, 0, sizeof memory->numbers);
}

bool tl_remote_memory_read(void *context, uintptr_t address, void *bytes, size_t size)
{
    struct tl_remote_memory *memory = context;
    uintptr_t number = address / TL_REMOTE_BLOCK_BYTES, offset = address % TL_REMOTE_BLOCK_BYTES;
    size_t place = number % TL_REMOTE_BLOCKS;

    if (number == 0 || offset + size > TL_REMOTE_BLOCK_BYTES)
        return false;
    if (memory->numbers[place] != number) {
        struct iovec here = {memory->blocks[place], TL_REMOTE_BLOCK_BYTES};
        struct iovec there = {(void *)(address - offset), TL_REMOTE_BLOCK_BYTES};

        if (process_vm_readv(memory->pid, &here, 1, &there, 1, 0) != TL_REMOTE_BLOCK_BYTES)
            return false;
        memory->numbers[place] = number;
    }
    memcpy(bytes, memory->blocks[place] + offset, size);
    return true;
}
