/* The time axis: ticks at round instants, in a unit that --from and --to accept. */
#include <threadlane/render/timeline.h>

#include <math.h>

#define MIN_TICK_GAP_PX 80
#define AXIS_PX 22
#define MAX_DECIMALS 3

struct unit {
    int64_t ns;
    const char *name;
};

struct ticks {
    int64_t step_ns;
    int64_t origin_ns; /* labels count from here; not 0 only where they would be too long */
    struct unit unit;
};

static struct unit unit_for(int64_t time_ns)
{
    static const struct unit units[] = {
        {1000000000, "s"}, {1000000, "ms"}, {1000, "µs"}, {1, "ns"}};
    size_t i = 0;

    while (units[i].ns > MAX(time_ns, 1))
        i++;
    return units[i];
}

/* How many it takes to spell the multiples of `step_ns` exactly. */
static int decimals_for(int64_t step_ns, struct unit unit)
{
    int decimals = 0;

    for (int64_t place_ns = unit.ns; step_ns % place_ns != 0; place_ns /= 10)
        decimals++;
    return decimals;
}

static char *spell(int64_t time_ns, int64_t step_ns, struct unit unit, const char *suffix)
{
    return g_strdup_printf("%.*f %s%s", decimals_for(step_ns, unit),
                           (double)time_ns / (double)unit.ns, unit.name, suffix);
}

static struct ticks choose_ticks(const struct tl_timeline *timeline)
{
    static const int multiples[] = {1, 2, 5};
    int64_t span_ns = timeline->to_ns - timeline->from_ns, decade_ns = 1;
    struct ticks ticks = {.step_ns = 1, .unit = unit_for(timeline->to_ns)};

    for (int i = 1; ticks.step_ns * timeline->width < span_ns * MIN_TICK_GAP_PX; i++) {
        decade_ns *= i % 3 == 0 ? 10 : 1;
        ticks.step_ns = decade_ns * multiples[i % 3];
    }
    if (decimals_for(ticks.step_ns, ticks.unit) > MAX_DECIMALS) {
        ticks.unit = unit_for(span_ns);
        ticks.origin_ns = timeline->from_ns - timeline->from_ns % (ticks.unit.ns * 1000);
    }
    return ticks;
}

static void draw_label(const struct tl_timeline *timeline, const struct ticks *ticks,
                       int64_t time_ns, double y)
{
    struct tl_text_style style = TL_FONT(11, TL_COLOR_MUTED, .align = TL_ALIGN_CENTER);
    int64_t shown_ns = time_ns - ticks->origin_ns;
    g_autofree char *label =
        shown_ns ? spell(shown_ns, ticks->step_ns, ticks->unit, "") : g_strdup("0");
    double width = tl_chart_text_width(timeline->chart, style, label);
    double x =
        MIN(tl_timeline_x(timeline, time_ns) - width / 2, timeline->chart->width - width - 2);

    tl_chart_text(timeline->chart, TL_PART_AXIS, (struct tl_box){x, y, width, 16}, style, label);
}

static void draw_axis(const struct tl_timeline *timeline, bool below_rows)
{
    struct tl_chart *chart = timeline->chart;
    struct ticks ticks = choose_ticks(timeline);
    struct tl_paint ink = {.color = TL_COLOR_MUTED}, rule = {.color = TL_COLOR_RULE};
    double y = chart->height, line_y = below_rows ? y : y + AXIS_PX - 1;
    double label_y = below_rows ? y + 6 : y;
    int64_t first_ns = (timeline->from_ns + ticks.step_ns - 1) / ticks.step_ns * ticks.step_ns;

    tl_chart_box(chart, TL_PART_AXIS, (struct tl_box){timeline->left, line_y, timeline->width, 1},
                 ink);
    for (int64_t time_ns = first_ns; time_ns <= timeline->to_ns; time_ns += ticks.step_ns) {
        double x =
            MIN(round(tl_timeline_x(timeline, time_ns)), timeline->left + timeline->width - 1);

        tl_chart_box(chart, TL_PART_AXIS, (struct tl_box){x, below_rows ? y : line_y - 4, 1, 5},
                     ink);
        draw_label(timeline, &ticks, time_ns, label_y);
        if (below_rows)
            tl_chart_box(chart, TL_PART_GRID,
                         (struct tl_box){x, timeline->top, 1, y - timeline->top}, rule);
    }
    if (ticks.origin_ns) {
        g_autofree char *origin =
            spell(ticks.origin_ns, ticks.origin_ns, unit_for(ticks.origin_ns), " +");

        tl_chart_text(chart, TL_PART_AXIS, (struct tl_box){0, label_y, timeline->left - 32, 16},
                      TL_FONT(11, TL_COLOR_INK, .align = TL_ALIGN_RIGHT, .bold = true), origin);
    }
    chart->height += AXIS_PX + TL_ROW_GAP;
}

void tl_timeline_top_axis(struct tl_timeline *timeline)
{
    draw_axis(timeline, false);
    timeline->top = timeline->chart->height - TL_ROW_GAP;
}

void tl_timeline_end(const struct tl_timeline *timeline)
{
    draw_axis(timeline, true);
}
