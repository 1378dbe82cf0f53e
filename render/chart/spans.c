/* Rows of spans that may overlap. */
#include <threadlane/render/timeline.h>

#include <math.h>
#include <threadlane/analyzer/units.h>

#define MAX_ROWS 8
#define ROW_PX 14
#define LEVEL_ROW_PX 44
#define INDENT "    "

/* Returns MAX_ROWS where none is free. */
static uint32_t take_row(int64_t free_ns[MAX_ROWS], const struct tl_span *span)
{
    uint32_t row = 0;

    while (row < MAX_ROWS && free_ns[row] > span->from_ns)
        row++;
    if (row < MAX_ROWS)
        free_ns[row] = span->to_ns;
    return row;
}

static uint32_t count_rows(const struct tl_span *spans, size_t count)
{
    int64_t free_ns[MAX_ROWS] = {0};
    uint32_t rows = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t row = take_row(free_ns, &spans[i]);

        rows = MAX(rows, row + 1);
    }
    return rows;
}

void tl_row_divide(const struct tl_row *row, int64_t time_ns)
{
    struct tl_box box = row->box;

    box.x = round(tl_timeline_x(row->timeline, time_ns));
    box.width = 1;
    if (box.x > row->box.x)
        tl_chart_box(row->timeline->chart, TL_PART_CAPTIONS, box,
                     (struct tl_paint){.color = TL_COLOR_PAPER});
}

static void add_span(struct tl_row *row, const struct tl_span *span)
{
    if (!tl_row_add(row, 0, span->from_ns, span->to_ns))
        return;
    tl_row_divide(row, span->from_ns);
    tl_row_caption(
        row, 0, span->from_ns, span->to_ns, span->label,
        (const char *[]){tl_figure_duration(span->to_ns - span->from_ns).text, span->label, NULL});
}

static struct tl_box draw_level(const struct tl_timeline *timeline, struct tl_paint paint,
                                const struct tl_span *spans, size_t count)
{
    struct tl_row row = tl_row_begin(timeline, LEVEL_ROW_PX, &paint, 1);

    for (size_t i = 0; i < count; i++)
        tl_row_add(&row, 0, spans[i].from_ns, spans[i].to_ns);
    tl_row_end_level(&row);
    return row.box;
}

static struct tl_box draw_rows(const struct tl_timeline *timeline, struct tl_paint paint,
                               const struct tl_span *spans, size_t count, uint32_t row_count)
{
    struct tl_row rows[MAX_ROWS] = {0};
    int64_t free_ns[MAX_ROWS] = {0};

    for (uint32_t i = 0; i < row_count; i++) {
        timeline->chart->height -= i ? TL_ROW_GAP - 1 : 0;
        rows[i] = tl_row_begin(timeline, ROW_PX, &paint, 1);
    }
    for (size_t i = 0; i < count; i++)
        add_span(&rows[take_row(free_ns, &spans[i])], &spans[i]);
    for (uint32_t i = 0; i < row_count; i++)
        tl_row_end(&rows[i], 1);
    return rows[0].box;
}

void tl_timeline_spans(const struct tl_timeline *timeline, const char *name, struct tl_paint paint,
                       const struct tl_span *spans, size_t count)
{
    if (!count)
        return;

    uint32_t rows = count_rows(spans, count);
    g_autofree char *indented = g_strconcat(INDENT, name, NULL);

    tl_timeline_label(timeline,
                      rows > MAX_ROWS ? draw_level(timeline, paint, spans, count)
                                      : draw_rows(timeline, paint, spans, count, rows),
                      indented, NULL);
}
