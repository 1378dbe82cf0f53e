/* Speed-up against cores. Both axes are logarithmic, so that the ideal is a straight line. */
#include "drawing.h"
#include "wording.h"

#include <math.h>
#include <threadlane/render/chart_parts.h>

#define PLOT_PX 340
#define SCALE_PX 56
#define LINE_PX 16
#define DOT_PX 3.5
#define MIN_VALUE_GAP_PX 48
/* The scale reaches at least this many times the highest point, which leaves room for labels. */
#define HEADROOM 1.5
/* Under a scale that ends here or lower, the ideal leaves the plot before the name of the limit. */
#define IDEAL_GONE 32
/* The scale ends here, for a run that more threads would all but stop. */
#define LEAST_SPEED_UP (1.0 / 16)

#define GROWING_COLOR TL_COLOR_WAKE
#define BAND_COLOR 0xcdd9f2
#define SAME_COLOR 0xe08a1e

struct plot {
    struct tl_chart *chart;
    const struct tl_outlook *outlook;
    struct tl_box box;
    double last_cores;
    int bottom, top; /* the powers of 2 at the ends of the speed-up scale */
};

static const struct tl_scaling_point *last_point(const struct tl_outlook *outlook)
{
    return tl_scaling_at(outlook, outlook->scaling->len - 1);
}

static struct plot plan_plot(struct tl_chart *chart, const struct tl_outlook *outlook)
{
    double left = TL_CHART_MARGIN + SCALE_PX, least = 1, most = 2;

    for (guint i = 0; i < outlook->scaling->len; i++) {
        const struct tl_scaling_point *point = tl_scaling_at(outlook, i);

        least = fmin(least, fmin(point->low, point->same_threads));
        most = fmax(most, fmax(point->high, point->same_threads));
    }
    return (struct plot){
        chart,
        outlook,
        {left, chart->height + 2 * LINE_PX + 6, chart->width - left - 2 * TL_CHART_MARGIN, PLOT_PX},
        MAX(last_point(outlook)->cores, 2),
        /* A dip of a few percent is not worth a further power. */
        .bottom = (int)floor(log2(fmax(least, LEAST_SPEED_UP)) + 0.1),
        .top = (int)ceil(log2(most * HEADROOM)),
    };
}

static struct tl_point place(const struct plot *plot, double cores, double speed_up)
{
    double across = log2(cores) / log2(plot->last_cores);
    double up = (log2(fmax(speed_up, LEAST_SPEED_UP)) - plot->bottom) / (plot->top - plot->bottom);

    return (struct tl_point){(float)(plot->box.x + plot->box.width * across),
                             (float)(plot->box.y + plot->box.height * (1 - CLAMP(up, 0, 1)))};
}

static void draw_rule(const struct plot *plot, enum tl_part part, struct tl_box box, tl_color color)
{
    tl_chart_box(plot->chart, part, box, (struct tl_paint){.color = color});
}

static void write_centred(const struct plot *plot, enum tl_part part, struct tl_point at,
                          struct tl_text_style style, const char *text)
{
    double width = tl_chart_text_width(plot->chart, style, text);
    double x = fmin(at.x - width / 2, plot->chart->width - width - 2);

    tl_chart_text(plot->chart, part, (struct tl_box){x, at.y, width, LINE_PX}, style, text);
}

static void draw_axes(const struct plot *plot)
{
    struct tl_box box = plot->box;
    struct tl_text_style style = TL_FONT(11, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT);
    struct tl_text_style title = TL_FONT(12, TL_COLOR_INK, .bold = true);
    float floor_y = (float)(box.y + box.height);

    for (int power = plot->bottom; power <= plot->top; power++) {
        double y = roundf(place(plot, 1, exp2(power)).y);
        g_autofree char *label =
            g_strdup_printf("%s%.0f×", power < 0 ? "1/" : "", exp2(abs(power)));

        draw_rule(plot, TL_PART_GRID, (struct tl_box){box.x, y, box.width, 1},
                  power == plot->bottom ? TL_COLOR_MUTED : TL_COLOR_RULE);
        tl_chart_text(plot->chart, TL_PART_AXIS,
                      (struct tl_box){TL_CHART_MARGIN, y - LINE_PX / 2.0, SCALE_PX - 20, LINE_PX},
                      style, label);
    }
    for (int64_t cores = 1; (double)cores <= plot->last_cores; cores *= 2) {
        float x = roundf(place(plot, (double)cores, 1).x);

        draw_rule(plot, TL_PART_GRID, (struct tl_box){x, box.y, 1, box.height}, TL_COLOR_RULE);
        write_centred(plot, TL_PART_AXIS, (struct tl_point){x, floor_y + 6}, style,
                      tl_figure_count(cores).text);
    }
    tl_chart_text(plot->chart, TL_PART_AXIS,
                  (struct tl_box){TL_CHART_MARGIN, box.y - 2 * LINE_PX - 4, box.width, LINE_PX},
                  title, "Speed-up over one core");
    write_centred(plot, TL_PART_AXIS,
                  (struct tl_point){(float)(box.x + box.width / 2), floor_y + 8 + LINE_PX}, title,
                  "Cores");
}

