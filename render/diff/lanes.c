/* Two runs on one time axis. The threads of a role stand together, each above its counterpart. */
#include "parts.h"

#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/units.h>
#include <threadlane/render/swimlanes.h>

#define PAIR_GAP_PX 5
/* A role that does less than this share of the work is folded, even where there is room. */
#define SLIGHT_SHARE 0.01
#define LANES_PER_SCREEN 20

struct role {
    char *title;
    GPtrArray *threads[TL_SIDES]; /* struct tl_thread_times */
    int64_t busy_ns;
    guint place; /* in order of first appearance */
    bool folded;
};

static void destroy_role(void *element)
{
    struct role *role = element;

    g_free(role->title);
    for (int side = 0; side < TL_SIDES; side++)
        g_ptr_array_unref(role->threads[side]);
    g_free(role);
}

static void gather_threads(GPtrArray *roles, GHashTable *by_subject, const struct tl_diff *diff,
                           enum tl_side side, struct tl_results *results)
{
    const GArray *rows = tl_threads_of(results)->rows;
    unsigned number = tl_diff_typical_run(diff, side);

    for (guint i = 0; i < rows->len; i++) {
        struct tl_thread_times *times = &g_array_index(rows, struct tl_thread_times, i);
        struct tl_subject *subject =
            tl_subjects_find(diff->subjects, side, number, TL_SUBJECT_ROLE, times->thread->role);

        /* The recording may have been replaced since it was compared. */
        subject = subject ? tl_subject_head(subject)
                          : tl_subjects_text(diff->subjects, times->thread->role);

        struct role *role = g_hash_table_lookup(by_subject, subject);

        if (!role) {
            role = g_new(struct role, 1);
            *role = (struct role){tl_subject_describe(subject),
                                  {g_ptr_array_new(), g_ptr_array_new()},
                                  .place = roles->len};
            g_ptr_array_add(roles, role);
            g_hash_table_insert(by_subject, subject, role);
        }
        g_ptr_array_add(role->threads[side], times);
        role->busy_ns += times->state_ns[TL_STATE_RUNNING] + times->state_ns[TL_STATE_ACTIVE] +
                         times->state_ns[TL_STATE_LOCK] + times->state_ns[TL_STATE_IO];
    }
}

static guint count_pairs(const struct role *role)
{
    return role->folded ? 1 : MAX(role->threads[TL_BEFORE]->len, role->threads[TL_AFTER]->len);
}

static int most_pairs_first(const void *a, const void *b)
{
    return TL_COMPARE(count_pairs(*(void *const *)b), count_pairs(*(void *const *)a));
}

static int busiest_first(const void *a, const void *b)
{
    return TL_COMPARE((*(struct role *const *)b)->busy_ns, (*(struct role *const *)a)->busy_ns);
}

static int by_place(const void *a, const void *b)
{
    return TL_COMPARE((*(struct role *const *)a)->place, (*(struct role *const *)b)->place);
}

/* Drops the idlest roles and folds the largest until the pairs fit. Returns their number. */
static guint fit_roles(GPtrArray *roles, guint max_pairs)
{
    guint pairs = 0;
    double busy_ns = 0;

    for (guint i = 0; i < roles->len; i++)
        busy_ns += (double)((struct role *)roles->pdata[i])->busy_ns;
    for (guint i = 0; i < roles->len; i++) {
        struct role *role = roles->pdata[i];

        role->folded = (double)role->busy_ns < SLIGHT_SHARE * busy_ns && count_pairs(role) > 2;
    }
    g_ptr_array_sort(roles, busiest_first);
    g_ptr_array_set_size(roles, (int)MIN(roles->len, max_pairs));
    g_ptr_array_sort(roles, most_pairs_first);
    for (guint i = 0; i < roles->len; i++)
        pairs += count_pairs(roles->pdata[i]);
    for (guint i = 0; i < roles->len && pairs > max_pairs; i++) {
        pairs -= count_pairs(roles->pdata[i]) - 1;
        ((struct role *)roles->pdata[i])->folded = true;
    }
    g_ptr_array_sort(roles, by_place);
    return pairs;
}

static void destroy_lane(void *element)
{
    struct tl_lane *lane = element;

    g_ptr_array_unref(lane->threads);
    g_free(lane->name);
    g_free(lane->detail);
    g_free(lane);
}

static struct tl_lane *create_lane(enum tl_side side, void *const *members, guint count)
{
    struct tl_lane *lane = g_new0(struct tl_lane, 1);
    const struct tl_thread *first = ((const struct tl_thread_times *)members[0])->thread;

