/*
 * Every stored event, defined once. These lists give the tracer its structures, LTTng tracepoints
 * and CTF metadata, and give the analyzer its decoding and the members of `struct tl_event`.
 * docs/recording-format.md says what each field means.
 *
 * The reader finds fields by name, and one that an older recording lacks reads as 0 or "".
 */
#pragma once

// clang-format off
#define TL_FIELDS_process(F) F(I32, pid)
#define TL_FIELDS_module(F) \
    F(I32, pid) F(U64, start) F(U64, end) F(U64, bias) F(TEXT, path) F(TEXT, build_id)
#define TL_FIELDS_stack(F) F(I32, pid) F(U32, id) F(ADDRESSES, addresses)
#define TL_FIELDS_object(F) \
    F(I32, pid) F(U32, id) F(ENUM(tl_object_kind, TL_OBJECT_KIND_COUNT), kind) F(U64, address) \
    F(U32, made_at) F(U64, shared_key) F(TEXT, name)
#define TL_FIELDS_object_label(F) F(I32, pid) F(U32, id) F(TEXT, name)
#define TL_FIELDS_thread(F) \
    F(TID, tid) F(I32, pid) F(I32, creator_tid) F(NS, begin_ns) F(U32, routine) \
    F(U32, created_at) F(BOOL, tracer)
#define TL_FIELDS_wait(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(WAIT_KIND, kind) \
    F(ENUM(tl_outcome, TL_OUTCOME_COUNT), outcome) F(U32, object) F(U32, stack) F(U64, value) \
    F(BOOL, endless)
#define TL_FIELDS_hold(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(NS, held_ns) F(U32, count) F(U32, object) \
    F(U32, taken_at) F(U32, released_at) F(FLAGS, flags)
#define TL_FIELDS_hold_sample(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(U32, release_ns) F(U32, count) F(U32, object) \
    F(U32, taken_at) F(FLAGS, flags)
#define TL_FIELDS_wake(F) F(TID, tid) F(NS, at_ns) F(U32, object) F(U32, stack) F(U32, count)
#define TL_FIELDS_tally(F) \
    F(TID, tid) F(WAIT_KIND, kind) F(U32, object) F(U32, stack) F(U64, count) F(U64, bytes) \
    F(NS, time_ns)
#define TL_FIELDS_sum(F) \
    F(TID, tid) F(ENUM(tl_sum_kind, TL_SUM_KIND_COUNT), kind) F(U32, stack) F(U64, count) \
    F(U64, amount) F(NS, time_ns)
#define TL_FIELDS_calls(F) F(TID, tid) F(ADDRESSES, words)
#define TL_FIELDS_heap(F) F(I32, pid) F(AMOUNT, bytes)
#define TL_FIELDS_transfer(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(WAIT_KIND, kind) \
    F(ENUM(tl_transfer_interface, TL_TRANSFER_INTERFACE_COUNT), interface) F(U32, object) \
    F(U32, stack) F(U64, bytes)
#define TL_FIELDS_task_name(F) F(TID, tid) F(TEXT, name) F(BOOL, exec)
#define TL_FIELDS_task_end(F) F(TID, tid)
#define TL_FIELDS_cpu_clock(F) \
    F(TID, tid) F(NS, cpu_ns) F(NS, queued_ns) F(U32, sleeps) F(U32, preemptions)
#define TL_FIELDS_span(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(SPAN_KIND, kind) F(U32, stack) F(TEXT, name)
#define TL_FIELDS_span_end(F) F(TID, tid) F(NS, end_ns) F(SPAN_KIND, kind)
#define TL_FIELDS_statement(F) F(U64, id) F(TEXT, text)
#define TL_FIELDS_query(F) \
    F(TID, tid) F(NS, begin_ns) F(NS, end_ns) F(U32, gaps_ns) \
    F(ENUM(tl_query_part, TL_QUERY_PART_COUNT), part) F(U32, stack) F(U64, statement)
#define TL_FIELDS_round_trips(F) \
    F(TID, tid) F(U32, listener) F(NS, begin_ns) F(NS, end_ns) F(FLAGS, flags) F(NS, base_ns) \
    F(ADDRESSES, earlier)
#define TL_FIELDS_loss(F) \
    F(NS, begin_ns) F(NS, end_ns) F(U64, count) \
    F(ENUM(tl_loss_source, TL_LOSS_SCHEDULER + 1), source) F(I32, pid)
#define TL_FIELDS_frame(F) \
    F(U64, id) F(ENUM(tl_frame_origin, TL_ORIGIN_COUNT), origin) F(U32, line) F(TEXT, language) \
    F(TEXT, function) F(TEXT, file)
#define TL_FIELDS_position(F) F(TID, tid) F(NS, at_ns) F(U32, stack)
#define TL_FIELDS_thread_label(F) F(TID, tid) F(TEXT, name)
#define TL_FIELDS_runtime(F) \
    F(I32, pid) F(ENUM(tl_runtime_kind, TL_RUNTIME_KIND_COUNT), kind) F(TEXT, version) \
    F(TEXT, obstacle)

