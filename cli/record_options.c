#include "record_options.h"

#include "tracer/record/capture/sampling.h"

#include "tracer/record/counters/table.h"

#include <threadlane/analyzer/units.h>

#include <threadlane/analyzer/filter.h>

enum {
    SMALLEST_BUFFER_BYTES = 4 << 10,
    LARGEST_BUFFER_BYTES = 1 << 30,
    LARGEST_STACK_BYTES = 64 << 10,
    MOST_REPEATS = 999,
    MOST_SNAPSHOTS = 9999,
    SHORTEST_KEEP_NS = 200000000,
    SMALLEST_KEEP_BYTES = 1 << 20,
};

#define LONGEST_KEEP_NS (TL_LONGEST_KEEP_HOURS * INT64_C(3600000000000))
#define LARGEST_KEEP_BYTES 0x1p40
#define STALL_TRIGGER "stall="

typedef bool value_parser(const char *text, void *value, GError **error);

static bool parse_flag(const char *text, void *value, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text ?: "true", -1);
    int choice = tl_cli_choose("value", lower, (const char *[]){"false", "true", NULL}, error);

    *(bool *)value = choice > 0;
    return choice >= 0;
}

static bool parse_text(const char *text, void *value, GError **error G_GNUC_UNUSED)
{
    g_free(*(char **)value);
    *(char **)value = g_strdup(text);
    return true;
}

static bool parse_list_item(const char *text, void *value, GError **error G_GNUC_UNUSED)
{
    GStrv *list = value;
    unsigned length = *list ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(text);
    (*list)[length + 1] = NULL;
    return true;
}

static bool parse_program(const char *text, void *value, GError **error)
{
    g_autofree char *name = g_path_get_basename(text);

    if (*text && tl_programs_add(value, name))
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "give at most %d programs, each by a name or a glob of up to %d bytes",
                TL_MAX_CHOSEN_PROGRAMS, TL_MAX_PROGRAM_GLOB_BYTES);
    return false;
}

static bool parse_scheduler(const char *text, void *value, GError **error)
{
    int choice = tl_cli_choose("source", text, tl_scheduler_source_names, error);

    *(enum tl_scheduler_source *)value = MAX(choice, 0);
    return choice >= 0;
}

static bool parse_collectors(const char *text, void *value, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*text ? text : ",", ",", -1);

    for (char **name = names; *name; name++) {
        int choice = tl_cli_choose("collector", g_strstrip(*name), tl_collector_names, error);

        if (choice < 0)
            return false;
        *(unsigned *)value |= 1U << choice;
    }
    return true;
}

static bool parse_duration(const char *text, void *value, GError **error)
{
    if (!tl_parse_duration(text, value, error))
        return false;
    if (*(int64_t *)value <= 0)
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is no time at all", text);
    return *(int64_t *)value > 0;
}

static bool parse_counters(const char *text, void *value, GError **error)
{
    return tl_counters_choose(text, value, error);
}

static bool parse_events(const char *text, void *value, GError **error)
{
    return tl_event_names_add(value, text, error);
}

static bool parse_interval(const char *text, void *value, GError **error)
{
    if (!tl_parse_duration(text, value, error))
        return false;
    if (*(int64_t *)value >= TL_LEAST_COUNTER_INTERVAL_NS)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is less than the shortest, 10ms", text);
    return false;
}

static bool add_glob(struct tl_record_options *options, enum tl_glob_use use, const char *text,
                     GError **error)
{
    if (tl_call_rules_add(&options->call_rules, use, text))
        return parse_collectors("calls", &options->collectors, error);
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "give at most %d globs of modules and functions, each of 1 to %d bytes",
                TL_MAX_CALL_GLOBS, TL_MAX_CALL_GLOB_BYTES);
    return false;
}

/* The path of a file is spelled as the kernel will spell it. */
static bool parse_module_glob(const char *text, void *options, GError **error)
{
    g_autofree char *path = strchr(text, '/') ? realpath(text, NULL) : NULL;

    return add_glob(options, TL_GLOB_MODULE, path ?: text, error);
}

