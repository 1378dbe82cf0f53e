/*
 * The function of the C library that the program called. Many end in a jump, as localtime_r does to
 * code that has no public name, and so are gone from the stack. The program's call still tells.
 */
#pragma once

#include "tracer/record/unwind/spaces.h"

/*
 * Given two neighbours in a stack: the address of the library's function that is missing between
 * them, or 0. It reads the process's memory once for each call site.
 */
uint64_t tl_entry_find_missing(struct tl_space *space, uint64_t inner, uint64_t outer);
