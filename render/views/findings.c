#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/units.h>
#include <threadlane/render/report.h>

#define MOST_SUMMARIZED 3
#define MOST_NAMED_TIDS 3

static const struct tl_column link_columns[] = {
    {"tid", "TID", TL_ID},
    {"name", "Thread", TL_TEXT},
    {"holds", "Holds", TL_TEXT},
    {"taken_in", "Taken in", TL_TEXT, TL_PEOPLE_ONLY},
    {"taken_at", "Taken at", TL_STACK, TL_DATA_ONLY},
    {"wants", "Wants", TL_TEXT},
    {"since_ns", "Since", TL_INSTANT, TL_OPTIONAL},
    {"stack", "Stack", TL_STACK},
    {0},
};

static const struct tl_column stuck_columns[] = {
    {"tid", "TID", TL_ID},
    {"pid", "PID", TL_ID},
    {"name", "Thread", TL_TEXT},
    {"role", "Role", TL_TEXT},
    {"wait", "Wait", TL_TEXT},
    {"awaits", "Awaits", TL_TEXT},
    {"since_ns", "Since", TL_INSTANT},
    {"stack", "Stack", TL_STACK},
    {0},
};

static const struct tl_column group_columns[] = {
    {"count", "Threads", TL_COUNT}, {"role", "Role", TL_TEXT},
    {"awaits", "Awaits", TL_TEXT},  {"tids", "TIDs", TL_TEXT, TL_OPTIONAL},
    {"stack", "Stack", TL_STACK},   {0},
};

static const struct tl_column stalled_columns[] = {
    {"thread_id", "Thread ID", TL_ID, TL_DATA_ONLY},
    {"tid", "TID", TL_ID},
    {"name", "Thread", TL_TEXT},
    {"in", "Stalled in", TL_TEXT},
    {"start_ns", "From", TL_INSTANT},
    {"end_ns", "To", TL_INSTANT},
    {0},
};

static const struct tl_column columns[] = {
    {"kind", "Kind", TL_TEXT, .compare = TL_NAMES_ROW},
    {"subject", "Subject", TL_TEXT, .compare = TL_NAMES_ROW},
    {"message", "Evidence", TL_TEXT, TL_PROSE},
    {"advice", "Advice", TL_TEXT, TL_PROSE},
    {"thread_ns", "Thread time", TL_DURATION},
    {"cost_ns", "Cost", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},
    {"low_ns", "At least", TL_DURATION, TL_OPTIONAL},
    {"high_ns", "At most", TL_DURATION, TL_OPTIONAL},
    {"next_limit", "Next limit", TL_TEXT, TL_PROSE},
    {"function", "Function", TL_TEXT, TL_DATA_ONLY},
    {"file", "File", TL_TEXT, TL_DATA_ONLY},
    {"line", "Line", TL_ID, TL_DATA_ONLY},
    {"cycle", "Cycle", TL_LIST, .columns = link_columns},
    {"start_ns", "From", TL_INSTANT, TL_DATA_ONLY},
    {"end_ns", "To", TL_INSTANT, TL_DATA_ONLY},
    {"stuck", "Stuck", TL_LIST, TL_DATA_ONLY, .columns = stuck_columns},
    {"groups", "Stuck", TL_LIST, TL_PEOPLE_ONLY, .columns = group_columns},
    {"stalled", "Who suffered", TL_LIST, .columns = stalled_columns},
    {"stack", "Stack", TL_STACK},
    {0},
};

static const struct tl_column verdict_columns[] = {
    {"message", "", TL_TEXT, TL_PROSE},
    {"kind", "Kind", TL_TEXT, TL_DATA_ONLY},
    {"unexplained_ns", "Unexplained", TL_DURATION, TL_DATA_ONLY},
    {"caveats", "Caveats", TL_TEXTS, TL_DATA_ONLY},
    {0},
};

static struct tl_table *cycle_table(const GArray *cycle)
{
    struct tl_table *table = tl_table_create(link_columns);

    for (guint i = 0; cycle && i < cycle->len; i++) {
        const struct tl_deadlock_link *link = &g_array_index(cycle, struct tl_deadlock_link, i);

        TL_TABLE_ADD(table, tl_integer(link->thread->tid), tl_text(link->thread->name),
                     tl_text(link->holds ? link->holds->name : NULL),
                     link->holds ? tl_caller_cell(table, link->taken_at) : tl_absent(),
                     tl_frames(link->taken_at), tl_text(link->wants ? link->wants->name : NULL),
                     tl_integer(link->since_ns), tl_frames(link->stack));
    }
    return table;
}

