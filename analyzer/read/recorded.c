/* The events of our own recordings, as docs/recording-format.md lists them. */
#include "analyzer/common/kernel_names.h"
#include "reader.h"
#include "stored_fields.h"
#include "tails.h"
#include "window.h"

struct recorded {
    struct tl_tails *tails;
    GHashTable *pids;         /* by the tid of a live thread */
    GHashTable *thread_count; /* by pid */
    GHashTable *ended;        /* the pids whose known modules are those of a dead process */
    GHashTable *statements;   /* their texts, by id */
    GArray *frames;           /* struct tl_frame */
    bool orphans;             /* an address came from a process with no known modules */
};

static int32_t lookup(GHashTable *table, int32_t key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, GINT_TO_POINTER(key)));
}

static void store(GHashTable *table, int32_t key, int32_t value)
{
    if (value)
        g_hash_table_insert(table, GINT_TO_POINTER(key), GINT_TO_POINTER(value));
    else
        g_hash_table_remove(table, GINT_TO_POINTER(key));
}

/* A definition tells which process its trace belongs to. */
static void note_owner(struct tl_reader *reader, const struct tl_record *record, int32_t pid)
{
    const struct tl_trace *trace = tl_traces_at(reader->traces, record->trace);
    struct recorded *state = reader->state;

    if (tl_trace_is_program(trace))
        tl_tails_claim(state->tails, trace->original, pid);
}

static void on_process(struct tl_reader *reader, const struct tl_record *record,
                       struct tl_event *event G_GNUC_UNUSED)
{
    TL_DECLARE_FIELDS(process);

    note_owner(reader, record, process.pid);
    tl_symbols_forget_process(reader->symbols, process.pid);
}

static void on_module(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event G_GNUC_UNUSED)
{
    TL_DECLARE_FIELDS(module);
    struct tl_mapping mapping = {module.start, module.end, module.bias, module.path,
                                 module.build_id};

    note_owner(reader, record, module.pid);
    tl_symbols_map(reader->symbols, module.pid, &mapping);
}

static void on_frame(struct tl_reader *reader, const struct tl_record *record,
                     struct tl_event *event G_GNUC_UNUSED)
{
    TL_DECLARE_FIELDS(frame);

    tl_symbols_define_frame(reader->symbols, frame.id,
                            (struct tl_frame){frame.function, frame.file, frame.line,
                                              frame.language,
                                              .system = frame.origin != TL_ORIGIN_PROGRAM,
                                              .runtime = frame.origin == TL_ORIGIN_RUNTIME});
}

static void on_stack(struct tl_reader *reader, const struct tl_record *record,
                     struct tl_event *event)
{
    struct recorded *state = reader->state;
    TL_DECLARE_FIELDS(stack);

    note_owner(reader, record, stack.pid);
    state->orphans |= !tl_symbols_know_process(reader->symbols, stack.pid);
    g_array_set_size(state->frames, 0);
    for (uint32_t i = 0; i < stack.addresses.count; i++)
        tl_symbols_add_frames(reader->symbols, stack.pid, stack.addresses.items[i], state->frames);
    event->stack.id = stack.id;
    event->stack.depth = state->frames->len;
    event->stack.frames = (const struct tl_frame *)state->frames->data;
    tl_reader_emit(reader, event);
}

static void on_object(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    TL_COPY_FIELDS(object, &event->object);
    note_owner(reader, record, event->object.pid);
    if (!*event->object.name) {
        struct tl_variable variable =
            tl_symbols_find_variable(reader->symbols, event->object.pid, event->object.address);

        event->object.name = variable.name;
        event->object.variable = variable.family;
    }
    tl_reader_emit(reader, event);
}

static void on_thread(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    TL_COPY_FIELDS(thread, &event->thread);
    note_owner(reader, record, event->thread.pid);
    tl_reader_emit(reader, event);
}

static void on_statement(struct tl_reader *reader, const struct tl_record *record,
                         struct tl_event *event G_GNUC_UNUSED)
{
    struct recorded *state = reader->state;
    TL_DECLARE_FIELDS(statement);

