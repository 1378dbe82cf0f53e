/* Marks, calls, queries and other spans: a row for each depth under a lane, and flags for instants.
 */
#include <threadlane/render/swimlanes.h>

#include <math.h>
#include <threadlane/analyzer/marks.h>
#include <threadlane/analyzer/units.h>

#define MAX_DEPTH 8
#define ROW_PX 15
#define CROWD_ROW_PX 32
#define FLAG_PX 4
#define LEAST_LABEL_PX 30
#define INDENT "    "

static void write_label(const struct tl_timeline *timeline, struct tl_box box, unsigned kinds,
                        const char *detail)
{
    g_autoptr(GString) label = g_string_new(INDENT);

    for (int kind = 0; kind < TL_SPAN_KIND_COUNT; kind++) {
        if (kinds & 1U << kind)
            g_string_append_printf(label, label->len > strlen(INDENT) ? ", %s" : "%s",
                                   tl_span_kind_plural(kind));
    }
    tl_timeline_label(timeline, box, label->str, detail);
}

static void add_span(struct tl_row *row, const struct tl_named_span *span)
{
    uint32_t layer = tl_span_color_index(span->name);

    if (!tl_row_add(row, layer, span->begin_ns, span->end_ns))
        return;
    tl_row_divide(row, span->begin_ns);
    tl_row_caption(
        row, layer, span->begin_ns, span->end_ns, span->name,
        (const char *[]){span->name, tl_figure_duration(span->end_ns - span->begin_ns).text, NULL});
}

struct walk {
    const struct tl_selection *selection;
    const GPtrArray *threads;
    guint thread;
    uint32_t next;
};

static bool next_span(struct walk *walk, struct tl_named_span *span)
{
    for (; walk->thread < walk->threads->len; walk->thread++, walk->next = 0) {
        const struct tl_thread *thread = walk->threads->pdata[walk->thread];

        while (walk->next < thread->span_count) {
            *span = tl_thread_span(thread, walk->next++);
            if (tl_span_is_in_range(span, walk->selection))
                return true;
        }
    }
    return false;
}

/* The threads of a group share one row, in which their outermost spans pile up. */
static void draw_stretches(const struct tl_timeline *timeline, struct walk walk, uint32_t levels,
                           unsigned kinds)
{
    bool alone = walk.threads->len == 1;
    uint32_t count = alone ? MIN(levels, MAX_DEPTH) : 1;
    struct tl_paint paints[TL_SPAN_COLORS];
    struct tl_row rows[MAX_DEPTH] = {0};
    g_autofree char *cut = g_strdup_printf("%u of %u deep", count, levels);

    for (uint32_t i = 0; i < TL_SPAN_COLORS; i++)
        paints[i] = (struct tl_paint){.color = tl_span_color(i)};
    for (uint32_t depth = 0; depth < count; depth++) {
        timeline->chart->height -= depth ? TL_ROW_GAP - 1 : 0;
        rows[depth] = tl_row_begin(timeline, alone ? ROW_PX : CROWD_ROW_PX, paints, TL_SPAN_COLORS);
    }
    for (struct tl_named_span span; next_span(&walk, &span);) {
        if (span.depth < count && alone)
            add_span(&rows[span.depth], &span);
        else if (span.depth < count)
            tl_row_add(&rows[0], tl_span_color_index(span.name), span.begin_ns, span.end_ns);
    }
    write_label(timeline, rows[0].box, kinds, alone && count < levels ? cut : NULL);
    for (uint32_t depth = 0; depth < count && alone; depth++)
        tl_row_end(&rows[depth], 1);
    if (!alone)
        tl_row_end_level(&rows[0]);
}

/* Instants that fall on about the same pixel share one. */
struct flag {
    const char *name, *fields; /* of the first */
    int64_t time_ns, count;
};

static GArray *create_flags(const struct tl_timeline *timeline)
{
    return g_array_set_size(g_array_new(false, true, sizeof(struct flag)),
                            timeline->width / FLAG_PX + 1);
}

static void add_flag(const struct tl_timeline *timeline, GArray *flags,
                     const struct tl_named_span *mark)
{
    guint place = (guint)(tl_timeline_x(timeline, mark->begin_ns) - timeline->left) / FLAG_PX;
    struct flag *flag = &g_array_index(flags, struct flag, place);

    if (flag->count++ == 0 || mark->begin_ns < flag->time_ns)
        *flag = (struct flag){mark->name, mark->fields, mark->begin_ns, flag->count};
}