static struct tl_table *stuck_table(const GArray *stuck)
{
    struct tl_table *table = tl_table_create(stuck_columns);

    for (guint i = 0; stuck && i < stuck->len; i++) {
        const struct tl_stuck_thread *one = &g_array_index(stuck, struct tl_stuck_thread, i);

        TL_TABLE_ADD(table, tl_integer(one->thread->tid), tl_integer(one->thread->process->pid),
                     tl_text(one->thread->name), tl_text(one->thread->role),
                     tl_text(tl_wait_kind_name(one->wait.kind)), tl_text(one->awaits),
                     tl_integer(one->wait.begin_ns), tl_frames(one->wait.stack));
    }
    return table;
}

static struct tl_table *group_table(const GArray *stuck)
{
    struct tl_table *table = tl_table_create(group_columns);

    for (guint first = 0, end = 0; stuck && first < stuck->len; first = end) {
        const struct tl_stuck_thread *all = (const void *)stuck->data, *one = &all[first];
        g_autoptr(GString) tids = g_string_new(NULL);
        bool one_role = true, one_object = true;

        for (; end < stuck->len && all[end].group == one->group; end++) {
            one_role &= all[end].thread->role == one->thread->role;
            one_object &= all[end].awaits == one->awaits;
            if (end - first < MOST_NAMED_TIDS)
                g_string_append_printf(tids, tids->len ? ", %d" : "%d", all[end].thread->tid);
        }
        TL_TABLE_ADD(
            table, tl_integer(end - first),
            tl_table_printf(table, "%s%s", one->thread->role, one_role ? "" : ", …"),
            tl_table_printf(table, "%s%s", one->awaits, one_object ? "" : ", …"),
            tl_table_printf(table, "%s%s", tids->str, end - first > MOST_NAMED_TIDS ? ", …" : ""),
            tl_frames(one->wait.stack));
    }
    return table;
}

static struct tl_table *stalled_table(const GArray *stalled)
{
    static const char *const kinds[TL_STALLED_KIND_COUNT] = {[TL_STALLED_REQUEST] = "request",
                                                             [TL_STALLED_EVENT_LOOP] = "event_loop",
                                                             [TL_STALLED_LOCK_WAIT] = "lock_wait"};
    struct tl_table *table = tl_table_create(stalled_columns);

    for (guint i = 0; stalled && i < stalled->len; i++) {
        const struct tl_stalled_thread *one = &g_array_index(stalled, struct tl_stalled_thread, i);

        TL_TABLE_ADD(table, tl_integer(one->thread->index), tl_integer(one->thread->tid),
                     tl_text(one->thread->name), tl_text(kinds[one->kind]),
                     tl_integer(one->start_ns), tl_integer(one->end_ns));
    }
    return table;
}

static struct tl_table *build(struct tl_results *results)
{
    const GArray *findings = tl_findings_of(results)->rows;
    struct tl_table *table = tl_table_create(columns);

    for (guint i = 0; i < findings->len; i++) {
        const struct tl_finding *finding = &g_array_index(findings, struct tl_finding, i);
        const struct tl_frame *place = finding->place;

        TL_TABLE_ADD(table, tl_text(tl_finding_kind_name(finding->kind)), tl_text(finding->subject),
                     tl_text(finding->message), tl_text(finding->advice),
                     tl_integer(finding->thread_ns), tl_integer(finding->cost_ns),
                     tl_share(finding->cost_ns, tl_findings_of(results)->whole_ns),
                     tl_integer(finding->low_ns), tl_integer(finding->high_ns),
                     tl_text(finding->next_limit), tl_text(place ? place->function : NULL),
                     tl_text(place ? place->file : NULL),
                     place && place->line ? tl_integer(place->line) : tl_absent(),
                     tl_nested(cycle_table(finding->cycle)),
                     finding->end_ns ? tl_integer(finding->start_ns) : tl_absent(),
                     finding->end_ns ? tl_integer(finding->end_ns) : tl_absent(),
                     tl_nested(stuck_table(finding->stuck)), tl_nested(group_table(finding->stuck)),
                     tl_nested(stalled_table(finding->stalled)), tl_frames(finding->stack));
    }
    return table;
}

