/* Names the function that a set of samples was taken in. */
#pragma once

#include <threadlane/analyzer/model.h>

#define TL_LEAST_NAMING_SAMPLES 3

struct tl_hot_code {
    const struct tl_frame *frame; /* at its most sampled line; NULL if no function can be named */
    double share;                 /* of the samples, with its callees */
    bool is_distinct;             /* the other samples are hardly ever in it */
};

/* The function that most samples were innermost in, as tl_stack_function sees them. */
struct tl_hot_code tl_hottest_code(const GPtrArray *stacks);

/*
 * The innermost function that holds most of these samples and next to none of the others: the
 * stage's own work rather than a helper that every stage calls. Failing that, the hottest.
 */
struct tl_hot_code tl_distinct_code(const GPtrArray *stacks, const GPtrArray *others);
