/* Turns the stretches of a row into stacked shares, column by column. */
#include <threadlane/render/timeline.h>

#include <math.h>

/* A stretch of this many columns is visible by itself, so its ends may be rounded. */
#define WIDE_COLUMNS 2
#define CROWDED 3
/* Less is what subtraction leaves of nothing. */
#define NEGLIGIBLE 1e-12
#define MIN_LABEL_PX 44

struct tl_coverage {
    uint32_t columns;
    double columns_per_ns;
    /* Both by column and then by layer. Whole columns are counted by their changes, in O(1). */
    double *level;
    double *change;
    uint8_t *ends; /* of wide stretches within each column, or CROWDED */
};

struct tl_row tl_row_begin(const struct tl_timeline *timeline, int height,
                           const struct tl_paint *paints, uint32_t layer_count)
{
    struct tl_chart *chart = timeline->chart;
    uint32_t columns = timeline->width / timeline->column_px;
    struct tl_row row = {
        .timeline = timeline,
        .box = {timeline->left, chart->height, timeline->width, height},
        .paints = paints,
        .layer_count = layer_count,
        .coverage = g_new(struct tl_coverage, 1),
    };

    g_assert(layer_count <= TL_ROW_MAX_LAYERS);
    *row.coverage = (struct tl_coverage){
        .columns = columns,
        .columns_per_ns = columns / (double)(timeline->to_ns - timeline->from_ns),
        .level = g_new0(double, (columns + 1) * layer_count),
        .change = g_new0(double, (columns + 1) * layer_count),
        .ends = g_new0(uint8_t, columns + 1),
    };
    tl_chart_box(chart, TL_PART_TRACKS, row.box, (struct tl_paint){.color = TL_COLOR_TRACK});
    chart->height += height + TL_ROW_GAP;
    return row;
}

static void cover_part(struct tl_row *row, uint32_t layer, uint32_t column, double share, bool wide)
{
    uint8_t *ends = &row->coverage->ends[column];

    if (share <= 0)
        return;
    row->coverage->level[column * row->layer_count + layer] += share;
    *ends = wide ? MIN(*ends + 1, CROWDED) : CROWDED;
}

/* `rounded` lets the ends of a wide stretch be moved to the edges of columns. */
static bool add_stretch(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns,
                        double level, bool rounded)
{
    const struct tl_timeline *timeline = row->timeline;
    struct tl_coverage *coverage = row->coverage;

    from_ns = MAX(from_ns, timeline->from_ns) - timeline->from_ns;
    to_ns = MIN(to_ns, timeline->to_ns) - timeline->from_ns;
    if (to_ns <= from_ns)
        return false;

    double from = (double)from_ns * coverage->columns_per_ns;
    double to = MIN((double)to_ns * coverage->columns_per_ns, coverage->columns);
    uint32_t first = (uint32_t)from, last = (uint32_t)to;
    bool wide = rounded && to - from >= WIDE_COLUMNS;

    row->layer_ns[layer] += to_ns - from_ns;
    if (first == last) {
        cover_part(row, layer, first, level * (to - from), false);
        return false;
    }
    cover_part(row, layer, first, level * (first + 1 - from), wide);
    cover_part(row, layer, last, level * (to - last), wide);
    coverage->change[(first + 1) * row->layer_count + layer] += level;
    coverage->change[last * row->layer_count + layer] -= level;
    return (to - from) * timeline->column_px >= timeline->min_caption_px;
}

bool tl_row_add(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns)
{
    return add_stretch(row, layer, from_ns, to_ns, 1, true);
}

bool tl_row_add_level(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns,
                      double level)
{
    return add_stretch(row, layer, from_ns, to_ns, level, false);
}

void tl_row_add_series(struct tl_row *row, uint32_t layer, const struct tl_series *series,
                       double factor)
{
    struct tl_coverage *coverage = row->coverage;

    for (uint32_t column = 0; column < coverage->columns; column++) {
        coverage->level[column * row->layer_count + layer] +=
            factor * tl_series_part(series, column, coverage->columns);
        coverage->ends[column] = CROWDED;
    }
}

void tl_row_caption(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns,
                    const char *label, const char *const *tooltip)
{
    struct tl_chart *chart = row->timeline->chart;
    struct tl_text_style style =
        TL_FONT(11, tl_color_for_text(row->paints[layer].color), .name = true);
    struct tl_box box = row->box;

    box.x = round(tl_timeline_x(row->timeline, from_ns));
    box.width = round(tl_timeline_x(row->timeline, to_ns)) - box.x;
    tl_chart_tooltip(chart, box, tooltip);

    /* Stubs of a few letters are mere noise. */
    box.x += 5;
    box.width -= 10;
    if (label && box.height >= style.size_px &&
        (box.width >= 2 * MIN_LABEL_PX ||
         (box.width > 0 && tl_chart_text_width(chart, style, label) <= box.width)))
        tl_chart_text(chart, TL_PART_CAPTIONS, box, style, label);
}

