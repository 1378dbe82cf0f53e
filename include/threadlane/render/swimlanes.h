/* The pieces of the thread chart: lanes of states, what is drawn over them, and rows around them.
 */
#pragma once

#include <threadlane/render/lanes.h>
#include <threadlane/render/timeline.h>

#define TL_LANE_FIGURES 3

/* The lanes of one recording on one timeline. */
struct tl_swimlanes {
    const struct tl_timeline *timeline;
    struct tl_results *results;
    enum tl_state figures[TL_LANE_FIGURES]; /* the states whose shares stand beside each lane */
    int figure_count;
    /* A band on each lane shows its lock waits whole: spinning and queueing for a core too. */
    bool caps_lock_waits;
    /* Both NULL, unless the lanes show a replay. */
    const GArray *replay; /* struct tl_predicted_segment */
    uint32_t *replay_at;  /* by thread index: where its segments begin */
    /* What has been drawn so far. */
    GArray *placed;    /* struct tl_placed_lane */
    uint32_t *lane_of; /* by thread index: its place in `placed` plus 1, or 0 */
    int64_t state_ns[TL_STATE_COUNT];
    int64_t lock_wait_ns; /* in those bands */
    int64_t filtered_ns;  /* in waits that the lock or module filter leaves out */
};
typedef struct tl_swimlanes tl_swimlanes;

struct tl_placed_lane {
    const struct tl_lane *lane;
    struct tl_box box;
};

struct tl_swimlanes *tl_swimlanes_create(const struct tl_timeline *timeline,
                                         struct tl_results *results);
void tl_swimlanes_destroy(struct tl_swimlanes *swimlanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_swimlanes, tl_swimlanes_destroy)

/* Makes the lanes show what tl_predict_timeline gave, which must outlive `swimlanes`. */
void tl_swimlanes_show_replay(struct tl_swimlanes *swimlanes, const GArray *segments);

/* These add to the bottom of the chart. `lane` must outlive `swimlanes`. */
void tl_swimlanes_section(const struct tl_swimlanes *swimlanes, const char *title);
void tl_swimlanes_add(struct tl_swimlanes *swimlanes, const struct tl_lane *lane);
struct tl_legend tl_swimlanes_legend(const struct tl_swimlanes *swimlanes, const char *title);

/* NULL where the thread is on no lane. */
const struct tl_placed_lane *tl_swimlanes_find(const struct tl_swimlanes *swimlanes,
                                               const struct tl_thread *thread);

/* These draw over the lanes, and explain themselves in the legend if they drew anything. */
void tl_draw_critical_path(const struct tl_swimlanes *swimlanes, struct tl_legend *legend);
void tl_draw_wakes(const struct tl_swimlanes *swimlanes, struct tl_legend *legend);

/* Rows that go under a lane. They add nothing where there is nothing to show. */
void tl_draw_transfers(const struct tl_swimlanes *swimlanes, const struct tl_lane *lane);
void tl_draw_named_spans(const struct tl_swimlanes *swimlanes, const struct tl_lane *lane);

/* Rows for the whole run. They too add nothing where there is nothing to show. */
void tl_draw_cores_in_use(const struct tl_timeline *timeline, struct tl_results *results,
                          int height);
/* The marks that belong to no thread; and after the lanes, their lines down from that row's `top`.
 */
void tl_draw_run_marks(const struct tl_timeline *timeline, const struct tl_selection *selection);
void tl_draw_mark_lines(const struct tl_timeline *timeline, const struct tl_selection *selection,
                        int top);
void tl_draw_losses(const struct tl_timeline *timeline, const struct tl_model *model);
