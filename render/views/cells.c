#include "cells.h"

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/time_of_day.h>
#include <threadlane/analyzer/units.h>

#define STATE_COLUMN(key, title) {key, title, TL_DURATION, TL_SPARSE, TL_NO_DIRECTION},

const struct tl_column tl_state_columns[] = {TL_EACH_STATE(STATE_COLUMN){0}};
G_STATIC_ASSERT(G_N_ELEMENTS(tl_state_columns) == TL_STATE_COUNT + 1);

struct tl_cell tl_states_cell(const struct tl_run *run, const int64_t state_ns[TL_STATE_COUNT])
{
    struct tl_table *record = tl_table_create(tl_state_columns);
    struct tl_cell cells[TL_STATE_COUNT];

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++) {
        bool measured = state_ns[state] || tl_state_is_measured(run, state);

        cells[state] = measured ? tl_integer(state_ns[state]) : tl_absent();
    }
    tl_table_add(record, cells, TL_STATE_COUNT);
    return tl_nested(record);
}

static struct tl_cell doing_cell(struct tl_table *table, const int64_t state_ns[TL_STATE_COUNT],
                                 const char *on_lock)
{
    const char *const phrases[TL_STATE_COUNT] = {
        [TL_STATE_READY] = "waking up",       [TL_STATE_LOCK] = on_lock,
        [TL_STATE_WAIT] = "waiting",          [TL_STATE_IO] = "in I/O",
        [TL_STATE_POLL] = "polling",          [TL_STATE_SLEEP] = "asleep",
        [TL_STATE_MEMORY] = "in page faults", [TL_STATE_TRACER] = "in the tracer",
    };
    enum tl_state first = 0, second = 1;
    int64_t total_ns = state_ns[first];

    for (enum tl_state state = 1; state < TL_STATE_COUNT; state++) {
        total_ns += state_ns[state];
        if (state_ns[state] > state_ns[first]) {
            second = first;
            first = state;
        } else if (state_ns[state] > state_ns[second]) {
            second = state;
        }
    }
    if (total_ns == 0)
        return tl_absent();

    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < 2; i++) {
        enum tl_state state = i ? second : first;
        double share = (double)state_ns[state] / (double)total_ns;

        if (share >= 0.05)
            g_string_append_printf(text, "%s%s %s", i ? ", " : "",
                                   phrases[state] ? phrases[state] : tl_state_name(state),
                                   tl_figure_percent(share).text);
    }
    return tl_table_printf(table, "%s", text->str);
}

struct tl_cell tl_doing_cell(struct tl_table *table, const int64_t state_ns[TL_STATE_COUNT])
{
    return doing_cell(table, state_ns, "on a lock");
}

struct tl_cell tl_time_of_day_cell(struct tl_table *table, const struct tl_run *run,
                                   int64_t instant_ns)
{
    return run->started_at_us
               ? tl_table_printf(table, "%s", tl_run_time_of_day(run, instant_ns).text)
               : tl_absent();
}

struct tl_cell tl_function_cell(const struct tl_stack *stack)
{
    return tl_text(stack->caller ? stack->caller->function : NULL);
}

struct tl_cell tl_line_cell(const struct tl_stack *stack)
{
    return stack->caller && stack->caller->line ? tl_integer(stack->caller->line) : tl_absent();
}

struct tl_cell tl_caller_cell(struct tl_table *table, const struct tl_stack *stack)
{
    g_autofree char *caller = tl_caller_describe(stack);

    return tl_table_printf(table, "%s", caller);
}

// clang-format off
#define SITE_COLUMNS                                                 \
    {"caller", "Code", TL_TEXT, TL_PEOPLE_ONLY},                     \
    TL_CALLER_COLUMNS,                                               \
    {"wait_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER}, \
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},                    \
    {"count", "Count", TL_COUNT},                                    \
    {"stack", "Stack", TL_STACK}
// clang-format on
#define SITE_CELLS(table, site, total_ns)                                 \
    tl_caller_cell(table, (site)->stack), TL_CALLER_CELLS((site)->stack), \
        tl_integer((site)->wait_ns), tl_share((site)->wait_ns, total_ns), \
        tl_integer((int64_t)(site)->count), tl_frames((site)->stack)

const struct tl_column tl_site_columns[] = {SITE_COLUMNS, {0}};

struct tl_cell tl_sites_cell(const GArray *sites, int64_t total_ns)
{
    struct tl_table *table = tl_table_create(tl_site_columns);

    for (size_t i = 0; i < sites->len; i++)
        TL_TABLE_ADD(table, SITE_CELLS(table, &g_array_index(sites, struct tl_site, i), total_ns));
    return tl_nested(table);
}

const struct tl_column tl_holder_columns[] = {
    SITE_COLUMNS,
    {"doing", "Meanwhile it was", TL_TEXT, TL_PEOPLE_ONLY},
    {"states", "States", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {0},
};

struct tl_cell tl_holders_cell(const struct tl_run *run, const GArray *sites, int64_t total_ns)
{
    struct tl_table *table = tl_table_create(tl_holder_columns);

    for (size_t i = 0; i < sites->len; i++) {
        const struct tl_site *site = &g_array_index(sites, struct tl_site, i);

        TL_TABLE_ADD(table, SITE_CELLS(table, site, total_ns),
                     doing_cell(table, site->state_ns, "on another lock"),
                     tl_states_cell(run, site->state_ns));
    }
    return tl_nested(table);
}
