/* Puts a Java thread's frames into every stack that is captured on it. All of this needs the guard.
 */
#pragma once

#include "threads.h"

void tl_java_stack_attach(void);

/*
 * Captures the stack, and leaves its Java frames in the thread's `stack`. Until
 * tl_java_stack_forget(), which must come before the guard is left, captures reuse them.
 */
uint32_t tl_java_stack_look(struct tl_java_thread *self);

static inline void tl_java_stack_forget(struct tl_java_thread *self)
{
    self->is_stack_current = false;
}

/* Whether the function at that depth starts with `prefix`. */
static inline bool tl_java_stack_has(const struct tl_java_stack *stack, unsigned depth,
                                     const char *prefix)
{
    return depth < stack->depth && tl_starts_with(stack->frames[depth]->function, prefix);
}