static bool parse_included_glob(const char *text, void *options, GError **error)
{
    return add_glob(options, TL_GLOB_INCLUDE, text, error);
}

static bool parse_excluded_glob(const char *text, void *options, GError **error)
{
    return add_glob(options, TL_GLOB_EXCLUDE, text, error);
}

static bool parse_minimum(const char *text, void *value, GError **error)
{
    int64_t minimum_ns = 0;
    bool valid = g_str_equal(text, "0") || tl_parse_duration(text, &minimum_ns, error);

    *(uint64_t *)value = MAX(minimum_ns, 1);
    return valid;
}

static bool parse_size(const char *text, double least, double most, const char *range,
                       uint64_t *value, GError **error)
{
    double bytes = tl_parse_bytes(text);

    if (bytes >= least && bytes <= most) {
        *value = (uint64_t)bytes;
        return true;
    }
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is not a size from %s", text, range);
    return false;
}

static bool parse_buffer_size(const char *text, void *value, GError **error)
{
    return parse_size(text, SMALLEST_BUFFER_BYTES, LARGEST_BUFFER_BYTES, "4K to 1G", value, error);
}

/* `what` is such as "a number of runs". */
static guint64 parse_count(const char *text, const char *what, int most, GError **error)
{
    guint64 count = 0;

    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &count, NULL))
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is not %s from 1 to %d", text, what,
                    most);
    return count;
}

static bool parse_pid(const char *text, void *value, GError **error)
{
    return (*(int *)value = (int)parse_count(text, "a process id", G_MAXINT, error)) > 0;
}

static bool parse_sample_rate(const char *text, void *value, GError **error)
{
    struct tl_record_options *options = value;
    unsigned *hz = &options->sample_hz;

    options->no_sample = text && !g_ascii_strcasecmp(text, "false");
    if (!text || !g_ascii_strcasecmp(text, "true") || options->no_sample) {
        *hz = options->no_sample ? 0 : TL_DEFAULT_SAMPLE_HZ;
        return true;
    }
    return (*hz = parse_count(text, "a rate in Hz", TL_MAX_SAMPLE_HZ, error)) > 0;
}

static bool parse_stack_size(const char *text, void *value, GError **error)
{
    if (parse_buffer_size(text, value, NULL) && *(uint64_t *)value <= LARGEST_STACK_BYTES)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is not a size from 4K to 64K", text);
    return false;
}

static bool parse_sample_period(const char *text, void *value, GError **error)
{
    return (*(uint64_t *)value = parse_count(text, "a number of events", G_MAXINT, error)) > 0;
}

static bool parse_sample_event(const char *text, void *value, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct tl_sample_event *event = tl_sample_events; event->name; event++)
        g_ptr_array_add(names, (void *)event->name);
    g_ptr_array_add(names, NULL);

    int choice = tl_cli_choose("event", text, (const char *const *)names->pdata, error);

    *(const struct tl_sample_event **)value = &tl_sample_events[MAX(choice, 0)];
    return choice >= 0;
}

static bool parse_repeat(const char *text, void *value, GError **error)
{
    return (*(unsigned *)value = parse_count(text, "a number of runs", MOST_REPEATS, error)) > 0;
}

static bool parse_keep(const char *text, void *value, GError **error)
{
    if (!tl_parse_duration(text, value, error))
        return false;
    if (*(int64_t *)value >= SHORTEST_KEEP_NS && *(int64_t *)value <= LONGEST_KEEP_NS)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is not a time from 200ms to %dh", text,
                TL_LONGEST_KEEP_HOURS);
    return false;
}

static bool parse_keep_size(const char *text, void *value, GError **error)
{
    return parse_size(text, SMALLEST_KEEP_BYTES, LARGEST_KEEP_BYTES, "1M to 1024G", value, error);
}

