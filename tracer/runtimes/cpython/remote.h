/* Another process's memory, for reader.h. It is fetched in blocks, each once for a reading. */
#pragma once

#include "reader.h"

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

tl_cpython_read tl_remote_memory_read;
