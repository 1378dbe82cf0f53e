/* A comparison for programs: JSON and CSV. */
#include "parts.h"

#include <math.h>
#include <threadlane/render/csv.h>
#include <threadlane/render/json.h>

// clang-format off
#define TIME_COLUMNS                                                      \
    {"name", .type = TL_TEXT},                                            \
    {"before_ns", .type = TL_DURATION}, {"after_ns", .type = TL_DURATION}, \
    {"low_ns", .type = TL_DURATION}, {"high_ns", .type = TL_DURATION},    \
    {"verdict", .type = TL_TEXT}
// clang-format on
#define TIME_CELLS(name, change)                                                          \
    tl_text(name), whole((change)->median[TL_BEFORE]), whole((change)->median[TL_AFTER]), \
        whole((change)->low), whole((change)->high), tl_text(tl_verdict_name((change)->verdict))

static const struct tl_column time_columns[] = {TIME_COLUMNS, {0}};

/* Of locks and roles, which have members and may have been renamed. */
static const struct tl_column group_columns[] = {
    TIME_COLUMNS,
    {"before_count", .type = TL_NUMBER},
    {"after_count", .type = TL_NUMBER},
    {"before_names", .type = TL_TEXTS},
    {"after_names", .type = TL_TEXTS},
    {"matched_by", .type = TL_TEXT},
    {0},
};

static const struct tl_column change_columns[] = {
    {"section", .type = TL_TEXT},     {"name", .type = TL_TEXT},
    {"measure", .type = TL_TEXT},     {"unit", .type = TL_TEXT},
    {"before", .type = TL_NUMBER},    {"after", .type = TL_NUMBER},
    {"low", .type = TL_NUMBER},       {"high", .type = TL_NUMBER},
    {"verdict", .type = TL_TEXT},     {"before_runs", .type = TL_COUNT},
    {"after_runs", .type = TL_COUNT}, {0},
};

static const struct tl_column side_columns[] = {
    {"path", .type = TL_TEXT}, {"runs", .type = TL_COUNT}, {0}};

static const struct tl_column method_columns[] = {
    {"confidence", .type = TL_SHARE},
    {"floor_share", .type = TL_SHARE},
    {"floor_ns", .type = TL_DURATION},
    {"description", .type = TL_TEXT},
    {0},
};

static struct tl_cell whole(double value)
{
    return isnan(value) ? tl_absent() : tl_integer(llround(value));
}

static struct tl_table *times_table(const struct tl_diff_section *section)
{
    struct tl_table *table = tl_table_create(time_columns);

    for (guint i = 0; i < section->rows->len; i++) {
        const struct tl_diff_row *row = section->rows->pdata[i];

        TL_TABLE_ADD(table, TIME_CELLS(row->name, &row->changes[section->lead]));
    }
    return table;
}

static struct tl_table *groups_table(const struct tl_diff_section *section)
{
    struct tl_table *table = tl_table_create(group_columns);

    for (guint i = 0; i < section->rows->len; i++) {
        const struct tl_diff_row *row = section->rows->pdata[i];
        const struct tl_subject *subject = row->names.subjects[0];
        const double *members = row->changes[TL_MEASURE_MEMBERS].median;
        bool matched = row->runs[TL_BEFORE] && row->runs[TL_AFTER];

        TL_TABLE_ADD(table, TIME_CELLS(row->name, &row->changes[TL_MEASURE_TIME]),
                     tl_real(members[TL_BEFORE]), tl_real(members[TL_AFTER]),
                     tl_table_texts(table, subject->names[TL_BEFORE]),
                     tl_table_texts(table, subject->names[TL_AFTER]),
                     matched ? tl_text(subject->by_use ? "use" : "name") : tl_absent());
    }
    return table;
}

static struct tl_cell amount_in(enum tl_unit unit, double value)
{
    return tl_real(unit == TL_UNIT_NS ? round(value) : value);
}

