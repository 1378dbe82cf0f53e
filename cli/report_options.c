#include "report_options.h"

#include "usage.h"

static const char *const formats[] = {
    [TL_REPORT_TEXT] = "text",
    [TL_REPORT_JSON] = "json",
    [TL_REPORT_CSV] = "csv",
    [TL_REPORT_MARKDOWN] = "markdown",
    NULL,
};

static const char *const extensions[] = {
    [TL_REPORT_TEXT] = ".txt",
    [TL_REPORT_JSON] = ".json",
    [TL_REPORT_CSV] = ".csv",
    [TL_REPORT_MARKDOWN] = ".md",
};

static const struct tl_picture_format pictures[] = {
    {".png", tl_chart_to_png, false},
    {".svg", tl_chart_to_svg, false},
    {".html", tl_chart_to_svg, true},
};

/* The format that the ending of `path` stands for, or -1. */
static int format_of(const char *path)
{
    for (int i = 0; path && formats[i]; i++)
        if (g_str_has_suffix(path, extensions[i]))
            return i;
    return -1;
}

bool tl_cli_choose_picture(const char *path, const char *format,
                           const struct tl_picture_format **picture, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path ? path : "-", -1);

    *picture = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
        if (g_str_has_suffix(lower, pictures[i].suffix))
            *picture = &pictures[i];
    if (*picture || format || g_str_equal(lower, "-") || format_of(path) >= 0)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "cannot tell the format of '%s'; end its name in .png, .svg or .html, or give "
                "--format",
                path);
    return false;
}

bool tl_cli_parse_format(const char *name, const char *path, enum tl_report_format *format,
                         GError **error)
{
    int chosen = name ? tl_cli_choose("--format", name, formats, error) : format_of(path);

    *format = chosen >= 0 ? (enum tl_report_format)chosen : TL_REPORT_TEXT;
    return chosen >= 0 || !name;
}

bool tl_cli_parse_top(const char *text, size_t *top, GError **error)
{
    guint64 rows = text ? SIZE_MAX : 0;

    if (text && !g_str_equal(text, "all") &&
        !g_ascii_string_to_unsigned(text, 10, 1, SIZE_MAX, &rows, NULL)) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "--top takes a positive number of rows or 'all', not '%s'", text);
        return false;
    }
    *top = rows;
    return true;
}
