#include <threadlane/render/lanes.h>

#include <threadlane/analyzer/threads.h>
#include <threadlane/render/units.h>

/* A thread stands out when it is this many times as busy as the mean of its crowd. */
#define STANDOUT_FACTOR 8
#define MAX_STANDOUTS 3

/* While lanes are being chosen, a group is a GPtrArray of struct tl_thread_times. */
static GPtrArray *create_list_of_arrays(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static const struct tl_thread *first_thread(const GPtrArray *group)
{
    return ((const struct tl_thread_times *)group->pdata[0])->thread;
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

    return (a_ns < b_ns) - (a_ns > b_ns);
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

static void fold_crowd(GPtrArray *crowd, GPtrArray *groups)
{
    double total_ns = 0;
    guint standouts = 0;

    g_ptr_array_sort(crowd, busiest_first);
    for (guint i = 0; i < crowd->len; i++)
        total_ns += (double)busy_ns(crowd->pdata[i]);
    while (standouts < MAX_STANDOUTS && standouts + 2 < crowd->len &&
           (double)busy_ns(crowd->pdata[standouts]) > STANDOUT_FACTOR * total_ns / crowd->len)
        g_ptr_array_add(groups, g_ptr_array_ref(crowd->pdata[standouts++]));
    g_ptr_array_add(groups, join(crowd, standouts));
}

static char *role_in_process(const struct tl_thread *thread)
{
    return g_strdup_printf("%p/%s", (const void *)thread->process, thread->role);
}

static char *role_in_program(const struct tl_thread *thread)
{
    return g_strdup_printf("%s/%s", thread->process->name, thread->role);
}

/* Folds the largest crowds of groups with equal keys, until the rest fit. Takes `groups`. */
static GPtrArray *fold_by(GPtrArray *groups, char *(*key_of)(const struct tl_thread *),
                          uint32_t max_lanes)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) crowds = create_list_of_arrays();
    GPtrArray *folded = create_list_of_arrays();
    guint unplaced = groups->len;

    for (guint i = 0; i < groups->len; i++) {
        g_autofree char *key = key_of(first_thread(groups->pdata[i]));
        GPtrArray *crowd = g_hash_table_lookup(by_key, key);

        if (!crowd) {
            crowd = create_list_of_arrays();
            g_ptr_array_add(crowds, crowd);
            g_hash_table_insert(by_key, g_steal_pointer(&key), crowd);
        }
        g_ptr_array_add(crowd, g_ptr_array_ref(groups->pdata[i]));
    }
    g_ptr_array_unref(groups);

    g_ptr_array_sort(crowds, longest_first);
    for (guint i = 0; i < crowds->len; i++) {
        GPtrArray *crowd = crowds->pdata[i];

        if (folded->len + unplaced > max_lanes)
            fold_crowd(crowd, folded);
        else
            for (guint k = 0; k < crowd->len; k++)
                g_ptr_array_add(folded, g_ptr_array_ref(crowd->pdata[k]));
        unplaced -= crowd->len;
    }
    return folded;
}

static void destroy_lane(void *element)
{
    struct tl_lane *lane = element;

    g_ptr_array_unref(lane->threads);
    g_free(lane->name);
    g_free(lane->detail);
    g_free(lane->section);
    g_free(lane);
}

static void name_lane(struct tl_lane *lane)
{
    const struct tl_thread *first = lane->threads->pdata[0];
    bool one_name = true, one_role = true, one_process = true, one_program = true;

    for (guint i = 1; i < lane->threads->len; i++) {
        const struct tl_thread *thread = lane->threads->pdata[i];

        one_name &= g_str_equal(thread->name, first->name);
        one_role &= g_str_equal(thread->role, first->role);
        one_process &= thread->process == first->process;
        one_program &= g_str_equal(thread->process->name, first->process->name);
    }

    lane->name = g_strdup(one_name                  ? first->name
                          : one_role && one_program ? first->role
                                                    : "others");
    lane->detail = lane->threads->len == 1
                       ? g_strdup_printf("%d", first->tid)
                       : g_strdup_printf("%s threads", tl_figure_count(lane->threads->len).text);
    if (one_process)
        lane->section =
            g_strdup_printf("%s, process %d", first->process->name, first->process->pid);
    else
        lane->section =
            g_strdup_printf("%s processes", one_program ? first->process->name : "other");
}

static struct tl_lane *create_lane(const GPtrArray *group)
{
    struct tl_lane *lane = g_new0(struct tl_lane, 1);

    lane->threads = g_ptr_array_sized_new(group->len);
    for (guint i = 0; i < group->len; i++) {
        const struct tl_thread_times *times = group->pdata[i];

        g_ptr_array_add(lane->threads, (void *)times->thread);
        for (int state = 0; state < TL_STATE_COUNT; state++)
            lane->state_ns[state] += times->state_ns[state];
        lane->total_ns += times->end_ns - times->start_ns;
    }
    name_lane(lane);
    return lane;
}

static int by_first_thread(const void *a, const void *b)
{
    return by_thread((*(GPtrArray *const *)a)->pdata, (*(GPtrArray *const *)b)->pdata);
}

static int by_section(const void *a, const void *b, void *places)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(places, (*(struct tl_lane *const *)a)->section)) -
           GPOINTER_TO_INT(g_hash_table_lookup(places, (*(struct tl_lane *const *)b)->section));
}

/* A section stands where its first lane does. */
static void gather_sections(GPtrArray *lanes)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = lanes->len; i-- > 0;)
        g_hash_table_insert(places, ((struct tl_lane *)lanes->pdata[i])->section,
                            GUINT_TO_POINTER(i));
    g_ptr_array_sort_with_data(lanes, by_section, places);
}

GPtrArray *tl_lanes_create(struct tl_results *results, uint32_t max_lanes)
{
    const GArray *rows = tl_threads_of(results)->rows;
    g_autoptr(GPtrArray) groups = create_list_of_arrays();
    g_autoptr(GPtrArray) rest = NULL;
    GPtrArray *lanes = g_ptr_array_new_with_free_func(destroy_lane);

    for (guint i = 0; i < rows->len; i++) {
        g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[i], &g_array_index(rows, struct tl_thread_times, i));
    }
    groups = fold_by(groups, role_in_process, max_lanes);
    groups = fold_by(groups, role_in_program, max_lanes);
    if (groups->len > max_lanes) {
        g_ptr_array_sort(groups, busiest_first);
        rest = join(groups, max_lanes - 1);
        g_ptr_array_set_size(groups, (int)max_lanes - 1);
    }

    g_ptr_array_sort(groups, by_first_thread);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(lanes, create_lane(groups->pdata[i]));
    if (rest)
        g_ptr_array_add(lanes, create_lane(rest));
    gather_sections(lanes);
    return lanes;
}