static bool parse_trigger(const char *text, void *value, GError **error)
{
    if (g_str_has_prefix(text, STALL_TRIGGER))
        return parse_duration(text + strlen(STALL_TRIGGER), value, error);
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "'%s' is no trigger; give " STALL_TRIGGER "TIME, such as " STALL_TRIGGER "100ms",
                text);
    return false;
}

static bool parse_snapshot_count(const char *text, void *value, GError **error)
{
    return (*(unsigned *)value =
                parse_count(text, "a number of snapshots", MOST_SNAPSHOTS, error)) > 0;
}

#define AT(member) offsetof(struct tl_record_settings, member)

static const struct option_row {
    const char *name;
    char letter;
    value_parser *parse;
    size_t offset;
    const char *placeholder; /* NULL for a flag; "DIR" and "FILE" stand for paths */
    const char *help;
} rows[] = {
    {"output", 'o', parse_text, AT(recorder.output), "DIR",
     "The new folder to record into (default: PROGRAM-N.threadlane)"},
    {"config", 'c', parse_text, AT(config), "FILE",
     "Take the other options, and what to run, from this file of saved settings"},
    {"target", 't', parse_text, AT(target), "NAME", "Which of that file's targets to record"},
    {"pid", 'p', parse_pid, AT(recorder.pid), "PID",
     "Attach to this running process, and leave it running afterwards"},
    {"user", 0, parse_text, AT(user), "NAME",
     "As root: run the program as this user, who then owns the recording"},
    {"duration", 0, parse_duration, AT(recorder.duration_ns), "TIME",
     "End the program, or detach, after this long, such as 5s or 200ms"},
    {"repeat", 0, parse_repeat, AT(repeat), "N",
     "Run it N times, into a folder of recordings for diff"},
    {"paused", 0, parse_flag, AT(recorder.paused), NULL,
     "Start with collection off, until 'threadlane control' or the program resumes it"},
    {"keep", 0, parse_keep, AT(recorder.keep_ns), "TIME",
     "Keep only the newest part, at least this long, so that recording can go on for ever"},
    {"keep-size", 0, parse_keep_size, AT(recorder.keep_bytes), "SIZE",
     "Keep only the newest part, within this much of the disk"},
    {"snapshot-on", 0, parse_trigger, AT(recorder.stall_ns), "stall=TIME",
     "Save what is kept when a lock wait or a request lasts that long"},
    {"snapshot-interval", 0, parse_duration, AT(recorder.snapshot_interval_ns), "TIME",
     "The least time between those snapshots (default: " G_STRINGIFY(
         TL_DEFAULT_SNAPSHOT_INTERVAL_S) "s)"},
    {"max-snapshots", 0, parse_snapshot_count, AT(recorder.max_snapshots), "N",
     "Keep only the newest N of them (default: " G_STRINGIFY(TL_DEFAULT_MAX_SNAPSHOTS) ")"},
    {"only", 0, parse_program, AT(recorder.only), "PROGRAM",
     "Record only the processes that run this program; may be a glob, or repeated"},
    {"scheduler", 0, parse_scheduler, AT(recorder.scheduler), "SOURCE",
     "auto (the default), tracepoints, switches or none"},
    {"no-contention", 0, parse_flag, AT(recorder.no_contention), NULL,
     "Load nothing into the program: no locks, waits or I/O"},
    {"sample", 0, parse_sample_rate, AT(recorder), "HZ",
     "Sample stacks at this rate, or fail; =HZ is optional (default: " G_STRINGIFY(
         TL_DEFAULT_SAMPLE_HZ) ")"},
    {"no-sample", 0, parse_flag, AT(recorder.no_sample), NULL,
     "Take no samples (default: " G_STRINGIFY(TL_LIGHT_SAMPLE_HZ) " Hz, where that is allowed)"},
    {"sample-event", 0, parse_sample_event, AT(recorder.sample_event), "EVENT",
     "Sample on cpu-clock (the default), page-faults, or another that doctor lists"},
    {"sample-period", 0, parse_sample_period, AT(recorder.sample_period), "N",
     "Take a sample every N of those other events"},
    {"sample-stack-size", 0, parse_stack_size, AT(recorder.sample_stack_bytes), "SIZE",
     "How much of the stack a sample unwinds, up to 64K (default: 32K)"},
    {"collect", 0, parse_collectors, AT(recorder.collectors), "LIST",
     "Also record these, separated by commas: allocations, calls, queries"},
    {"instrument", 0, parse_module_glob, AT(recorder), "GLOB",
     "Time the calls in these modules, built with -finstrument-functions; may be repeated"},
    {"include-function", 0, parse_included_glob, AT(recorder), "GLOB",
     "Time only these functions; may be repeated"},
    {"exclude-function", 0, parse_excluded_glob, AT(recorder), "GLOB",
     "Do not time these functions; may be repeated"},
    {"min-call-duration", 0, parse_minimum, AT(recorder.call_rules.minimum_ns), "TIME",
     "Count and time briefer calls, but keep them off the timeline (default: 1us)"},
    {"wait-descendants", 0, parse_flag, AT(recorder.wait_descendants), NULL,
     "Record until all descendants have ended, daemons too"},
    {"load-everywhere", 0, parse_flag, AT(recorder.load_everywhere), NULL,
     "Load LTTng at the start of every process, not at its first thread"},
    {"counter", 0, parse_counters, AT(recorder.counters), "NAME",
     "Also record rss, faults, all, or another that doctor lists; may be repeated"},
    {"counter-interval", 0, parse_interval, AT(recorder.counter_interval_ns), "TIME",
     "How often counters are read (default: 50ms)"},
    {"event", 0, parse_events, AT(recorder.events), "NAME",
     "Also record this tracepoint of the program or the kernel; may be a glob, or repeated"},
    {"buffer-size", 0, parse_buffer_size, AT(recorder.buffer_bytes), "SIZE",
     "The wrappers' buffer for each process and core (default: 4M)"},
    {"scheduler-buffer-size", 0, parse_buffer_size, AT(recorder.scheduler_buffer_bytes), "SIZE",
     "The kernel's buffer for each core (default: 4M)"},
    {"symbol-path", 0, parse_list_item, AT(symbol_paths), "DIR",
     "Also look here for debug files; may be repeated"},
};

