#include "views.h"

const struct tl_view *const tl_views[] = {
    &tl_recording_view,
    &tl_findings_view,
    &tl_verdict_view,
    &tl_requests_view,
    &tl_threads_view,
    &tl_locks_view,
    &tl_signals_view,
    &tl_blocked_view,
    &tl_critical_path_view,
    &tl_cores_view,
    &tl_placement_view,
    &tl_utilization_view,
    &tl_io_view,
    &tl_profile_view,
    &tl_holder_profile_view,
    &tl_path_profile_view,
    &tl_call_tree_view,
    &tl_callers_view,
    &tl_modules_view,
    &tl_lines_view,
    &tl_counters_view,
    &tl_spans_view,
    &tl_marks_view,
    &tl_queries_view,
    &tl_calls_view,
    &tl_allocations_view,
    &tl_events_view,
    NULL,
};

struct tl_table *tl_view_build(const struct tl_view *view, struct tl_results *results)
{
    struct tl_table *table = view->build(results);

    tl_table_trim(table, results->selection->min_share, view->record);
    return table;
}

bool tl_saw_locks(const struct tl_model *model)
{
    return tl_saw_calls(model) || (model->run->attached && model->run->contention);
}

bool tl_saw_wakers(const struct tl_model *model)
{
    return tl_saw_calls(model) || model->run->scheduler == TL_SCHEDULER_TRACEPOINTS;
}