    g_hash_table_insert(state->statements, g_memdup2(&statement.id, sizeof statement.id),
                        g_strdup(statement.text));
}

static void on_query(struct tl_reader *reader, const struct tl_record *record,
                     struct tl_event *event)
{
    const struct recorded *state = reader->state;
    TL_DECLARE_FIELDS(query);
    const char *text = g_hash_table_lookup(state->statements, &query.statement);

    event->span = (typeof(event->span)){.begin_ns = query.begin_ns,
                                        .end_ns = query.end_ns,
                                        .kind = TL_SPAN_QUERY,
                                        .stack = query.stack,
                                        .part = query.part,
                                        .gaps_ns = query.gaps_ns};
    event->span.name = text ? text : "(unknown statement)";
    tl_reader_emit(reader, event);
}

static void on_task_begin(struct tl_reader *reader, const struct tl_record *record,
                          struct tl_event *event)
{
    struct recorded *state = reader->state;
    TL_COPY_FIELDS(task_begin, &event->task);
    int32_t pid = event->task.pid, parent_pid = lookup(state->pids, event->task.parent_tid);

    /* Without scheduler data, a process can announce its own modules before it is noticed. */
    if (event->tid == pid && parent_pid && parent_pid != pid &&
        (lookup(state->ended, pid) || !tl_symbols_know_process(reader->symbols, pid)))
        tl_symbols_fork(reader->symbols, pid, parent_pid);
    store(state->ended, pid, false);
    if (!lookup(state->pids, event->tid))
        store(state->thread_count, pid, lookup(state->thread_count, pid) + 1);
    store(state->pids, event->tid, pid);
    tl_reader_emit(reader, event);
}

static void on_task_name(struct tl_reader *reader, const struct tl_record *record,
                         struct tl_event *event)
{
    struct recorded *state = reader->state;
    TL_DECLARE_FIELDS(task_name);

    event->name.text = task_name.name;
    event->name.exec = task_name.exec;
    if (event->name.exec)
        tl_tails_end_image(state->tails, lookup(state->pids, event->tid), event->time_ns);
    tl_reader_emit(reader, event);
}

static void on_task_end(struct tl_reader *reader, const struct tl_record *record,
                        struct tl_event *event)
{
    struct recorded *state = reader->state;
    TL_COPY_FIELDS(task_end, event);
    int32_t pid = lookup(state->pids, event->tid);

    if (pid) {
        store(state->pids, event->tid, 0);
        store(state->thread_count, pid, lookup(state->thread_count, pid) - 1);
        if (!lookup(state->thread_count, pid)) {
            tl_tails_end_image(state->tails, pid, event->time_ns);
            store(state->ended, pid, true);
        }
    }
    tl_reader_emit(reader, event);
}

static void on_block_reason(struct tl_reader *reader, const struct tl_record *record,
                            struct tl_event *event)
{
    TL_COPY_FIELDS(block_reason, &event->block_reason);
    event->block_reason.kind = tl_wait_kind_of_call(event->block_reason.name);
    tl_reader_emit(reader, event);
}

static void on_thread_clocks(struct tl_reader *reader, const struct tl_record *record,
                             struct tl_event *event)
{
    TL_COPY_FIELDS(thread_clocks, &event->cpu_clock);
    event->cpu_clock.polled = true;
    tl_reader_emit(reader, event);
}

static void on_calls(struct tl_reader *reader, const struct tl_record *record,
                     struct tl_event *event)
{
    TL_DECLARE_FIELDS(calls);
    const uint64_t *words = calls.words.items;

    event->span.kind = TL_SPAN_CALL;
    event->span.name = "";
    for (uint32_t i = 0; i + 3 <= calls.words.count; i += 3) {
        event->span.stack = (uint32_t)words[i];
        event->span.begin_ns = (int64_t)words[i + 1];
        event->span.end_ns = (int64_t)words[i + 2];
        tl_reader_emit(reader, event);
    }
}

