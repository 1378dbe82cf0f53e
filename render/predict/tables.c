#include "tables.h"

#include "wording.h"

#include <math.h>

static const struct tl_column limit_columns[] = {
    {"kind", "Kind", TL_TEXT}, {"name", "Name", TL_TEXT}, {"text", "Limit", TL_TEXT}, {0}};

// clang-format off
#define CHANGE_COLUMNS                                 \
    {"kind", "Kind", TL_TEXT, TL_DATA_ONLY},           \
    {"name", "Name", TL_TEXT, TL_DATA_ONLY},           \
    {"amount", "Amount", TL_NUMBER, TL_DATA_ONLY},     \
    {"description", "Change", TL_TEXT},                \
    {"option", "Option", TL_TEXT, TL_PROSE}

#define PREDICTION_COLUMNS                                                      \
    {"predicted_ns", "Predicted", TL_DURATION, TL_DATA_ONLY},                   \
    {"low_ns", "Low", TL_DURATION, TL_DATA_ONLY},                               \
    {"high_ns", "High", TL_DURATION, TL_DATA_ONLY},                             \
    {"gain", "Gain", TL_NUMBER, TL_DATA_ONLY},                                  \
    {"throughput_of", "Throughput of", TL_TEXT, TL_DATA_ONLY},                  \
    {"throughput", "Throughput", TL_NUMBER, TL_DATA_ONLY},                      \
    {"next_limit", "Limit", TL_RECORD, TL_DATA_ONLY, .columns = limit_columns}, \
    {"caveats", "Caveats", TL_TEXTS, TL_DATA_ONLY}

#define DOCUMENT_COLUMNS                    \
    {"schema", .type = TL_ID},              \
    {"message", .type = TL_TEXT},           \
    {"recorded_ns", .type = TL_DURATION},   \
    {"tracer_ns", .type = TL_DURATION},     \
    {"baseline_ns", .type = TL_DURATION},   \
    PREDICTION_COLUMNS,                     \
    {"changes", .type = TL_LIST, .columns = change_columns}
// clang-format on

#define CHANGE_CELLS(table, alteration)                                                    \
    tl_text(tl_alteration_option((alteration)->kind)), tl_text((alteration)->name),        \
        tl_real((alteration)->kind == TL_ALTER_WITHOUT_LOCK ? NAN : (alteration)->amount), \
        take_text(table, tl_alteration_describe(alteration)),                              \
        take_text(table, tl_alteration_spell(alteration))

#define PREDICTION_CELLS(table, prediction)                                   \
    tl_integer((prediction)->predicted_ns), tl_integer((prediction)->low_ns), \
        tl_integer((prediction)->high_ns), tl_real((prediction)->gain),       \
        tl_text((prediction)->throughput_of), throughput_cell(prediction),    \
        limit_cell(&(prediction)->next_limit), tl_table_texts(table, (prediction)->caveats)

#define DOCUMENT_CELLS(table, forecast)                                            \
    tl_integer(TL_JSON_SCHEMA), take_text(table, tl_forecast_statement(forecast)), \
        tl_integer((forecast)->prediction->recorded_ns),                           \
        tl_integer((forecast)->prediction->tracer_ns),                             \
        tl_integer((forecast)->prediction->baseline_ns),                           \
        PREDICTION_CELLS(table, (forecast)->prediction), changes_cell(forecast)

static const struct tl_column change_columns[] = {CHANGE_COLUMNS, {0}};

static const struct tl_column suggestion_columns[] = {
    CHANGE_COLUMNS,
    PREDICTION_COLUMNS,
    {"outcome", "Gain", TL_TEXT, TL_PEOPLE_ONLY},
    {"time_ns", "Time", TL_DURATION, TL_PEOPLE_ONLY | TL_SPARSE},
    {"range", "Range", TL_TEXT, TL_PEOPLE_ONLY | TL_OPTIONAL},
    {"then", "What comes next", TL_TEXT, TL_PEOPLE_ONLY | TL_PROSE},
    {0},
};

static const struct tl_column point_columns[] = {
    {"cores", "Cores", TL_COUNT},
    {"same_threads", "Same threads", TL_NUMBER},
    {"speed_up", "A thread for each core", TL_NUMBER},
    {"low", "Low", TL_NUMBER},
    {"high", "High", TL_NUMBER},
    {"note", "", TL_TEXT, TL_PEOPLE_ONLY | TL_SPARSE},
    {0},
};

