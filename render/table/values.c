#include "values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <threadlane/analyzer/code.h>
#include <threadlane/render/text.h>

bool tl_type_is_number(enum tl_column_type type)
{
    return type >= TL_ID && type <= TL_NUMBER;
}

struct tl_figure tl_cell_exact(enum tl_column_type type, struct tl_cell cell)
{
    struct tl_figure figure;

    if (type == TL_BOOLEAN)
        g_strlcpy(figure.text, cell.integer ? "true" : "false", sizeof figure.text);
    else if (type == TL_SHARE || type == TL_NUMBER)
        g_ascii_formatd(figure.text, sizeof figure.text,
                        cell.real == floor(cell.real) && fabs(cell.real) < 1e18 ? "%.0f" : "%.9g",
                        cell.real);
    else
        snprintf(figure.text, sizeof figure.text, "%" PRId64, cell.integer);
    return figure;
}

static struct tl_figure rounded(enum tl_column_type type, struct tl_cell cell)
{
    struct tl_figure figure;

    switch (type) {
    case TL_COUNT:
        return tl_figure_count(cell.integer);
    case TL_DURATION:
        return tl_figure_duration(cell.integer);
    case TL_BYTES:
        return tl_figure_bytes(cell.integer);
    case TL_SHARE:
        return tl_figure_percent(cell.real);
    case TL_INSTANT:
        /* Precise enough to tell neighbours apart, and to pass to --from. */
        snprintf(figure.text, sizeof figure.text, "%.6f s", (double)cell.integer / 1e9);
        return figure;
    case TL_NUMBER:
        snprintf(figure.text, sizeof figure.text, "%.2f", cell.real);
        return figure;
    case TL_BOOLEAN:
        return cell.integer ? (struct tl_figure){"yes"} : (struct tl_figure){"no"};
    default:
        return tl_cell_exact(type, cell);
    }
}

char *tl_cell_readable(enum tl_column_type type, struct tl_cell cell)
{
    if (!cell.present)
        return g_strdup(tl_type_is_number(type) ? "-" : "");
    if (type == TL_TEXT)
        return tl_text_printable(cell.text);
    if (type != TL_TEXTS && type != TL_STACK)
        return g_strdup(rounded(type, cell).text);

    g_autofree char *joined =
        type == TL_STACK ? tl_stack_describe(cell.stack) : g_strjoinv("; ", (char **)cell.texts);

    return tl_text_printable(joined);
}

bool tl_cell_is_blank(enum tl_column_type type, struct tl_cell cell)
{
    if (!cell.present)
        return true;
    switch (type) {
    case TL_TEXT:
        return !cell.text[0];
    case TL_TEXTS:
        return !cell.texts[0];
    case TL_STACK:
        return cell.stack->depth == 0;
    case TL_SHARE:
    case TL_NUMBER:
        return cell.real == 0;
    case TL_RECORD:
    case TL_LIST:
    case TL_CHILDREN:
        return tl_table_row_count(cell.table) == 0;
    default:
        return cell.integer == 0;
    }
}
