/* What was recorded, and every reason to doubt the figures that follow. */
#include "views.h"

#include <threadlane/analyzer/disturbance.h>
#include <threadlane/analyzer/time_of_day.h>
#include <threadlane/analyzer/units.h>
#include <threadlane/render/text.h>

/* The share of the cores' time from which steal is worth a warning. */
#define NOTABLE_STEAL 0.02
#define MAX_NAMED_PROCESSES 3

static const struct tl_column process_columns[] = {
    {"pid", "PID", TL_ID},
    {"name", "Name", TL_TEXT, .compare = TL_NAMES_ROW},
    {"wrapped", "Calls recorded", TL_BOOLEAN},
    {0},
};

static const struct tl_column loss_columns[] = {
    {"source", "Source", TL_TEXT}, {"start_ns", "From", TL_INSTANT},
    {"end_ns", "To", TL_INSTANT},  {"count", "Events", TL_COUNT},
    {"pid", "PID", TL_ID},         {0},
};

static const struct tl_column pause_columns[] = {
    {"start_ns", "From", TL_INSTANT},
    {"end_ns", "To", TL_INSTANT},
    {0},
};

static const struct tl_column columns[] = {
    {"command", "Command", TL_TEXT},
    {"arguments", "Arguments", TL_TEXTS, TL_DATA_ONLY},
    {"host", "Host", TL_TEXT, TL_SPARSE},
    {"started_at", "Started at", TL_TEXT, TL_SPARSE},
    {"duration_ns", "Duration", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"from_ns", "Reported from", TL_INSTANT},
    {"to_ns", "Reported to", TL_INSTANT},
    {"paused_ns", "Of that, paused", TL_DURATION, TL_SPARSE},
    {"cpus", "Cores", TL_COUNT},
    {"cpu_quota", "Quota in cores", TL_NUMBER, TL_SPARSE},
    {"exit_status", "Exit status", TL_ID, TL_DATA_ONLY},
    {"timed_out", "Ended by --duration", TL_BOOLEAN, TL_DATA_ONLY},
    {"ending", "Ending", TL_TEXT, TL_PEOPLE_ONLY},
    {"scheduler", "Scheduler data", TL_TEXT},
    {"estimated", "States are estimated", TL_BOOLEAN},
    {"stepped_down_ns", "Stepped down to switches", TL_DURATION, TL_SPARSE},
    {"disturbance", "Added by recording (estimate)", TL_SHARE},
    {"lost_events", "Lost events", TL_COUNT},
    {"steal_ns", "Stolen by the host", TL_DURATION},
    {"complete", "Complete", TL_BOOLEAN},
    {"missing", "Missing", TL_TEXTS, TL_SPARSE},
    {"sampling_note", "Samples", TL_TEXT, TL_SPARSE},
    {"processes", "Processes", TL_LIST, .columns = process_columns},
    {"losses", "Losses", TL_LIST, .columns = loss_columns},
    {"pauses", "Pauses", TL_LIST, .columns = pause_columns},
    {0},
};

/* As it would be typed to a shell. */
static char *command_line(const struct tl_run *run)
{
    GString *line = g_string_new(NULL);

    for (char **word = run->command; *word; word++) {
        bool plain = **word && tl_text_is_plain(*word, " \"'\\`$&|;<>()[]{}*?!#~");
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);

        g_string_append_printf(line, line->len ? " %s" : "%s", quoted);
    }
    return g_string_free(line, line->len == 0);
}

static struct tl_cell processes_cell(const struct tl_model *model)
{
    struct tl_table *table = tl_table_create(process_columns);

    for (size_t i = 0; i < model->processes->len; i++) {
        const struct tl_process *process = model->processes->pdata[i];

        TL_TABLE_ADD(table, tl_integer(process->pid), tl_text(process->name),
                     tl_integer(process->wrapped));
    }
    return tl_nested(table);
}

static struct tl_cell losses_cell(const struct tl_model *model)
{
    struct tl_table *table = tl_table_create(loss_columns);

    for (size_t i = 0; i < model->losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);

        TL_TABLE_ADD(table, tl_text(loss->source == TL_LOSS_WRAPPERS ? "wrappers" : "scheduler"),
                     tl_integer(loss->begin_ns), tl_integer(loss->end_ns),
                     loss->count ? tl_integer((int64_t)loss->count) : tl_absent(),
                     loss->pid ? tl_integer(loss->pid) : tl_absent());
    }
    return tl_nested(table);
}

