/*
 * The events of LTTng's stock pthread wrapper, which traces every request, acquisition and release.
 * A request is a wait if another thread held the mutex at any time before the answer.
 *
 * A release is stamped after the real unlock, and the one inside a condition wait is not seen at
 * all. So a hold ends at the next acquisition if that comes first.
 */
#include <errno.h>

#include "foreign.h"

enum {
    FIELD_MUTEX,
    FIELD_STATUS,
    FIELD_VTID,
    FIELD_VPID,
    FIELD_PROCNAME,
};

struct request {
    int32_t tid;
    int64_t begin_ns;
    bool contended;
};

struct mutex {
    uint64_t address;
    int32_t pid;
    uint32_t id;
    int32_t owner;  /* or 0 */
    uint32_t depth; /* above 1 for a recursive one */
    int64_t taken_ns;
    GArray *requests;         /* struct request, not yet answered */
    GHashTable *acquisitions; /* a count by tid */
};

static guint hash_mutex(const void *pointer)
{
    const struct mutex *mutex = pointer;

    return g_int64_hash(&mutex->address) * 31 + mutex->pid;
}

static gboolean same_mutex(const void *first, const void *second)
{
    const struct mutex *a = first, *b = second;

    return a->address == b->address && a->pid == b->pid;
}

static void destroy_mutex(void *pointer)
{
    struct mutex *mutex = pointer;

    g_array_unref(mutex->requests);
    g_hash_table_unref(mutex->acquisitions);
    g_free(mutex);
}

GHashTable *tl_mutexes_create(void)
{
    return g_hash_table_new_full(hash_mutex, same_mutex, destroy_mutex, NULL);
}

static struct mutex *define_mutex(struct tl_reader *reader, const struct mutex *key, int32_t pid,
                                  int64_t time_ns)
{
    struct tl_foreign *foreign = reader->state;
    struct mutex *mutex = g_memdup2(key, sizeof(*key));
    struct tl_variable variable = tl_symbols_find_variable(reader->symbols, pid, key->address);

    mutex->id = g_hash_table_size(foreign->mutexes) + 1;
    mutex->requests = g_array_new(false, false, sizeof(struct request));
    mutex->acquisitions = g_hash_table_new(NULL, NULL);
    g_hash_table_add(foreign->mutexes, mutex);

    g_autofree char *number = g_strdup_printf("mutex %u", mutex->id);
    struct tl_event event = {.type = TL_EVENT_OBJECT,
                             .time_ns = time_ns,
                             .object = {.id = mutex->id,
                                        .kind = TL_OBJECT_MUTEX,
                                        .name = variable.name ? variable.name : number,
                                        .variable = variable.family}};

    tl_reader_emit(reader, &event);
    return mutex;
}

/* Also sets the event's thread. NULL where the trace does not tell which that is. */
static struct mutex *find_mutex(struct tl_reader *reader, const struct tl_record *record,
                                struct tl_event *event)
{
    struct tl_foreign *foreign = reader->state;
    int32_t on_core = tl_foreign_cpu(foreign, event->cpu)->tid;

    event->tid = tl_record_has(record, FIELD_VTID) ? (int32_t)record->values[FIELD_VTID] : on_core;
    if (event->tid <= 0) {
        foreign->anonymous_locks = true;
        return NULL;
    }

    struct tl_foreign_task *task = tl_foreign_task(foreign, event->tid);

    if (!task->pid)
        task->pid = record->values[FIELD_VPID];
    /* LTTng-UST remembers a thread's first name, whereas the kernel's is up to date. */
    tl_foreign_mention(reader, event, event->tid,
                       *task->name ? "" : tl_record_text(record, FIELD_PROCNAME));
    if (!task->locks) {
        struct tl_event met = {.type = TL_EVENT_THREAD,
                               .time_ns = event->time_ns,
                               .tid = task->tid,
                               .cpu = event->cpu,
                               .thread = {.pid = task->pid, .begin_ns = event->time_ns}};

        task->locks = reader->run->contention = true;
        tl_reader_emit(reader, &met);
    }

    /* Without a pid, only per-process buffers keep the addresses of two processes apart. */
    struct mutex key = {
        .address = record->values[FIELD_MUTEX],
        .pid = task->pid ? task->pid
                         : -(int32_t)tl_traces_at(reader->traces, record->trace)->original};
    struct mutex *mutex = g_hash_table_lookup(foreign->mutexes, &key);

    return mutex ? mutex : define_mutex(reader, &key, task->pid, event->time_ns);
}

