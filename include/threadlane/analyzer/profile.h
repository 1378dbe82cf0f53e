/* Where the samples fell: by function, module and line, and as a tree of calls. */
#pragma once

#include <threadlane/analyzer/results.h>

/* Walks the selected samples, thread by thread. Start with `{.selection = selection}`. */
struct tl_sample_cursor {
    const struct tl_selection *selection;
    uint32_t next;
};

const struct tl_sample *tl_sample_next(struct tl_sample_cursor *cursor);

/* The samples in which one function called another directly. */
struct tl_profile_call {
    const struct tl_profile_entry *other;
    int64_t samples;
};

/* A function, a module or a source line. Recursion counts once in a sample. */
struct tl_profile_entry {
    const struct tl_frame *frame; /* one of its frames */
    int64_t inclusive, exclusive;
    GArray *callers, *callees; /* struct tl_profile_call, most first; NULL but for a function */
};

struct tl_call_node {
    const struct tl_frame *frame;
    int64_t inclusive, exclusive;
    bool hot;            /* on the hot path */
    GPtrArray *children; /* struct tl_call_node, most first */
};

struct tl_profile {
    int64_t samples;
    int64_t incomplete; /* those whose stack does not reach the start of the thread */
    /* struct tl_profile_entry, by exclusive and then inclusive samples */
    GPtrArray *functions, *modules, *lines;
};

/* NULL unless the run was sampled, as are the rest. */
const struct tl_profile *tl_profile_of(struct tl_results *results);

/*
 * The share of the threads' running time that samples of the clock account for, or NAN. They miss
 * the kernel without privilege, and threads that end within one period.
 */
double tl_profile_coverage(struct tl_results *results);

/*
 * The root has no frame. The hot path leads from it along the heaviest calls, until a function's
 * own samples outweigh those of each of its calls.
 */
const struct tl_call_node *tl_call_tree_of(struct tl_results *results);

/* The samples of a lock's holders, while a selected thread waited for it. */
struct tl_holder_profile {
    const struct tl_family *family;
    struct tl_profile *profile;
    /* Left out: they fell in a summed run of short holds, and may lie between two of them. */
    int64_t uncertain;
};

/* struct tl_holder_profile, most samples first. */
const GArray *tl_holder_profiles_of(struct tl_results *results);

/* The samples of whichever thread the critical path was on. */
const struct tl_profile *tl_path_profile_of(struct tl_results *results);