static struct tl_cell pauses_cell(const GArray *pauses)
{
    struct tl_table *table = tl_table_create(pause_columns);

    for (guint i = 0; pauses && i < pauses->len; i++) {
        const struct tl_pause *pause = &g_array_index(pauses, struct tl_pause, i);

        TL_TABLE_ADD(table, tl_integer(pause->begin_ns), tl_integer(pause->end_ns));
    }
    return tl_nested(table);
}

static int64_t paused_ns(const struct tl_selection *selection)
{
    return selection->to_ns - selection->from_ns - selection->collected_ns;
}

static int64_t stepped_down_ns(const struct tl_selection *selection)
{
    return selection->to_ns - selection->from_ns -
           tl_pauses_collected_ns(selection->model->step_downs, selection->from_ns,
                                  selection->to_ns);
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const struct tl_run *run = model->run;
    struct tl_table *table = tl_table_create(columns);
    g_autofree char *command = command_line(run);
    g_autofree char *ending = tl_run_describe_ending(run);
    g_autofree char *start = tl_run_format_start(run);

    TL_TABLE_ADD(
        table, command ? tl_table_printf(table, "%s", command) : tl_absent(),
        tl_texts((const char *const *)run->command), tl_text(run->host),
        start ? tl_table_printf(table, "%s", start) : tl_absent(), tl_integer(model->duration_ns),
        tl_integer(results->selection->from_ns), tl_integer(results->selection->to_ns),
        tl_integer(paused_ns(results->selection)), tl_integer(run->cpus),
        run->cpu_quota > 0 ? tl_real(run->cpu_quota) : tl_absent(), tl_integer(run->exit_status),
        tl_integer(run->timed_out), ending ? tl_table_printf(table, "%s", ending) : tl_absent(),
        tl_text(tl_scheduler_name(run->scheduler)),
        tl_integer(run->scheduler == TL_SCHEDULER_CLOCKS),
        tl_integer(stepped_down_ns(results->selection)), tl_real(tl_disturbance_of(results)->share),
        tl_integer((int64_t)model->lost_events), tl_integer(run->steal_ns),
        tl_integer(run->complete), tl_table_texts(table, run->missing), tl_text(run->sampling.note),
        processes_cell(model), losses_cell(model), pauses_cell(model->pauses));
    return table;
}

bool tl_saw_calls(const struct tl_model *model)
{
    for (size_t i = 0; i < model->processes->len; i++)
        if (((const struct tl_process *)model->processes->pdata[i])->wrapped)
            return true;
    return false;
}

static void write_facts(struct tl_page *page, const struct tl_model *model)
{
    const struct tl_run *run = model->run;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *ending = tl_run_describe_ending(run);
    g_autofree char *dates = tl_run_describe_dates(run, 0, model->duration_ns);

    g_string_printf(line, "%s on %s", tl_figure_duration(model->duration_ns).text,
                    tl_figure_plural(run->cpus, "core").text);
    if (tl_run_capacity(run) < run->cpus)
        g_string_append_printf(line, " with a quota of %.3g", run->cpu_quota);
    g_string_append_printf(line, ", %s", tl_figure_plural(model->threads->len, "thread").text);
    if (model->processes->len > 1)
        g_string_append_printf(line, " in %s",
                               tl_figure_plural(model->processes->len, "process").text);
    if (ending)
        g_string_append_printf(line, ", %s", ending);
    tl_page_text(page, "%s, scheduler data: %s", line->str, tl_scheduler_describe(run->scheduler));
    if (dates)
        tl_page_text(page, "Recorded %s", dates);
}