static void draw_band(const struct plot *plot)
{
    guint count = plot->outlook->scaling->len;
    g_autofree struct tl_point *outline = g_new(struct tl_point, 2 * count);

    for (guint i = 0; i < count; i++) {
        const struct tl_scaling_point *point = tl_scaling_at(plot->outlook, i);

        outline[i] = place(plot, point->cores, point->high);
        outline[2 * count - 1 - i] = place(plot, point->cores, point->low);
    }
    tl_chart_area(plot->chart, TL_PART_DATA, outline, 2 * count,
                  (struct tl_paint){.color = BAND_COLOR});
}

static void draw_ideal(const struct plot *plot)
{
    double end = fmin(plot->last_cores, exp2(plot->top));
    const struct tl_point ends[] = {place(plot, 1, 1), place(plot, end, end)};

    tl_chart_line(plot->chart, TL_PART_CAPTIONS, ends, G_N_ELEMENTS(ends), TL_COLOR_NEUTRAL, 2);
}

/* The series of the same threads is the heavier, so that it shows where the other covers it. */
static void draw_series(const struct plot *plot, bool growing)
{
    guint count = plot->outlook->scaling->len;
    g_autofree struct tl_point *line = g_new(struct tl_point, count);
    struct tl_paint paint = {.color = growing ? GROWING_COLOR : SAME_COLOR};

    for (guint i = 0; i < count; i++) {
        const struct tl_scaling_point *point = tl_scaling_at(plot->outlook, i);

        line[i] = place(plot, point->cores, growing ? point->speed_up : point->same_threads);
    }
    tl_chart_line(plot->chart, TL_PART_CAPTIONS, line, count, paint.color, growing ? 2 : 4.5);
    for (guint i = 0; growing && i < count; i++)
        tl_chart_box(
            plot->chart, TL_PART_CAPTIONS,
            (struct tl_box){line[i].x - DOT_PX, line[i].y - DOT_PX, 2 * DOT_PX, 2 * DOT_PX}, paint);
}

static void add_tooltip(const struct plot *plot, const struct tl_scaling_point *point)
{
    g_autofree char *growing = g_strdup_printf(
        "a thread for each core: %s (%s to %s)", tl_figure_ratio(point->speed_up).text,
        tl_figure_ratio(point->low).text, tl_figure_ratio(point->high).text);
    g_autofree char *same =
        g_strdup_printf("the same threads: %s", tl_figure_ratio(point->same_threads).text);
    struct tl_box box = {place(plot, point->cores, 1).x - 10, plot->box.y, 20, plot->box.height};

    tl_chart_tooltip(
        plot->chart, box,
        (const char *[]){tl_figure_plural(point->cores, "core").text, growing, same, NULL});
}

/* From the right, so that the last point has its figure however narrow the chart is. */
static void label_points(const struct plot *plot)
{
    double taken_x = INFINITY;

    for (guint i = plot->outlook->scaling->len; i-- > 0;) {
        const struct tl_scaling_point *point = tl_scaling_at(plot->outlook, i);
        struct tl_point at = place(plot, point->cores, point->speed_up);

        add_tooltip(plot, point);
        if (point->cores == 1 || taken_x - at.x < MIN_VALUE_GAP_PX)
            continue;
        /* The line that marks the recorded cores would strike it through. */
        if (point->cores == plot->outlook->recorded_cores)
            at.x -= MIN_VALUE_GAP_PX / 2.0F;
        taken_x = at.x;
        /* Where more threads lose, the other curve and the band lie above. */
        at.y += place(plot, 1, point->same_threads).y < at.y - DOT_PX &&
                        at.y + LINE_PX + 6 < plot->box.y + plot->box.height
                    ? 6
                    : -LINE_PX - 6;
        write_centred(plot, TL_PART_LABELS, at, TL_FONT(11, GROWING_COLOR, .bold = true),
                      tl_figure_ratio(point->speed_up).text);
    }
}

