#include "lines.h"

#include "parts.h"

#include "render/table/values.h"

#include <math.h>

// clang-format off
#define COLUMNS(type) (const struct tl_column[]){                \
    {"name", "Name", TL_TEXT},                                   \
    {"detail", "Detail", TL_TEXT, TL_SPARSE},                    \
    {"measure", "Measure", TL_TEXT, TL_SPARSE},                  \
    {"members", "Count", TL_TEXT, TL_SPARSE},                    \
    {"before", "Before", type},                                  \
    {"after", "After", type},                                    \
    {"share", "Change", TL_SHARE, TL_SPARSE},                    \
    {"change", "By", type, TL_SPARSE | TL_OPTIONAL},             \
    {"interval", "Interval", TL_TEXT, TL_SPARSE | TL_OPTIONAL},  \
    {"interval_order", "", TL_NUMBER, TL_DATA_ONLY},             \
    {"verdict", "Verdict", TL_TEXT},                             \
    {0}}
// clang-format on

static const struct tl_column *const columns[] = {
    [TL_UNIT_NS] = COLUMNS(TL_DURATION),   [TL_UNIT_COUNT] = COLUMNS(TL_COUNT),
    [TL_UNIT_BYTES] = COLUMNS(TL_BYTES),   [TL_UNIT_SHARE] = COLUMNS(TL_SHARE),
    [TL_UNIT_NUMBER] = COLUMNS(TL_NUMBER),
};

struct line {
    const struct tl_diff *diff;
    const struct tl_diff_section *section;
    const struct tl_diff_row *row;
    unsigned measure;
};

static bool has_members(const struct line *line)
{
    return line->section == line->diff->locks || line->section == line->diff->threads;
}

static bool is_in_most_runs(const struct line *line, enum tl_side side)
{
    return 2 * line->row->runs[side] > line->diff->runs[side]->len;
}

/* What changed; and, for the sake of scale, the large times that the verdict rests on. */
static bool is_telling(const struct line *line)
{
    const struct tl_diff_measure *measure = tl_diff_measure_at(line->section, line->measure);
    const struct tl_change *change = &line->row->changes[line->measure];
    bool named = line->row->names.subjects[0];

    if (g_str_equal(line->section->key, "findings") &&
        is_in_most_runs(line, TL_BEFORE) != is_in_most_runs(line, TL_AFTER))
        return true;
    if (!tl_diff_figure_is_shown(line->diff,
                                 (struct tl_diff_figure){line->section, line->row, line->measure}))
        return false;
    if (line->section == line->diff->requests)
        return true;
    if (measure->built_in && measure->unit == TL_UNIT_NS)
        return !named || tl_diff_is_large(line->diff, change);
    return change->counts;
}

static struct tl_cell amount_cell(enum tl_unit unit, double value)
{
    if (unit == TL_UNIT_SHARE || unit == TL_UNIT_NUMBER)
        return tl_real(value);
    return isnan(value) ? tl_absent() : tl_integer(llround(value));
}

static struct tl_cell members_cell(struct tl_table *table, const struct line *line)
{
    if (!has_members(line) || line->measure != TL_MEASURE_TIME)
        return tl_absent();

    const double *members = line->row->changes[TL_MEASURE_MEMBERS].median;

    if (members[TL_BEFORE] > 0 && members[TL_AFTER] > 0 && members[TL_BEFORE] != members[TL_AFTER])
        return tl_table_printf(table, "%.0f → %.0f", members[TL_BEFORE], members[TL_AFTER]);

    double count = fmax(members[TL_BEFORE], members[TL_AFTER]);

    return count > 1 ? tl_table_printf(table, "%.0f", count) : tl_absent();
}

/* A lock and its call site have a column each, so that a narrow page shortens each by itself. */
static struct tl_cell name_cell(struct tl_table *table, const struct tl_diff_row *row, int first,
                                int end)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = first; i < end && row->names.subjects[i]; i++) {
        g_autofree char *name = tl_subject_describe(row->names.subjects[i]);

        g_string_append_printf(text, "%s%s", i > first ? ": " : "", name);
    }
    return tl_table_printf(table, "%s", text->str);
}

static unsigned count_shown_measures(const struct tl_diff_section *section)
{
    unsigned count = 0;

    for (unsigned i = 0; i < section->measures->len; i++)
        count += !tl_diff_measure_at(section, i)->detail;
    return count;
}

static struct tl_cell interval_cell(struct tl_table *table, enum tl_unit unit,
                                    const struct tl_change *change)
{
    enum tl_column_type type = columns[unit][tl_column_find(columns[unit], "change")].type;
    g_autofree char *low = tl_cell_readable(type, amount_cell(unit, change->low));
    g_autofree char *high = tl_cell_readable(type, amount_cell(unit, change->high));

    return isnan(change->low) ? tl_absent() : tl_table_printf(table, "%s to %s", low, high);
}

static void add_line(struct tl_table *table, const struct line *line, bool name_measure)
{
    const struct tl_diff_measure *measure = tl_diff_measure_at(line->section, line->measure);
    const struct tl_change *change = &line->row->changes[line->measure];
    bool named = line->row->names.subjects[0];
    double amount = tl_change_amount(change);
    double share = amount / change->median[TL_BEFORE];
    enum tl_unit unit = measure->unit;

    /* A slight fall would print as "-0.0%". */
    if (fabs(share) < 0.0005)
        share = 0;
    TL_TABLE_ADD(table, named ? name_cell(table, line->row, 0, 1) : tl_text(measure->title),
                 name_cell(table, line->row, 1, TL_DIFF_MAX_NAMES),
                 named && name_measure ? tl_text(measure->title) : tl_absent(),
                 members_cell(table, line), amount_cell(unit, change->median[TL_BEFORE]),
                 amount_cell(unit, change->median[TL_AFTER]), tl_real(share),
                 isnan(change->low) ? amount_cell(unit, amount) : tl_absent(),
                 interval_cell(table, unit, change), tl_real((change->low + change->high) / 2),
                 tl_text(tl_verdict_name(change->verdict)));
}

GPtrArray *tl_diff_tables(const struct tl_diff *diff, const struct tl_diff_section *section,
                          bool all)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)tl_table_destroy);
    bool name_measure = (all || section != diff->locks) && count_shown_measures(section) > 1;

    for (enum tl_unit unit = 0; unit < G_N_ELEMENTS(columns); unit++) {
        g_autoptr(tl_table) table = tl_table_create(columns[unit]);

        for (guint i = 0; i < section->rows->len; i++) {
            for (unsigned k = 0; k < section->measures->len; k++) {
                struct line line = {diff, section, section->rows->pdata[i], k};
                const struct tl_diff_measure *measure = tl_diff_measure_at(section, k);
                const double *median = line.row->changes[k].median;

                if (measure->unit == unit && !measure->detail &&
                    (is_telling(&line) || (all && fmax(median[TL_BEFORE], median[TL_AFTER]) > 0)))
                    add_line(table, &line, name_measure);
            }
        }
        if (tl_table_row_count(table))
            g_ptr_array_add(tables, g_steal_pointer(&table));
    }
    return tables;
}
