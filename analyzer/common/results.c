#include <threadlane/analyzer/results.h>

#include "analyzer/model/layout.h"

struct tl_finished {
    const struct tl_analysis *plain; /* one of these two */
    const struct tl_stored_analysis *stored;
    void *result;
    struct tl_finished *next;
};

struct tl_results *tl_results_create(const struct tl_selection *selection)
{
    return g_memdup2(&(struct tl_results){selection->model, selection, NULL},
                     sizeof(struct tl_results));
}

void tl_results_destroy(struct tl_results *results)
{
    while (results && results->finished) {
        g_autofree struct tl_finished *finished = results->finished;

        results->finished = finished->next;
        if (finished->plain) {
            finished->plain->destroy(finished->result);
        } else {
            tl_layout_clear(finished->stored->layout, finished->result);
            g_free(finished->result);
        }
    }
    g_free(results);
}

static void *load_or_run(struct tl_results *results, const struct tl_stored_analysis *analysis)
{
    const struct tl_result_store *store =
        analysis->ignores_selection || tl_selection_is_whole(results->selection)
            ? results->model->store
            : NULL;
    void *result = store ? store->load(results->model, analysis) : NULL;

    if (result)
        return result;
    result = analysis->run(results);
    if (store)
        store->save(results->model, analysis, result);
    return result;
}

static const void *get(struct tl_results *results, struct tl_finished wanted)
{
    for (const struct tl_finished *one = results->finished; one; one = one->next) {
        if (one->plain == wanted.plain && one->stored == wanted.stored)
            return one->result;
    }
    wanted.result = wanted.plain ? wanted.plain->run(results) : load_or_run(results, wanted.stored);
    wanted.next = results->finished;
    results->finished = g_memdup2(&wanted, sizeof wanted);
    return wanted.result;
}

const void *tl_results_get(struct tl_results *results, const struct tl_analysis *analysis)
{
    return get(results, (struct tl_finished){.plain = analysis});
}

const void *tl_results_get_stored(struct tl_results *results,
                                  const struct tl_stored_analysis *analysis)
{
    return get(results, (struct tl_finished){.stored = analysis});
}
