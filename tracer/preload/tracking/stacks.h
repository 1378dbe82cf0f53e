/* Gives each distinct stack an id, and writes its definition the first time. 0 means none. */
#pragma once

#include "tracer/preload/base/libraries.h"

#include <stdint.h>

/* The stack of whoever called the wrapper that holds the guard. */
uint32_t tl_stack_capture(void) TL_CORE_API(tl_stack_capture);

/* Frees the thread's cache of stacks, at its end or when addresses have changed their meaning. */
void tl_stacks_forget_recent(void);

/* A stack that consists of a function's entry point. */
uint32_t tl_stack_of_function(const void *function) TL_CORE_API(tl_stack_of_function);

/* A stack that consists of another language's frames, innermost first. */
uint32_t tl_stack_of_frames(const uint64_t *ids, unsigned depth);

static inline uint64_t tl_hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}
