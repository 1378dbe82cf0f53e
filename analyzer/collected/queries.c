#include <threadlane/analyzer/queries.h>

#include <math.h>

#include <threadlane/analyzer/blame.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"

/* What one statement made one lock's waiters wait. */
struct debt {
    struct tl_sites sites;
    int64_t wait_ns;
};

struct sums {
    const struct tl_selection *selection;
    struct tl_queries *queries;
    GHashTable *places; /* in `rows`, plus one, by text */
    GArray **made;      /* by thread: the indices of its spans that are queries; or NULL */
    GHashTable **debts; /* by family: struct debt by text; or NULL */
};

/* Its time in the database within a range. Where the gaps lay is not known, so they are spread. */
static int64_t time_within(const struct tl_named_span *span, int64_t from_ns, int64_t to_ns)
{
    int64_t length_ns = span->end_ns - span->begin_ns;
    int64_t part_ns = MIN(span->end_ns, to_ns) - MAX(span->begin_ns, from_ns);

    if (part_ns <= 0)
        return 0;
    return part_ns - (int64_t)((__int128)MIN(span->gaps_ns, length_ns) * part_ns / length_ns);
}

static struct tl_query *find_row(const struct sums *sums, const char *text)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sums->places, text));

    return place ? &g_array_index(sums->queries->rows, struct tl_query, place - 1) : NULL;
}

static void add_span(struct sums *sums, const struct tl_named_span *span)
{
    const struct tl_selection *selection = sums->selection;
    int64_t time_ns = time_within(span, selection->from_ns, selection->to_ns);
    bool counts = span->part == TL_QUERY_FIRST && span->begin_ns >= selection->from_ns &&
                  span->begin_ns < selection->to_ns;

    if ((!time_ns && !counts) ||
        (selection->has_stack && !selection->has_stack[span->stack->index]))
        return;
    if (!find_row(sums, span->name)) {
        struct tl_query row = {.text = span->name};

        g_hash_table_insert(sums->places, (void *)span->name,
                            GUINT_TO_POINTER(g_array_append_val(sums->queries->rows, row)->len));
    }
    struct tl_query *row = find_row(sums, span->name);
    struct tl_site *site = tl_sites_charge(&row->sites, span->stack);

    row->count += counts;
    row->time_ns += time_ns;
    row->prepare_ns += span->part == TL_QUERY_PREPARE ? time_ns : 0;
    site->count += counts;
    site->wait_ns += time_ns;
    sums->queries->time_ns += time_ns;
}

static void add_thread(struct sums *sums, const struct tl_thread *thread)
{
    GArray **made = &sums->made[thread->index];

    for (uint32_t i = 0; i < thread->span_count; i++) {
        struct tl_named_span span = tl_thread_span(thread, i);

        if (span.kind != TL_SPAN_QUERY)
            continue;
        if (!*made)
            *made = g_array_new(false, false, sizeof i);
        g_array_append_val(*made, i);
        sums->queries->collected = true;
        if (sums->selection->has_thread[thread->index])
            add_span(sums, &span);
    }
}

static void destroy_debt(void *pointer)
{
    struct debt *debt = pointer;

    tl_sites_clear(&debt->sites);
    g_free(debt);
}

static void charge(struct sums *sums, const struct tl_family *lock,
                   const struct tl_named_span *span, int64_t wait_ns)
{
    GHashTable **debts = &sums->debts[lock->index];
    struct tl_query *row = find_row(sums, span->name);

    if (!*debts)
        *debts = g_hash_table_new_full(NULL, NULL, NULL, destroy_debt);

    struct debt *debt = g_hash_table_lookup(*debts, span->name);

    if (!debt) {
        debt = g_new0(struct debt, 1);
        g_hash_table_insert(*debts, (void *)span->name, debt);
    }
    debt->wait_ns += wait_ns;
    tl_sites_charge(&debt->sites, span->stack)->wait_ns += wait_ns;
    sums->queries->by_lock[lock->index].wait_ns += wait_ns;
    if (row)
        row->lock_wait_ns += wait_ns;
}

static bool idles(enum tl_state state)
{
    return state == TL_STATE_POLL || state == TL_STATE_WAIT;
}

