/*
 * The analyses of one selection, each run at most once, for the tables and charts that share it.
 * Any thread may ask for one.
 */
#pragma once

#include <threadlane/analyzer/filter.h>

struct tl_results {
    const struct tl_model *model;
    const struct tl_selection *selection;
    struct tl_started *started; /* private, as are the rest */
    GMutex lock;
    GCond finished;
};
typedef struct tl_results tl_results;

struct tl_analysis {
    void *(*run)(struct tl_results *results);
    void (*destroy)(void *result);
};

/*
 * A costly analysis, whose result for the whole run is stored beside the index. The layout says how
 * to store it and how to free it (analyzer/model/layout.h).
 */
struct tl_stored_analysis {
    const char *name;
    void *(*run)(struct tl_results *results);
    const struct tl_data_layout *layout;
    bool ignores_selection; /* so its stored result serves under any filter */
};

/* What a model that has an index offers. `load` gives NULL for a result that it does not have. */
struct tl_result_store {
    void *(*load)(const struct tl_model *model, const struct tl_stored_analysis *analysis);
    void (*save)(const struct tl_model *model, const struct tl_stored_analysis *analysis,
                 const void *result);
};

struct tl_results *tl_results_create(const struct tl_selection *selection);
void tl_results_destroy(struct tl_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_results, tl_results_destroy)

/* Behind each analysis's own typed getter, such as tl_locks_of. `results` owns what it returns. */
const void *tl_results_get(struct tl_results *results, const struct tl_analysis *analysis);
const void *tl_results_get_stored(struct tl_results *results,
                                  const struct tl_stored_analysis *analysis);
