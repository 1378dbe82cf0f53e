#include "opening.h"

#include "stored.h"
#include "tracer/shared/decode.h"

#include <threadlane/recording.h>

/* Events about a thread can still come for this long after its end. */
#define ENDED_FOR_NS INT64_C(2000000000)
/* A program that never ends its spans must not fill the memory. */
#define MOST_OPEN_SPANS 64
/* Nor one that keeps renaming a thread. */
#define MOST_DESCRIPTIONS 8

/* The kinds of event of which the last one about a thread holds, in the order of their writing. */
enum fact {
    FACT_BEGIN,
    FACT_THREAD,
    FACT_PROGRAM,
    FACT_NAME,
    FACT_CLOCKS,
    FACT_COUNT
};

struct thread {
    int32_t tid, pid;
    int64_t introduced_ns, ended_ns;
    struct tl_stored_record *facts[FACT_COUNT];
    GQueue descriptions;   /* struct tl_stored_record: other definitions of it or its process */
    GQueue spans;          /* struct tl_stored_record, outermost first */
    uint64_t deeper_spans; /* those that are open beyond the limit */
    GHashTable *counters;  /* the last reading by name, or NULL */
    GList link;
};

struct tl_opening {
    GHashTable *by_tid;
    GQueue threads; /* by birth, so that a creator comes first */
    GHashTable *machine_counters;
    bool has_stepped_down;
};

static GHashTable *create_counters(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct tl_opening *tl_opening_create(void)
{
    struct tl_opening *self = g_new0(struct tl_opening, 1);

    self->by_tid = g_hash_table_new(NULL, NULL);
    self->machine_counters = create_counters();
    return self;
}

static void forget(struct tl_opening *self, struct thread *thread)
{
    g_hash_table_remove(self->by_tid, GINT_TO_POINTER(thread->tid));
    g_queue_unlink(&self->threads, &thread->link);
    for (int i = 0; i < FACT_COUNT; i++)
        g_free(thread->facts[i]);
    g_queue_clear_full(&thread->descriptions, g_free);
    g_queue_clear_full(&thread->spans, g_free);
    g_clear_pointer(&thread->counters, g_hash_table_unref);
    g_free(thread);
}

void tl_opening_destroy(struct tl_opening *self)
{
    while (self->threads.head)
        forget(self, self->threads.head->data);
    g_hash_table_unref(self->by_tid);
    g_hash_table_unref(self->machine_counters);
    g_free(self);
}

static struct thread *find(const struct tl_opening *self, int32_t tid)
{
    return g_hash_table_lookup(self->by_tid, GINT_TO_POINTER(tid));
}

/* The kernel's and the wrappers' events are read apart, so only their times tell their order. */
static struct thread *introduce(struct tl_opening *self, int32_t tid, int32_t pid, int64_t time_ns)
{
    struct thread *thread = find(self, tid);

    if (thread && thread->ended_ns && time_ns >= thread->ended_ns) {
        forget(self, thread);
        thread = NULL;
    }
    if (!thread) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){tid, pid, .link.data = thread};
        g_hash_table_insert(self->by_tid, GINT_TO_POINTER(tid), thread);
        g_queue_push_tail_link(&self->threads, &thread->link);
    }
    thread->introduced_ns = MAX(thread->introduced_ns, time_ns);
    return thread;
}

static void note(struct thread *thread, enum fact fact, enum tl_record_type type,
                 const uint8_t *payload, size_t size)
{
    if (!thread)
        return;
    g_free(thread->facts[fact]);
    thread->facts[fact] = tl_stored_record_create(type, payload, size);
}

static void note_name(struct tl_opening *self, const uint8_t *payload, size_t size)
{
    struct tl_task_name_record name = TL_DECODE(task_name, payload);
    struct thread *thread = find(self, name.tid);

    if (thread && name.exec) {
        g_clear_pointer(&thread->facts[FACT_NAME], g_free);
        g_queue_clear_full(&thread->spans, g_free);
    }
    note(thread, name.exec ? FACT_PROGRAM : FACT_NAME, TL_RECORD_task_name, payload, size);
}

/* Such a definition begins with the id of the thread or process. */
static void note_description(struct tl_opening *self, enum tl_record_type type,
                             const uint8_t *payload, size_t size)
{
    struct thread *thread = find(self, TL_DECODE(task_end, payload).tid);

    if (!thread)
        return;
    g_queue_push_tail(&thread->descriptions, tl_stored_record_create(type, payload, size));
    if (thread->descriptions.length <= MOST_DESCRIPTIONS)
        return;

    GList *oldest = thread->descriptions.head;

    while (((const struct tl_stored_record *)oldest->data)->type != type)
        oldest = oldest->next;
    g_free(oldest->data);
    g_queue_delete_link(&thread->descriptions, oldest);
}

static void note_span(struct tl_opening *self, const uint8_t *payload, size_t size)
{
    struct tl_span_record span = TL_DECODE(span, payload);
    struct thread *thread = span.end_ns ? NULL : find(self, span.tid);

    if (thread && thread->spans.length < MOST_OPEN_SPANS)
        g_queue_push_tail(&thread->spans, tl_stored_record_create(TL_RECORD_span, payload, size));
    else if (thread)
        thread->deeper_spans++;
}

static void end_span(struct thread *thread)
{
    if (thread && thread->deeper_spans)
        thread->deeper_spans--;
    else if (thread)
        g_free(g_queue_pop_tail(&thread->spans));
}

static void note_counter(struct tl_opening *self, enum tl_record_type type, const uint8_t *payload,
                         size_t size)
{
    struct tl_plain_counter_record counter = TL_DECODE(plain_counter, payload);
    struct thread *thread = find(self, counter.tid);

    if (thread && !thread->counters)
        thread->counters = create_counters();
    if (thread || !counter.tid)
        g_hash_table_insert(thread ? thread->counters : self->machine_counters,
                            g_strdup(counter.name), tl_stored_record_create(type, payload, size));
}