/* Marks the requests of other threads as contended, and returns whether there are any. */
static bool keeps_others_waiting(struct mutex *mutex, int32_t holder)
{
    bool any = false;

    for (guint i = 0; i < mutex->requests->len; i++) {
        struct request *request = &g_array_index(mutex->requests, struct request, i);

        if (request->tid != holder)
            any = request->contended = true;
    }
    return any;
}

static void end_hold(struct tl_reader *reader, struct mutex *mutex, uint32_t flags)
{
    struct tl_event event = {.type = TL_EVENT_HOLD,
                             .time_ns = reader->time_ns,
                             .tid = mutex->owner,
                             .cpu = -1,
                             .hold = {.begin_ns = mutex->taken_ns,
                                      .end_ns = reader->time_ns,
                                      .held_ns = reader->time_ns - mutex->taken_ns,
                                      .count = 1,
                                      .object = mutex->id,
                                      .flags = flags}};

    if (mutex->owner && keeps_others_waiting(mutex, mutex->owner))
        tl_reader_emit(reader, &event);
    mutex->owner = 0;
    mutex->depth = 0;
}

static void end_request(struct tl_reader *reader, struct mutex *mutex, guint index,
                        enum tl_outcome outcome)
{
    const struct request *request = &g_array_index(mutex->requests, struct request, index);
    struct tl_event event = {.type = TL_EVENT_WAIT,
                             .time_ns = reader->time_ns,
                             .tid = request->tid,
                             .cpu = -1,
                             .wait = {.begin_ns = request->begin_ns,
                                      .end_ns = reader->time_ns,
                                      .kind = TL_WAIT_LOCK,
                                      .outcome = outcome,
                                      .object = mutex->id}};

    if (request->contended)
        tl_reader_emit(reader, &event);
    g_array_remove_index_fast(mutex->requests, index);
}

static bool find_request(const struct mutex *mutex, int32_t tid, guint *index)
{
    for (*index = 0; *index < mutex->requests->len; ++*index)
        if (g_array_index(mutex->requests, struct request, *index).tid == tid)
            return true;
    return false;
}

void tl_mutex_request(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    struct mutex *mutex = find_mutex(reader, record, event);
    struct request request = {.tid = event->tid, .begin_ns = event->time_ns};
    guint stale;

    if (!mutex)
        return;
    /* The answer to an earlier request was lost, so its length is unknown. */
    if (find_request(mutex, event->tid, &stale))
        g_array_remove_index_fast(mutex->requests, stale);
    g_array_append_val(mutex->requests, request);
}

void tl_mutex_acquire(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    struct mutex *mutex = find_mutex(reader, record, event);
    bool acquired = record->values[FIELD_STATUS] == 0 || record->values[FIELD_STATUS] == EOWNERDEAD;
    void *tid = GINT_TO_POINTER(event->tid);
    guint request;

    if (!mutex)
        return;
    if (acquired && mutex->owner != event->tid)
        end_hold(reader, mutex, 0);
    if (find_request(mutex, event->tid, &request))
        end_request(reader, mutex, request, acquired ? TL_OUTCOME_DONE : TL_OUTCOME_FAILED);
    if (!acquired)
        return;
    if (mutex->depth++ == 0)
        mutex->taken_ns = event->time_ns;
    mutex->owner = event->tid;
    g_hash_table_insert(
        mutex->acquisitions, tid,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(mutex->acquisitions, tid)) + 1));
}

void tl_mutex_release(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    struct mutex *mutex = find_mutex(reader, record, event);

    if (mutex && record->values[FIELD_STATUS] == 0 && mutex->owner == event->tid &&
        --mutex->depth == 0)
        end_hold(reader, mutex, 0);
}

static void finish_mutex(void *pointer, void *same G_GNUC_UNUSED, void *context)
{
    struct tl_reader *reader = context;
    struct mutex *mutex = pointer;
    GHashTableIter walk;
    void *tid, *count;

    end_hold(reader, mutex, TL_HOLD_UNFINISHED);
    while (mutex->requests->len > 0)
        end_request(reader, mutex, 0, TL_OUTCOME_UNFINISHED);
    for (g_hash_table_iter_init(&walk, mutex->acquisitions);
         g_hash_table_iter_next(&walk, &tid, &count);) {
        struct tl_event event = {
            .type = TL_EVENT_TALLY,
            .time_ns = reader->time_ns,
            .tid = GPOINTER_TO_INT(tid),
            .cpu = -1,
            .tally = {.kind = TL_WAIT_LOCK, .object = mutex->id, .count = GPOINTER_TO_SIZE(count)}};

        tl_reader_emit(reader, &event);
    }
}

void tl_mutexes_finish(struct tl_reader *reader)
{
    g_hash_table_foreach(((struct tl_foreign *)reader->state)->mutexes, finish_mutex, reader);
}
