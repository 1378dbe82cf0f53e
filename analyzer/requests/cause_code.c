/* Names the code that the root of a chain was running, from its samples. */
#include <threadlane/analyzer/cause.h>

#include <threadlane/analyzer/code.h>

#include "analyzer/common/hot_code.h"
#include "analyzer/common/kernel_names.h"
#include "analyzer/model/bisect.h"

/* So many samples of other times tell ordinary code from the rest well enough. */
#define MOST_ORDINARY_SAMPLES 2000
#define LEAST_IO_SHARE 0.05

static const struct tl_sample *sample_at(const struct tl_model *model, guint index)
{
    return &g_array_index(model->samples, struct tl_sample, index);
}

static bool lies_in(const struct tl_sample *sample, const struct tl_cause *cause)
{
    return sample->thread == cause->thread && sample->time_ns >= cause->from_ns &&
           sample->time_ns <= cause->to_ns;
}

static GPtrArray *stacks_of(const struct tl_model *model, const struct tl_cause *cause)
{
    GPtrArray *stacks = g_ptr_array_new();
    uint32_t i = 0;

    TL_BISECT(i, model->samples->len,
              sample_at(model, i)->thread == cause->thread
                  ? sample_at(model, i)->time_ns >= cause->from_ns
                  : sample_at(model, i)->thread->index > cause->thread->index);
    for (; i < model->samples->len && lies_in(sample_at(model, i), cause); i++)
        g_ptr_array_add(stacks, (void *)sample_at(model, i)->stack);
    return stacks;
}

static GPtrArray *ordinary_stacks(const struct tl_model *model, const GPtrArray *causes)
{
    GPtrArray *stacks = g_ptr_array_new();
    guint stride = model->samples->len / MOST_ORDINARY_SAMPLES + 1;

    for (guint i = 0; i < model->samples->len; i += stride) {
        bool is_ordinary = true;

        for (guint k = 0; is_ordinary && k < causes->len; k++)
            is_ordinary = !lies_in(sample_at(model, i), causes->pdata[k]);
        if (is_ordinary)
            g_ptr_array_add(stacks, (void *)sample_at(model, i)->stack);
    }
    return stacks;
}

static bool passes_through(const struct tl_stack *stack, const struct tl_frame *frame)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (stack->frames[depth] == frame)
            return true;
    }
    return false;
}

/* Of those that pass through `frame`, unless that is NULL. */
static const struct tl_stack *commonest(const GPtrArray *stacks, const struct tl_frame *frame)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const struct tl_stack *found = NULL;
    guint most = 0;

    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_stack *stack = stacks->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, stack)) + 1;

        g_hash_table_insert(counts, (void *)stack, GUINT_TO_POINTER(count));
        if (count > most && stack->caller && (!frame || passes_through(stack, frame))) {
            most = count;
            found = stack;
        }
    }
    return found;
}

static bool is_in_io_call(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *function = stack->frames[depth]->function;
        enum tl_wait_kind kind = tl_wait_kind_of_call(function + strspn(function, "_"));

        if (kind == TL_WAIT_POLL || kind == TL_WAIT_READ || kind == TL_WAIT_WRITE)
            return true;
    }
    return false;
}

static bool does_io(const GPtrArray *stacks)
{
    guint count = 0;

    for (guint i = 0; i < stacks->len; i++)
        count += is_in_io_call(stacks->pdata[i]);
    return count >= LEAST_IO_SHARE * stacks->len;
}

/* The stack of a thread that had called System.gc() and awaited this safepoint; or NULL. */
static const struct tl_stack *find_collection_call(const struct tl_model *model,
                                                   const struct tl_cause *cause)
{
    int64_t middle_ns = (cause->wait.begin_ns + cause->wait.end_ns) / 2;

    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];
        uint32_t index = tl_thread_find_wait(thread, middle_ns);

        if (thread->process != cause->thread->process || index == thread->wait_count)
            continue;

        struct tl_wait wait = tl_thread_wait(thread, index);

        if (wait.object == cause->wait.object && wait.begin_ns <= middle_ns && wait.stack->depth &&
            g_str_equal(wait.stack->frames[0]->function, "java.lang.Runtime.gc"))
            return wait.stack;
    }
    return NULL;
}

void tl_causes_place(const struct tl_model *model, const GPtrArray *causes)
{
    g_autoptr(GPtrArray) ordinary = NULL;

    for (guint i = 0; i < causes->len; i++) {
        struct tl_cause *cause = causes->pdata[i];

        if (cause->root == TL_ROOT_SAFEPOINT) {
            cause->stack = find_collection_call(model, cause);
            cause->place = cause->stack ? cause->stack->caller : NULL;
            continue;
        }
        if (cause->stack || cause->root == TL_ROOT_OTHER_REQUESTS || cause->root == TL_ROOT_IDLE)
            continue;

        g_autoptr(GPtrArray) stacks = stacks_of(model, cause);

        if (!stacks->len)
            continue;
        ordinary = ordinary ?: ordinary_stacks(model, causes);

        struct tl_hot_code code = tl_distinct_code(stacks, ordinary);

        /* One sample of a short stretch may have met anything. */
        if (!code.frame && stacks->len < TL_LEAST_NAMING_SAMPLES)
            continue;
        cause->stack = commonest(stacks, code.frame);
        cause->place = code.frame ?: cause->stack ? cause->stack->caller : NULL;
        cause->is_unusual_code = code.is_distinct;
        cause->does_io = does_io(stacks);
    }
}
