/* Cores in use over time, threads that wanted one, and the time at each level of parallelism. */
#include "views.h"

#include <math.h>
#include <threadlane/analyzer/utilization.h>

#define CORES_PX 180
#define QUEUE_PX 80
#define MAX_LEVEL_BARS 17
#define MIN_CORE_PX 12

#define OTHERS_PAINT ((struct tl_paint){.color = TL_COLOR_NEUTRAL})

static double mean_level(const struct tl_selection *selection, int64_t time_ns)
{
    return (double)time_ns / (double)MAX(selection->collected_ns, 1);
}

static void draw_level_rule(const struct tl_row *row, enum tl_part part, double share,
                            tl_color color)
{
    struct tl_box box = row->box;

    box.y += round(box.height * (1 - share));
    box.height = 1;
    tl_chart_box(row->timeline->chart, part, box, (struct tl_paint){.color = color});
}

static void write_mean(const struct tl_row *row, double mean)
{
    const struct tl_timeline *timeline = row->timeline;
    g_autofree char *text = g_strdup_printf("mean %.*f", mean < 9.995 ? 2 : 0, mean);

    tl_timeline_figures(timeline, row->box, TL_FONT(12, TL_COLOR_INK),
                        (const char *[]){text, NULL});
}

/* Without its switches, the program's time on the cores would pass for that of others. */
static void hatch_losses(const struct tl_row *row, const GArray *losses)
{
    double covered_x = 0;

    for (guint i = 0; i < losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(losses, struct tl_loss, i);
        struct tl_box box = row->box;

        box.x = fmax(round(tl_timeline_x(row->timeline, loss->begin_ns)), covered_x);
        box.width = round(tl_timeline_x(row->timeline, loss->end_ns)) - box.x;
        if (loss->source != TL_LOSS_SCHEDULER || box.width <= 0)
            continue;
        tl_chart_box(row->timeline->chart, TL_PART_CAPTIONS, box, tl_state_paint(TL_STATE_UNKNOWN));
        covered_x = box.x + box.width;
    }
}

void tl_row_hatch_pauses(const struct tl_row *row, const GArray *pauses)
{
    for (guint i = 0; pauses && i < pauses->len; i++) {
        const struct tl_pause *pause = &g_array_index(pauses, struct tl_pause, i);
        struct tl_box box = row->box;

        box.x = round(tl_timeline_x(row->timeline, pause->begin_ns));
        box.width = round(tl_timeline_x(row->timeline, pause->end_ns)) - box.x;
        /* Narrower ones would paint over the work between them. */
        if (box.width >= 2)
            tl_chart_box(row->timeline->chart, TL_PART_CAPTIONS, box,
                         tl_state_paint(TL_STATE_PAUSED));
    }
}

void tl_draw_cores_in_use(const struct tl_timeline *timeline, struct tl_results *results,
                          int height)
{
    const struct tl_utilization *use = tl_utilization_of(results);
    const struct tl_paint paints[] = {tl_state_paint(TL_STATE_RUNNING), OTHERS_PAINT};

    if (!use->measured)
        return;

    struct tl_row row = tl_row_begin(timeline, height, paints, G_N_ELEMENTS(paints));
    struct tl_box second_line = {TL_CHART_MARGIN, row.box.y + height / 2.0 + 7,
                                 timeline->left - TL_CHART_MARGIN - 16, 14};

    tl_row_add_series(&row, 0, use->program, 1);
    if (use->others)
        tl_row_add_series(&row, 1, use->others, 1);
    if (use->others && use->others_ns > 0)
        tl_chart_text(timeline->chart, TL_PART_LABELS, second_line, TL_FONT(10, TL_COLOR_MUTED),
                      "grey: by others");
    for (uint32_t level = 1; level < use->cpus && use->cpus * MIN_CORE_PX <= (uint32_t)height;
         level++)
        draw_level_rule(&row, TL_PART_GRID, (double)level / use->cpus, TL_COLOR_RULE);
    if (use->capacity < use->cpus)
        draw_level_rule(&row, TL_PART_CAPTIONS, use->capacity / use->cpus, TL_COLOR_INK);
    hatch_losses(&row, results->model->losses);
    tl_row_hatch_pauses(&row, results->selection->pauses);
    tl_timeline_label(timeline, row.box, "Cores in use", NULL);
    tl_timeline_scale(timeline, row.box, use->cpus);
    write_mean(&row, mean_level(results->selection, use->program_ns));
    tl_row_end(&row, use->cpus);
}

