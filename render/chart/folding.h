/* Chooses the threads that share a lane, by the rules in lanes.h. */
#pragma once

#include <threadlane/analyzer/threads.h>

/* At most `max_lanes` groups, each a GPtrArray of struct tl_thread_times in the model's order. */
GPtrArray *tl_fold_threads(struct tl_results *results, uint32_t max_lanes);
