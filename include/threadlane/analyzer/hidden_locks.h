/*
 * Locks that no wrapper sees: the C library's own, and the kernel's on the address space. They are
 * known from samples, and from the stacks of blocked threads. In the model they are locks like any
 * other, but much of what they cost is time on a core, which only the samples tell.
 */
#pragma once

#include <threadlane/analyzer/filter.h>

/* A row of the catalogue. */
struct tl_hidden_lock {
    const char *name; /* NULL where it goes by the function that the program called */
    enum tl_object_kind kind;
    const char *guards; /* completes "the lock on" */
    /* Those that take it, without prefixes and suffixes. The advice does away with the first. */
    const char *avoidable, *functions;
    const char *advice; /* a sentence, that "In CALLER, " leads */
};

/* The one that the innermost calls of a stack take; or NULL. */
const struct tl_hidden_lock *tl_hidden_lock_under(const struct tl_stack *stack);

/* NULL for a family that wrappers saw. */
static inline const struct tl_hidden_lock *tl_family_hidden_lock(const struct tl_family *family)
{
    return ((const struct tl_object *)family->objects->pdata[0])->hidden;
}

/* Whether the sample is chosen, and competed for a hidden lock that is. */
static inline bool tl_selection_has_lock_sample(const struct tl_selection *selection,
                                                const struct tl_sample *sample)
{
    return sample->lock && selection->has_thread[sample->thread->index] &&
           sample->time_ns >= selection->from_ns && sample->time_ns < selection->to_ns &&
           tl_selection_admits(selection, sample->lock, sample->stack);
}
