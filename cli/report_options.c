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

int tl_cli_format_of(const char *path)
{
    for (int i = 0; path && formats[i]; i++)
        if (g_str_has_suffix(path, extensions[i]))
            return i;
    return -1;
}

bool tl_cli_parse_format(const char *name, const char *path, enum tl_report_format *format,
                         GError **error)
{
    int chosen = name ? tl_cli_choose("--format", name, formats, error) : tl_cli_format_of(path);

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