static void write_filters(struct tl_page *page, const struct tl_selection *selection)
{
    const struct tl_run *run = selection->model->run;
    g_autoptr(GString) line = g_string_new(NULL);

    if (selection->timed)
        g_string_append_printf(line, ", from %s to %s", tl_figure_duration(selection->from_ns).text,
                               tl_figure_duration(selection->to_ns).text);
    if (selection->timed && run->started_at_us)
        g_string_append_printf(line, " (%s to %s)",
                               tl_run_time_of_day(run, selection->from_ns).text,
                               tl_run_time_of_day(run, selection->to_ns).text);
    if (selection->threads->len < selection->model->threads->len)
        g_string_append_printf(line, ", %s",
                               tl_figure_plural(selection->threads->len, "thread").text);
    if (selection->has_object)
        g_string_append(line, ", waits for the chosen locks");
    if (selection->has_stack)
        g_string_append(line, ", stacks through the chosen code");
    if (line->len)
        tl_page_text(page, "Filtered:%s", line->str + 1);
    if (paused_ns(selection) && !selection->collected_ns)
        tl_page_text(page, "Paused for all %s", tl_figure_duration(paused_ns(selection)).text);
    else if (paused_ns(selection))
        tl_page_text(page, "Paused for %s; the figures are of the other %s",
                     tl_figure_duration(paused_ns(selection)).text,
                     tl_figure_duration(selection->collected_ns).text);
}

static void warn_of_bare_processes(struct tl_page *page, const struct tl_model *model)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    int64_t count = 0;

    for (size_t i = 0; i < model->processes->len; i++) {
        const struct tl_process *process = model->processes->pdata[i];

        count += !process->wrapped;
        if (process->wrapped || !g_hash_table_add(names, (void *)process->name))
            continue;
        if (g_hash_table_size(names) <= MAX_NAMED_PROCESSES + 1)
            g_string_append_printf(list, list->len ? ", %s" : "%s",
                                   g_hash_table_size(names) > MAX_NAMED_PROCESSES ? "…"
                                                                                  : process->name);
    }
    if (count > 0)
        tl_page_item(page, "!", "%s ran without wrappers, and show%s no locks or calls: %s.",
                     tl_figure_plural(count, "process").text, count == 1 ? "s" : "", list->str);
}

static void warn_of_disturbance(struct tl_page *page, struct tl_results *results)
{
    static const char *const causes[TL_COST_COUNT] = {
        [TL_COST_WRAPPERS] = "in its wrappers, which also shifts how threads collide",
        [TL_COST_SWITCHES] = "for context switches",
        [TL_COST_BIRTHS] = "for new threads",
        [TL_COST_SAMPLES] = "for samples",
        [TL_COST_LOADING] = "to load itself into processes",
    };
    const struct tl_disturbance *disturbance = tl_disturbance_of(results);

    if (disturbance->share > TL_NOTABLE_DISTURBANCE)
        tl_page_item(page, "!",
                     "Recording took about %s of the run, mostly %s. Time any fix without it.",
                     tl_figure_percent(disturbance->share).text, causes[disturbance->chief]);
    if (stepped_down_ns(results->selection))
        tl_page_item(page, "!",
                     "Threads switched so often that scheduler data stepped down to switches for "
                     "%s; --scheduler tracepoints keeps them all.",
                     tl_figure_duration(stepped_down_ns(results->selection)).text);
}

static void summarize(struct tl_page *page, struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const struct tl_run *run = model->run;
    g_autofree char *command = command_line(run);
    g_autofree char *printable = tl_text_printable(command ? command : "LTTng trace");
    g_autofree char *title = tl_text_shorten(printable, page->width);
    double core_ns = (double)model->duration_ns * run->cpus;

    tl_page_heading(page, "%s", title);
    write_facts(page, model);
    write_filters(page, results->selection);
    for (size_t i = 0; i < run->missing->len; i++)
        tl_page_item(page, "!", "%s", (const char *)run->missing->pdata[i]);
    if (model->lost_events > 0)
        tl_page_item(page, "!", "Lost %s: counts are too low, and the gaps show as unknown.",
                     tl_figure_plural((int64_t)model->lost_events, "event").text);
    if (run->steal_ns > 0 && (double)run->steal_ns >= NOTABLE_STEAL * core_ns)
        tl_page_item(page, "!",
                     "The host stole %s (%s of the cores' time), which shows as running.",
                     tl_figure_duration(run->steal_ns).text,
                     tl_figure_percent(MIN(1, (double)run->steal_ns / core_ns)).text);
    warn_of_disturbance(page, results);
    if (tl_saw_calls(model))
        warn_of_bare_processes(page, model);
}

const struct tl_view tl_recording_view = {
    .name = "recording",
    .key = "recording",
    .title = "Recording",
    .summary = "the run, its processes, and what is missing or was lost",
    .record = true,
    .build = build,
    .summarize = summarize,
};