static void conclude(struct tl_chart *chart, struct tl_results *results)
{
    const struct tl_utilization *use = tl_utilization_of(results);
    double mean = mean_level(results->selection, use->program_ns);
    g_autofree char *finding =
        g_strdup_printf("The program used %.2f of %.4g cores on average (%s).", mean, use->capacity,
                        tl_figure_percent(mean / MAX(use->capacity, 1e-9)).text);
    g_autofree char *detail = g_strdup_printf(
        "It left %s of core time %s, and its threads spent %s runnable without a core.",
        tl_figure_duration(use->spare_ns).text, use->others ? "idle" : "idle or to other programs",
        tl_figure_duration(use->queued_ns).text);

    tl_chart_finding(chart, tl_state_paint(TL_STATE_RUNNING).color, finding, detail);
}

static void draw_legend(const struct tl_timeline *timeline, const struct tl_utilization *use)
{
    struct tl_legend legend = tl_legend_begin(timeline->chart, timeline->left, "Core time");
    int64_t others_ns = use->others_ns == TL_UNMEASURED ? 0 : use->others_ns;
    int64_t total_ns = use->program_ns + others_ns + use->idle_ns;

    tl_legend_add_time(&legend, tl_state_paint(TL_STATE_RUNNING), "this program", use->program_ns,
                       total_ns);
    tl_legend_add_time(&legend, OTHERS_PAINT, "others", others_ns, total_ns);
    tl_legend_add_time(&legend, (struct tl_paint){.color = TL_COLOR_TRACK},
                       use->others ? "idle" : "idle or others", use->idle_ns, total_ns);
    if (use->capacity < use->cpus)
        tl_legend_add(&legend, TL_SWATCH_OUTLINE, (struct tl_paint){.color = TL_COLOR_INK}, "quota",
                      NULL);
}

/* With many cores, a bar stands for several levels. Level 0 always has its own. */
static void draw_levels(const struct tl_timeline *timeline, const struct tl_utilization *use)
{
    guint top = MAX(use->cpus, MAX(use->level_ns->len, 2) - 1);
    guint step = (top + MAX_LEVEL_BARS - 2) / (MAX_LEVEL_BARS - 1);
    int64_t bar_ns[MAX_LEVEL_BARS] = {0}, range_ns = 0;

    for (guint level = 0; level < use->level_ns->len; level++) {
        bar_ns[(level + step - 1) / step] += g_array_index(use->level_ns, int64_t, level);
        range_ns += g_array_index(use->level_ns, int64_t, level);
    }
    range_ns = MAX(range_ns, 1);

    struct tl_bars bars = tl_bars_begin(
        timeline->chart,
        &(struct tl_bars_plan){"Time by the number of threads running at once",
                               (const char *[]){"time", "share", NULL}, timeline->left, range_ns});

    for (guint i = 0; i <= (top + step - 1) / step; i++) {
        guint last = MIN(i * step, top), first = i ? (i - 1) * step + 1 : 0;
        g_autofree char *name = first < last ? g_strdup_printf("%u to %u threads", first, last)
                                : last ? g_strdup_printf("%u thread%s", last, last > 1 ? "s" : "")
                                       : g_strdup("none");
        struct tl_bar_part part = {i ? tl_state_paint(TL_STATE_RUNNING) : OTHERS_PAINT, name,
                                   bar_ns[i]};

        tl_bars_add(&bars, name, NULL, &part, 1,
                    (const char *[]){tl_figure_duration(bar_ns[i]).text,
                                     tl_chart_share(bar_ns[i], range_ns).text});
    }
}

static void draw(struct tl_chart *chart, struct tl_results *results,
                 const struct tl_chart_options *options G_GNUC_UNUSED)
{
    const struct tl_selection *selection = results->selection;
    const struct tl_utilization *use = tl_utilization_of(results);
    const struct tl_paint queued = tl_state_paint(TL_STATE_PREEMPTED);
    struct tl_timeline timeline = tl_timeline_begin(
        chart, &(struct tl_timeline_plan){selection->from_ns, selection->to_ns, 2, 140, 1});

    tl_draw_cores_in_use(&timeline, results, CORES_PX);
    chart->height += TL_ROW_GAP;

    struct tl_row row = tl_row_begin(&timeline, QUEUE_PX, &queued, 1);

    tl_row_add_series(&row, 0, use->queued, 1);
    tl_timeline_label(&timeline, row.box, "Waiting for a core", NULL);
    write_mean(&row, mean_level(selection, use->queued_ns));
    tl_row_end_level(&row);
    tl_draw_losses(&timeline, results->model);
    tl_timeline_end(&timeline);
    draw_legend(&timeline, use);
    draw_levels(&timeline, use);
}

const struct tl_chart_view tl_utilization_chart = {
    "utilization", "Core utilization", .needs_scheduler = true, .conclude = conclude, .draw = draw};
