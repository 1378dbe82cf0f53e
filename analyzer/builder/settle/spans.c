/* Files marks, calls and queries under their threads, and makes them nest. */
#include "settle.h"

static struct tl_stored_span *span_at(const struct tl_stored_thread *thread, guint index)
{
    return &TL_ROW(thread->spans, struct tl_stored_span, index);
}

static void close_span(const struct tl_builder *builder, struct tl_stored_thread *thread,
                       const struct tl_event *event)
{
    for (GSList **link = &thread->draft->open_spans; *link; link = &(*link)->next) {
        struct tl_stored_span *span = span_at(thread, GPOINTER_TO_UINT((*link)->data));

        if (tl_builder_context_at(builder, span->context)->key.flags == event->span.kind) {
            span->end_ns = event->span.end_ns;
            *link = g_slist_delete_link(*link, *link);
            return;
        }
    }
}

void tl_spans_feed(struct tl_builder *builder, const struct tl_event *event)
{
    bool closes = event->type == TL_EVENT_SPAN_END;
    struct tl_stored_thread *thread =
        tl_tasks_find(builder, event->tid, closes ? event->span.end_ns : event->span.begin_ns);

    if ((unsigned)event->span.kind >= TL_SPAN_KIND_COUNT)
        return;
    if (closes) {
        if (thread)
            close_span(builder, thread, event);
        return;
    }
    struct tl_context_key key = {.stack = event->span.stack,
                                 .call = tl_builder_quark(event->span.name),
                                 .flags = event->span.kind};
    const struct tl_context *fields = tl_builder_context(
        builder, (struct tl_context_key){.call = tl_builder_quark(event->span.fields)});
    struct tl_stored_span span = {.begin_ns = event->span.begin_ns,
                                  .end_ns = event->span.end_ns,
                                  .context = tl_builder_context(builder, key)->index,
                                  .gaps_ns = MIN(event->span.gaps_ns, TL_STORED_MAX_GAPS_NS),
                                  .part = event->span.part,
                                  .fields = fields->index};
    /* Another provider does not know our threads, and must not invent one. */
    bool threadless = !event->tid || (!thread && event->span.kind == TL_SPAN_EVENT);

    if (threadless && key.call) {
        struct tl_named_span mark = {.begin_ns = event->span.begin_ns,
                                     .kind = event->span.kind,
                                     .name = g_quark_to_string(key.call),
                                     .stack = tl_stacks_find(builder, 0),
                                     .fields = fields->call};

        g_array_append_val(builder->model->base.marks, mark);
    }
    thread =
        thread || threadless ? thread : tl_tasks_require(builder, event->tid, event->span.begin_ns);
    if (!thread)
        return;
    if (!thread->spans)
        thread->spans = tl_rows_create(sizeof span);
    if (!event->span.end_ns)
        thread->draft->open_spans =
            g_slist_prepend(thread->draft->open_spans, GUINT_TO_POINTER(thread->spans->len));
    tl_rows_append(thread->spans, &span, 1);
}

static int compare_spans(const void *left, const void *right)
{
    const struct tl_stored_span *a = left, *b = right;

    return a->begin_ns != b->begin_ns ? TL_COMPARE(a->begin_ns, b->begin_ns)
                                      : TL_COMPARE(b->end_ns, a->end_ns);
}

/* `ends_ns` has the end of the latest span at each depth. */
static void forget_ended(GArray *ends_ns, int64_t time_ns)
{
    while (ends_ns->len && g_array_index(ends_ns, int64_t, ends_ns->len - 1) <= time_ns)
        g_array_set_size(ends_ns, ends_ns->len - 1);
}

static void cut_to_enclosing(GArray *ends_ns, struct tl_stored_span *span)
{
    int64_t end_ns = span->end_ns;

    forget_ended(ends_ns, span->begin_ns);
    if (ends_ns->len)
        span->end_ns = end_ns = MIN(end_ns, g_array_index(ends_ns, int64_t, ends_ns->len - 1));
    g_array_append_val(ends_ns, end_ns);
}

/* The first free depth below every span that encloses it. */
static guint take_depth(GArray *ends_ns, const struct tl_stored_span *span)
{
    forget_ended(ends_ns, span->begin_ns);

    guint depth = ends_ns->len;

    while (depth && g_array_index(ends_ns, int64_t, depth - 1) < span->end_ns)
        depth--;
    while (depth < ends_ns->len && g_array_index(ends_ns, int64_t, depth) > span->begin_ns)
        depth++;
    g_array_set_size(ends_ns, MAX(ends_ns->len, depth + 1));
    g_array_index(ends_ns, int64_t, depth) = span->end_ns;
    return depth;
}

/*
 * A span that outlasts one of its own kind is cut there. Kinds may cross, as where a timed
 * constructor begins a marked span and the destructor ends it.
 */
static void nest(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    g_autoptr(GArray) ends_ns = g_array_new(false, false, sizeof(int64_t));
    GArray *ends_ns_of[TL_SPAN_KIND_COUNT];

    for (int kind = 0; kind < TL_SPAN_KIND_COUNT; kind++)
        ends_ns_of[kind] = g_array_copy(ends_ns);
    for (guint i = 0; i < thread->spans->len; i++) {
        struct tl_stored_span *span = span_at(thread, i);

        cut_to_enclosing(ends_ns_of[tl_builder_context_at(builder, span->context)->key.flags],
                         span);
        span->depth = take_depth(ends_ns, span);
    }
    for (int kind = 0; kind < TL_SPAN_KIND_COUNT; kind++)
        g_array_unref(ends_ns_of[kind]);
}

static void settle_thread(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct tl_thread *life = &thread->base;

    for (GSList *open = thread->draft->open_spans; open; open = open->next)
        span_at(thread, GPOINTER_TO_UINT(open->data))->end_ns = builder->origin_ns + life->end_ns;
    for (guint i = 0; i < thread->spans->len; i++) {
        struct tl_stored_span *span = span_at(thread, i);
        int64_t begin_ns = tl_builder_instant(builder, span->begin_ns);
        int64_t end_ns = tl_builder_instant(builder, span->end_ns);

        span->begin_ns = begin_ns = CLAMP(begin_ns, life->start_ns, life->end_ns);
        span->end_ns = CLAMP(end_ns, begin_ns, life->end_ns);
    }
    tl_rows_sort(thread->spans, compare_spans);
    nest(builder, thread);
    life->span_count = thread->spans->len;
}

void tl_spans_settle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_stored_thread *thread = model->threads->pdata[i];

        if (thread->spans)
            settle_thread(builder, thread);
    }
    for (guint i = 0; i < model->marks->len; i++) {
        struct tl_named_span *mark = &g_array_index(model->marks, struct tl_named_span, i);

        mark->begin_ns = mark->end_ns = tl_builder_clamped(builder, mark->begin_ns);
    }
}