void tl_opening_observe(struct tl_opening *self, int64_t time_ns, enum tl_record_type type,
                        const uint8_t *payload, size_t size)
{
    if (type == TL_RECORD_task_begin) {
        struct tl_task_begin_record begin = TL_DECODE(task_begin, payload);

        note(introduce(self, begin.tid, begin.pid, time_ns), FACT_BEGIN, type, payload, size);
    } else if (type == TL_RECORD_thread) {
        struct tl_thread_record thread = TL_DECODE(thread, payload);

        note(introduce(self, thread.tid, thread.pid, time_ns), FACT_THREAD, type, payload, size);
    } else if (type == TL_RECORD_task_end) {
        struct thread *thread = find(self, TL_DECODE(task_end, payload).tid);

        if (thread && time_ns >= thread->introduced_ns)
            thread->ended_ns = time_ns;
    } else if (type == TL_RECORD_task_name) {
        note_name(self, payload, size);
    } else if (type == TL_RECORD_thread_clocks) {
        note(find(self, TL_DECODE(thread_clocks, payload).tid), FACT_CLOCKS, type, payload, size);
    } else if (type == TL_RECORD_span) {
        note_span(self, payload, size);
    } else if (type == TL_RECORD_span_end) {
        end_span(find(self, TL_DECODE(span_end, payload).tid));
    } else if (type == TL_RECORD_scheduler_step) {
        self->has_stepped_down = TL_DECODE(scheduler_step, payload).down;
    } else if (type == TL_RECORD_plain_counter || type == TL_RECORD_counter ||
               type == TL_RECORD_wide_counter) {
        note_counter(self, type, payload, size);
    } else if (tl_record_classes[type].is_definition) {
        note_description(self, type, payload, size);
    }
}

int32_t tl_opening_find_pid(const struct tl_opening *self, int32_t tid)
{
    const struct thread *thread = find(self, tid);

    return thread ? thread->pid : 0;
}

void tl_opening_sweep(struct tl_opening *self, int64_t now_ns)
{
    for (GList *link = self->threads.head, *next; link; link = next) {
        struct thread *thread = link->data;

        next = link->next;
        if (thread->ended_ns && now_ns - thread->ended_ns > ENDED_FOR_NS)
            forget(self, thread);
    }
}

static void write_stored(struct tl_ctf *ctf, struct tl_place place,
                         const struct tl_stored_record *record)
{
    if (record)
        tl_ctf_write_encoded(ctf, place, record->type, record->payload, record->size);
}

static void write_counters(struct tl_ctf *ctf, struct tl_place place, GHashTable *counters)
{
    g_autoptr(GList) all = counters ? g_hash_table_get_values(counters) : NULL;

    for (const GList *link = all; link; link = link->next)
        write_stored(ctf, place, link->data);
}

/* A task has no core until its first switch, and none at all without scheduler data. */
static void write_state(const struct tl_roster *roster, struct tl_place place,
                        const struct tl_task *task)
{
    const struct tl_pause_note *latest =
        g_hash_table_lookup(roster->process_commands, GINT_TO_POINTER(task->pid));

    if (task->cpu >= 0)
        TL_CTF_WRITE(roster->ctf, place, task_found, task->tid, !task->blocked, task->cpu);
    if (task->blocked && task->reason && !task->paused)
        TL_CTF_WRITE(roster->ctf, place, block_reason, task->tid, task->reason, task->reason_stack);
    if (latest)
        TL_CTF_WRITE(roster->ctf, place, pause, TL_PAUSE_PROCESS, task->tid, place.time_ns,
                     latest->command & TL_COMMAND_PAUSES);
    if (task->paused_itself)
        TL_CTF_WRITE(roster->ctf, place, pause, TL_PAUSE_THREAD, task->tid, place.time_ns, true);
}

static void write_thread(const struct tl_roster *roster, struct tl_place place,
                         const struct thread *thread)
{
    const struct tl_task *task = tl_roster_find(roster, thread->tid);

    if (thread->facts[FACT_BEGIN]) {
        struct tl_task_begin_record begin =
            TL_DECODE(task_begin, thread->facts[FACT_BEGIN]->payload);

        begin.preexisting = true;
        tl_ctf_write_record(roster->ctf, place, TL_RECORD_task_begin, &begin);
    }
    for (int i = FACT_BEGIN + 1; i < FACT_COUNT; i++)
        write_stored(roster->ctf, place, thread->facts[i]);
    for (const GList *link = thread->descriptions.head; link; link = link->next)
        write_stored(roster->ctf, place, link->data);
    for (const GList *span = thread->spans.head; span; span = span->next)
        write_stored(roster->ctf, place, span->data);
    write_counters(roster->ctf, place, thread->counters);
    if (task)
        write_state(roster, place, task);
}

void tl_opening_write(const struct tl_opening *self, const struct tl_roster *roster,
                      int64_t time_ns)
{
    struct tl_place place = {TL_STREAM_POLLED, time_ns};

    if (roster->run_command & TL_COMMAND_PAUSES)
        TL_CTF_WRITE(roster->ctf, place, pause, TL_PAUSE_RUN, 0, time_ns, true);
    if (self->has_stepped_down)
        TL_CTF_WRITE(roster->ctf, place, scheduler_step, true);
    write_counters(roster->ctf, place, self->machine_counters);
    for (const GList *link = self->threads.head; link; link = link->next) {
        const struct thread *thread = link->data;

        if (!thread->ended_ns)
            write_thread(roster, place, thread);
    }
}
