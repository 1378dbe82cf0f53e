/* Tables with a bar in each row, and the labels that all rows have. */
#include <threadlane/render/chart_parts.h>

#include <math.h>
#include <threadlane/analyzer/units.h>

#define FIGURE_PX 92
#define MIN_BAR_PX 180
#define ROW_PX 24
#define BAR_PX 16
#define GAP_PX 12

#define NAME_FONT TL_FONT(12, TL_COLOR_INK, .name = true)
#define DETAIL_FONT TL_FONT(11, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT)

double tl_chart_label_px(struct tl_chart *chart, const char *name, const char *detail)
{
    return tl_chart_text_width(chart, NAME_FONT, name) + GAP_PX +
           (detail ? tl_chart_text_width(chart, DETAIL_FONT, detail) : 0);
}

void tl_chart_label(struct tl_chart *chart, struct tl_box room, const char *name,
                    const char *detail)
{
    if (detail)
        room.width -= tl_chart_text(chart, TL_PART_LABELS, room, DETAIL_FONT, detail) + 6;
    tl_chart_text(chart, TL_PART_LABELS, room, NAME_FONT, name);
}

static void write_figures(const struct tl_bars *bars, struct tl_text_style style,
                          const char *const *figures)
{
    struct tl_box room = {bars->left + bars->width + 4, bars->chart->height, FIGURE_PX - 4, ROW_PX};

    style.align = TL_ALIGN_RIGHT;
    for (int i = 0; i < bars->figure_count; i++, room.x += FIGURE_PX)
        tl_chart_text(bars->chart, TL_PART_LABELS, room, style, figures[i]);
}

struct tl_bars tl_bars_begin(struct tl_chart *chart, const struct tl_bars_plan *plan)
{
    double room = chart->width - TL_CHART_MARGIN - plan->left;
    struct tl_bars bars = {chart, plan->left, room - FIGURE_PX, MAX(plan->full_ns, 1), 1};

    for (; plan->headings[bars.figure_count] && bars.width >= MIN_BAR_PX + FIGURE_PX;
         bars.width -= FIGURE_PX)
        bars.figure_count++;

    chart->height += GAP_PX;
    tl_chart_text(chart, TL_PART_LABELS,
                  (struct tl_box){TL_CHART_MARGIN, chart->height,
                                  bars.left + bars.width - TL_CHART_MARGIN, ROW_PX},
                  TL_FONT(12, TL_COLOR_INK, .bold = true), plan->title);
    write_figures(&bars, TL_FONT(11, TL_COLOR_MUTED), plan->headings);
    tl_chart_box(chart, TL_PART_GRID,
                 (struct tl_box){TL_CHART_MARGIN, chart->height + ROW_PX,
                                 chart->width - 2 * TL_CHART_MARGIN, 1},
                 (struct tl_paint){.color = TL_COLOR_RULE});
    chart->height += ROW_PX + 6;
    return bars;
}

void tl_chart_bar(struct tl_chart *chart, struct tl_box full_box, int64_t full_ns,
                  const struct tl_bar_part *parts, size_t part_count)
{
    struct tl_box box = full_box;
    int64_t sum_ns = 0;

    for (const struct tl_bar_part *part = parts; part < parts + part_count; part++) {
        if (part->time_ns <= 0)
            continue;
        sum_ns += part->time_ns;
        box.width =
            fmax(1, round(full_box.x + full_box.width * (double)sum_ns / (double)full_ns) - box.x);
        tl_chart_box(chart, TL_PART_DATA, box, part->paint);
        tl_chart_tooltip(
            chart, box, (const char *[]){part->name, tl_figure_duration(part->time_ns).text, NULL});
        box.x += box.width;
    }
}

void tl_bars_add(const struct tl_bars *bars, const char *name, const char *detail,
                 const struct tl_bar_part *parts, size_t part_count, const char *const *figures)
{
    struct tl_chart *chart = bars->chart;
    double y = chart->height;

    tl_chart_label(
        chart, (struct tl_box){TL_CHART_MARGIN, y, bars->left - GAP_PX - TL_CHART_MARGIN, ROW_PX},
        name, detail);
    tl_chart_bar(chart,
                 (struct tl_box){bars->left, y + (ROW_PX - BAR_PX) / 2.0, bars->width, BAR_PX},
                 bars->full_ns, parts, part_count);
    write_figures(bars, NAME_FONT, figures);
    chart->height += ROW_PX;
}

void tl_chart_omitted(struct tl_chart *chart, int64_t count, const char *view)
{
    if (count <= 0)
        return;

    g_autofree char *note = g_strdup_printf("and %s more, listed by threadlane report --view %s",
                                            tl_figure_count(count).text, view);

    chart->height += 4;
    tl_chart_paragraph(chart, TL_PART_LABELS, TL_CHART_MARGIN, TL_FONT(11, TL_COLOR_MUTED), 1,
                       note);
}
