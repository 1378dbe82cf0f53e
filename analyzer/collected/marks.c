#include <threadlane/analyzer/marks.h>

#include "analyzer/common/quantile.h"

typedef void mark_visitor(const struct tl_placed_mark *mark, void *context);

static bool is_mark(const struct tl_named_span *span)
{
    return span->kind == TL_SPAN_MARK || span->kind == TL_SPAN_EVENT;
}

/* Thread by thread. */
static void visit_marks(const struct tl_model *model, const GPtrArray *threads, mark_visitor *visit,
                        void *context)
{
    for (guint i = 0; i < model->marks->len; i++) {
        struct tl_placed_mark mark = {NULL, g_array_index(model->marks, struct tl_named_span, i)};

        if (is_mark(&mark.span))
            visit(&mark, context);
    }
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        for (uint32_t j = 0; j < thread->span_count; j++) {
            struct tl_placed_mark mark = {thread, tl_thread_span(thread, j)};

            if (is_mark(&mark.span))
                visit(&mark, context);
        }
    }
}

struct search {
    const char *name;
    enum tl_mark_edge edge;
    int64_t after_ns;
    bool name_exists;
    int64_t begin_ns, time_ns; /* of the best so far */
};

static void consider(const struct tl_placed_mark *mark, void *context)
{
    struct search *search = context;
    int64_t time_ns = search->edge == TL_MARK_END ? mark->span.end_ns : mark->span.begin_ns;
    /* One that was already open at `after_ns` is not the next of its name, only a last resort. */
    int64_t begin_ns =
        mark->span.begin_ns >= search->after_ns ? mark->span.begin_ns : INT64_MAX - 1;

    if (!g_str_equal(mark->span.name, search->name))
        return;
    search->name_exists = true;
    if (time_ns > search->after_ns && begin_ns < search->begin_ns) {
        search->begin_ns = begin_ns;
        search->time_ns = time_ns;
    }
}

bool tl_marks_find(const struct tl_model *model, const char *name, enum tl_mark_edge edge,
                   int64_t after_ns, int64_t *time_ns, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    struct search search = {valid, edge, after_ns, .begin_ns = INT64_MAX};

    visit_marks(model, model->threads, consider, &search);
    if (!search.name_exists)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "no mark in the recording is named '%s'; 'report --view marks' lists them",
                    valid);
    else if (search.begin_ns == INT64_MAX)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "no mark named '%s' comes after the range's start, at %.6gs", valid,
                    (double)after_ns / 1e9);
    *time_ns = search.time_ns;
    return search.begin_ns != INT64_MAX;
}

bool tl_span_is_in_range(const struct tl_named_span *span, const struct tl_selection *selection)
{
    /* A pause does not reach the program's own tracepoints. */
    if (span->kind == TL_SPAN_EVENT && tl_pauses_contain(selection->pauses, span->begin_ns))
        return false;
    if (span->begin_ns == span->end_ns)
        return span->begin_ns >= selection->from_ns && span->begin_ns <= selection->to_ns;
    return span->end_ns > selection->from_ns && span->begin_ns < selection->to_ns;
}

struct tally {
    struct tl_span_total total;
    struct tl_rows *lengths_ns;
    struct tl_placed_mark outermost; /* the latest that was counted */
};

struct gathering {
    const struct tl_selection *selection;
    struct tl_marks *marks;
    GHashTable *tallies; /* by name */
};

static void count_span(GHashTable *tallies, const struct tl_placed_mark *mark)
{
    const struct tl_named_span *span = &mark->span;
    struct tally *tally = g_hash_table_lookup(tallies, span->name);
    int64_t length_ns = tl_pauses_collected_ns(mark->thread->pauses, span->begin_ns, span->end_ns);

    if (length_ns == 0 || (tally && tally->outermost.thread == mark->thread &&
                           tally->outermost.span.end_ns > span->begin_ns))
        return;
    if (!tally) {
        tally = g_new0(struct tally, 1);
        tally->total.name = span->name;
        tally->lengths_ns = tl_rows_create(sizeof length_ns);
        g_hash_table_insert(tallies, (void *)span->name, tally);
    }
    tally->outermost = *mark;
    tally->total.count++;
    tally->total.time_ns += length_ns;
    tl_rows_append(tally->lengths_ns, &length_ns, 1);

    struct tl_segment_cursor cursor = tl_segments_in(mark->thread, span->begin_ns, span->end_ns);

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        if (segment.state != TL_STATE_PAUSED)
            tally->total.state_ns[segment.state] += segment.end_ns - segment.start_ns;
    }
}

static void gather(const struct tl_placed_mark *whole, void *context)
{
    struct gathering *gathering = context;
    struct tl_placed_mark mark = *whole;

    if (!tl_span_is_in_range(&mark.span, gathering->selection))
        return;
    mark.span.begin_ns = MAX(mark.span.begin_ns, gathering->selection->from_ns);
    mark.span.end_ns = MIN(mark.span.end_ns, gathering->selection->to_ns);
    g_array_append_val(gathering->marks->rows, mark);
    if (mark.thread)
        count_span(gathering->tallies, &mark);
}

static int compare_marks(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_placed_mark *)a)->span.begin_ns,
                      ((const struct tl_placed_mark *)b)->span.begin_ns);
}

static int compare_totals(const void *left, const void *right)
{
    const struct tl_span_total *a = left, *b = right;

    return TL_COMPARE(b->time_ns, a->time_ns) ?: strcmp(a->name, b->name);
}

static void *analyze(struct tl_results *results)
{
    struct tl_marks *marks = g_new(struct tl_marks, 1);
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;

    marks->rows = g_array_new(false, false, sizeof(struct tl_placed_mark));
    marks->totals = g_array_new(false, false, sizeof(struct tl_span_total));
    visit_marks(results->model, results->selection->threads, gather,
                &(struct gathering){results->selection, marks, tallies});
    g_array_sort(marks->rows, compare_marks);
    g_hash_table_iter_init(&each, tallies);
    for (struct tally *tally; g_hash_table_iter_next(&each, NULL, (void **)&tally);) {
        tally->total.median_ns = tl_quantile(tally->lengths_ns, 0.5);
        tally->total.max_ns = tl_quantile(tally->lengths_ns, 1);
        tl_rows_destroy(tally->lengths_ns);
        g_array_append_val(marks->totals, tally->total);
    }
    g_array_sort(marks->totals, compare_totals);
    return marks;
}

static void destroy(void *result)
{
    struct tl_marks *marks = result;

    g_array_unref(marks->rows);
    g_array_unref(marks->totals);
    g_free(marks);
}

const struct tl_marks *tl_marks_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
