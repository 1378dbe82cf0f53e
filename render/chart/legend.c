#include <threadlane/render/chart_parts.h>

#include <threadlane/analyzer/units.h>

#define LINE_PX 22
#define SWATCH_PX 14
#define GAP_PX 6
#define MAX_NAME_PX 200

struct tl_legend tl_legend_begin(struct tl_chart *chart, double left, const char *title)
{
    struct tl_box room = {TL_CHART_MARGIN, chart->height + 4, left - TL_CHART_MARGIN - GAP_PX,
                          LINE_PX};

    tl_chart_text(chart, TL_PART_LEGEND, room, TL_FONT(12, TL_COLOR_INK, .bold = true), title);
    chart->height += 4 + LINE_PX;
    return (struct tl_legend){chart, left, left};
}

static void draw_swatch(struct tl_chart *chart, enum tl_swatch swatch, struct tl_paint paint,
                        struct tl_box box)
{
    if (swatch == TL_SWATCH_FILL)
        tl_chart_box(chart, TL_PART_LEGEND, box, paint);
    else if (swatch == TL_SWATCH_OUTLINE)
        tl_chart_outline(chart, TL_PART_LEGEND,
                         (struct tl_box){box.x + 1, box.y + 2, box.width - 2, box.height - 5},
                         paint.color);
    else
        tl_chart_arrow(chart, TL_PART_LEGEND, box.x + 7.5, box.y + 1, box.y + box.height + 1,
                       paint.color);
}

void tl_legend_add(struct tl_legend *legend, enum tl_swatch swatch, struct tl_paint paint,
                   const char *name, const char *value)
{
    struct tl_chart *chart = legend->chart;
    struct tl_text_style name_style = TL_FONT(12, TL_COLOR_INK);
    struct tl_text_style value_style = TL_FONT(12, TL_COLOR_MUTED);
    double right = chart->width - TL_CHART_MARGIN;
    double name_px = tl_chart_text_width(chart, name_style, name);
    double value_px = value ? tl_chart_text_width(chart, value_style, value) : 0;

    name_px = MIN(name_px, MAX_NAME_PX);
    if (legend->x > legend->left &&
        legend->x + SWATCH_PX + name_px + value_px + 2 * GAP_PX > right) {
        legend->x = legend->left;
        chart->height += LINE_PX;
    }

    struct tl_box room = {legend->x + SWATCH_PX + GAP_PX, chart->height - LINE_PX, name_px,
                          LINE_PX};

    draw_swatch(chart, swatch, paint, (struct tl_box){legend->x, room.y + 4, SWATCH_PX, SWATCH_PX});
    room.x += tl_chart_text(chart, TL_PART_LEGEND, room, name_style, name) + GAP_PX;
    room.width = right - room.x;
    if (value)
        room.x += tl_chart_text(chart, TL_PART_LEGEND, room, value_style, value);
    legend->x = room.x + 4 * GAP_PX;
}

void tl_legend_add_time(struct tl_legend *legend, struct tl_paint paint, const char *name,
                        int64_t time_ns, int64_t total_ns)
{
    /* Such as the nanosecond that stands for a thread's last switch-out. */
    if (time_ns <= total_ns / 10000000)
        return;

    g_autofree char *value =
        total_ns == 0 ? g_strdup(tl_figure_duration(time_ns).text)
                      : g_strdup_printf("%s (%s)", tl_figure_duration(time_ns).text,
                                        tl_figure_percent((double)time_ns / (double)total_ns).text);

    tl_legend_add(legend, TL_SWATCH_FILL, paint, name, value);
}
