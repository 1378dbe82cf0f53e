/*
 * What stands in for a scheduler source with `none`: the threads that /proc lists from time to
 * time, and how long each has run and queued. A thread that lives between two looks is known only
 * to the wrappers.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/capture/source.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <unistd.h>

/* Looks are spaced so that they take 4% of a core, unless that would make them too rare. */
#define REST_PER_LOOK 25
#define LONGEST_REST_NS TL_SECOND_NS

/* All are 0 where the kernel keeps none. */
struct clocks {
    int64_t cpu_ns, queued_ns, stays;
    int64_t at_ns;
};

struct polled_tasks {
    int64_t next_ns, last_cost_ns;
    bool began;
};

static void write_clocks(struct tl_capture *capture, struct tl_task *task, const char *status,
                         struct clocks clocks)
{
    task->cpu_ns = clocks.cpu_ns;
    task->queued_ns = clocks.queued_ns;
    TL_CTF_WRITE(capture->ctf, ((struct tl_place){TL_STREAM_POLLED, clocks.at_ns}), thread_clocks,
                 .tid = task->tid, .cpu_ns = clocks.cpu_ns, .queued_ns = clocks.queued_ns,
                 .sleeps = tl_procfs_number(status, TL_STATUS_SLEEPS, 0),
                 .preemptions = tl_procfs_number(status, TL_STATUS_PREEMPTIONS, 0),
                 .runnable = !task->blocked, .since_ns = task->seen_ns);
}

static struct clocks read_clocks(pid_t pid, pid_t tid)
{
    g_autofree char *text = tl_procfs_read(pid, tid, "schedstat");
    struct clocks clocks = {.at_ns = tl_now_ns()};
    char *at = text;

    if (text) {
        clocks.cpu_ns = g_ascii_strtoll(at, &at, 10);
        clocks.queued_ns = g_ascii_strtoll(at, &at, 10);
        clocks.stays = g_ascii_strtoll(at, &at, 10);
    }
    return clocks;
}

/* Returns false for a thread that has not run since the last look, and so has done nothing new. */
static bool look_at_thread(struct tl_capture *capture, struct tl_place place, pid_t pid, pid_t tid)
{
    struct tl_task *task = tl_roster_find(capture->roster, tid);
    struct clocks clocks = read_clocks(pid, tid);

    if (task && clocks.cpu_ns && clocks.cpu_ns == task->cpu_ns &&
        clocks.queued_ns == task->queued_ns) {
        task->seen_ns = place.time_ns;
        return false;
    }

    g_autofree char *status = tl_procfs_read(pid, tid, "status");
    g_autofree char *name = tl_procfs_read(pid, tid, "comm");
    const char *state = tl_procfs_value(status, "\nState:");
    bool dead = !state || strchr("ZX", *state);

    if (!name || !state || (dead && !task))
        return true;
    if (!task)
        task = tl_roster_begin(capture->roster, place, pid, tid, -1);
    if (!g_str_equal(g_strchomp(name), task->name))
        tl_roster_name(capture->roster, place, task, name, false);
    tl_task_leave_core(task, -1, !dead && *state != 'R');
    /* A thread that is running has counted more by the time that it is found asleep. */
    if (task->blocked || dead)
        clocks = read_clocks(pid, tid);
    if (clocks.cpu_ns && !task->paused)
        write_clocks(capture, task, status, clocks);
    if (!dead)
        task->seen_ns = place.time_ns;
    return true;
}

static void look_at_process(struct tl_capture *capture, struct tl_place place, pid_t pid,
                            GHashTable *known, GQueue *pending)
{
    g_autoptr(GArray) tids = tl_procfs_list_threads(pid);

    for (unsigned i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        g_autoptr(GArray) children =
            look_at_thread(capture, place, pid, tid) ? tl_procfs_list_children(pid, tid) : NULL;

        for (unsigned j = 0; children && j < children->len; j++) {
            void *child = GINT_TO_POINTER(g_array_index(children, pid_t, j));

            if (g_hash_table_add(known, child))
                g_queue_push_tail(pending, child);
        }
    }
}

static void look(struct tl_capture *capture, int64_t now_ns)
{
    struct tl_place place = {TL_STREAM_POLLED, now_ns};
    g_autoptr(GHashTable) known = tl_roster_living_processes(capture->roster, true);
    GQueue pending = G_QUEUE_INIT;
    GHashTableIter each;

    g_hash_table_iter_init(&each, known);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        g_queue_push_tail(&pending, pid);
    for (void *pid; (pid = g_queue_pop_head(&pending));)
        look_at_process(capture, place, GPOINTER_TO_INT(pid), known, &pending);

    g_autoptr(GList) all = tl_roster_list(capture->roster);

    for (GList *item = all; item; item = item->next) {
        struct tl_task *task = item->data;

        if (task->seen_ns != now_ns)
            tl_roster_end(capture->roster, place, task);
    }
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_NONE && tl_procfs_is_ours();
}

static bool start(void *state G_GNUC_UNUSED, struct tl_capture *capture,
                  GError **error G_GNUC_UNUSED)
{
    capture->reads_clocks = read_clocks(getpid(), getpid()).stays > 0;
    return true;
}

/* What the clocks counted before is not the recording's. */
static void join(void *state G_GNUC_UNUSED, struct tl_capture *capture)
{
    look(capture, capture->start_ns);
}

static void begin_program(struct polled_tasks *self, struct tl_capture *capture)
{
    struct tl_place place = {TL_STREAM_POLLED, capture->start_ns};
    g_autofree char *name = g_path_get_basename(capture->command[0]);

    if (self->began || capture->options->pid)
        return;
    self->began = true;
    tl_roster_name(capture->roster, place,
                   tl_roster_begin(capture->roster, place, capture->pid, capture->pid, 0), name,
                   true);
}

static void poll_tasks(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct polled_tasks *self = state;
    int64_t cpu_before_ns = tl_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);

    if (now_ns < self->next_ns)
        return;
    begin_program(self, capture);
    look(capture, now_ns);

    int64_t cost_ns = tl_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;

    /* A single slow look may be due to steal time, so the cheaper of the last two counts. */
    self->next_ns = now_ns + MIN(REST_PER_LOOK * MIN(cost_ns, self->last_cost_ns), LONGEST_REST_NS);
    self->last_cost_ns = cost_ns;
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    begin_program(state, capture);
    look(capture, now_ns);
}

/* The program is not reaped until after this, so its last CPU clock can still be read. */
static void stop(void *state, struct tl_capture *capture)
{
    begin_program(state, capture);
    look(capture, capture->end_ns);
}

const struct tl_source tl_polled_tasks_source = {
    sizeof(struct polled_tasks), .wanted = wanted,         .start = start, .join = join,
    .poll = poll_tasks,          .checkpoint = checkpoint, .stop = stop};