static void on_heap(struct tl_reader *reader, const struct tl_record *record,
                    struct tl_event *event)
{
    TL_DECLARE_FIELDS(heap);

    event->tid = heap.pid;
    event->counter.name = "heap-bytes";
    event->counter.value = heap.bytes;
    tl_reader_emit(reader, event);
}

/* Only the first part's opening tells anything new. */
static void on_opening(struct tl_reader *reader, const struct tl_record *record G_GNUC_UNUSED,
                       struct tl_event *event)
{
    if (event->time_ns != reader->run->start_ns)
        reader->restated_ns = event->time_ns;
}

static void on_sched_switch(struct tl_reader *reader, const struct tl_record *record,
                            struct tl_event *event)
{
    event->switch_out.preempted = tl_task_state_is_runnable(record->values[0]);
    if (event->tid)
        tl_reader_emit(reader, event);
    event->type = TL_EVENT_SWITCH_IN;
    event->tid = record->values[1];
    if (event->tid)
        tl_reader_emit(reader, event);
}

/* An event without a thread is none that `--event` asked for, but perhaps a later version's. */
static void on_other_event(struct tl_reader *reader, const struct tl_record *record,
                           struct tl_event *event)
{
    TL_COPY_FIELDS(event, &event->span);
    event->span.kind = TL_SPAN_EVENT;
    event->span.begin_ns = event->span.end_ns = event->time_ns;
    if (tl_record_has(record, 0))
        tl_reader_emit(reader, event);
}

/* clang-format off */
/* Events that are delivered as they are stored: E(name, its type, its member of struct tl_event) */
#define PLAIN_EVENTS(E) \
    E(wait, TL_EVENT_WAIT, wait) \
    E(hold, TL_EVENT_HOLD, hold) \
    E(hold_sample, TL_EVENT_HOLD_SAMPLE, hold_sample) \
    E(wake, TL_EVENT_WAKE, wake) \
    E(tally, TL_EVENT_TALLY, tally) \
    E(sum, TL_EVENT_SUM, sum) \
    E(transfer, TL_EVENT_TRANSFER, transfer) \
    E(round_trips, TL_EVENT_ROUND_TRIPS, round_trips) \
    E(counter, TL_EVENT_COUNTER, counter) \
    E(loss, TL_EVENT_LOSS, loss) \
    E(sample, TL_EVENT_SAMPLE, sample) \
    E(pause, TL_EVENT_PAUSE, pause) \
    E(position, TL_EVENT_POSITION, position) \
    E(thread_label, TL_EVENT_THREAD_LABEL, label) \
    E(runtime, TL_EVENT_RUNTIME, runtime) \
    E(span, TL_EVENT_SPAN, span) \
    E(span_end, TL_EVENT_SPAN_END, span) \
    E(object_label, TL_EVENT_OBJECT_LABEL, object) \
    E(cpu_clock, TL_EVENT_CPU_CLOCK, cpu_clock) \
    E(task_found, TL_EVENT_TASK_FOUND, found) \
    E(scheduler_step, TL_EVENT_STEP, step) \
    E(switch_in, TL_EVENT_SWITCH_IN, switch_out) \
    E(switch_out, TL_EVENT_SWITCH_OUT, switch_out)

#define PLAIN_FUNCTION(name, type, member) \
    static void on_##name(struct tl_reader *reader, const struct tl_record *record, \
                          struct tl_event *event) \
    { \
        TL_COPY_FIELDS(name, &event->member); \
        tl_reader_emit(reader, event); \
    }
PLAIN_EVENTS(PLAIN_FUNCTION)

