/*
 * The scheduler times every block, but only one that lasts until the recorder's next look has a
 * stack. A briefer one, for a futex or for no known reason, is taken to be like the nearest that
 * was looked at. The holder is the thread that the kernel names as the waker.
 */
#include "analyzer/builder/settle/settle.h"
#include "clues.h"

#include <threadlane/analyzer/code.h>

/* Looks are 10 ms apart. A block of this length had one of its own, if it could have any. */
#define UNSEEN_BLOCK_NS 25000000
/* A clue says nothing about what its thread did longer before or after. */
#define REACH_NS 100000000
#define CLUES_SEARCHED 64

static const struct tl_clue *clue_at(const struct tl_clues *clues, uint32_t index)
{
    return &g_array_index(clues->list, struct tl_clue, index);
}

struct search {
    const struct tl_stored_thread *thread;
    int64_t from_ns, to_ns;
    const struct tl_suspect *suspect; /* or NULL for any */
    bool looks_only;
};

static bool suits(const struct search *search, const struct tl_clue *clue)
{
    if (search->looks_only && clue->source != TL_CLUE_LOOK)
        return false;
    /* A look knows too few registers to unwind every function. */
    if (search->suspect)
        return clue->suspect == search->suspect && clue->function &&
               (clue->source != TL_CLUE_LOOK || tl_stack_function(clue->stack));
    return search->looks_only || (clue->suspect && clue->suspect->object &&
                                  clue->suspect->row->kind == TL_OBJECT_LIBC_LOCK);
}

static int64_t distance_ns(const struct search *search, const struct tl_clue *clue)
{
    return MAX(MAX(search->from_ns - clue->time_ns, clue->time_ns - search->to_ns), 0);
}

static const struct tl_clue *find_nearest(const struct tl_clues *clues, struct search search)
{
    const struct tl_clue *nearest = NULL;
    uint32_t after;

    TL_BISECT(after, clues->list->len,
              (TL_COMPARE(clue_at(clues, after)->thread->base.index, search.thread->base.index)
                   ?: TL_COMPARE(clue_at(clues, after)->time_ns, search.from_ns)) >= 0);
    for (int step = -1; step <= 1; step += 2) {
        uint32_t i = after - (step < 0);

        for (int left = CLUES_SEARCHED; left && i < clues->list->len; left--, i += step) {
            const struct tl_clue *clue = clue_at(clues, i);

            if (clue->thread != search.thread ||
                distance_ns(&search, clue) > (nearest ? distance_ns(&search, nearest) : REACH_NS))
                break;
            if (suits(&search, clue)) {
                nearest = clue;
                break;
            }
        }
    }
    return nearest;
}

/* Which lock the block was for; or NULL. */
static struct tl_suspect *find_lock(struct tl_clues *clues, const struct tl_stored_thread *thread,
                                    const struct tl_block *block)
{
    const struct tl_context *reason = tl_builder_context_at(clues->builder, block->reason);
    struct search search = {thread, block->out_ns, block->in_ns, .looks_only = true};

    if (tl_reason_is_mmap_lock(reason))
        return tl_clues_suspect(clues, thread, tl_catalogue_mmap_lock(), NULL);
    if (reason->call && reason->key.kind != TL_WAIT_FUTEX && reason->key.kind != TL_WAIT_LOCK)
        return NULL;

    const struct tl_clue *clue = find_nearest(clues, search);

    if (clue && distance_ns(&search, clue) == 0)
        return clue->suspect;
    /* Without the wrappers, it could as well be for a mutex or a condition. */
    if (!thread->base.process->wrapped || !block->resumed ||
        block->in_ns - block->out_ns > UNSEEN_BLOCK_NS)
        return NULL;
    search.looks_only = false;
    clue = clue ?: find_nearest(clues, search);
    /* The address space's lock is no futex. */
    if (!clue || !clue->suspect ||
        (reason->call && clue->suspect->row->kind != TL_OBJECT_LIBC_LOCK))
        return NULL;
    return clue->suspect;
}

static uint32_t find_stack(const struct tl_clues *clues, struct search search)
{
    const struct tl_clue *clue = find_nearest(clues, search);

    return clue ? clue->stack_id : 0;
}

