/*
 * Counts blocks as they come and go. A block is noted after the allocator has returned it and taken
 * out before the allocator gets it back, because another thread may then be given its address.
 */
#pragma once

#include "blocks.h"
#include "tracer/preload/base/thread.h"

/* The block that this thread was given last. It tells operator new that malloc has seen it. */
extern __thread const void *tl_heap_last_block;

/* These take the guard themselves, and accept NULL. The first returns `address`. */
void *tl_heap_allocated(struct tl_caller caller, void *address, size_t bytes);
void tl_heap_freeing(struct tl_caller caller, const void *address);

/* Freeing in two steps, for realloc, which may fail and leave the block as it was. */
struct tl_heap_block tl_heap_withdraw(struct tl_caller caller, const void *address);
void tl_heap_settle(struct tl_caller caller, const struct tl_heap_block *block, bool is_freed);