void tl_record_settings_clear(struct tl_record_settings *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        void *value = (char *)settings + rows[i].offset;

        if (rows[i].parse == parse_text)
            g_free(*(char **)value);
        else if (rows[i].parse == parse_list_item)
            g_strfreev(*(GStrv *)value);
        else if (rows[i].parse == parse_events)
            tl_event_names_clear(value);
    }
}

static const struct option_row *find_row(const char *name, bool by_letter_too)
{
    for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        if (g_str_equal(name, row->name) ||
            (by_letter_too && strlen(name) == 1 && *name == row->letter))
            return row;
    }
    return NULL;
}

enum tl_option_kind tl_record_option_kind(const char *name)
{
    static value_parser *const adders[] = {
        parse_list_item, parse_program,     parse_collectors,    parse_counters,
        parse_events,    parse_module_glob, parse_included_glob, parse_excluded_glob};
    const struct option_row *row = find_row(name, false);

    for (size_t i = 0; row && i < G_N_ELEMENTS(adders); i++) {
        if (row->parse == adders[i])
            return TL_OPTION_LIST;
    }
    return row ? TL_OPTION_SINGLE : TL_OPTION_UNKNOWN;
}

bool tl_record_option_gives_way(const char *name, const struct tl_record_settings *stronger)
{
    static const char *const of_launching[] = {"repeat",          "only",        "wait-descendants",
                                               "load-everywhere", "buffer-size", NULL};
    static const char *const of_collectors[] = {"collect", "instrument", "include-function",
                                                "exclude-function", NULL};
    const struct tl_record_options *options = &stronger->recorder;
    bool has_rate = options->sample_hz && options->sample_hz != TL_DEFAULT_SAMPLE_HZ;

    if (g_strv_contains(of_launching, name))
        return options->pid;
    if (g_strv_contains(of_collectors, name))
        return options->pid || options->no_contention;
    if (g_str_equal(name, "no-sample"))
        return options->no_sample || options->sample_hz;
    if (g_str_equal(name, "sample"))
        return options->no_sample ||
               (options->sample_event && options->sample_event != tl_sample_events);
    if (g_str_equal(name, "sample-event"))
        return options->no_sample || has_rate;
    if (g_str_equal(name, "sample-period"))
        return options->no_sample || has_rate || options->sample_event;
    return g_str_equal(name, "sample-stack-size") && options->no_sample;
}