#define PLAIN_ROW(name, type, member) TL_STORED_ROW(name, type, on_##name),
static const struct tl_decoding_row rows[] = {
    PLAIN_EVENTS(PLAIN_ROW)
    TL_STORED_ROW(process, 0, on_process),
    TL_STORED_ROW(opening, 0, on_opening),
    TL_STORED_ROW(module, 0, on_module),
    TL_STORED_ROW(frame, 0, on_frame),
    TL_STORED_ROW(statement, 0, on_statement),
    TL_STORED_ROW(stack, TL_EVENT_STACK, on_stack),
    TL_STORED_ROW(object, TL_EVENT_OBJECT, on_object),
    TL_STORED_ROW(thread, TL_EVENT_THREAD, on_thread),
    TL_STORED_ROW(task_begin, TL_EVENT_TASK_BEGIN, on_task_begin),
    TL_STORED_ROW(task_name, TL_EVENT_TASK_NAME, on_task_name),
    TL_STORED_ROW(task_end, TL_EVENT_TASK_END, on_task_end),
    TL_STORED_ROW(block_reason, TL_EVENT_BLOCK_REASON, on_block_reason),
    TL_STORED_ROW(thread_clocks, TL_EVENT_CPU_CLOCK, on_thread_clocks),
    TL_STORED_ROW(heap, TL_EVENT_COUNTER, on_heap),
    TL_STORED_ROW(calls, TL_EVENT_SPAN, on_calls),
    TL_STORED_ROW(query, TL_EVENT_SPAN, on_query),
    TL_STORED_ROW(event, TL_EVENT_SPAN, on_other_event),
    {"sched_switch", TL_EVENT_SWITCH_OUT, on_sched_switch,
     {TL_RAW_NUMBER("prev_state"), TL_RAW_NUMBER("next_tid"), TL_NUMBER("prev_tid", tid)}},
    {"sched_waking", TL_EVENT_WAKING, NULL,
     {TL_NUMBER("tid", tid), TL_NUMBER("waker_tid", waking.waker_tid)}},
    /* This matches every provider's events, so it stays the last. Its fields are `event`'s. */
    {"*:*", TL_EVENT_SPAN, on_other_event,
     {TL_RAW_NUMBER("vtid"), TL_RAW_TEXT(TL_EVENT_NAME_FIELD), TL_RAW_TEXT(TL_ALL_FIELDS)}},
    {0},
};
/* clang-format on */

static void take_notice(struct tl_reader *reader, const struct tl_record *record)
{
    if (record->row == TL_NOTICE_STREAM_END)
        tl_tails_end_stream(((struct recorded *)reader->state)->tails, record);
}

static void attribute_loss(struct tl_reader *reader, uint32_t trace, struct tl_event *loss)
{
    tl_tails_attribute(((struct recorded *)reader->state)->tails, reader, trace, loss);
}

static bool read_streams(struct tl_reader *reader, const char *prefix, bool *orphans,
                         GError **error)
{
    static const struct tl_dialect dialect = {rows, take_notice, attribute_loss};
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) thread_count = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ended = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) statements =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct tl_frame));
    struct recorded state = {tl_tails_create(), pids,   thread_count, ended,
                             statements,        frames, false};

    reader->dialect = &dialect;
    reader->state = &state;

    bool read = tl_reader_run(reader, prefix, error);

    if (read)
        tl_tails_report(state.tails, reader);
    tl_tails_destroy(state.tails);
    reader->state = NULL;
    *orphans = state.orphans;
    return read;
}

bool tl_read_recorded(struct tl_reader *reader, GError **error)
{
    bool orphans;

    if (!reader->run->is_window)
        return read_streams(reader, "", &orphans, error);

    struct tl_window_filter *filter =
        tl_window_filter_create(reader->run->start_ns, reader->handler, reader->context);
    struct tl_reader filtered = *reader;

    filtered.handler = tl_window_filter_take;
    filtered.context = filter;

    bool read = read_streams(&filtered, "", &orphans, error);

    tl_window_filter_destroy(filter);
    return read;
}

bool tl_resolve_recorded(struct tl_reader *reader, GError **error)
{
    bool orphans;

    reader->handler = tl_ignore_event;
    if (!read_streams(reader, TL_DEFINITIONS_CHANNEL, &orphans, error))
        return false;
    if (!orphans)
        return true;
    /* A forked child may be using its parent's modules, and only the other streams tell whose. */
    tl_symbols_forget_processes(reader->symbols);
    return tl_read_recorded(reader, error);
}
