/* Turns what the collectors keep in the threads' slots into records. */
#include "reader.h"

#include <threadlane/recording.h>

struct reading {
    struct tl_shared *shared;
    int32_t tid;
    uint64_t end_ns;
    struct tl_sum open_call; /* the innermost so far; its `begin_ns` is 0 if there is none */
};

static void write_sum(void *context, struct tl_sum sum)
{
    const struct reading *reading = context;
    if (sum.count || sum.amount || sum.time_ns)
        tl_shared_write(reading->shared, TL_RECORD_sum,
                        &(struct tl_sum_record){sum.tid, sum.kind, sum.stack, sum.count, sum.amount,
                                                sum.time_ns});
}

static void write_call(void *context, struct tl_sum call)
{
    const struct reading *reading = context;
    if (call.begin_ns != 0)
        tl_shared_write(reading->shared, TL_RECORD_span,
                        &(struct tl_span_record){reading->tid, call.begin_ns, call.end_ns,
                                                 TL_SPAN_CALL, call.stack, ""});
}

/* Ends a call that never returned. Its own time stops at `left_ns`, where a callee's begins. */
static void end_open_call(struct reading *reading, uint64_t left_ns)
{
    const struct tl_sum *call = &reading->open_call;
    if (call->begin_ns == 0)
        return;
    write_call(reading, *call);
    write_sum(reading, (struct tl_sum){
                           .tid = reading->tid,
                           .kind = TL_SUM_CALLS,
                           .stack = call->stack,
                           .amount = call->open_depth ? 0 : reading->end_ns - call->begin_ns,
                           .time_ns = left_ns - MIN(left_ns, call->begin_ns + call->callees_ns)});
}

static void take_open_call(void *context, struct tl_sum call)
{
    struct reading *reading = context;
    if (call.begin_ns == 0 || call.begin_ns > reading->end_ns)
        return;
    end_open_call(reading, call.begin_ns);
    reading->open_call = call;
    reading->open_call.end_ns = reading->end_ns;
}

void tl_shared_collect_sums(struct tl_shared *shared, struct tl_thread_slot *slot, uint64_t end_ns,
                            bool is_gone)
{
    static tl_sum_visitor *const visitors[TL_CHAIN_COUNT] = {[TL_CHAIN_CALLS] = write_sum,
                                                             [TL_CHAIN_OPEN_CALLS] = take_open_call,
                                                             [TL_CHAIN_ENDED_CALLS] = write_call,
                                                             [TL_CHAIN_HEAP] = write_sum};
    struct reading reading = {.shared = shared, .tid = slot->tid, .end_ns = end_ns};
    for (int chain = 0; chain < TL_CHAIN_COUNT; chain++)
        tl_layout_visit_sums(shared->layout, slot->chains[chain], is_gone, visitors[chain],
                             &reading);
    end_open_call(&reading, end_ns);

    struct tl_shared_process *process = tl_shared_find_process(shared, slot->pid);
    if (is_gone && slot->heap_bytes != 0 && slot->begin_ns >= process->image_ns) {
        process->ended_heap_bytes += slot->heap_bytes;
        shared->has_heaps = true;
    }
}

static void state_heap(void *pid, void *value, void *shared)
{
    struct tl_shared_process *process = value;
    /* The threads are read one after another, so a block can seem freed before it was made. */
    uint64_t bytes = MAX((int64_t)(process->ended_heap_bytes + process->running_heap_bytes), 0);
    if (bytes != process->stated_heap_bytes)
        tl_shared_write(shared, TL_RECORD_heap,
                        &(struct tl_heap_record){GPOINTER_TO_INT(pid), bytes});
    process->stated_heap_bytes = bytes;
    process->running_heap_bytes = 0;
}

void tl_shared_state_heaps(struct tl_shared *shared)
{
    uint32_t slot_count = tl_layout_count_slots(shared->layout);
    for (uint32_t i = 0; i < slot_count; i++) {
        const struct tl_thread_slot *slot = &shared->layout->threads[i];
        if (slot->heap_bytes == 0)
            continue;
        tl_shared_find_process(shared, slot->pid)->running_heap_bytes += slot->heap_bytes;
        shared->has_heaps = true;
    }
    if (shared->has_heaps)
        g_hash_table_foreach(shared->processes, state_heap, shared);
}

void tl_shared_list_unmatched(const struct tl_shared *shared, GPtrArray *sentences)
{
    for (int i = 0; i < TL_MAX_CALL_GLOBS; i++) {
        const struct tl_call_glob *glob = &shared->options.call_rules.globs[i];
        g_autofree char *text = g_utf8_make_valid(glob->text, -1);
        if (shared->layout->call_rules.globs[i].has_matched)
            continue;
        if (glob->use == TL_GLOB_MODULE)
            g_ptr_array_add(
                sentences, g_strdup_printf("No instrumented function ran in a module that matches "
                                           "'%s'. Compile it with -finstrument-functions, and give "
                                           "its file name to --instrument.",
                                           text));
        else if (glob->use == TL_GLOB_INCLUDE)
            g_ptr_array_add(sentences,
                            g_strdup_printf("No instrumented function that ran matches '%s'. Names "
                                            "are qualified, have no parameters, and need a binary "
                                            "that is not stripped.",
                                            text));
    }
}
