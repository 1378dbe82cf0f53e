/* Another process's memory. It is fetched in blocks, each once for a reading. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TL_REMOTE_BLOCK_BYTES 2048
#define TL_REMOTE_BLOCKS 64

struct tl_remote_memory {
    pid_t pid;
    uintptr_t numbers[TL_REMOTE_BLOCKS]; /* of the block in each place, or 0 */
    uint8_t blocks[TL_REMOTE_BLOCKS][TL_REMOTE_BLOCK_BYTES];
};

/* Forgets what was fetched. */
void tl_remote_memory_begin(struct tl_remote_memory *memory, pid_t pid);

/* `context` is the memory. Returns false for bytes that cannot be read, or that span two blocks. */
bool tl_remote_memory_read(void *context, uintptr_t address, void *bytes, size_t size);