static void add_changes(struct tl_table *table, const struct tl_diff_section *section,
                        const struct tl_diff_row *row)
{
    static const char *const unit_names[] = {[TL_UNIT_NS] = "ns",
                                             [TL_UNIT_COUNT] = "count",
                                             [TL_UNIT_BYTES] = "bytes",
                                             [TL_UNIT_SHARE] = "share",
                                             [TL_UNIT_NUMBER] = "number"};

    for (guint i = 0; i < section->measures->len; i++) {
        const struct tl_diff_measure *measure = tl_diff_measure_at(section, i);
        const struct tl_change *change = &row->changes[i];
        enum tl_unit unit = measure->unit;

        /* Such as the many states that a lock's holders were never in. */
        if (measure->detail && !(fmax(change->median[TL_BEFORE], change->median[TL_AFTER]) > 0))
            continue;
        TL_TABLE_ADD(table, tl_text(section->key), tl_text(row->name), tl_text(measure->key),
                     tl_text(unit_names[unit]), amount_in(unit, change->median[TL_BEFORE]),
                     amount_in(unit, change->median[TL_AFTER]), amount_in(unit, change->low),
                     amount_in(unit, change->high), tl_text(tl_verdict_name(change->verdict)),
                     tl_integer(row->runs[TL_BEFORE]), tl_integer(row->runs[TL_AFTER]));
    }
}

static struct tl_table *changes_table(const struct tl_diff *diff)
{
    g_autoptr(GPtrArray) sections = tl_diff_ordered_sections(diff);
    struct tl_table *table = tl_table_create(change_columns);

    for (guint i = 0; i < sections->len; i++) {
        const struct tl_diff_section *section = sections->pdata[i];

        for (guint k = 0; k < section->rows->len; k++)
            add_changes(table, section, section->rows->pdata[k]);
    }
    return table;
}

void tl_diff_write_csv(FILE *out, const struct tl_diff *diff)
{
    g_autoptr(tl_table) changes = changes_table(diff);

    tl_csv_write(out, changes);
}

static struct tl_cell total_cell(const struct tl_diff *diff, const char *name,
                                 enum tl_diff_total total)
{
    struct tl_table *table = tl_table_create(time_columns);

    TL_TABLE_ADD(table, TIME_CELLS(name, tl_diff_total(diff, total)));
    return tl_nested(table);
}

static struct tl_cell side_cell(const struct tl_diff *diff, enum tl_side side)
{
    struct tl_table *table = tl_table_create(side_columns);

    TL_TABLE_ADD(table, tl_text(diff->paths[side]), tl_integer(diff->runs[side]->len));
    return tl_nested(table);
}

static struct tl_cell method_cell(const struct tl_diff *diff)
{
    struct tl_table *table = tl_table_create(method_columns);
    g_autofree char *description = tl_diff_describe_method(diff);

    TL_TABLE_ADD(table, tl_real(diff->confidence), tl_real(TL_CHANGE_OWN_SHARE),
                 whole(diff->floor_ns), tl_table_printf(table, "%s", description));
    return tl_nested(table);
}

static const struct tl_column document_columns[] = {
    {"schema", .type = TL_ID},
    {"verdict", .type = TL_TEXT},
    {"message", .type = TL_TEXT},
    {"notes", .type = TL_TEXTS},
    {"warnings", .type = TL_TEXTS},
    {"before", .type = TL_RECORD, .columns = side_columns},
    {"after", .type = TL_RECORD, .columns = side_columns},
    {"method", .type = TL_RECORD, .columns = method_columns},
    {"duration", .type = TL_RECORD, .columns = time_columns},
    {"lock_wait", .type = TL_RECORD, .columns = time_columns},
    {"states", .type = TL_LIST, .columns = time_columns},
    {"locks", .type = TL_LIST, .columns = group_columns},
    {"threads", .type = TL_LIST, .columns = group_columns},
    {"changes", .type = TL_LIST, .columns = change_columns},
    {0},
};

void tl_diff_write_json(FILE *out, const struct tl_diff *diff)
{
    g_autoptr(tl_json) json = tl_json_create(out);
    g_autoptr(tl_table) document = tl_table_create(document_columns);

    TL_TABLE_ADD(document, tl_integer(TL_JSON_SCHEMA), tl_text(tl_verdict_name(diff->verdict)),
                 tl_text(diff->message), tl_table_texts(document, diff->notes),
                 tl_table_texts(document, diff->warnings), side_cell(diff, TL_BEFORE),
                 side_cell(diff, TL_AFTER), method_cell(diff),
                 total_cell(diff, "duration", TL_TOTAL_DURATION),
                 total_cell(diff, "lock_wait", TL_TOTAL_LOCK_WAIT),
                 tl_nested(times_table(diff->states)), tl_nested(groups_table(diff->locks)),
                 tl_nested(groups_table(diff->threads)), tl_nested(changes_table(diff)));
    tl_json_write_record(json, document);
    fputc('\n', out);
}
