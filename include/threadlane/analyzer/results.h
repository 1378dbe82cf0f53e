/* The analyses of one selection, each run at most once, for the tables and charts that share it. */
#pragma once

#include <threadlane/analyzer/filter.h>

struct tl_results {
    const struct tl_model *model;
    const struct tl_selection *selection;
    GHashTable *finished; /* by struct tl_analysis */
};
typedef struct tl_results tl_results;

struct tl_analysis {
    void *(*run)(struct tl_results *results);
    void (*destroy)(void *result);
};

struct tl_results *tl_results_create(const struct tl_selection *selection);
void tl_results_destroy(struct tl_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_results, tl_results_destroy)

/* Behind each analysis's own typed getter, such as tl_locks_of. `results` owns what it returns. */
const void *tl_results_get(struct tl_results *results, const struct tl_analysis *analysis);
