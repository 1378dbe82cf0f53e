/* Writes the shapes as SVG, with text that can be searched and <title> tooltips. */
#include "drawing.h"

static const char *const part_classes[TL_PART_COUNT] = {
    [TL_PART_TRACKS] = "tracks",
    [TL_PART_GRID] = "grid",
    [TL_PART_DATA] = "data",
    [TL_PART_CAPTIONS] = "captions",
    [TL_PART_CRITICAL_PATH] = "critical-path",
    [TL_PART_WAKES] = "wakes",
    [TL_PART_FINDING] = "finding",
    [TL_PART_LABELS] = "labels",
    [TL_PART_AXIS] = "axis",
    [TL_PART_HEADING] = "heading",
    [TL_PART_LEGEND] = "legend",
    [TL_PART_TOOLTIPS] = "tooltips",
};

/* The C locale may not be the one in force. */
static void write_number(GString *svg, const char *prefix, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append(svg, prefix);
    g_string_append(svg, g_ascii_formatd(text, sizeof text, "%.7g", number));
}

static void write_escaped(GString *svg, const char *prefix, const char *text, const char *suffix)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);

    g_string_append_printf(svg, "%s%s%s", prefix, escaped, suffix);
}

static void write_fill(GString *svg, struct tl_paint paint)
{
    g_string_append_printf(svg, paint.hatched ? " fill=\"url(#hatch-%06x)\"" : " fill=\"#%06x\"",
                           paint.color);
}

static void open_rect(GString *svg, struct tl_box box)
{
    write_number(svg, "<rect x=\"", box.x);
    write_number(svg, "\" y=\"", box.y);
    write_number(svg, "\" width=\"", box.width);
    write_number(svg, "\" height=\"", box.height);
    g_string_append_c(svg, '"');
}

/* Dense lanes are staircases, which relative steps along one axis spell in a few bytes each. */
static void open_path(GString *svg, const struct tl_drawn_shape *shape)
{
    write_number(svg, "<path d=\"M", shape->points[0].x);
    write_number(svg, " ", shape->points[0].y);
    for (uint32_t i = 1; i < shape->point_count; i++) {
        double dx = shape->points[i].x - shape->points[i - 1].x;
        double dy = shape->points[i].y - shape->points[i - 1].y;

        if (dx != 0)
            write_number(svg, dy != 0 ? "l" : "h", dx);
        if (dy != 0)
            write_number(svg, dx != 0 ? " " : "v", dy);
    }
    g_string_append_c(svg, '"');
}

static void write_text(GString *svg, const struct tl_drawn_shape *shape)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    enum tl_align align = shape->style.align;

    write_number(svg, "<text x=\"", shape->box.x + shape->box.width * align / TL_ALIGN_RIGHT);
    write_number(svg, "\" y=\"", tl_text_baseline(shape));
    g_string_append_printf(svg, "\" font-size=\"%d\" text-anchor=\"%s\"%s", shape->style.size_px,
                           anchors[align], shape->style.bold ? " font-weight=\"bold\"" : "");
    write_fill(svg, shape->paint);
    write_escaped(svg, ">", shape->text, "");
    if (shape->tooltip)
        write_escaped(svg, "<title>", shape->tooltip, "</title>");
    g_string_append(svg, "</text>\n");
}

static void write_shape(GString *svg, const struct tl_drawn_shape *shape)
{
    switch (shape->kind) {
    case TL_SHAPE_BOX:
        open_rect(svg, shape->box);
        write_fill(svg, shape->paint);
        break;
    case TL_SHAPE_AREA:
        open_path(svg, shape);
        write_fill(svg, shape->paint);
        break;
    case TL_SHAPE_LINE:
        open_path(svg, shape);
        g_string_append_printf(svg, " fill=\"none\" stroke=\"#%06x\"", shape->paint.color);
        write_number(svg, " stroke-width=\"", shape->stroke_px);
        g_string_append_c(svg, '"');
        break;
    case TL_SHAPE_TEXT:
        write_text(svg, shape);
        return;
    case TL_SHAPE_HOTSPOT:
        open_rect(svg, shape->box);
        write_escaped(svg, " fill-opacity=\"0\"><title>", shape->tooltip, "</title></rect>\n");
        return;
    }
    g_string_append(svg, "/>\n");
}

static void write_hatches(GString *svg, const GArray *shapes)
{
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < shapes->len; i++) {
        struct tl_paint paint = g_array_index(shapes, struct tl_drawn_shape, i).paint;

        if (paint.hatched && g_hash_table_add(written, GUINT_TO_POINTER(paint.color)))
            g_string_append_printf(
                svg,
                "<pattern id=\"hatch-%1$06x\" width=\"%2$d\" height=\"%2$d\" "
                "patternUnits=\"userSpaceOnUse\"><rect width=\"%2$d\" height=\"%2$d\" "
                "fill=\"#%1$06x\"/><path d=\"M0 %2$dL%2$d 0\" stroke=\"#%3$06x\"/></pattern>\n",
                paint.color, TL_HATCH_PERIOD_PX, TL_HATCH_COLOR);
    }
}

GBytes *tl_chart_to_svg(const struct tl_chart *chart, GError **error G_GNUC_UNUSED)
{
    GString *svg = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    guint next = 0;

    g_string_append_printf(svg,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$d\" "
                           "height=\"%2$d\" viewBox=\"0 0 %1$d %2$d\" font-family=\"%3$s\" "
                           "xml:space=\"preserve\">\n",
                           chart->width, chart->height, TL_FONT_FAMILIES);
    if (chart->title) {
        g_autofree char *title = tl_chart_printable(chart->title);

        write_escaped(svg, "<title>", title, "</title>\n");
    }
    write_hatches(svg, chart->shapes);
    g_string_append_printf(svg, "<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>\n",
                           TL_COLOR_PAPER);

    const struct tl_drawn_shape *shapes = (const struct tl_drawn_shape *)chart->shapes->data;

    while (next < chart->shapes->len) {
        enum tl_part part = shapes[next].part;

        /* Smoothed edges would leave seams between stacked areas when the picture is scaled. */
        g_string_append_printf(svg, "<g class=\"%s\"%s>\n", part_classes[part],
                               part <= TL_PART_DATA ? " shape-rendering=\"crispEdges\"" : "");
        for (; next < chart->shapes->len && shapes[next].part == part; next++)
            write_shape(svg, &shapes[next]);
        g_string_append(svg, "</g>\n");
    }
    g_string_append(svg, "</svg>\n");
    return g_string_free_to_bytes(svg);
}