static void draw_flag(const struct tl_timeline *timeline, const struct flag *flag,
                      struct tl_box room)
{
    struct tl_chart *chart = timeline->chart;
    float x = (float)room.x + 0.5F, y = (float)(room.y + room.height / 2);
    const struct tl_point diamond[] = {
        {x - FLAG_PX, y}, {x, y - FLAG_PX - 1}, {x + FLAG_PX, y}, {x, y + FLAG_PX + 1}};
    g_autofree char *name = flag->count > 1 ? g_strdup_printf("%s and %s more", flag->name,
                                                              tl_figure_count(flag->count - 1).text)
                                            : g_strjoin(" ", flag->name, flag->fields, NULL);

    tl_chart_area(chart, TL_PART_CAPTIONS, diamond, G_N_ELEMENTS(diamond),
                  (struct tl_paint){.color = TL_COLOR_INK});
    if (room.width >= timeline->min_caption_px)
        tl_chart_tooltip(chart, (struct tl_box){room.x - FLAG_PX, room.y, 2 * FLAG_PX, room.height},
                         (const char *[]){name, tl_figure_duration(flag->time_ns).text, NULL});
    room.x += 2 * FLAG_PX;
    room.width -= 4 * FLAG_PX;
    if (room.width >= LEAST_LABEL_PX)
        tl_chart_text(chart, TL_PART_CAPTIONS, room, TL_FONT(11, TL_COLOR_INK), name);
}

/* Each label has the room up to the next flag, so they are drawn from the right. */
static struct tl_box draw_flags(const struct tl_timeline *timeline, const GArray *flags)
{
    struct tl_box row = {timeline->left, timeline->chart->height, timeline->width, ROW_PX};
    double limit_x = timeline->chart->width - TL_CHART_MARGIN;

    for (guint i = flags->len; i-- > 0;) {
        const struct flag *flag = &g_array_index(flags, struct flag, i);
        double x = floor(tl_timeline_x(timeline, flag->time_ns));

        if (!flag->count)
            continue;
        draw_flag(timeline, flag, (struct tl_box){x, row.y, limit_x - x, row.height});
        limit_x = x;
    }
    timeline->chart->height += ROW_PX + TL_ROW_GAP;
    return row;
}

void tl_draw_named_spans(const struct tl_swimlanes *swimlanes, const struct tl_lane *lane)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    const struct walk start = {.selection = swimlanes->results->selection,
                               .threads = lane->threads};
    g_autoptr(GArray) flags = create_flags(timeline);
    unsigned stretch_kinds = 0, instant_kinds = 0;
    uint32_t levels = 0;
    struct walk walk = start;

    for (struct tl_named_span span; next_span(&walk, &span);) {
        if (span.end_ns == span.begin_ns) {
            instant_kinds |= 1U << span.kind;
            add_flag(timeline, flags, &span);
        } else {
            stretch_kinds |= 1U << span.kind;
            levels = MAX(levels, span.depth + 1);
        }
    }
    if (levels)
        draw_stretches(timeline, start, levels, stretch_kinds);
    if (instant_kinds)
        tl_timeline_label(timeline, draw_flags(timeline, flags),
                          instant_kinds == 1U << TL_SPAN_MARK ? INDENT "marks" : INDENT "events",
                          NULL);
}

static GArray *flag_run_marks(const struct tl_timeline *timeline,
                              const struct tl_selection *selection)
{
    const GArray *marks = selection->model->marks;
    GArray *flags = NULL;

    for (guint i = 0; i < marks->len; i++) {
        const struct tl_named_span *mark = &g_array_index(marks, struct tl_named_span, i);

        if (!tl_span_is_in_range(mark, selection))
            continue;
        flags = flags ? flags : create_flags(timeline);
        add_flag(timeline, flags, mark);
    }
    return flags;
}

void tl_draw_run_marks(const struct tl_timeline *timeline, const struct tl_selection *selection)
{
    g_autoptr(GArray) flags = flag_run_marks(timeline, selection);

    if (flags)
        tl_timeline_label(timeline, draw_flags(timeline, flags), "Marks", NULL);
}

void tl_draw_mark_lines(const struct tl_timeline *timeline, const struct tl_selection *selection,
                        int top)
{
    g_autoptr(GArray) flags = flag_run_marks(timeline, selection);

    for (guint i = 0; flags && i < flags->len; i++) {
        const struct flag *flag = &g_array_index(flags, struct flag, i);
        struct tl_box line = {floor(tl_timeline_x(timeline, flag->time_ns)), top + ROW_PX / 2.0, 1,
                              timeline->chart->height - top - ROW_PX / 2.0};

        if (flag->count)
            tl_chart_box(timeline->chart, TL_PART_CAPTIONS, line,
                         (struct tl_paint){.color = TL_COLOR_INK});
    }
}
