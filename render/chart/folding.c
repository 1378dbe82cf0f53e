#include "folding.h"

/* A thread stands out when it is this many times as busy as the mean of its crowd. */
#define STANDOUT_FACTOR 8
#define MAX_STANDOUTS 3

/* A thread is brief when it lives for less than this share of the range. */
#define BRIEF_SHARE 0.05
/* Once any crowd must fold, all of this size do, so that like crowds look alike. */
#define LARGE_CROWD 8
/* A group is quiet with less than this share of the busy time. */
#define QUIET_SHARE 0.002

static GPtrArray *create_list_of_arrays(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static int64_t busy_ns(const GPtrArray *group)
{
    int64_t sum_ns = 0;

    for (guint i = 0; i < group->len; i++) {
        const int64_t *state_ns = ((const struct tl_thread_times *)group->pdata[i])->state_ns;

        sum_ns += state_ns[TL_STATE_RUNNING] + state_ns[TL_STATE_ACTIVE] + state_ns[TL_STATE_LOCK] +
                  state_ns[TL_STATE_IO];
    }
    return sum_ns;
}

static int busiest_first(const void *a, const void *b)
{
    int64_t a_ns = busy_ns(*(GPtrArray *const *)a), b_ns = busy_ns(*(GPtrArray *const *)b);

    return TL_COMPARE(b_ns, a_ns);
}

static int longest_first(const void *a, const void *b)
{
    return (int)(*(GPtrArray *const *)b)->len - (int)(*(GPtrArray *const *)a)->len;
}

static int by_thread(const void *a, const void *b)
{
    return (int)(*(const struct tl_thread_times *const *)a)->thread->index -
           (int)(*(const struct tl_thread_times *const *)b)->thread->index;
}

/* Joins the groups of `list` from `first` on into one. */
static GPtrArray *join(const GPtrArray *list, guint first)
{
    GPtrArray *joined = g_ptr_array_new();

    for (guint i = first; i < list->len; i++)
        g_ptr_array_extend(joined, list->pdata[i], NULL, NULL);
    g_ptr_array_sort(joined, by_thread);
    return joined;
}

static double total_busy_ns(const GPtrArray *groups)
{
    double total_ns = 0;

    for (guint i = 0; i < groups->len; i++)
        total_ns += (double)busy_ns(groups->pdata[i]);
    return total_ns;
}

static void fold_crowd(GPtrArray *crowd, GPtrArray *groups)
{
    double total_ns = total_busy_ns(crowd);
    guint standouts = 0;

    g_ptr_array_sort(crowd, busiest_first);
    while (standouts < MAX_STANDOUTS && standouts + 2 < crowd->len &&
           (double)busy_ns(crowd->pdata[standouts]) > STANDOUT_FACTOR * total_ns / crowd->len)
        g_ptr_array_add(groups, g_ptr_array_ref(crowd->pdata[standouts++]));
    g_ptr_array_add(groups, join(crowd, standouts));
}

/* Groups with equal keys are a crowd. */
typedef char *crowd_key(const struct tl_thread_times *times, int64_t range_ns);

static char *brief_namesakes(const struct tl_thread_times *times, int64_t range_ns)
{
    const struct tl_thread *thread = times->thread;

    if ((double)(times->end_ns - times->start_ns) >= BRIEF_SHARE * (double)range_ns)
        return g_strdup_printf("%u", thread->index);
    return g_strdup_printf("%s/%s", thread->process->name, thread->name);
}

static char *role_in_process(const struct tl_thread_times *times, int64_t range_ns G_GNUC_UNUSED)
{
    return g_strdup_printf("%p/%s", (const void *)times->thread->process, times->thread->role);
}

static char *role_in_program(const struct tl_thread_times *times, int64_t range_ns G_GNUC_UNUSED)
{
    return g_strdup_printf("%s/%s", times->thread->process->name, times->thread->role);
}

/* Largest first. */
static GPtrArray *find_crowds(const GPtrArray *groups, crowd_key *key_of, int64_t range_ns)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *crowds = create_list_of_arrays();

    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        g_autofree char *key = key_of(group->pdata[0], range_ns);
        GPtrArray *crowd = g_hash_table_lookup(by_key, key);

        if (!crowd) {
            crowd = create_list_of_arrays();
            g_ptr_array_add(crowds, crowd);
            g_hash_table_insert(by_key, g_steal_pointer(&key), crowd);
        }
        g_ptr_array_add(crowd, g_ptr_array_ref(group));
    }
    g_ptr_array_sort(crowds, longest_first);
    return crowds;
}

/* Folds the largest crowds until the rest fit, and at least those of `large` groups. */
static void fold_by(GPtrArray *groups, crowd_key *key_of, int64_t range_ns, uint32_t max_lanes,
                    guint large)
{
    g_autoptr(GPtrArray) crowds = find_crowds(groups, key_of, range_ns);
    guint unplaced = groups->len;

    g_ptr_array_set_size(groups, 0);
    for (guint i = 0; i < crowds->len; i++) {
        GPtrArray *crowd = crowds->pdata[i];

        if (crowd->len >= large || groups->len + unplaced > max_lanes)
            fold_crowd(crowd, groups);
        else
            for (guint k = 0; k < crowd->len; k++)
                g_ptr_array_add(groups, g_ptr_array_ref(crowd->pdata[k]));
        unplaced -= crowd->len;
    }
}

static int by_first_thread(const void *a, const void *b)
{
    return by_thread((*(GPtrArray *const *)a)->pdata, (*(GPtrArray *const *)b)->pdata);
}

/* Moves into `rest` the quiet groups, and those past the busiest `kept`. */
static void set_aside(GPtrArray *groups, GPtrArray *rest, guint kept)
{
    double quiet_ns = QUIET_SHARE * total_busy_ns(groups);

    g_ptr_array_sort(groups, busiest_first);
    while (groups->len > kept ||
           (groups->len && (double)busy_ns(groups->pdata[groups->len - 1]) < quiet_ns))
        g_ptr_array_add(rest, g_ptr_array_steal_index(groups, groups->len - 1));
}

GPtrArray *tl_fold_threads(struct tl_results *results, uint32_t max_lanes)
{
    const GArray *rows = tl_threads_of(results)->rows;
    int64_t range_ns = results->selection->to_ns - results->selection->from_ns;
    GPtrArray *groups = create_list_of_arrays();
    g_autoptr(GPtrArray) rest = create_list_of_arrays();

    for (guint i = 0; i < rows->len; i++) {
        g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[i], &g_array_index(rows, struct tl_thread_times, i));
    }
    fold_by(groups, brief_namesakes, range_ns, UINT32_MAX, MAX(max_lanes / 4, 2));
    if (groups->len > max_lanes)
        fold_by(groups, role_in_process, range_ns, UINT32_MAX, LARGE_CROWD);
    if (groups->len > max_lanes)
        fold_by(groups, role_in_program, range_ns, UINT32_MAX, LARGE_CROWD);
    if (groups->len > max_lanes) {
        set_aside(groups, rest, G_MAXUINT);
        fold_by(groups, role_in_process, range_ns, max_lanes - 1, G_MAXUINT);
        fold_by(groups, role_in_program, range_ns, max_lanes - 1, G_MAXUINT);
        set_aside(groups, rest, max_lanes - 1);
    }
    /* In a trace of a whole machine, the order of appearance means nothing. */
    g_ptr_array_sort(groups, results->model->run->foreign ? busiest_first : by_first_thread);
    if (rest->len)
        g_ptr_array_add(groups, join(rest, 0));
    return groups;
}
