/* Walks the Java frames of a stack on x86-64. It runs none of the JVM's code, and cannot fault. */
#pragma once

#include "places.h"

/* The innermost frame of generated code. */
struct tl_hotspot_start {
    uintptr_t pc, sp, fp;
    bool is_interrupted; /* `pc` is any instruction, rather than one that a call returns to */
    /* The stack, or a copy of its top. */
    uintptr_t stack_address;
    const void *stack;
    size_t stack_bytes;
};

struct tl_java_stack {
    const struct tl_java_frame **frames; /* innermost first */
    unsigned room, depth;
    bool is_whole; /* it reaches the thread's first Java method */
};

void tl_hotspot_walk(const struct tl_hotspot_reader *reader, const struct tl_hotspot_start *start,
                     struct tl_java_stack *stack);
