#include "counters.h"

#include <threadlane/analyzer/counters.h>

#include <math.h>

#define TRACK_PX 30
#define SCALE_PX 68
/* Rows take a tiny level for none, so each track is scaled to this. */
#define FULL_LEVEL 1000.0

double tl_counters_label_px(struct tl_chart *chart, struct tl_results *results)
{
    const GArray *sums = tl_counters_of(results);
    double widest = 0;

    for (guint i = 0; i < sums->len; i++) {
        const struct tl_counter_sum *sum = &g_array_index(sums, struct tl_counter_sum, i);

        if (sum->asked_for)
            widest = fmax(widest, tl_chart_label_px(chart, sum->name, NULL) + SCALE_PX);
    }
    return widest;
}

static struct tl_figure level_figure(const struct tl_counter_sum *sum, double level)
{
    return sum->flags & TL_COUNTER_CUMULATIVE ? tl_counter_rate(sum, level)
                                              : tl_counter_amount(sum, level);
}

static void write_figures(const struct tl_row *row, const struct tl_counter_sum *sum, double top)
{
    const struct tl_timeline *timeline = row->timeline;
    const struct tl_counter_figures *figures = &sum->figures;
    bool cumulative = sum->flags & TL_COUNTER_CUMULATIVE;
    struct tl_box scale = {timeline->left - SCALE_PX - 5, row->box.y, SCALE_PX, 10};
    struct tl_figure total =
        tl_counter_amount(sum, figures->total == TL_UNMEASURED ? NAN : (double)figures->total);
    struct tl_figure mean = level_figure(sum, cumulative ? figures->per_second : figures->mean);
    struct tl_figure peak = level_figure(sum, top);

    if (top > 0)
        tl_chart_text(timeline->chart, TL_PART_LABELS, scale,
                      TL_FONT(10, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT), peak.text);
    tl_timeline_label(timeline, row->box, sum->name, NULL);
    tl_timeline_figures(timeline, row->box, TL_FONT(11, TL_COLOR_INK),
                        (const char *[]){total.text, mean.text, peak.text, NULL});
}

static void draw_track(const struct tl_timeline *timeline, const struct tl_counter_sum *sum,
                       const struct tl_selection *selection)
{
    struct tl_paint paint = {.color = sum->flags & TL_COUNTER_OF_MACHINE ? TL_COLOR_NEUTRAL
                                                                         : TL_COLOR_MUTED};
    g_autofree struct tl_series *series = tl_counter_series(sum, selection);
    struct tl_row row = tl_row_begin(timeline, TRACK_PX, &paint, 1);
    double top = sum->figures.peak == TL_UNMEASURED ? 0 : (double)sum->figures.peak;
    uint32_t columns = timeline->width / timeline->column_px;

    for (uint32_t i = 0; sum->flags & TL_COUNTER_CUMULATIVE && i < columns; i++)
        top = fmax(top, tl_series_part(series, i, columns));
    if (top > 0)
        tl_row_add_series(&row, 0, series, FULL_LEVEL / top);
    write_figures(&row, sum,
                  isfinite(sum->figures.mean) || isfinite(sum->figures.per_second) ? top : NAN);
    tl_row_end(&row, FULL_LEVEL);
}

void tl_draw_counters(const struct tl_timeline *timeline, struct tl_results *results)
{
    const GArray *sums = tl_counters_of(results);
    const char *section = NULL;

    for (guint i = 0; i < sums->len; i++) {
        const struct tl_counter_sum *sum = &g_array_index(sums, struct tl_counter_sum, i);
        const char *title =
            sum->flags & TL_COUNTER_OF_MACHINE ? "Counters of the machine" : "Counters";

        if (!sum->asked_for)
            continue;
        if (g_strcmp0(section, title) != 0)
            tl_timeline_section(timeline, section = title,
                                (const char *[]){"total", "mean", "peak", NULL});
        draw_track(timeline, sum, results->selection);
    }
}
