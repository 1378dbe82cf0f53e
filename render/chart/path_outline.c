/* The critical path, over the lanes that it passes through. */
#include <threadlane/render/causes.h>
#include <threadlane/render/swimlanes.h>

#include <math.h>
#include <threadlane/analyzer/critical_path.h>

/* An outline around less would hide what it encloses. */
#define MIN_OUTLINE_PX 8

/* The path's present stay on a lane, and the rule that marks the brief stays before it. */
struct outline {
    double left, right;
    double rule_left, rule_right;
};

static void end_rule(struct tl_chart *chart, struct tl_box lane, struct outline *outline)
{
    if (outline->rule_right > outline->rule_left)
        tl_chart_box(chart, TL_PART_CRITICAL_PATH,
                     (struct tl_box){outline->rule_left, lane.y + lane.height,
                                     outline->rule_right - outline->rule_left, TL_UNDERLINE_PX - 1},
                     (struct tl_paint){.color = TL_COLOR_MUTED});
    outline->rule_left = outline->rule_right;
}

/* Returns whether the stay was too brief for an outline. */
static bool end_stay(const struct tl_timeline *timeline, struct tl_box lane,
                     struct outline *outline)
{
    if (outline->right <= outline->left)
        return false;
    if (outline->right - outline->left >= MIN_OUTLINE_PX * timeline->column_px) {
        lane.x = round(outline->left);
        lane.width = round(outline->right) - lane.x;
        tl_chart_outline(timeline->chart, TL_PART_CRITICAL_PATH, lane, TL_COLOR_INK);
        return false;
    }
    if (floor(outline->left) >= outline->rule_right + 2 * timeline->column_px) {
        end_rule(timeline->chart, lane, outline);
        outline->rule_left = floor(outline->left);
    }
    outline->rule_right = ceil(outline->right);
    return true;
}

void tl_draw_critical_path(const struct tl_swimlanes *swimlanes, struct tl_legend *legend)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    const struct tl_placed_lane *lanes = (const struct tl_placed_lane *)swimlanes->placed->data;
    guint shapes_before = timeline->chart->shapes->len;
    bool any_brief = false;
    const struct tl_model *model = swimlanes->results->model;
    g_autoptr(GArray) stuck = tl_stuck_spots(swimlanes->results);

    /* A run that hangs has no end to explain, and the thread that ran last may be any. */
    if (stuck->len)
        return;
    /* A whole machine has no one piece of work whose end the path could explain. */
    if (swimlanes->placed->len < 2 ||
        (model->run->foreign && !swimlanes->results->selection->timed &&
         swimlanes->results->selection->threads->len == model->threads->len))
        return;

    const struct tl_critical_path *path = tl_critical_path_of(swimlanes->results);
    g_autofree struct outline *outlines = g_new0(struct outline, swimlanes->placed->len);

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stretch = tl_path_stretch(path, i);
        const struct tl_placed_lane *lane = tl_swimlanes_find(swimlanes, stretch.thread);

        if (!lane)
            continue;

        struct outline *outline = &outlines[lane - lanes];
        double left = tl_timeline_x(timeline, stretch.start_ns);

        /* Between threads of one group the path stays on its lane. */
        if (left > outline->right) {
            any_brief |= end_stay(timeline, lane->box, outline);
            outline->left = left;
        }
        outline->right = tl_timeline_x(timeline, stretch.end_ns);
    }
    for (guint i = 0; i < swimlanes->placed->len; i++) {
        any_brief |= end_stay(timeline, lanes[i].box, &outlines[i]);
        end_rule(timeline->chart, lanes[i].box, &outlines[i]);
    }
    if (timeline->chart->shapes->len > shapes_before)
        tl_legend_add(legend, TL_SWATCH_OUTLINE, (struct tl_paint){.color = TL_COLOR_INK},
                      "critical path", any_brief ? "underlined where brief" : NULL);
}
