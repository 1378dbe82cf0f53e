/* Cells and columns that many views share, so that code and threads read the same in all. */
#pragma once

#include <threadlane/analyzer/sites.h>
#include <threadlane/render/table.h>

/* Calls X(key, title) for each state, in the order of enum tl_state. */
// clang-format off
#define TL_EACH_STATE(X)                                                                  \
    X("running", "Running") X("preempted", "Preempted") X("ready", "Ready")               \
    X("lock", "Lock") X("wait", "Wait") X("io", "I/O") X("poll", "Poll")                  \
    X("sleep", "Sleep") X("memory", "Memory") X("blocked", "Blocked")                     \
    X("tracer", "Tracer") X("paused", "Paused") X("unknown", "Unknown") X("active", "Active")
// clang-format on

/* A TL_RECORD of time by state. A state that the run cannot tell from others is absent. */
extern const struct tl_column tl_state_columns[];
struct tl_cell tl_states_cell(const struct tl_run *run, const int64_t state_ns[TL_STATE_COUNT]);

/* A TL_LIST of waiters or wakers, from an array of struct tl_site that share `total_ns`. */
extern const struct tl_column tl_site_columns[];
struct tl_cell tl_sites_cell(const GArray *sites, int64_t total_ns);

/* The same for a lock's holders, with what they were doing. */
extern const struct tl_column tl_holder_columns[];
struct tl_cell tl_holders_cell(const struct tl_run *run, const GArray *sites, int64_t total_ns);

/* A stack's caller for programs: three columns, and their cells. */
// clang-format off
#define TL_CALLER_COLUMNS                                          \
    {"function", "Function", TL_TEXT, TL_DATA_ONLY, TL_NAMES_ROW}, \
    {"file", "File", TL_TEXT, TL_DATA_ONLY},                       \
    {"line", "Line", TL_ID, TL_DATA_ONLY}
// clang-format on
#define TL_CALLER_CELLS(stack)                                                        \
    tl_function_cell(stack), tl_text((stack)->caller ? (stack)->caller->file : NULL), \
        tl_line_cell(stack)
struct tl_cell tl_function_cell(const struct tl_stack *stack);
struct tl_cell tl_line_cell(const struct tl_stack *stack);

/* An instant as a log shows it, for people. Absent where the run does not tell when it started. */
#define TL_TIME_OF_DAY_COLUMN                                                           \
    {                                                                                   \
        "time_of_day", "Time of day", TL_TEXT, TL_PEOPLE_ONLY | TL_OPTIONAL | TL_SPARSE \
    }
struct tl_cell tl_time_of_day_cell(struct tl_table *table, const struct tl_run *run,
                                   int64_t instant_ns);

/* The main states for people: "preempted 81%, running 17%". */
struct tl_cell tl_doing_cell(struct tl_table *table, const int64_t state_ns[TL_STATE_COUNT]);

/* A stack's caller for people: "pay (bank.c:12)", or "libz.so+0x4f0 < deflate" where stripped. */
struct tl_cell tl_caller_cell(struct tl_table *table, const struct tl_stack *stack);
