/*
 * A chart is laid out once, as a list of shapes in pixels, and then drawn to PNG or written as SVG.
 * It has a fixed width and grows downwards: each section draws at `height` and adds to it.
 */
#pragma once

#include <threadlane/render/palette.h>

#define TL_CHART_MIN_WIDTH 480
#define TL_CHART_MAX_WIDTH 16000
#define TL_CHART_MARGIN 24

/* cairo cannot draw beyond 32,767 pixels, and holds the whole image in memory. */
#define TL_PNG_MAX_HEIGHT 32000
#define TL_PNG_MAX_PIXELS 64000000

/* What a shape belongs to. Later parts cover earlier ones, and each is a group in the SVG. */
enum tl_part {
    TL_PART_TRACKS,
    TL_PART_GRID,
    TL_PART_DATA,
    TL_PART_CAPTIONS, /* on top of the data */
    TL_PART_CRITICAL_PATH,
    TL_PART_WAKES,
    TL_PART_FINDING, /* its mark on the lanes */
    TL_PART_LABELS,
    TL_PART_AXIS,
    TL_PART_HEADING,
    TL_PART_LEGEND,
    TL_PART_TOOLTIPS,
    TL_PART_COUNT
};

enum tl_shape_kind {
    TL_SHAPE_BOX,
    TL_SHAPE_AREA,    /* a filled polygon */
    TL_SHAPE_LINE,    /* through its points */
    TL_SHAPE_TEXT,    /* one line, which `box` encloses */
    TL_SHAPE_HOTSPOT, /* an invisible box that has a tooltip */
};

struct tl_point {
    float x, y;
};

struct tl_box {
    double x, y, width, height;
};

enum tl_align {
    TL_ALIGN_LEFT,
    TL_ALIGN_CENTER,
    TL_ALIGN_RIGHT,
};

struct tl_text_style {
    int size_px;
    tl_color color;
    enum tl_align align;
    bool bold;
    bool name; /* shorten it as tl_text_shorten does, and not at its end */
};

#define TL_FONT(size, ...) ((struct tl_text_style){.size_px = size, .color = __VA_ARGS__})

struct tl_drawn_shape {
    enum tl_shape_kind kind;
    enum tl_part part;
    struct tl_paint paint;
    struct tl_box box;
    struct tl_point *points;
    uint32_t point_count;
    double stroke_px;
    struct tl_text_style style;
    char *text, *tooltip; /* printable; a tooltip may have several lines; or NULL */
};

struct tl_chart {
    int width, height;
    char *title;    /* or NULL */
    GArray *shapes; /* struct tl_drawn_shape; in drawing order once the chart is finished */
    struct tl_typesetter *typesetter;
};
typedef struct tl_chart tl_chart;

struct tl_chart *tl_chart_create(int width);
void tl_chart_destroy(struct tl_chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_chart, tl_chart_destroy)

void tl_chart_box(struct tl_chart *chart, enum tl_part part, struct tl_box box,
                  struct tl_paint paint);
void tl_chart_area(struct tl_chart *chart, enum tl_part part, const struct tl_point *points,
                   uint32_t count, struct tl_paint paint);
void tl_chart_line(struct tl_chart *chart, enum tl_part part, const struct tl_point *points,
                   uint32_t count, tl_color color, double stroke_px);
/* A thin frame around `box`, on a heavy underline. */
#define TL_UNDERLINE_PX 3
void tl_chart_outline(struct tl_chart *chart, enum tl_part part, struct tl_box box, tl_color color);
/* A vertical arrow from a dot. */
void tl_chart_arrow(struct tl_chart *chart, enum tl_part part, double x, double from_y, double to_y,
                    tl_color color);
/* `lines` ends with NULL. */
void tl_chart_tooltip(struct tl_chart *chart, struct tl_box box, const char *const *lines);

/*
 * Sets one line of any UTF-8 within `room`, centred vertically, and returns its width. Text that is
 * too long is shortened, and has the whole as its tooltip.
 */
double tl_chart_text(struct tl_chart *chart, enum tl_part part, struct tl_box room,
                     struct tl_text_style style, const char *text);
double tl_chart_text_width(struct tl_chart *chart, struct tl_text_style style, const char *text);

/* Adds wrapped text at the bottom, from `x` to the right margin. */
void tl_chart_paragraph(struct tl_chart *chart, enum tl_part part, double x,
                        struct tl_text_style style, int max_lines, const char *text);

/* Adds the bottom margin and puts the shapes in drawing order. */
void tl_chart_finish(struct tl_chart *chart);

/* The file's contents, for a finished chart. */
GBytes *tl_chart_to_png(const struct tl_chart *chart, GError **error);
GBytes *tl_chart_to_svg(const struct tl_chart *chart, GError **error);