static const struct tl_column scaling_columns[] = {
    {"recorded_cores", .type = TL_COUNT},
    {"limit", .type = TL_RECORD, .columns = limit_columns},
    {"caveats", .type = TL_TEXTS},
    {"points", .type = TL_LIST, .columns = point_columns},
    {0},
};

static const struct tl_column document_columns[] = {DOCUMENT_COLUMNS, {0}};

static const struct tl_column outlook_columns[] = {
    DOCUMENT_COLUMNS,
    {"suggestions", .type = TL_LIST, .columns = suggestion_columns},
    {"scaling", .type = TL_RECORD, .columns = scaling_columns},
    {0},
};

static struct tl_cell take_text(struct tl_table *table, char *text)
{
    struct tl_cell cell = tl_table_printf(table, "%s", text);

    g_free(text);
    return cell;
}

static struct tl_cell throughput_cell(const struct tl_prediction *prediction)
{
    return prediction->throughput_of
               ? tl_real(tl_prediction_pace(prediction, prediction->predicted_ns))
               : tl_absent();
}

static struct tl_cell limit_cell(const struct tl_limit *limit)
{
    struct tl_table *table = tl_table_create(limit_columns);

    TL_TABLE_ADD(table, tl_text(tl_limit_kind_name(limit->kind)), tl_text(limit->name),
                 tl_text(limit->text));
    return tl_nested(table);
}

static struct tl_cell changes_cell(const struct tl_forecast *forecast)
{
    struct tl_table *table = tl_table_create(change_columns);

    for (unsigned i = 0; i < forecast->count; i++)
        TL_TABLE_ADD(table, CHANGE_CELLS(table, &forecast->alterations[i]));
    return tl_nested(table);
}

struct tl_table *tl_suggestions_table(const struct tl_outlook *outlook)
{
    struct tl_table *table = tl_table_create(suggestion_columns);

    for (guint i = 0; i < outlook->suggestions->len; i++) {
        const struct tl_suggestion *row =
            &g_array_index(outlook->suggestions, struct tl_suggestion, i);
        const struct tl_prediction *prediction = row->prediction;

        TL_TABLE_ADD(table, CHANGE_CELLS(table, &row->alteration),
                     PREDICTION_CELLS(table, prediction),
                     take_text(table, tl_prediction_describe_gain(prediction)),
                     prediction->throughput_of ? tl_absent() : tl_integer(prediction->predicted_ns),
                     take_text(table, tl_prediction_describe_range(prediction)),
                     tl_table_printf(table, "then limited by %s", prediction->next_limit.text));
    }
    return table;
}

struct tl_table *tl_scaling_table(const struct tl_outlook *outlook)
{
    struct tl_table *table = tl_table_create(point_columns);

    for (guint i = 0; i < outlook->scaling->len; i++) {
        const struct tl_scaling_point *point = tl_scaling_at(outlook, i);

        TL_TABLE_ADD(table, tl_integer(point->cores), tl_real(point->same_threads),
                     tl_real(point->speed_up), tl_real(point->low), tl_real(point->high),
                     tl_text(point->cores == outlook->recorded_cores ? "cores as recorded" : NULL));
    }
    return table;
}

static struct tl_cell scaling_cell(const struct tl_outlook *outlook)
{
    struct tl_table *table = tl_table_create(scaling_columns);

    TL_TABLE_ADD(table, tl_integer(outlook->recorded_cores), limit_cell(&outlook->scaling_limit),
                 tl_table_texts(table, outlook->scaling_caveats),
                 tl_nested(tl_scaling_table(outlook)));
    return tl_nested(table);
}

struct tl_table *tl_forecast_table(const struct tl_forecast *forecast)
{
    const struct tl_outlook *outlook = forecast->outlook;
    struct tl_table *table = tl_table_create(outlook ? outlook_columns : document_columns);

    if (outlook)
        TL_TABLE_ADD(table, DOCUMENT_CELLS(table, forecast),
                     tl_nested(tl_suggestions_table(outlook)), scaling_cell(outlook));
    else
        TL_TABLE_ADD(table, DOCUMENT_CELLS(table, forecast));
    return table;
}