static void mark_recorded(const struct plot *plot)
{
    uint32_t cores = plot->outlook->recorded_cores;
    struct tl_point at = {roundf(place(plot, CLAMP(cores, 1, plot->last_cores), 1).x),
                          (float)plot->box.y - LINE_PX - 2};
    g_autofree char *label =
        g_strdup_printf("recorded on %s", tl_figure_plural(cores, "core").text);

    for (int y = 0; y < plot->box.height; y += 8)
        draw_rule(plot, TL_PART_CAPTIONS, (struct tl_box){at.x, plot->box.y + y, 1, 4},
                  TL_COLOR_INK);
    write_centred(plot, TL_PART_LABELS, at, TL_FONT(11, TL_COLOR_INK), label);
}

/*
 * The top of a clear line at the right of the plot: above the curves if the ideal has left by then,
 * and else in the wider of the gaps between and under them.
 */
static double find_clear_y(const struct plot *plot)
{
    const struct tl_scaling_point *last = last_point(plot->outlook);
    double above_y = INFINITY, floor_y = plot->box.y + plot->box.height;
    double low_y = place(plot, 1, last->low).y;
    double same_y = fmax(place(plot, 1, last->same_threads).y, low_y);

    for (guint i = 0; i < plot->outlook->scaling->len; i++) {
        const struct tl_scaling_point *point = tl_scaling_at(plot->outlook, i);

        above_y = fmin(above_y, fmin(place(plot, 1, point->speed_up).y - 3 * LINE_PX,
                                     place(plot, 1, point->high).y - LINE_PX - 6));
    }
    if ((above_y >= plot->box.y && exp2(plot->top) <= IDEAL_GONE) || floor_y - low_y < 4 * LINE_PX)
        return fmax(above_y, plot->box.y);
    return (same_y - low_y > floor_y - same_y ? low_y + same_y : same_y + floor_y) / 2 -
           LINE_PX / 2.0;
}

static void name_limit(const struct plot *plot)
{
    const struct tl_limit *limit = &plot->outlook->scaling_limit;
    tl_color color =
        limit->kind == TL_LIMIT_LOCK ? tl_state_paint(TL_STATE_LOCK).color : (tl_color)TL_COLOR_INK;
    struct tl_text_style style = TL_FONT(13, color, .align = TL_ALIGN_RIGHT, .bold = true);
    g_autofree char *label = g_strconcat("limited by ", limit->text, NULL);
    struct tl_box room = {plot->box.x + plot->box.width / 4, find_clear_y(plot),
                          plot->box.width * 3 / 4 - 4, LINE_PX + 4};
    double width = tl_chart_text(plot->chart, TL_PART_LABELS, room, style, label) + 4;

    /* Keeps the lines out of the words. */
    draw_rule(plot, TL_PART_CAPTIONS,
              (struct tl_box){room.x + room.width - width, room.y, width + 2, room.height},
              TL_COLOR_PAPER);
}

static void draw_legend(const struct plot *plot)
{
    static const struct {
        tl_color color;
        const char *name;
    } entries[] = {
        {GROWING_COLOR, "a thread for each core"},
        {BAND_COLOR, "its range"},
        {SAME_COLOR, "the same threads"},
        {TL_COLOR_NEUTRAL, "ideal"},
    };
    struct tl_legend legend = tl_legend_begin(plot->chart, plot->box.x, "");

    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){.color = entries[i].color},
                      entries[i].name, NULL);
}

void tl_draw_speed_up(struct tl_chart *chart, const struct tl_outlook *outlook)
{
    struct plot plot = plan_plot(chart, outlook);

    draw_axes(&plot);
    draw_band(&plot);
    draw_ideal(&plot);
    mark_recorded(&plot);
    name_limit(&plot);
    draw_series(&plot, false);
    draw_series(&plot, true);
    label_points(&plot);
    chart->height = (int)(plot.box.y + plot.box.height) + 2 * LINE_PX + 8;
    draw_legend(&plot);
}
