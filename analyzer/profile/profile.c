#include "counts.h"

#include <math.h>
#include <threadlane/analyzer/threads.h>

struct entry {
    struct tl_profile_entry base;
    const struct tl_stack *counted; /* the last stack that it was counted in */
};

struct call {
    struct entry *caller, *callee;
    const struct tl_stack *counted;
    int64_t samples;
};

/* One way of grouping frames. */
struct grouping {
    GHashTable *by_frame;
    GPtrArray *entries;
};

static guint hash_module(const void *frame)
{
    return g_direct_hash(((const struct tl_frame *)frame)->module);
}

static gboolean equal_modules(const void *a, const void *b)
{
    return ((const struct tl_frame *)a)->module == ((const struct tl_frame *)b)->module;
}

static guint hash_line(const void *frame)
{
    return tl_function_hash(frame) * 31 + ((const struct tl_frame *)frame)->line;
}

static gboolean equal_lines(const void *left, const void *right)
{
    const struct tl_frame *a = left, *b = right;

    return tl_function_equal(a, b) && a->file == b->file && a->line == b->line;
}

static guint hash_call(const void *pointer)
{
    const struct call *call = pointer;

    return g_direct_hash(call->caller) * 31 + g_direct_hash(call->callee);
}

static gboolean equal_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;

    return a->caller == b->caller && a->callee == b->callee;
}

static void destroy_entry(void *pointer)
{
    struct tl_profile_entry *entry = pointer;

    g_clear_pointer(&entry->callers, g_array_unref);
    g_clear_pointer(&entry->callees, g_array_unref);
    g_free(entry);
}

static struct grouping grouping_create(GHashFunc hash, GEqualFunc equal)
{
    return (struct grouping){g_hash_table_new(hash, equal),
                             g_ptr_array_new_with_free_func(destroy_entry)};
}

static struct entry *count_frame(struct grouping *grouping, const struct tl_stack *stack,
                                 uint32_t depth, int64_t samples)
{
    const struct tl_frame *frame = stack->frames[depth];
    struct entry *entry = g_hash_table_lookup(grouping->by_frame, frame);

    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->base.frame = frame;
        g_hash_table_insert(grouping->by_frame, (void *)frame, entry);
        g_ptr_array_add(grouping->entries, entry);
    }
    entry->base.exclusive += depth == 0 ? samples : 0;
    entry->base.inclusive += entry->counted != stack ? samples : 0;
    entry->counted = stack;
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    const struct tl_profile_entry *a = *(void *const *)left, *b = *(void *const *)right;

    return TL_COMPARE(b->exclusive, a->exclusive)
               ?: TL_COMPARE(b->inclusive, a->inclusive)
                      ?: tl_function_compare(a->frame, b->frame)
                             ?: TL_COMPARE(a->frame->line, b->frame->line);
}

static GPtrArray *grouping_finish(struct grouping *grouping)
{
    g_hash_table_unref(grouping->by_frame);
    g_ptr_array_sort(grouping->entries, compare_entries);
    return grouping->entries;
}

static void count_call(GHashTable *calls, struct call seen)
{
    struct call *call = g_hash_table_lookup(calls, &seen);

    if (!call) {
        g_hash_table_add(calls, g_memdup2(&seen, sizeof seen));
    } else if (call->counted != seen.counted) {
        call->counted = seen.counted;
        call->samples += seen.samples;
    }
}

static int compare_calls(const void *left, const void *right)
{
    const struct tl_profile_call *a = left, *b = right;

    return TL_COMPARE(b->samples, a->samples)
               ?: tl_function_compare(a->other->frame, b->other->frame);
}

static void link_functions(const GPtrArray *functions, GHashTable *calls)
{
    GHashTableIter each;
    const struct call *call;

    for (guint i = 0; i < functions->len; i++) {
        struct tl_profile_entry *function = functions->pdata[i];

        function->callers = g_array_new(false, false, sizeof(struct tl_profile_call));
        function->callees = g_array_new(false, false, sizeof(struct tl_profile_call));
    }
    g_hash_table_iter_init(&each, calls);
    while (g_hash_table_iter_next(&each, (void **)&call, NULL)) {
        struct tl_profile_call up = {&call->caller->base, call->samples};
        struct tl_profile_call down = {&call->callee->base, call->samples};

        g_array_append_val(call->callee->base.callers, up);
        g_array_append_val(call->caller->base.callees, down);
    }
    for (guint i = 0; i < functions->len; i++) {
        struct tl_profile_entry *function = functions->pdata[i];

        g_array_sort(function->callers, compare_calls);
        g_array_sort(function->callees, compare_calls);
    }
}

static int compare_stacks(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_stack *)a)->index, ((const struct tl_stack *)b)->index);
}

struct tl_profile *tl_profile_create(GHashTable *counts)
{
    struct tl_profile *profile = g_new0(struct tl_profile, 1);
    struct grouping functions = grouping_create(tl_function_hash, tl_function_equal);
    struct grouping modules = grouping_create(hash_module, equal_modules);
    struct grouping lines = grouping_create(hash_line, equal_lines);
    g_autoptr(GHashTable) calls = g_hash_table_new_full(hash_call, equal_calls, g_free, NULL);
    /* An entry keeps the first frame that it meets, so the order must not be that of addresses. */
    g_autoptr(GList) stacks = g_list_sort(g_hash_table_get_keys(counts), compare_stacks);

    for (const GList *each = stacks; each; each = each->next) {
        const struct tl_stack *stack = each->data;
        int64_t samples = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(counts, stack));
        struct entry *callee = NULL;

        profile->samples += samples;
        if (!stack->depth || tl_frame_marks_incomplete(stack->frames[stack->depth - 1]))
            profile->incomplete += samples;
        for (uint32_t depth = 0; depth < stack->depth; depth++) {
            struct entry *function = count_frame(&functions, stack, depth, samples);

            count_frame(&modules, stack, depth, samples);
            if (stack->frames[depth]->line)
                count_frame(&lines, stack, depth, samples);
            if (callee)
                count_call(calls, (struct call){function, callee, stack, samples});
            callee = function;
        }
    }
    profile->functions = grouping_finish(&functions);
    profile->modules = grouping_finish(&modules);
    profile->lines = grouping_finish(&lines);
    link_functions(profile->functions, calls);
    return profile;
}

void tl_profile_destroy(void *pointer)
{
    struct tl_profile *profile = pointer;

    g_ptr_array_unref(profile->functions);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->lines);
    g_free(profile);
}

static void *analyze(struct tl_results *results)
{
    g_autoptr(GHashTable) counts = tl_counts_of_selection(results->selection);

    return tl_profile_create(counts);
}

const struct tl_profile *tl_profile_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, tl_profile_destroy};

    return results->model->run->sampling.event ? tl_results_get(results, &analysis) : NULL;
}

double tl_profile_coverage(struct tl_results *results)
{
    const struct tl_run_sampling *sampling = &results->model->run->sampling;
    int64_t running_ns = tl_threads_of(results)->state_ns[TL_STATE_RUNNING];

    if (!sampling->is_clock || !running_ns || results->selection->has_stack)
        return NAN;
    return MIN((double)(tl_profile_of(results)->samples * sampling->period) / (double)running_ns,
               1);
}
