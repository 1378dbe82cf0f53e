/* What a timeline singles out so that it shows the cause: a few locks, and the first finding. */
#pragma once

#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/locks.h>

#define TL_MAX_LOCK_LANES 3

/* The struct tl_lock that get a lane: that of the first finding, and those most waited for. */
GPtrArray *tl_lane_locks(struct tl_results *results);

/* "Lock convoy" */
const char *tl_finding_title(enum tl_finding_kind kind);
/* The state whose colour stands for it. */
enum tl_state tl_finding_state(enum tl_finding_kind kind);

/* A stretch of time within the range. */
struct tl_spot {
    const struct tl_thread *thread; /* NULL for all */
    int64_t from_ns, to_ns;
};

/* Of struct tl_spot: the waits of each deadlock and hang, which never end. */
GArray *tl_stuck_spots(struct tl_results *results);

struct tl_finding_mark {
    GArray *spots; /* struct tl_spot; never empty */
    char *caption; /* the finding, its line, and what the spots are */
};
typedef struct tl_finding_mark tl_finding_mark;

/* Where the first finding is at its worst. NULL if there is none, or if it has no one place. */
struct tl_finding_mark *tl_finding_mark_create(struct tl_results *results);
void tl_finding_mark_destroy(struct tl_finding_mark *mark);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_finding_mark, tl_finding_mark_destroy)
