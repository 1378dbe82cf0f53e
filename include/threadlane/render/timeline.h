/*
 * Rows of a chart that share a time axis, with labels on their left and figures on their right.
 *
 * A row takes any number of stretches, each in one of its layers, and keeps only how much of each
 * pixel column they cover. A column then shows its layers stacked by their shares, and none that is
 * present gets less than a pixel. So a row's shapes are bounded by its width, whatever the zoom.
 */
#pragma once

#include <threadlane/analyzer/series.h>
#include <threadlane/render/chart_parts.h>

#define TL_ROW_GAP 6
#define TL_ROW_MAX_LAYERS 20

struct tl_timeline {
    struct tl_chart *chart;
    int64_t from_ns, to_ns;
    int left, width; /* of the plot */
    int top;
    int row_height;        /* what suits the number of rows */
    int column_px;         /* 1, unless that much detail would make a huge SVG */
    int figure_count;      /* columns of figures that the chart has room for */
    double min_caption_px; /* narrower stretches get no tooltip */
};

struct tl_timeline_plan {
    int64_t from_ns, to_ns;
    uint32_t rows;
    double label_px; /* what the widest label needs; it gets at most a quarter of the chart */
    int figure_count;
};

/* Begins at the bottom of the chart. */
struct tl_timeline tl_timeline_begin(struct tl_chart *chart, const struct tl_timeline_plan *plan);
/* Adds the axis, and its grid behind the rows. */
void tl_timeline_end(const struct tl_timeline *timeline);
/* One more axis, before the first row of a tall chart. */
void tl_timeline_top_axis(struct tl_timeline *timeline);

/* Instants outside the range come to lie on its edges. */
double tl_timeline_x(const struct tl_timeline *timeline, int64_t time_ns);

/* These write beside the row at `box`. `detail` may be NULL, and `figures` ends with NULL. */
void tl_timeline_label(const struct tl_timeline *timeline, struct tl_box box, const char *name,
                       const char *detail);
void tl_timeline_figures(const struct tl_timeline *timeline, struct tl_box box,
                         struct tl_text_style style, const char *const *figures);

/* Adds a line with a title for the rows that follow, and headings for their figures or NULL. */
void tl_timeline_section(const struct tl_timeline *timeline, const char *title,
                         const char *const *headings);

/* Shows where a run ended, which a thread's own end does not, on the rows from `top` down. */
void tl_timeline_mark_end(const struct tl_timeline *timeline, int64_t end_ns, int top);

struct tl_row {
    const struct tl_timeline *timeline;
    struct tl_box box;
    const struct tl_paint *paints; /* of the layers, from the bottom up */
    uint32_t layer_count;
    int64_t layer_ns[TL_ROW_MAX_LAYERS]; /* the sums of the stretches' lengths */
    struct tl_coverage *coverage;
};

/* Takes its place at the bottom of the chart. `paints` must last until the row ends. */
struct tl_row tl_row_begin(const struct tl_timeline *timeline, int height,
                           const struct tl_paint *paints, uint32_t layer_count);

/* Returns whether the stretch is wide enough to be worth a tl_row_caption. */
bool tl_row_add(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns);
/* The same for a stretch that counts `level` times. However brief, it keeps a part of its column.
 */
bool tl_row_add_level(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns,
                      double level);
/* Adds `series` times `factor`, which may be negative. It must span the timeline's range. */
void tl_row_add_series(struct tl_row *row, uint32_t layer, const struct tl_series *series,
                       double factor);

/* Writes `label` on a stretch if it fits. `tooltip` is a list of lines that ends with NULL. */
void tl_row_caption(struct tl_row *row, uint32_t layer, int64_t from_ns, int64_t to_ns,
                    const char *label, const char *const *tooltip);

/* The most that the layers sum to in any column, rounded up, and at least 1. */
int64_t tl_row_peak(struct tl_row *row);

/* For stretches that never overlap and leave no gaps: each column that has any is filled. */
#define TL_ROW_FILLED 0

/* Draws the row so that `full_level` stretches at once reach its top, and releases it. */
void tl_row_end(struct tl_row *row, double full_level);
/* The same with the row's peak at its top, and that scale marked. */
void tl_row_end_level(struct tl_row *row);

/* Covers the row where collection was off, which would otherwise read as a level of 0. */
void tl_row_hatch_pauses(const struct tl_row *row, const GArray *pauses);

/* Marks the top and the bottom of a row that shows a level. */
void tl_timeline_scale(const struct tl_timeline *timeline, struct tl_box box, int64_t full_level);

/* Something with a name that takes time, and may overlap others: a transfer, a call, a query. */
struct tl_span {
    int64_t from_ns, to_ns;
    const char *label; /* or NULL */
};

/*
 * Adds thin rows for spans in order of `from_ns`, each in the first row that is free, so that
 * nested ones stand under their parents. Too many at once become one row of their number.
 */
void tl_timeline_spans(const struct tl_timeline *timeline, const char *name, struct tl_paint paint,
                       const struct tl_span *spans, size_t count);
/* A hairline at the start of a wide stretch, to part it from a neighbour of its colour. */
void tl_row_divide(const struct tl_row *row, int64_t time_ns);
