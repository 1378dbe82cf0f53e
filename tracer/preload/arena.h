/* Private memory that needs neither malloc nor a lock. It comes zeroed; NULL means there is none.
 */
#pragma once

#include <stddef.h>

/* For small things that last as long as the process. */
void *tl_arena_allocate(size_t size);

/* Whole pages, to be given back with munmap(). */
void *tl_arena_map(size_t size);
