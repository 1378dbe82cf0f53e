/* Threads that share a piece of work and must all finish it: before a barrier, or before exiting.
 */
#pragma once

#include <threadlane/analyzer/filter.h>

struct tl_team_member {
    const struct tl_thread *thread;
    int64_t work_ns; /* on a core, outside waits for locks and barriers */
    int64_t finished_ns;
};

/* `barrier` is NULL for threads of one role that ran side by side. The members may be changed. */
typedef void tl_round_handler(const struct tl_family *barrier, GArray *members, void *context);

void tl_teams_at_barriers(const struct tl_selection *selection, tl_round_handler *handle,
                          void *context);
void tl_teams_at_exits(const struct tl_selection *selection, tl_round_handler *handle,
                       void *context);
