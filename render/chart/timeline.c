/* The frame of a timeline: its measures, and the labels and figures beside its rows. */
#include <threadlane/render/timeline.h>

#include <math.h>

#define FIGURE_PX 68
#define LABEL_GAP_PX 12
#define MIN_LABEL_PX 110
#define MIN_PLOT_WITH_FIGURES_PX 520

/* Together these keep an SVG under 5 MB. */
#define MAX_CELLS 100000
#define MAX_TOOLTIPS 4000

static int row_height_for(uint32_t rows)
{
    return rows <= 8 ? 36 : rows <= 16 ? 28 : rows <= 32 ? 20 : 16;
}

struct tl_timeline tl_timeline_begin(struct tl_chart *chart, const struct tl_timeline_plan *plan)
{
    int label_px = (int)MAX(MIN(plan->label_px, chart->width / 4.0), MIN_LABEL_PX);
    int left = TL_CHART_MARGIN + label_px + LABEL_GAP_PX;
    int room = chart->width - TL_CHART_MARGIN - left;
    int figure_count = CLAMP((room - MIN_PLOT_WITH_FIGURES_PX) / FIGURE_PX, 0, plan->figure_count);
    int width = room - figure_count * FIGURE_PX;
    double cells = (double)width * MAX(plan->rows, 1);
    int column_px = (int)MIN(ceil(cells / MAX_CELLS), width);

    return (struct tl_timeline){
        .chart = chart,
        .from_ns = plan->from_ns,
        .to_ns = MAX(plan->to_ns, plan->from_ns + 1),
        .left = left,
        .width = width - width % column_px,
        .top = chart->height,
        .row_height = row_height_for(plan->rows),
        .column_px = column_px,
        .figure_count = figure_count,
        .min_caption_px = MAX(3, cells / MAX_TOOLTIPS),
    };
}

double tl_timeline_x(const struct tl_timeline *timeline, int64_t time_ns)
{
    int64_t elapsed_ns = CLAMP(time_ns, timeline->from_ns, timeline->to_ns) - timeline->from_ns;

    return timeline->left +
           (double)elapsed_ns * timeline->width / (double)(timeline->to_ns - timeline->from_ns);
}

void tl_timeline_label(const struct tl_timeline *timeline, struct tl_box box, const char *name,
                       const char *detail)
{
    box.x = TL_CHART_MARGIN;
    box.width = timeline->left - LABEL_GAP_PX - box.x;
    tl_chart_label(timeline->chart, box, name, detail);
}

void tl_timeline_figures(const struct tl_timeline *timeline, struct tl_box box,
                         struct tl_text_style style, const char *const *figures)
{
    style.align = TL_ALIGN_RIGHT;
    box.width = FIGURE_PX - 4;
    for (int i = 0; i < timeline->figure_count && figures[i]; i++) {
        box.x = timeline->left + timeline->width + i * FIGURE_PX + 4;
        tl_chart_text(timeline->chart, TL_PART_LABELS, box, style, figures[i]);
    }
}

void tl_timeline_section(const struct tl_timeline *timeline, const char *title,
                         const char *const *headings)
{
    struct tl_chart *chart = timeline->chart;
    struct tl_box room = {TL_CHART_MARGIN, chart->height + 2,
                          timeline->left + timeline->width - TL_CHART_MARGIN, 18};

    room.width =
        tl_chart_text(chart, TL_PART_LABELS, room, TL_FONT(12, TL_COLOR_INK, .bold = true), title) +
        4;
    /* Keeps the grid out of the title. */
    tl_chart_box(chart, TL_PART_CAPTIONS, (struct tl_box){room.x, room.y - 2, room.width, 24},
                 (struct tl_paint){.color = TL_COLOR_PAPER});
    if (headings)
        tl_timeline_figures(timeline, room, TL_FONT(11, TL_COLOR_MUTED), headings);
    chart->height += 24;
}

void tl_timeline_mark_end(const struct tl_timeline *timeline, int64_t end_ns, int top)
{
    struct tl_box mark = {(int)tl_timeline_x(timeline, end_ns) - 1, top - 1, 2,
                          timeline->chart->height - TL_ROW_GAP - top + 2};

    tl_chart_box(timeline->chart, TL_PART_CAPTIONS, mark, (struct tl_paint){.color = TL_COLOR_INK});
}

void tl_timeline_scale(const struct tl_timeline *timeline, struct tl_box box, int64_t full_level)
{
    struct tl_text_style style = TL_FONT(10, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT);
    struct tl_box room = {timeline->left - 65, box.y, 60, 10};
    g_autofree char *top = g_strdup_printf("%" G_GINT64_FORMAT, full_level);

    tl_chart_text(timeline->chart, TL_PART_LABELS, room, style, top);
    room.y += box.height - room.height;
    tl_chart_text(timeline->chart, TL_PART_LABELS, room, style, "0");
}
