/* Sections that many charts have. Each takes its place at the bottom of the chart. */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/render/chart.h>

/* The title, which is the command; then `subject` and the facts of the run and of the filters. */
void tl_chart_heading(struct tl_chart *chart, const struct tl_selection *selection,
                      const char *subject);
/* The sentence that the chart is to show, set off by a bar. `advice` may be NULL. */
void tl_chart_finding(struct tl_chart *chart, tl_color accent, const char *finding,
                      const char *advice);
/* What the recording lacks, if anything. */
void tl_chart_warnings(struct tl_chart *chart, const struct tl_model *model);

enum tl_swatch {
    TL_SWATCH_FILL,
    TL_SWATCH_OUTLINE,
    TL_SWATCH_ARROW,
};

/* Entries flow from left to right, and wrap. */
struct tl_legend {
    struct tl_chart *chart;
    double left, x;
};

struct tl_legend tl_legend_begin(struct tl_chart *chart, double left, const char *title);
/* `value` may be NULL. */
void tl_legend_add(struct tl_legend *legend, enum tl_swatch swatch, struct tl_paint paint,
                   const char *name, const char *value);
/* An entry with a time and its share of `total_ns`, unless that is 0; none where the time is 0. */
void tl_legend_add_time(struct tl_legend *legend, struct tl_paint paint, const char *name,
                        int64_t time_ns, int64_t total_ns);

/* A table whose rows have a name, a stacked bar and figures. A narrow chart drops the last ones. */
struct tl_bars {
    struct tl_chart *chart;
    double left, width; /* of the longest bar */
    int64_t full_ns;    /* what that stands for */
    int figure_count;
};

struct tl_bar_part {
    struct tl_paint paint;
    const char *name;
    int64_t time_ns;
};

struct tl_bars_plan {
    const char *title;
    const char *const *headings; /* of the figures; ends with NULL */
    double left;                 /* where the bars begin */
    int64_t full_ns;
};

struct tl_bars tl_bars_begin(struct tl_chart *chart, const struct tl_bars_plan *plan);
/* `detail` may be NULL. */
void tl_bars_add(const struct tl_bars *bars, const char *name, const char *detail,
                 const struct tl_bar_part *parts, size_t part_count, const char *const *figures);
/* The bar alone. A part that has any time gets at least a pixel. */
void tl_chart_bar(struct tl_chart *chart, struct tl_box full_box, int64_t full_ns,
                  const struct tl_bar_part *parts, size_t part_count);
/* Says how many rows were left out, if any, and which `report --view` lists them. */
void tl_chart_omitted(struct tl_chart *chart, int64_t count, const char *view);

/* A name on the left and its detail, or NULL, on the right of `room`. */
void tl_chart_label(struct tl_chart *chart, struct tl_box room, const char *name,
                    const char *detail);
/* The room that it needs. */
double tl_chart_label_px(struct tl_chart *chart, const char *name, const char *detail);
