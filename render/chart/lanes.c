/* Names the lanes, and puts them in sections. */
#include <threadlane/render/lanes.h>

#include "folding.h"

#include <threadlane/analyzer/units.h>

/* The section of the processes that would otherwise each have a heading over a single lane. */
#define LONERS "Processes"

static void destroy_lane(void *element)
{
    struct tl_lane *lane = element;

    g_ptr_array_unref(lane->threads);
    g_free(lane->name);
    g_free(lane->detail);
    g_free(lane->section);
    g_free(lane);
}

/* A thread that was never named has its program's name, so its role tells more, if that is a word.
 */
char *tl_thread_label(const struct tl_thread *thread)
{
    g_autofree char *function = g_strchomp(g_strndup(thread->role, strcspn(thread->role, "(<#")));
    const char *number = strstr(thread->role, " #");
    const char *last = strrchr(function, ' ') ? strrchr(function, ' ') + 1 : function;

    /* Of a qualified name, the class and the method are enough. */
    for (const char *next; (next = strstr(last, "::")) && strstr(next + 2, "::");)
        last = next + 2;
    if (!g_str_equal(thread->name, thread->process->name) || !*last || strstr(last, "+0x") ||
        g_str_has_prefix(thread->name, last) || thread->role != thread->role_key ||
        g_str_has_prefix(thread->role, "code started by "))
        return g_strdup(thread->name);
    return g_strdup_printf("%s (%s%s)", thread->name, last, number ? number : "");
}

static bool is_main_threads(const struct tl_lane *lane)
{
    for (guint i = 0; i < lane->threads->len; i++) {
        const struct tl_thread *thread = lane->threads->pdata[i];

        if (thread->tid != thread->process->pid)
            return false;
    }
    return true;
}

static void name_lane(struct tl_lane *lane)
{
    const struct tl_thread *first = lane->threads->pdata[0];
    const struct tl_process *process = first->process;
    bool one_name = true, one_role = true, one_process = true, one_program = true;

    for (guint i = 1; i < lane->threads->len; i++) {
        const struct tl_thread *thread = lane->threads->pdata[i];

        one_name &= g_str_equal(thread->name, first->name);
        one_role &= g_str_equal(thread->role, first->role);
        one_process &= thread->process == process;
        one_program &= g_str_equal(thread->process->name, process->name);
    }

    if (one_name)
        lane->name = one_role ? tl_thread_label(first) : g_strdup(first->name);
    else
        lane->name = g_strdup(one_role && one_program ? first->role : "others");
    if (lane->threads->len == 1)
        lane->detail = g_strdup_printf("%d", first->tid);
    else
        lane->detail = g_strdup_printf("%s %s", tl_figure_count(lane->threads->len).text,
                                       is_main_threads(lane) ? "processes" : "threads");
    if (one_process)
        lane->section = g_strdup_printf("%s, process %d", process->name, process->pid);
    else
        lane->section = g_strdup_printf("%s processes", one_program ? process->name : "Other");
}

void tl_lane_add_thread(struct tl_lane *lane, const struct tl_thread_times *times)
{
    g_ptr_array_add(lane->threads, (void *)times->thread);
    for (int state = 0; state < TL_STATE_COUNT; state++)
        lane->state_ns[state] += times->state_ns[state];
    lane->total_ns += times->end_ns - times->start_ns;
}

static struct tl_lane *create_lane(const GPtrArray *group)
{
    struct tl_lane *lane = g_new0(struct tl_lane, 1);

    lane->threads = g_ptr_array_sized_new(group->len);
    for (guint i = 0; i < group->len; i++)
        tl_lane_add_thread(lane, group->pdata[i]);
    name_lane(lane);
    return lane;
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

static bool is_loner(const GPtrArray *lanes, guint index)
{
    const struct tl_lane *const *lane = (const struct tl_lane *const *)&lanes->pdata[index];

    return (index == 0 || !g_str_equal(lane[-1]->section, lane[0]->section)) &&
           (index + 1 == lanes->len || !g_str_equal(lane[1]->section, lane[0]->section)) &&
           is_main_threads(lane[0]);
}

static void gather_loners(GPtrArray *lanes)
{
    g_autoptr(GPtrArray) loners = g_ptr_array_new();

    for (guint i = 0; i < lanes->len; i++)
        if (is_loner(lanes, i))
            g_ptr_array_add(loners, lanes->pdata[i]);
    for (guint i = 0; i < loners->len && loners->len > 1; i++) {
        struct tl_lane *lane = loners->pdata[i];

        g_free(lane->section);
        lane->section = g_strdup(LONERS);
        if (g_str_has_suffix(lane->name, " (main)"))
            *strrchr(lane->name, ' ') = '\0';
    }
}

GPtrArray *tl_lanes_create(struct tl_results *results, uint32_t max_lanes)
{
    g_autoptr(GPtrArray) groups = tl_fold_threads(results, max_lanes);
    GPtrArray *lanes = g_ptr_array_new_with_free_func(destroy_lane);

    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(lanes, create_lane(groups->pdata[i]));
    gather_sections(lanes);
    gather_loners(lanes);
    gather_sections(lanes);
    return lanes;
}
