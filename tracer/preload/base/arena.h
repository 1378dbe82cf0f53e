/* Private memory that needs neither malloc nor a lock. It comes zeroed; NULL means there is none.
 */
#pragma once

#include "libraries.h"

#include <stddef.h>

/* For small things that last as long as the process. */
void *tl_arena_allocate(size_t size) TL_CORE_API(tl_arena_allocate);

/*
 * For things that come and go with threads. All but the largest are used again, because mapping
 * and unmapping would hold up the page faults of every other thread.
 */
void *tl_arena_borrow(size_t size) TL_CORE_API(tl_arena_borrow);
void tl_arena_give_back(void *block, size_t size) TL_CORE_API(tl_arena_give_back);

/* Whole pages of their own. */
void *tl_arena_map(size_t size) TL_CORE_API(tl_arena_map);