bool tl_record_option_is_path(const char *name)
{
    const struct option_row *row = find_row(name, false);

    return row && g_strv_contains((const char *[]){"DIR", "FILE", NULL}, row->placeholder ?: "");
}

static uint64_t bit_of(const struct option_row *row)
{
    G_STATIC_ASSERT(G_N_ELEMENTS(rows) <= 64);
    return row ? UINT64_C(1) << (row - rows) : 0;
}

bool tl_record_settings_was_typed(const struct tl_record_settings *settings, const char *name)
{
    return settings->typed & bit_of(find_row(name, false));
}

bool tl_record_settings_set(struct tl_record_settings *settings, const char *name, const char *text,
                            GError **error)
{
    const struct option_row *row = find_row(name, false);

    if (!row)
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "unknown option '%s'", name);
    return row && row->parse(text, (char *)settings + row->offset, error);
}

static gboolean take_option(const char *typed, const char *text, void *context, GError **error)
{
    struct tl_record_settings *settings = context;
    const struct option_row *row = find_row(typed + strspn(typed, "-"), true);

    settings->typed |= bit_of(row);
    if (tl_record_settings_set(settings, row->name, text, error))
        return true;
    g_prefix_error(error, "--%s: ", row->name);
    return false;
}

static GOptionGroup *describe_options(struct tl_record_settings *settings)
{
    GOptionGroup *group = g_option_group_new("record", "", "", settings, NULL);

    for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        GOptionEntry entries[] = {
            {row->name, row->letter,
             row->parse == parse_sample_rate ? G_OPTION_FLAG_OPTIONAL_ARG
             : row->placeholder              ? G_OPTION_FLAG_FILENAME
                                             : G_OPTION_FLAG_NO_ARG,
             G_OPTION_ARG_CALLBACK, take_option, row->help, row->placeholder},
            {0},
        };

        g_option_group_add_entries(group, entries);
    }
    return group;
}

/* GLib drops the value of `--flag=false`, which is how a saved flag is turned off. */
static bool take_flag_value(struct tl_record_settings *settings, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    const struct option_row *row =
        g_str_has_prefix(word, "--") && parts[1] ? find_row(parts[0] + 2, false) : NULL;

    return !row || row->placeholder || take_option(parts[0], parts[1], settings, error);
}

/* GLib would take the program in `--sample ./server` for a rate. */
static void close_bare_sample(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc && argv[i][0] == '-' && !g_str_equal(argv[i], "--"); i++) {
        const struct option_row *row = find_row(argv[i] + strspn(argv[i], "-"), true);

        if (row && row->parse == parse_sample_rate &&
            argv[i + 1][strspn(argv[i + 1], "0123456789")])
            argv[i] = "--sample=true";
        else if (row && row->placeholder)
            i++;
    }
}

bool tl_record_settings_parse(struct tl_record_settings *settings, const struct tl_usage *usage,
                              int *argc, char ***argv, GError **error)
{
    close_bare_sample(*argc, *argv);

    g_auto(GStrv) words = g_strdupv(*argv);
    int count = *argc;
    bool valid = tl_cli_parse(usage, describe_options(settings), argc, argv, error);

    for (int i = 1; valid && i <= count - *argc; i++)
        valid = take_flag_value(settings, words[i], error);
    return valid;
}
