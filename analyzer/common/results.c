#include <threadlane/analyzer/results.h>

#include "analyzer/model/layout.h"

struct tl_started {
    const struct tl_analysis *plain; /* one of these two */
    const struct tl_stored_analysis *stored;
    void *result; /* NULL while it is being worked out */
    struct tl_started *next;
};

struct tl_results *tl_results_create(const struct tl_selection *selection)
{
    struct tl_results *results = g_new(struct tl_results, 1);

    *results = (struct tl_results){.model = selection->model, .selection = selection};
    g_mutex_init(&results->lock);
    g_cond_init(&results->finished);
    return results;
}

void tl_results_destroy(struct tl_results *results)
{
    if (!results)
        return;
    while (results->started) {
        g_autofree struct tl_started *started = results->started;

        results->started = started->next;
        if (started->plain) {
            started->plain->destroy(started->result);
        } else {
            tl_layout_clear(started->stored->layout, started->result);
            g_free(started->result);
        }
    }
    g_mutex_clear(&results->lock);
    g_cond_clear(&results->finished);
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

static const void *get(struct tl_results *results, struct tl_started wanted)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&results->lock);
    struct tl_started *one = results->started;

    while (one && (one->plain != wanted.plain || one->stored != wanted.stored))
        one = one->next;
    while (one && !one->result)
        g_cond_wait(&results->finished, &results->lock);
    if (one)
        return one->result;
    wanted.next = results->started;
    one = results->started = g_memdup2(&wanted, sizeof wanted);
    g_mutex_unlock(&results->lock);

    void *result = wanted.plain ? wanted.plain->run(results) : load_or_run(results, wanted.stored);

    g_mutex_lock(&results->lock);
    g_cond_broadcast(&results->finished);
    return one->result = result;
}

const void *tl_results_get(struct tl_results *results, const struct tl_analysis *analysis)
{
    return get(results, (struct tl_started){.plain = analysis});
}

const void *tl_results_get_stored(struct tl_results *results,
                                  const struct tl_stored_analysis *analysis)
{
    return get(results, (struct tl_started){.stored = analysis});
}
