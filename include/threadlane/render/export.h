/* A recording in the formats of other tools. */
#pragma once

#include <stdio.h>

#include <threadlane/analyzer/results.h>

/* Trace Event JSON, for Perfetto and chrome://tracing. It is written as the model is walked. */
void tl_export_perfetto(FILE *out, struct tl_results *results);

/* The lines of a folded file as they are gathered: stacks, each with a weight. */
struct tl_folded;

/* Adds to the line "ROOT;OUTERMOST;...;INNERMOST;[LEAF]". `stack` and `leaf` may be NULL. */
void tl_folded_add(struct tl_folded *folded, const char *root, const struct tl_stack *stack,
                   const char *leaf, int64_t weight);

struct tl_stack_kind {
    const char *name;    /* after --stacks */
    const char *summary; /* its line in --help */
    void (*collect)(struct tl_folded *folded, struct tl_results *results);
};

/* The first is the default, and the last has no name. */
extern const struct tl_stack_kind tl_stack_kinds[];

/* Folded stacks, for flame graph tools. Returns the number of lines. */
size_t tl_export_folded(FILE *out, struct tl_results *results, const struct tl_stack_kind *kind);
