/* Every view, each defined in the file of its name. */
#pragma once

#include <threadlane/render/view.h>

extern const struct tl_view tl_recording_view;
extern const struct tl_view tl_threads_view;
extern const struct tl_view tl_locks_view;
extern const struct tl_view tl_signals_view;
extern const struct tl_view tl_events_view;

/* Whether the wrappers ran anywhere, so that a lack of locks and waits means that there were none.
 */
bool tl_saw_calls(const struct tl_model *model);
#define TL_NEEDS_CALLS "it needs a dynamically linked program, recorded without --no-contention"

/* The summaries that have files of their own. */
void tl_summarize_threads(struct tl_page *page, struct tl_results *results);
void tl_summarize_locks(struct tl_page *page, struct tl_results *results);