/* The program cannot move a query out of a lock that the library takes for it. */
static bool is_inside_library(const struct tl_stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++) {
        const char *module = stack->frames[i]->module;

        if (module && (g_str_has_prefix(module, "libsqlite3") ||
                       g_str_has_prefix(module, "libpq.") || g_str_has_prefix(module, "libpq-")))
            return true;
    }
    return false;
}

static void add_share(struct sums *sums, const struct tl_blame *blame,
                      const struct tl_blame_share *share)
{
    const struct tl_thread *holder = share->hold.thread;
    const GArray *made = sums->made[holder->index];
    double scale = (double)share->wait_ns / (double)(blame->to_ns - blame->from_ns);
    uint32_t next;

    if (!made || !share->wait_ns || is_inside_library(share->hold.stack))
        return;
    /* Queries do not enclose each other, so their ends are in order too. */
    TL_BISECT(next, made->len,
              tl_thread_span(holder, g_array_index(made, uint32_t, next)).end_ns > blame->from_ns);
    for (; next < made->len; next++) {
        struct tl_named_span span = tl_thread_span(holder, g_array_index(made, uint32_t, next));

        if (span.begin_ns >= blame->to_ns)
            break;
        int64_t from_ns = MAX(span.begin_ns, blame->from_ns),
                to_ns = MIN(span.end_ns, blame->to_ns);

        charge(sums, blame->lock->family, &span,
               llround(scale * (double)time_within(&span, from_ns, to_ns)));
        sums->queries->by_lock[blame->lock->family->index].idle_ns +=
            llround(scale * (double)tl_thread_states_ns(holder, from_ns, to_ns, idles));
    }
}

static void add_blame(const struct tl_blame *blame, void *sums)
{
    for (uint32_t i = 0; i < blame->share_count; i++)
        add_share(sums, blame, &blame->shares[i]);
}

static void note_if_worst(void *text, void *value, void *context)
{
    struct tl_lock_queries *lock = context;
    struct debt *debt = value;

    if (debt->wait_ns <= lock->worst_ns)
        return;
    tl_sites_finish(&debt->sites);
    lock->worst_text = text;
    lock->worst_ns = debt->wait_ns;
    lock->stack = g_array_index(debt->sites.by_caller, struct tl_site, 0).stack;
}

static int compare_queries(const void *left, const void *right)
{
    const struct tl_query *a = left, *b = right;

    return a->time_ns != b->time_ns ? TL_COMPARE(b->time_ns, a->time_ns)
                                    : g_strcmp0(a->text, b->text);
}

static void clear_query(void *query)
{
    tl_sites_clear(&((struct tl_query *)query)->sites);
}

static void *analyze(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    struct tl_queries *queries = g_new0(struct tl_queries, 1);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autofree GArray **made = g_new0(GArray *, model->threads->len + 1);
    g_autofree GHashTable **debts = g_new0(GHashTable *, model->families->len + 1);
    struct sums sums = {results->selection, queries, places, made, debts};

    queries->rows = g_array_new(false, false, sizeof(struct tl_query));
    queries->by_lock = g_new0(struct tl_lock_queries, model->families->len + 1);
    g_array_set_clear_func(queries->rows, clear_query);
    for (guint i = 0; i < model->threads->len; i++)
        add_thread(&sums, model->threads->pdata[i]);
    if (queries->collected)
        tl_blame_walk(results->selection, add_blame, &sums);

    for (guint i = 0; i < model->families->len; i++) {
        if (debts[i])
            g_hash_table_foreach(debts[i], note_if_worst, &queries->by_lock[i]);
        g_clear_pointer(&debts[i], g_hash_table_unref);
    }
    for (guint i = 0; i < model->threads->len; i++)
        g_clear_pointer(&made[i], g_array_unref);
    for (guint i = 0; i < queries->rows->len; i++)
        tl_sites_finish(&g_array_index(queries->rows, struct tl_query, i).sites);
    g_array_sort(queries->rows, compare_queries);
    return queries;
}

static void destroy(void *result)
{
    struct tl_queries *queries = result;

    g_array_unref(queries->rows);
    g_free(queries->by_lock);
    g_free(queries);
}

const struct tl_queries *tl_queries_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