    lane->threads = g_ptr_array_new();
    lane->name = g_strdup(tl_diff_side_names[side]);
    lane->detail = count == 1 ? g_strdup_printf("%d", first->tid)
                              : g_strdup(tl_figure_plural(count, "thread").text);
    for (guint i = 0; i < count; i++)
        tl_lane_add_thread(lane, members[i]);
    return lane;
}

struct drawing {
    const struct tl_timeline *timeline;
    struct tl_swimlanes *swimlanes[TL_SIDES];
    GPtrArray *lanes; /* struct tl_lane, which the swimlanes refer to */
};

static void draw_pair(const struct drawing *drawing, const struct role *role, guint index)
{
    struct tl_chart *chart = drawing->timeline->chart;

    for (int side = 0; side < TL_SIDES; side++) {
        const GPtrArray *threads = role->threads[side];
        int top = chart->height;

        if (index < threads->len) {
            struct tl_lane *lane =
                create_lane(side, threads->pdata + index, role->folded ? threads->len : 1);

            g_ptr_array_add(drawing->lanes, lane);
            tl_swimlanes_add(drawing->swimlanes[side], lane);
            tl_timeline_mark_end(drawing->timeline,
                                 drawing->swimlanes[side]->results->selection->to_ns, top);
        } else {
            struct tl_box box = {0, top, 0, drawing->timeline->row_height};

            tl_timeline_label(drawing->timeline, box, tl_diff_side_names[side], "no such thread");
            chart->height += (int)box.height + TL_ROW_GAP;
        }
        chart->height += side == TL_BEFORE ? 2 - TL_ROW_GAP : PAIR_GAP_PX;
    }
}

static void draw_roles(struct tl_timeline *timeline, struct tl_results *const runs[TL_SIDES],
                       const GPtrArray *roles)
{
    g_autoptr(GPtrArray) lanes = g_ptr_array_new_with_free_func(destroy_lane);
    g_autoptr(tl_swimlanes) before = tl_swimlanes_create(timeline, runs[TL_BEFORE]);
    g_autoptr(tl_swimlanes) after = tl_swimlanes_create(timeline, runs[TL_AFTER]);
    struct drawing drawing = {timeline, {before, after}, lanes};
    /* One set of figures heads both runs: that of the run with more trouble to show. */
    bool later_waits_more = tl_threads_of(runs[TL_AFTER])->state_ns[TL_STATE_LOCK] >
                            tl_threads_of(runs[TL_BEFORE])->state_ns[TL_STATE_LOCK];
    const struct tl_swimlanes *leader = later_waits_more ? after : before;
    struct tl_swimlanes *follower = later_waits_more ? before : after;

    memcpy(follower->figures, leader->figures, sizeof leader->figures);
    follower->figure_count = leader->figure_count;
    for (guint i = 0; i < roles->len; i++) {
        const struct role *role = roles->pdata[i];

        tl_swimlanes_section(before->placed->len ? before : after, role->title);
        for (guint k = 0; k < count_pairs(role); k++)
            draw_pair(&drawing, role, k);
    }
    tl_timeline_end(timeline);
    tl_swimlanes_legend(before, "Thread time before");
    tl_swimlanes_legend(after, "Thread time after");
}

void tl_diff_draw_lanes(struct tl_chart *chart, const struct tl_diff *diff,
                        struct tl_results *const runs[TL_SIDES], unsigned max_lanes)
{
    g_autoptr(GPtrArray) roles = g_ptr_array_new_with_free_func(destroy_role);
    g_autoptr(GHashTable) by_subject = g_hash_table_new(NULL, NULL);
    const struct tl_selection *before = runs[TL_BEFORE]->selection;
    const struct tl_selection *after = runs[TL_AFTER]->selection;

    for (int side = 0; side < TL_SIDES; side++)
        gather_threads(roles, by_subject, diff, side, runs[side]);

    guint role_count = roles->len;
    struct tl_timeline_plan plan = {
        .from_ns = MIN(before->from_ns, after->from_ns),
        .to_ns = MAX(before->to_ns, after->to_ns),
        .rows = TL_SIDES * fit_roles(roles, MAX(max_lanes / TL_SIDES, 1)),
        .label_px = tl_chart_label_px(chart, "before", "no such thread"),
        .figure_count = TL_LANE_FIGURES,
    };
    struct tl_timeline timeline = tl_timeline_begin(chart, &plan);

    timeline.row_height = MIN(timeline.row_height, 20);
    if (plan.rows > LANES_PER_SCREEN)
        tl_timeline_top_axis(&timeline);
    draw_roles(&timeline, runs, roles);
    tl_chart_omitted(chart, role_count - roles->len, "threads");
}