static struct tl_table *build_verdict(struct tl_results *results)
{
    struct tl_table *table = tl_table_create(verdict_columns);
    const struct tl_run_verdict *verdict = &tl_findings_of(results)->verdict;

    TL_TABLE_ADD(table, tl_text(verdict->message), tl_text(verdict->kind),
                 tl_integer(verdict->unexplained_ns), tl_table_texts(table, verdict->caveats));
    return table;
}

static void write_gain(struct tl_page *page, const struct tl_findings *findings,
                       const struct tl_finding *finding)
{
    double whole_ns = (double)findings->whole_ns;
    g_autofree char *throughput =
        findings->is_timed && finding->cost_ns < findings->whole_ns
            ? g_strdup_printf(", or %.2f times the throughput",
                              whole_ns / (whole_ns - (double)finding->cost_ns))
            : g_strdup("");

    tl_page_item(page, "", "Gain: %s in a replay (%s to %s)%s.%s%s%s",
                 tl_figure_percent((double)finding->cost_ns / whole_ns).text,
                 tl_figure_percent((double)finding->low_ns / whole_ns).text,
                 tl_figure_percent((double)finding->high_ns / whole_ns).text, throughput,
                 finding->next_limit ? " Next limit: " : "", finding->next_limit ?: "",
                 finding->next_limit ? "." : "");
}

static void write_finding(struct tl_page *page, const struct tl_finding *finding, guint rank,
                          const struct tl_findings *findings)
{
    g_autofree char *label = g_strdup_printf("%u.", rank);
    const char *kind = tl_finding_kind_name(finding->kind);

    if (finding->cycle || finding->stuck) {
        g_autoptr(tl_table) threads =
            finding->cycle ? cycle_table(finding->cycle) : group_table(finding->stuck);

        tl_page_item(page, label, "%s: %s", kind, finding->subject);
        if (finding->stuck)
            tl_page_item(page, "", "%s", finding->message);
        page->indent += page->hang;
        tl_page_list(page, threads, TL_DEFAULT_TOP);
        page->indent -= page->hang;
    } else if (finding->stalled) {
        g_autofree char *stack = finding->stack ? tl_stack_describe(finding->stack) : NULL;

        tl_page_item(page, label, "%s: %s, for %s", kind, finding->subject,
                     tl_figure_duration(finding->end_ns - finding->start_ns).text);
        tl_page_item(page, "", "%s", finding->message);
        if (stack)
            tl_page_item(page, "", "Stack: %s", stack);
    } else {
        tl_page_item(page, label, "%s: %s, costing about %s (%s)", kind, finding->subject,
                     tl_figure_duration(finding->cost_ns).text,
                     tl_figure_percent((double)finding->cost_ns / (double)findings->whole_ns).text);
        tl_page_item(page, "", "%s", finding->message);
    }
    tl_page_item(page, "", "Fix: %s", finding->advice);
    if (finding->cost_ns != TL_UNMEASURED)
        write_gain(page, findings, finding);
}

static void summarize(struct tl_page *page, struct tl_results *results)
{
    const struct tl_findings *findings = tl_findings_of(results);
    const GArray *rows = findings->rows;

    tl_page_heading(page, "Findings%s", rows->len ? ", costliest first" : ": none");
    tl_page_text(page, "%s", findings->verdict.message);
    for (guint i = 0; i < MIN(rows->len, MOST_SUMMARIZED); i++)
        write_finding(page, &g_array_index(rows, struct tl_finding, i), i + 1, findings);
    if (rows->len > MOST_SUMMARIZED)
        tl_page_text(page, "--view findings has %u more.", rows->len - MOST_SUMMARIZED);
    for (guint i = 0; i < findings->verdict.caveats->len && rows->len; i++)
        tl_page_text(page, "%s", (const char *)findings->verdict.caveats->pdata[i]);
}

const struct tl_view tl_findings_view = {
    .name = "findings",
    .key = "findings",
    .title = "Findings, costliest first",
    .summary = "what is worth fixing, with evidence, cost and advice",
    .build = build,
    .summarize = summarize,
};

const struct tl_view tl_verdict_view = {
    .name = "findings",
    .key = "verdict",
    .title = "Verdict",
    .record = true,
    .build = build_verdict,
};
