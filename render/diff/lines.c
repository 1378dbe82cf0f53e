#include "lines.h"

#include "parts.h"

#include <math.h>

#define UNITS (TL_UNIT_NUMBER + 1)

// clang-format off
#define COLUMNS(type, interval_flags) {                         \
    {"name", "Name", TL_TEXT},                                  \
    {"measure", "Measure", TL_TEXT, TL_SPARSE},                 \
    {"members", "Count", TL_TEXT, TL_SPARSE | TL_OPTIONAL},     \
    {"before", "Before", type},                                 \
    {"after", "After", type},                                   \
    {"change", "Change", type, TL_OPTIONAL},                    \
    {"share", "By", TL_SHARE, TL_SPARSE},                       \
    {"low", "Low", type, interval_flags},                       \
    {"high", "High", type, interval_flags},                     \
    {"verdict", "Verdict", TL_TEXT},                            \
    {0}}
#define COLUMNS_BY_UNIT(interval_flags) {                       \
    [TL_UNIT_NS] = COLUMNS(TL_DURATION, interval_flags),        \
    [TL_UNIT_COUNT] = COLUMNS(TL_COUNT, interval_flags),        \
    [TL_UNIT_BYTES] = COLUMNS(TL_BYTES, interval_flags),        \
    [TL_UNIT_SHARE] = COLUMNS(TL_SHARE, interval_flags),        \
    [TL_UNIT_NUMBER] = COLUMNS(TL_NUMBER, interval_flags)}
// clang-format on

/* For single runs, which have no intervals to show, and for repeats. */
static const struct tl_column columns[2][UNITS][11] = {COLUMNS_BY_UNIT(TL_SPARSE),
                                                       COLUMNS_BY_UNIT(0)};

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
    if (named && measure->unit != tl_diff_measure_at(line->section, line->section->lead)->unit)
        return false;
    if (line->row->names.subjects[1] && measure->good == TL_GOOD_NEITHER)
        return false;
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

static unsigned count_shown_measures(const struct tl_diff_section *section)
{
    unsigned count = 0;

    for (unsigned i = 0; i < section->measures->len; i++)
        count += !tl_diff_measure_at(section, i)->detail;
    return count;
}

static void add_line(struct tl_table *table, const struct line *line)
{
    const struct tl_diff_measure *measure = tl_diff_measure_at(line->section, line->measure);
    const struct tl_change *change = &line->row->changes[line->measure];
    bool named = line->row->names.subjects[0];
    double amount = tl_change_amount(change);
    enum tl_unit unit = measure->unit;

    TL_TABLE_ADD(table, tl_text(named ? line->row->label : measure->title),
                 named && count_shown_measures(line->section) > 1 ? tl_text(measure->title)
                                                                  : tl_absent(),
                 members_cell(table, line), amount_cell(unit, change->median[TL_BEFORE]),
                 amount_cell(unit, change->median[TL_AFTER]), amount_cell(unit, amount),
                 tl_real(round(1000 * amount / change->median[TL_BEFORE]) / 1000 + 0.0),
                 amount_cell(unit, change->low), amount_cell(unit, change->high),
                 tl_text(tl_verdict_name(change->verdict)));
}

GPtrArray *tl_diff_tables(const struct tl_diff *diff, const struct tl_diff_section *section,
                          bool all)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)tl_table_destroy);

    for (enum tl_unit unit = 0; unit < UNITS; unit++) {
        g_autoptr(tl_table) table = tl_table_create(columns[!isnan(diff->confidence)][unit]);

        for (guint i = 0; i < section->rows->len; i++) {
            for (unsigned k = 0; k < section->measures->len; k++) {
                struct line line = {diff, section, section->rows->pdata[i], k};
                const struct tl_diff_measure *measure = tl_diff_measure_at(section, k);
                const double *median = line.row->changes[k].median;

                if (measure->unit == unit && !measure->detail &&
                    (is_telling(&line) || (all && fmax(median[TL_BEFORE], median[TL_AFTER]) > 0)))
                    add_line(table, &line);
            }
        }
        if (tl_table_row_count(table))
            g_ptr_array_add(tables, g_steal_pointer(&table));
    }
    return tables;
}