/* What the wrappers or the recorder write: E(name, whether it goes to the definitions channel) */
#define TL_WRAPPER_EVENTS(E) \
    E(process, true) \
    E(module, true) \
    E(stack, true) \
    E(object, true) \
    E(object_label, true) \
    E(thread, true) \
    E(wait, false) \
    E(hold, false) \
    E(wake, false) \
    E(tally, false) \
    E(sum, false) \
    E(calls, false) \
    E(heap, false) \
    E(transfer, false) \
    E(task_name, false) \
    E(task_end, false) \
    E(cpu_clock, false) \
    E(span, false) \
    E(span_end, false) \
    E(statement, true) \
    E(query, false) \
    E(loss, false) \
    E(hold_sample, false) \
    E(round_trips, false) \
    E(frame, true) \
    E(position, false) \
    E(thread_label, true) \
    E(runtime, true)

#define TL_FIELDS_task_begin(F) F(TID, tid) F(I32, pid) F(I32, parent_tid) F(BOOL, preexisting)
#define TL_FIELDS_task_found(F) F(TID, tid) F(BOOL, runnable) F(CPU, cpu)
#define TL_FIELDS_switch_in(F) F(TID, tid)
#define TL_FIELDS_switch_out(F) F(TID, tid) F(BOOL, preempted)
#define TL_FIELDS_block_reason(F) F(TID, tid) F(TEXT, name) F(U32, stack)
#define TL_FIELDS_thread_clocks(F) TL_FIELDS_cpu_clock(F) F(BOOL, runnable) F(NS, since_ns)
#define TL_FIELDS_sample(F) F(TID, tid) F(U32, stack)
#define TL_FIELDS_scheduler_step(F) F(BOOL, down)
#define TL_FIELDS_pause(F) \
    F(ENUM(tl_pause_scope, 0), scope) F(TID, tid) F(NS, at_ns) F(BOOL, paused)
#define TL_FIELDS_opening(F) F(NS, at_ns)
#define TL_FIELDS_event(F) F(TID, tid) F(TEXT, name) F(TEXT, fields)
/* A counter is stored in three layouts, and all are read as the second. */
#define TL_FIELDS_plain_counter(F) F(TID, tid) F(TEXT, name) F(AMOUNT, value)
#define TL_FIELDS_counter(F) TL_FIELDS_plain_counter(F) F(FLAGS, flags)
#define TL_FIELDS_wide_counter(F) TL_FIELDS_plain_counter(F) F(U32, flags)
/* These two have the names that LTTng's kernel tracer uses. The reader takes only a few fields. */
#define TL_FIELDS_sched_switch(F) \
    F(TEXT, prev_comm) F(I32, prev_tid) F(I32, prev_prio) F(I32, prev_state) \
    F(TEXT, next_comm) F(I32, next_tid) F(I32, next_prio)
#define TL_FIELDS_sched_waking(F) \
    F(TEXT, comm) F(TID, tid) F(I32, prio) F(I32, target_cpu) F(I32, waker_tid)

/* What only the recorder writes: E(name, its name in the trace) */
#define TL_RECORDER_EVENTS(E) \
    E(task_begin, "threadlane:task_begin") \
    E(task_found, "threadlane:task_found") \
    E(switch_in, "threadlane:switch_in") \
    E(switch_out, "threadlane:switch_out") \
    E(block_reason, "threadlane:block_reason") \
    E(thread_clocks, "threadlane:thread_clocks") \
    E(sample, "threadlane:sample") \
    E(scheduler_step, "threadlane:scheduler_step") \
    E(pause, "threadlane:pause") \
    E(opening, "threadlane:opening") \
    E(event, "threadlane:event") \
    E(plain_counter, "threadlane:counter") \
    E(counter, "threadlane:counter") \
    E(wide_counter, "threadlane:counter") \
    E(sched_switch, "sched_switch") \
    E(sched_waking, "sched_waking")

/*
 * The types of fields. Each is: how it is stored, how it is read, its C type in the analyzer, and
 * the first number that is out of range and reads as 0, if any.
 * A COMMON field is read into the member of that name which every `struct tl_event` has.
 */
#define TL_TYPE_TID              I32,       COMMON, int32_t,           0
#define TL_TYPE_CPU              I32,       COMMON, int32_t,           0
#define TL_TYPE_I32              I32,       NUMBER, int32_t,           0
#define TL_TYPE_U32              U32,       NUMBER, uint32_t,          0
#define TL_TYPE_U64              U64,       NUMBER, uint64_t,          0
#define TL_TYPE_NS               U64,       NUMBER, int64_t,           0
#define TL_TYPE_AMOUNT           U64,       NUMBER, int64_t,           0
#define TL_TYPE_BOOL             U8,        NUMBER, bool,              0
#define TL_TYPE_FLAGS            U8,        NUMBER, uint32_t,          0
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TL_TYPE_ENUM(tag, count) U8,        NUMBER, enum tag,          count
#define TL_TYPE_TEXT             TEXT,      TEXT,   const char *,      0
#define TL_TYPE_ADDRESSES        ADDRESSES, LIST,   struct tl_numbers, 0
#define TL_TYPE_WAIT_KIND TL_TYPE_ENUM(tl_wait_kind, TL_WAIT_KIND_COUNT)
#define TL_TYPE_SPAN_KIND TL_TYPE_ENUM(tl_span_kind, TL_SPAN_KIND_COUNT)
// clang-format on

/* `TL_APPLY(macro, name, TL_TYPE_##type)` calls a macro with a name and its type's four parts. */
#define TL_APPLY(macro, ...) macro(__VA_ARGS__)
