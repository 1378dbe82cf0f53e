/* Every view, each defined in the file of its name. */
#pragma once

#include <threadlane/render/view.h>

extern const struct tl_view tl_recording_view;
extern const struct tl_view tl_findings_view, tl_verdict_view;
extern const struct tl_view tl_requests_view;
extern const struct tl_view tl_threads_view;
extern const struct tl_view tl_locks_view;
extern const struct tl_view tl_signals_view, tl_blocked_view;
extern const struct tl_view tl_critical_path_view;
extern const struct tl_view tl_cores_view, tl_placement_view;
extern const struct tl_view tl_utilization_view;
extern const struct tl_view tl_io_view;
extern const struct tl_view tl_calls_view, tl_allocations_view;
extern const struct tl_view tl_counters_view;
extern const struct tl_view tl_profile_view, tl_holder_profile_view, tl_path_profile_view;
extern const struct tl_view tl_modules_view, tl_lines_view;
extern const struct tl_view tl_call_tree_view, tl_callers_view;
extern const struct tl_view tl_marks_view, tl_spans_view;
extern const struct tl_view tl_queries_view;
extern const struct tl_view tl_events_view;

/* Whether the wrappers ran anywhere, so that a lack of locks and waits means that there were none.
 */
bool tl_saw_calls(const struct tl_model *model);
/* The same for locks and conditions, and for who woke whom. The kernel can tell of those too. */
bool tl_saw_locks(const struct tl_model *model);
bool tl_saw_wakers(const struct tl_model *model);
#define TL_RECORDED_CALLS "a dynamically linked program, launched by record without --no-contention"
#define TL_NEEDS_CALLS "it needs " TL_RECORDED_CALLS
#define TL_NEEDS_SCHEDULER "it needs scheduler data; 'threadlane doctor' says how to get it"

/* The rows of a table over time. */
#define TL_TIMELINE_SLICES 20

/* The first rows of a table that is not lazy, in the columns of these keys. None may nest. */
void tl_summarize_table(struct tl_page *page, struct tl_table *table, const char *const *keys);

/* The summaries that have files of their own. */
void tl_summarize_threads(struct tl_page *page, struct tl_results *results);
void tl_summarize_profile(struct tl_page *page, struct tl_results *results);
void tl_summarize_locks(struct tl_page *page, struct tl_results *results);