/* Moves the counts of whole columns into the levels. */
static void settle(struct tl_row *row)
{
    struct tl_coverage *coverage = row->coverage;
    double open[TL_ROW_MAX_LAYERS] = {0};

    for (uint32_t cell = 0; cell < (coverage->columns + 1) * row->layer_count; cell++) {
        open[cell % row->layer_count] += coverage->change[cell];
        coverage->change[cell] = 0;
        coverage->level[cell] += open[cell % row->layer_count];
    }
}

static double sum(const double *levels, uint32_t count)
{
    double total = 0;

    for (uint32_t i = 0; i < count; i++)
        total += MAX(levels[i], 0);
    return total;
}

int64_t tl_row_peak(struct tl_row *row)
{
    double peak = 1;

    settle(row);
    for (uint32_t column = 0; column < row->coverage->columns; column++)
        peak = fmax(peak, sum(&row->coverage->level[column * row->layer_count], row->layer_count));
    return (int64_t)ceil(peak - 1e-6);
}

/* Where wide stretches merely end in a column, it goes to the larger part, for a clean edge. */
static void round_edge(double *levels, uint32_t count, uint8_t ends)
{
    double total = sum(levels, count);
    uint32_t largest = 0;

    if (ends != 1 && !(ends == 2 && total > 1 - 1e-6))
        return;
    for (uint32_t i = 1; i < count; i++)
        largest = levels[i] > levels[largest] ? i : largest;
    for (uint32_t i = 0; i < count; i++)
        levels[i] = i == largest && total >= 0.5;
}

/*
 * Shares out a column's pixels. Each layer that is present gets one, and each further pixel goes to
 * the layer that is then furthest below its share. Only a row that is lower than its layers are
 * many loses the smallest.
 */
static void allot(const double *levels, uint32_t count, double full_level, int height, int *pixels)
{
    double total = sum(levels, count), owed[TL_ROW_MAX_LAYERS];
    int given = 0;

    if (total <= NEGLIGIBLE)
        return;

    double px_per_level = height / MAX(full_level, total);

    for (uint32_t i = 0; i < count; i++) {
        double share = levels[i] * px_per_level;

        pixels[i] = levels[i] > NEGLIGIBLE ? MAX((int)share, 1) : 0;
        owed[i] = pixels[i] ? share - pixels[i] : -INFINITY;
        given += pixels[i];
    }
    for (int wanted = (int)lround(total * px_per_level); given < wanted; given++) {
        uint32_t poorest = 0;

        for (uint32_t i = 1; i < count; i++)
            poorest = owed[i] > owed[poorest] ? i : poorest;
        pixels[poorest]++;
        owed[poorest]--;
    }
    for (; given > height; given--) {
        uint32_t tallest = 0;

        for (uint32_t i = 1; i < count; i++)
            if (pixels[i] > pixels[tallest] ||
                (pixels[i] == pixels[tallest] && levels[i] < levels[tallest]))
                tallest = i;
        pixels[tallest]--;
    }
}

/*
 * A layer is a staircase from the bottom of the row to its own top, which the layers below it then
 * cover. Where it is absent it may stay at any hidden height, and so saves a step.
 */
static void draw_layer(const struct tl_row *row, uint32_t layer, const int *pixels)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct tl_point));
    double bottom = row->box.y + row->box.height;
    int height = 0;

    for (uint32_t column = 0; column <= row->coverage->columns; column++) {
        const int *stack = &pixels[column * row->layer_count];
        double x = row->box.x + column * row->timeline->column_px;
        int top = 0;

        for (uint32_t i = 0; i <= layer; i++)
            top += stack[i];
        if (!stack[layer] && top >= height)
            continue;
        top = stack[layer] ? top : 0;
        if (top != height)
            g_array_append_vals(points,
                                (struct tl_point[]){{x, bottom - height}, {x, bottom - top}}, 2);
        height = top;
    }
    if (points->len)
        tl_chart_area(row->timeline->chart, TL_PART_DATA, (struct tl_point *)points->data,
                      points->len, row->paints[layer]);
}

void tl_row_end(struct tl_row *row, double full_level)
{
    struct tl_coverage *coverage = row->coverage;
    g_autofree int *pixels = g_new0(int, (coverage->columns + 1) * row->layer_count);
    bool overlapping = tl_row_peak(row) > 1 || full_level > 1;

    for (uint32_t column = 0; column < coverage->columns; column++) {
        uint32_t first = column * row->layer_count;

        if (!overlapping)
            round_edge(&coverage->level[first], row->layer_count, coverage->ends[column]);
        allot(&coverage->level[first], row->layer_count, full_level, (int)row->box.height,
              &pixels[first]);
    }
    for (uint32_t layer = row->layer_count; layer-- > 0;)
        draw_layer(row, layer, pixels);

    g_free(coverage->level);
    g_free(coverage->change);
    g_free(coverage->ends);
    g_clear_pointer(&row->coverage, g_free);
}

void tl_row_end_level(struct tl_row *row)
{
    int64_t peak = tl_row_peak(row);

    tl_timeline_scale(row->timeline, row->box, peak);
    tl_row_end(row, (double)peak);
}