/* A page fault can be anywhere, so no sample of a call tells where one was; only a look does. */
static uint32_t find_waiter(const struct tl_clues *clues, struct search search, const char *call)
{
    bool may_be_fault = call ? g_str_has_prefix(call, "page_fault")
                             : search.suspect->row == tl_catalogue_mmap_lock();

    if (!may_be_fault)
        return find_stack(clues, search);
    search.suspect = NULL;
    search.looks_only = true;

    const struct tl_clue *clue = find_nearest(clues, search);

    return clue && (!call || distance_ns(&search, clue) == 0) ? clue->stack_id : 0;
}

static void add_hold(const struct tl_clues *clues, const struct tl_suspect *suspect,
                     const struct tl_block *block)
{
    struct tl_builder *builder = clues->builder;
    const struct tl_stored_thread *waker = tl_builder_context_at(builder, block->waker)->thread;
    struct tl_stored_object *object = suspect->object;

    if (!waker || waker->base.process != suspect->process)
        return;

    struct search search = {waker, block->out_ns, block->waking_ns, .suspect = suspect};
    struct tl_context_key key = {.thread = waker->draft->serial,
                                 .object = object->draft->id,
                                 .stack = find_stack(clues, search),
                                 .kind = TL_WAIT_LOCK,
                                 .flags = TL_HOLD_TAKEN_EARLY | TL_HOLD_WHOLE_STACK};
    /* Holds are still on the events' clock. */
    int64_t end_ns = (int64_t)((uint64_t)block->waking_ns + (uint64_t)builder->origin_ns);
    struct tl_stored_hold hold = {end_ns, end_ns, tl_builder_context(builder, key)->index, 1, 1};

    if (!object->holds)
        object->holds = tl_rows_create(sizeof hold);
    tl_rows_append(object->holds, &hold, 1);
}

/* The context of a wait for the block's lock, or 0 if it was for none. */
static uint32_t explain_block(struct tl_clues *clues, const struct tl_stored_thread *thread,
                              const struct tl_block *block)
{
    struct tl_suspect *suspect = find_lock(clues, thread, block);

    if (!suspect || !suspect->object)
        return 0;

    const struct tl_context *reason = tl_builder_context_at(clues->builder, block->reason);
    struct search search = {thread, block->out_ns, block->in_ns, .suspect = suspect};
    struct tl_context_key key = {.object = suspect->object->draft->id,
                                 .stack = find_waiter(clues, search, reason->call),
                                 .call = reason->key.call,
                                 .kind = TL_WAIT_LOCK,
                                 .flags = block->resumed ? TL_OUTCOME_DONE : TL_OUTCOME_UNFINISHED};

    add_hold(clues, suspect, block);
    return tl_builder_context(clues->builder, key)->index;
}

/* Whether the wait is this block and nothing more, as opposed to a wrapped call. */
static bool is_kernels_wait(const struct tl_builder *builder, const struct tl_stored_wait *wait,
                            const struct tl_block *block)
{
    return wait->begin_ns == block->out_ns &&
           (!wait->context || tl_builder_context_at(builder, wait->context)->call);
}

static void add_thread_waits(struct tl_clues *clues, struct tl_stored_thread *thread)
{
    g_autoptr(tl_rows) added = tl_rows_create(sizeof(struct tl_stored_wait));
    uint32_t sched_event = 0, next = 0;

    for (struct tl_block block; tl_block_next(thread, &sched_event, thread->base.end_ns, &block);) {
        while (next < thread->waits->len && tl_stored_wait_at(thread, next)->end_ns <= block.out_ns)
            next++;

        struct tl_stored_wait *known =
            next < thread->waits->len ? tl_stored_wait_at(thread, next) : NULL;
        struct tl_stored_wait wait = {.begin_ns = block.out_ns,
                                      .end_ns =
                                          MIN(block.in_ns, known ? known->begin_ns : INT64_MAX)};

        if (wait.end_ns > wait.begin_ns) {
            wait.context = explain_block(clues, thread, &block);
            if (wait.context)
                tl_rows_append(added, &wait, 1);
        } else if (known && is_kernels_wait(clues->builder, known, &block)) {
            known->context = explain_block(clues, thread, &block) ?: known->context;
        }
    }
    tl_waits_insert(thread, added);
}

void tl_hidden_waits_add(struct tl_clues *clues)
{
    const GPtrArray *threads = clues->builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++)
        add_thread_waits(clues, threads->pdata[i]);
}
