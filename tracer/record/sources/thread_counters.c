/*
 * Each thread's counters, from perf.
 *
 * A thread's own counter can be opened only once it exists, so it misses the first moments. One
 * that all threads inherit misses nothing, and the difference is written for no thread.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/counters/gauge.h"
#include "tracer/record/counters/readings.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <signal.h>

enum {
    QUIET_RING_DIVISOR = 16
};

struct watch {
    pid_t pid, tid;
    bool paused; /* at the last look */
    struct tl_gauge gauges[TL_MAX_COUNTERS];
    struct tl_meter meters[TL_MAX_COUNTERS];
};

struct thread_counters {
    uint32_t set;
    struct tl_look_timer timer;
    GHashTable *threads;  /* struct watch, by tid */
    GPtrArray *ancestors; /* struct watch: the inherited ones */
    int64_t attributed[TL_MAX_COUNTERS];
    struct tl_meter rest[TL_MAX_COUNTERS];
    int failure; /* the errno for a living thread that could not be watched */
    bool estimated;
};

static struct watch *open_watch(struct thread_counters *self, pid_t pid, pid_t tid, unsigned flags)
{
    struct watch *watch = g_new(struct watch, 1);

    *watch = (struct watch){.pid = pid, .tid = tid};
    TL_EACH_COUNTER (i, self->set) {
        if (!tl_gauge_open(&watch->gauges[i], tl_counter_rows[i].perf_type,
                           tl_counter_rows[i].number, tid, flags) &&
            errno != ESRCH && errno != ENOENT)
            self->failure = errno;
    }
    return watch;
}

static void close_watch(void *pointer)
{
    struct watch *watch = pointer;

    for (int i = 0; i < TL_MAX_COUNTERS; i++)
        tl_gauge_close(&watch->gauges[i]);
    g_free(watch);
}

static void watch_thread(struct thread_counters *self, pid_t pid, pid_t tid, unsigned flags)
{
    if (!g_hash_table_contains(self->threads, GINT_TO_POINTER(tid)))
        g_hash_table_insert(self->threads, GINT_TO_POINTER(tid), open_watch(self, pid, tid, flags));
}

static void read_thread(struct thread_counters *self, struct watch *watch,
                        const struct tl_look *look)
{
    const struct tl_task *task = tl_roster_find(look->capture->roster, watch->tid);
    struct tl_look own = {look->capture, look->time_ns, look->collected && !watch->paused};

    watch->paused = task && task->paused;
    TL_EACH_COUNTER (i, self->set) {
        struct tl_meter *meter = &watch->meters[i];

        self->attributed[i] -= meter->raw;
        tl_meter_take(meter, &own, i, watch->tid,
                      tl_gauge_read(&watch->gauges[i], &self->estimated));
        self->attributed[i] += meter->raw;
    }
}

/* The totals are read first, so that a running thread never makes the rest seem larger. */
static void read_all(struct thread_counters *self, const struct tl_look *look)
{
    int64_t totals[TL_MAX_COUNTERS] = {0};
    GHashTableIter each;

    for (unsigned j = 0; j < self->ancestors->len; j++) {
        const struct watch *ancestor = self->ancestors->pdata[j];

        TL_EACH_COUNTER (i, self->set) {
            int64_t count = tl_gauge_read(&ancestor->gauges[i], &self->estimated);

            totals[i] += MAX(count, 0);
        }
    }
    g_hash_table_iter_init(&each, self->threads);
    for (struct watch *watch; g_hash_table_iter_next(&each, NULL, (void **)&watch);) {
        bool gone = tgkill(watch->pid, watch->tid, 0) != 0 && errno == ESRCH;

        read_thread(self, watch, look);
        if (gone)
            g_hash_table_iter_remove(&each);
    }
    TL_EACH_COUNTER (i, self->set)
        tl_meter_take(&self->rest[i], look, i, 0, MAX(totals[i] - self->attributed[i], 0));
}

static void handle_birth(void *state, struct tl_capture *capture G_GNUC_UNUSED,
                         const struct tl_perf_record *record)
{
    const struct tl_perf_fork *body = (const void *)record->body;

    if (record->type == PERF_RECORD_FORK)
        watch_thread(state, (pid_t)body->pid, (pid_t)body->tid, 0);
}

static bool wanted(const struct tl_capture *capture)
{
    return tl_counters_from(capture->options->counters, TL_ORIGIN_THREAD) != 0;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct thread_counters *self = state;
    /* Each birth wakes the recorder at once. */
    struct tl_perf_request births = {TL_PERF_RECORDS(.task = true, .wakeup_watermark = 1),
                                     .ring_divisor = QUIET_RING_DIVISOR, .handler = handle_birth,
                                     .state = self};

    self->set = tl_counters_from(capture->options->counters, TL_ORIGIN_THREAD);
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, close_watch);
    self->ancestors = g_ptr_array_new_with_free_func(close_watch);
    return capture->scheduler == TL_SOURCE_NONE || tl_perf_open(capture->perf, &births, error);
}

static void begin(void *state, struct tl_capture *capture)
{
    struct thread_counters *self = state;
    struct tl_look look = {capture, .time_ns = tl_now_ns()};
    unsigned flags = capture->options->pid ? 0 : TL_COUNT_FROM_EXEC;
    g_autoptr(GArray) tids =
        capture->options->pid
            ? tl_procfs_list_threads(capture->pid)
            : g_array_append_val(g_array_new(false, false, sizeof(pid_t)), capture->pid);

    for (unsigned i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);

        watch_thread(self, capture->pid, tid, flags);
        g_ptr_array_add(self->ancestors,
                        open_watch(self, capture->pid, tid, flags | TL_COUNT_DESCENDANTS));
    }
    TL_EACH_COUNTER (i, self->set)
        tl_meter_take(&self->rest[i], &look, i, 0, 0);
}

static void poll_threads(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct thread_counters *self = state;
    struct tl_look look = {capture, .time_ns = now_ns};
    g_autoptr(GList) all =
        capture->scheduler == TL_SOURCE_NONE ? tl_roster_list(capture->roster) : NULL;

    for (GList *item = all; item; item = item->next) {
        const struct tl_task *task = item->data;

        watch_thread(self, task->pid, task->tid, 0);
    }
    if (tl_look_is_due(&self->timer, capture, now_ns, &look.collected))
        read_all(self, &look);
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct thread_counters *self = state;

    read_all(self, &(struct tl_look){capture, now_ns, !self->timer.paused});
}

static void stop(void *state, struct tl_capture *capture)
{
    struct thread_counters *self = state;

    read_all(self, &(struct tl_look){capture, capture->end_ns, !self->timer.paused});
    if (self->failure)
        tl_capture_lacks(capture, "Some threads have no counters of their own: %s.",
                         g_strerror(self->failure));
    if (self->estimated)
        tl_capture_lacks(capture, "The CPU's counters had to take turns, so their counts are "
                                  "estimates; ask for fewer at a time.");
}

static void clear(void *state)
{
    struct thread_counters *self = state;

    g_hash_table_unref(self->threads);
    g_ptr_array_unref(self->ancestors);
}

const struct tl_source tl_thread_counters_source = {
    sizeof(struct thread_counters), .wanted = wanted,         .start = start, .begin = begin,
    .poll = poll_threads,           .checkpoint = checkpoint, .stop = stop,   .clear = clear};
