/* glibc takes a condition's mutex again out of sight. Blocking there is contention on that mutex.
 */
#include "analyzer/builder/settle/settle.h"
#include "links.h"

/* With no switch seen, a woken waiter is taken to have met a mutex that stays held this long. */
#define WAKE_UP_NS 100000

/* When a condition wait turned into a wait for its mutex, or TL_UNMEASURED if it never did. */
static int64_t relock_time(const struct tl_builder *builder, const struct tl_stored_thread *thread,
                           const struct tl_stored_wait *wait, uint32_t *sched_event)
{
    const struct tl_stored_object *mutex =
        g_hash_table_lookup(builder->objects_by_id, GUINT_TO_POINTER(wait->value));
    const struct tl_stored_hold *hold = mutex ? tl_holds_last_awaited(mutex, thread, wait) : NULL;
    int64_t wake_ns = wait->end_ns - (int64_t)wait->latency_ns;
    bool first = true;

    if (!hold)
        return TL_UNMEASURED;
    if (!tl_run_saw_switches(builder->model->base.run))
        return wait->waker && hold->end_ns - wake_ns > WAKE_UP_NS ? wake_ns : TL_UNMEASURED;
    tl_sched_advance(thread, sched_event, wait->begin_ns);
    for (struct tl_block block; tl_block_next(thread, sched_event, wait->end_ns, &block);
         first = false) {
        /* A block that is stated again where a pause ends is no second one. */
        bool again = !first && !tl_pauses_contain(thread->base.pauses, block.out_ns - 1);

        if (wait->waker ? block.out_ns > wake_ns : again)
            return block.out_ns < hold->end_ns ? block.out_ns : TL_UNMEASURED;
    }
    return TL_UNMEASURED;
}

static void split_conditions(struct tl_builder *builder, struct tl_stored_thread *thread)
{
    g_autoptr(tl_rows) added = tl_rows_create(sizeof(struct tl_stored_wait));
    uint32_t sched_event = 0;

    for (guint i = 0; i < thread->waits->len; i++) {
        struct tl_stored_wait *wait = tl_stored_wait_at(thread, i);
        struct tl_context_key key = tl_builder_context_at(builder, wait->context)->key;

        if (key.kind != TL_WAIT_CONDITION)
            continue;
        int64_t relock_ns = relock_time(builder, thread, wait, &sched_event);

        if (relock_ns <= wait->begin_ns || relock_ns >= wait->end_ns)
            continue;
        struct tl_context_key lock = {
            .object = wait->value,
            .stack = key.stack,
            .kind = TL_WAIT_LOCK,
            .endless = key.endless,
            .flags = key.flags == TL_OUTCOME_UNFINISHED ? TL_OUTCOME_UNFINISHED : TL_OUTCOME_DONE};
        struct tl_stored_wait relock = {.begin_ns = relock_ns,
                                        .end_ns = wait->end_ns,
                                        .context = tl_builder_context(builder, lock)->index};

        tl_rows_append(added, &relock, 1);
        wait->latency_ns = MAX((int64_t)wait->latency_ns - (wait->end_ns - relock_ns), 0);
        wait->end_ns = relock_ns;
        if (key.flags == TL_OUTCOME_UNFINISHED) {
            key.flags = TL_OUTCOME_DONE;
            wait->context = tl_builder_context(builder, key)->index;
        }
    }
    tl_waits_insert(thread, added);
}

void tl_waits_split_conditions(struct tl_builder *builder)
{
    GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++)
        split_conditions(builder, threads->pdata[i]);
}
