/* A lock that an interpreter holds whenever it runs the program's code, such as CPython's GIL. */
#include "lock_suspects.h"

#include <threadlane/analyzer/profile.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"

/* A sample inside a hold that others waited for. */
static bool holds_up_others(const struct tl_object *lock, const struct tl_sample *sample)
{
    uint32_t after;

    TL_BISECT(after, lock->hold_count, tl_object_hold(lock, after).begin_ns > sample->time_ns);
    if (after == 0)
        return false;

    struct tl_hold hold = tl_object_hold(lock, after - 1);

    return hold.thread == sample->thread && sample->time_ns < hold.end_ns;
}

/* A hold is named by where it ended, which for one that ends in I/O is not where it computed. */
static struct tl_hot_code find_code_of_holders(const struct tl_diagnosis *diagnosis,
                                               const struct tl_lock *lock)
{
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);
    struct tl_wait_cursor waits = {.selection = diagnosis->selection};
    struct tl_sample_cursor samples = {.selection = diagnosis->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&waits, &selected);) {
        if (selected.wait.object && selected.wait.object->family == lock->family)
            g_hash_table_insert(by_process, (void *)selected.thread->process,
                                (void *)selected.wait.object);
    }
    for (const struct tl_sample *sample; (sample = tl_sample_next(&samples));) {
        const struct tl_object *object = g_hash_table_lookup(by_process, sample->thread->process);

        if (object && tl_stack_has_language(sample->stack) && holds_up_others(object, sample))
            g_ptr_array_add(stacks, (void *)sample->stack);
    }
    return tl_hottest_code(stacks);
}

/* Where all of a holder's Python is the standard library's, its caller can be a C function. */
static char *describe_python_holder(const struct tl_sites *holders)
{
    const struct tl_stack *stack =
        holders->by_caller->len ? g_array_index(holders->by_caller, struct tl_site, 0).stack : NULL;

    for (uint32_t depth = 0; stack && depth < stack->depth && !stack->caller->language; depth++) {
        if (stack->frames[depth]->language)
            return tl_frame_describe(stack->frames[depth]);
    }
    return tl_sites_describe(holders);
}

bool tl_explain_interpreter_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                                 struct tl_finding *finding)
{
    if (lock->family->kind != TL_OBJECT_INTERPRETER_LOCK)
        return false;

    struct tl_hot_code code = find_code_of_holders(diagnosis, lock);
    g_autofree char *holder =
        code.frame ? tl_frame_describe(code.frame) : describe_python_holder(&lock->holders);
    bool is_blocked = tl_states_ns(lock->holder_state_ns, tl_state_blocks) >
                      tl_states_ns(lock->holder_state_ns, tl_state_is_runnable);

    finding->kind = is_blocked ? TL_FINDING_BLOCKING_UNDER_LOCK : TL_FINDING_SERIALIZATION;
    if (is_blocked) {
        g_autofree char *blocker = tl_sites_describe(&lock->holders);

        finding->message = g_strdup_printf(
            "For %s of that its holder was blocked in native code, mostly under %s.",
            TL_PART(tl_states_ns(lock->holder_state_ns, tl_state_blocks), lock->wait_ns), blocker);
        finding->advice = g_strdup_printf(
            "Have the native code under %s release the GIL while it blocks.", blocker);
        return true;
    }
    finding->place = code.frame ?: finding->place;
    finding->message =
        code.frame ? g_strdup_printf("Only its holder runs Python code, and %s of that was %s.",
                                     TL_PART(code.share, 1), holder)
                   : g_strdup_printf("Only its holder runs Python code, mostly %s.", holder);
    finding->advice = g_strdup_printf("More threads will not help: run %s in several processes, "
                                      "or in native code that releases the GIL.",
                                      holder);
    return true;
}
