#include "finding_mark.h"

#include <math.h>

#define FLAG_PX 20
#define PADDING_PX 7
/* How far a frame stands off its spot, so that it hides none of it. */
#define FRAME_GAP_PX 3

static double pole_x(const struct tl_timeline *timeline, const struct tl_finding_mark *mark)
{
    return round(tl_timeline_x(timeline, g_array_index(mark->spots, struct tl_spot, 0).from_ns)) -
           FRAME_GAP_PX;
}

int tl_draw_finding_flag(struct tl_timeline *timeline, const struct tl_finding_mark *mark)
{
    struct tl_chart *chart = timeline->chart;
    struct tl_text_style style = TL_FONT(12, TL_COLOR_PAPER, .bold = true);
    double right = chart->width - TL_CHART_MARGIN;
    double width = fmin(ceil(tl_chart_text_width(chart, style, mark->caption)) + 2 * PADDING_PX,
                        right - TL_CHART_MARGIN);
    struct tl_box flag = {fmin(pole_x(timeline, mark) - 1, right - width), chart->height, width,
                          FLAG_PX};

    tl_chart_box(chart, TL_PART_FINDING, flag, (struct tl_paint){.color = TL_COLOR_FINDING});
    tl_chart_text(chart, TL_PART_FINDING,
                  (struct tl_box){flag.x + PADDING_PX, flag.y, width - 2 * PADDING_PX, FLAG_PX},
                  style, mark->caption);
    timeline->top = chart->height += FLAG_PX + TL_ROW_GAP;
    return (int)flag.y + FLAG_PX;
}

void tl_draw_finding_spots(const struct tl_swimlanes *swimlanes, const struct tl_finding_mark *mark,
                           int top)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    struct tl_chart *chart = timeline->chart;
    g_autoptr(GHashTable) framed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < mark->spots->len; i++) {
        const struct tl_spot *spot = &g_array_index(mark->spots, struct tl_spot, i);
        const struct tl_placed_lane *lane =
            spot->thread ? tl_swimlanes_find(swimlanes, spot->thread) : NULL;
        double left = round(tl_timeline_x(timeline, spot->from_ns)) - FRAME_GAP_PX;
        double right = round(tl_timeline_x(timeline, spot->to_ns)) + FRAME_GAP_PX;
        double upper = lane ? lane->box.y - FRAME_GAP_PX : top;
        double lower =
            FRAME_GAP_PX + (lane ? lane->box.y + lane->box.height : chart->height - TL_ROW_GAP);
        const struct tl_point frame[] = {
            {left, upper}, {left, lower}, {right, lower}, {right, upper}, {left, upper}};
        const struct tl_point pole[] = {{left, top}, {left, upper}};

        /* One frame stands for all the threads of a group. */
        if (!g_hash_table_add(framed, (void *)lane))
            continue;
        tl_chart_line(chart, TL_PART_FINDING, frame, G_N_ELEMENTS(frame), TL_COLOR_PAPER, 5);
        tl_chart_line(chart, TL_PART_FINDING, frame, G_N_ELEMENTS(frame), TL_COLOR_FINDING, 3);
        if (i == 0)
            tl_chart_line(chart, TL_PART_DATA, pole, G_N_ELEMENTS(pole), TL_COLOR_FINDING, 2);
    }
}
