/* The swimlane chart: each thread's states over time, under the cores in use. */
#include "counters.h"
#include "finding_mark.h"
#include "lock_lanes.h"
#include "views.h"

#include <threadlane/render/causes.h>

#define STRIP_PX 48
#define LANES_PER_SCREEN 20

static void (*const under_each_lane[])(const struct tl_swimlanes *, const struct tl_lane *) = {
    tl_draw_named_spans,
    tl_draw_transfers,
};

static void conclude(struct tl_chart *chart, struct tl_results *results)
{
    const struct tl_findings *findings = tl_findings_of(results);

    if (!findings->rows->len) {
        tl_chart_finding(chart, TL_COLOR_NEUTRAL, findings->verdict.message, NULL);
        return;
    }

    const struct tl_finding *worst = &g_array_index(findings->rows, struct tl_finding, 0);
    /* The first sentence is the headline. */
    const char *stop = strstr(worst->message, ". ");
    int length = (int)(stop ? (size_t)(stop + 1 - worst->message) : strlen(worst->message));
    g_autofree char *headline =
        g_strdup_printf("%s. %.*s", tl_finding_title(worst->kind), length, worst->message);
    g_autofree char *rest = g_strjoin(" ", stop ? stop + 2 : "", worst->advice, NULL);

    tl_chart_finding(chart, tl_state_paint(tl_finding_state(worst->kind)).color, headline,
                     g_strchug(rest));
}

static void draw_lanes(struct tl_swimlanes *swimlanes, const GPtrArray *lanes)
{
    const char *section = NULL;

    for (guint i = 0; i < lanes->len; i++) {
        const struct tl_lane *lane = lanes->pdata[i];

        if (g_strcmp0(section, lane->section) != 0)
            tl_swimlanes_section(swimlanes, section = lane->section);
        tl_swimlanes_add(swimlanes, lane);
        for (size_t k = 0; k < G_N_ELEMENTS(under_each_lane); k++)
            under_each_lane[k](swimlanes, lane);
    }
}

static void draw(struct tl_chart *chart, struct tl_results *results,
                 const struct tl_chart_options *options)
{
    if (!results->selection->threads->len)
        return;

    g_autoptr(GPtrArray) lanes = tl_lanes_create(results, options->max_lanes);
    struct tl_timeline_plan plan = {
        results->selection->from_ns, results->selection->to_ns, .rows = lanes->len,
        .label_px = tl_counters_label_px(chart, results), .figure_count = TL_LANE_FIGURES};

    for (guint i = 0; i < lanes->len; i++) {
        const struct tl_lane *lane = lanes->pdata[i];
        double label_px = tl_chart_label_px(chart, lane->name, lane->detail);

        plan.label_px = MAX(plan.label_px, label_px);
    }

    plan.label_px = MAX(plan.label_px, tl_lock_lanes_label_px(chart, results));

    struct tl_timeline timeline = tl_timeline_begin(chart, &plan);
    g_autoptr(tl_swimlanes) swimlanes = tl_swimlanes_create(&timeline, results);
    g_autoptr(tl_finding_mark) mark = options->plain ? NULL : tl_finding_mark_create(results);
    int flag_top = mark ? tl_draw_finding_flag(&timeline, mark) : 0;

    if (lanes->len > LANES_PER_SCREEN)
        tl_timeline_top_axis(&timeline);

    int marks_top = chart->height;

    tl_draw_run_marks(&timeline, results->selection);
    tl_draw_cores_in_use(&timeline, results, STRIP_PX);
    tl_draw_losses(&timeline, results->model);

    GArray *holders = tl_draw_lock_lanes(&timeline, results, lanes);

    swimlanes->caps_lock_waits = true;
    draw_lanes(swimlanes, lanes);
    if (mark)
        tl_draw_finding_spots(swimlanes, mark, flag_top);
    tl_draw_counters(&timeline, results);
    tl_draw_mark_lines(&timeline, results->selection, marks_top);
    tl_timeline_end(&timeline);

    struct tl_legend legend = tl_swimlanes_legend(swimlanes, "Thread time");

    if (!options->plain) {
        tl_draw_critical_path(swimlanes, &legend);
        tl_draw_wakes(swimlanes, &legend);
    }
    tl_draw_holder_legend(&timeline, holders);
}

const struct tl_chart_view tl_threads_chart = {"threads", "Thread timeline", .conclude = conclude,
                                               .draw = draw};
