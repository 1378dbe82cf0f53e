/* The recorded lanes, and under them the same lanes as the replay has them, on one time axis. */
#include "drawing.h"
#include "wording.h"

#include <math.h>
#include <threadlane/render/swimlanes.h>

#define RUN_GAP_PX 8
#define RANGE_PX 12
#define MAX_ROW_PX 24
#define LANES_PER_SCREEN 20
#define RANGE_LABEL "range of its end"

static void draw_run(struct tl_swimlanes *swimlanes, const GPtrArray *lanes, const char *title,
                     int64_t end_ns)
{
    const struct tl_timeline *timeline = swimlanes->timeline;

    tl_swimlanes_section(swimlanes, title);

    int top = timeline->chart->height;

    for (guint i = 0; i < lanes->len; i++)
        tl_swimlanes_add(swimlanes, lanes->pdata[i]);
    tl_timeline_mark_end(timeline, end_ns, top);
}

static void draw_range(const struct tl_timeline *timeline, const struct tl_prediction *prediction)
{
    struct tl_chart *chart = timeline->chart;
    double left = round(tl_timeline_x(timeline, timeline->from_ns + prediction->low_ns));
    double right = round(tl_timeline_x(timeline, timeline->from_ns + prediction->high_ns));
    struct tl_box box = {left - 1, chart->height, right - left + 2, RANGE_PX};

    tl_chart_box(chart, TL_PART_DATA, box, (struct tl_paint){.color = TL_COLOR_NEUTRAL});
    tl_timeline_label(timeline, box, RANGE_LABEL, NULL);
    chart->height += RANGE_PX + TL_ROW_GAP;
    tl_timeline_mark_end(timeline, timeline->from_ns + prediction->predicted_ns, (int)box.y);
}

static struct tl_timeline_plan plan_timeline(struct tl_chart *chart,
                                             const struct tl_forecast *forecast,
                                             const GArray *segments, const GPtrArray *lanes)
{
    const struct tl_selection *selection = forecast->results->selection;
    int64_t longest_ns = MAX(selection->to_ns - selection->from_ns, forecast->prediction->high_ns);
    double label_px = tl_chart_label_px(chart, RANGE_LABEL, NULL);

    for (guint i = 0; i < segments->len; i++)
        longest_ns =
            MAX(longest_ns, g_array_index(segments, struct tl_predicted_segment, i).end_ns);
    for (guint i = 0; i < lanes->len; i++) {
        const struct tl_lane *lane = lanes->pdata[i];

        label_px = fmax(label_px, tl_chart_label_px(chart, lane->name, lane->detail));
    }
    return (struct tl_timeline_plan){selection->from_ns, selection->from_ns + longest_ns,
                                     2 * lanes->len, label_px, TL_LANE_FIGURES};
}

void tl_draw_predicted_lanes(struct tl_chart *chart, const struct tl_forecast *forecast,
                             const GArray *segments, unsigned max_lanes)
{
    const struct tl_prediction *prediction = forecast->prediction;
    const struct tl_selection *selection = forecast->results->selection;
    g_autoptr(GPtrArray) lanes = tl_lanes_create(forecast->results, MAX(max_lanes / 2, 1));
    struct tl_timeline_plan plan = plan_timeline(chart, forecast, segments, lanes);
    struct tl_timeline timeline = tl_timeline_begin(chart, &plan);
    g_autoptr(tl_swimlanes) recorded = tl_swimlanes_create(&timeline, forecast->results);
    g_autoptr(tl_swimlanes) predicted = tl_swimlanes_create(&timeline, forecast->results);
    g_autofree char *before = g_strdup_printf(
        "Recorded: %s", tl_figure_duration(selection->to_ns - selection->from_ns).text);
    g_autofree char *after =
        g_strdup_printf("Predicted: %s%s", tl_figure_duration(prediction->predicted_ns).text,
                        prediction->throughput_of ? " for the same work" : "");

    timeline.row_height = MIN(timeline.row_height, MAX_ROW_PX);
    if (plan.rows > LANES_PER_SCREEN)
        tl_timeline_top_axis(&timeline);
    draw_run(recorded, lanes, before, selection->to_ns);
    chart->height += RUN_GAP_PX;
    tl_swimlanes_show_replay(predicted, segments);
    draw_run(predicted, lanes, after, selection->from_ns + prediction->predicted_ns);
    draw_range(&timeline, prediction);
    tl_timeline_end(&timeline);
    tl_swimlanes_legend(recorded, "Recorded time");
    tl_swimlanes_legend(predicted, "Predicted time");
}
