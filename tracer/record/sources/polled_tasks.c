/*
 * What stands in for a scheduler source with `none`: the threads that /proc lists from time to
 * time, and their CPU clocks. A thread that lives between two looks is known only to the wrappers.
 */
#include "tracer/record/clock.h"
#include "tracer/record/procfs.h"
#include "tracer/record/roster.h"
#include "tracer/record/source.h"

/* Looks are spaced so that they take at most a fiftieth of a core. */
#define REST_PER_LOOK 50

struct polled_tasks {
    int64_t next_ns;
    bool began;
};

static void look_at_thread(struct tl_capture *capture, struct tl_place place, pid_t pid, pid_t tid)
{
    g_autofree char *name = tl_procfs_read(pid, tid, "comm");
    g_autofree char *times = tl_procfs_read(pid, tid, "schedstat");
    char state = tl_procfs_state(pid, tid);
    struct tl_task *task = tl_roster_find(capture->roster, tid);
    bool dead = !state || state == 'Z' || state == 'X';
    int64_t cpu_ns = times ? g_ascii_strtoll(times, NULL, 10) : 0;

    if (!name || (dead && !task))
        return;
    if (!task)
        task = tl_roster_begin(capture->roster, place, pid, tid, -1);
    if (!dead)
        task->seen_ns = place.time_ns;
    if (!g_str_equal(g_strchomp(name), task->name))
        tl_roster_name(capture->roster, place, task, name, false);
    if (cpu_ns > task->cpu_ns && !task->paused) {
        task->cpu_ns = cpu_ns;
        tl_ctf_write_record(capture->ctf, place, TL_RECORD_cpu_clock,
                            &(struct tl_cpu_clock_record){tid, cpu_ns});
    }
}

static void look_at_process(struct tl_capture *capture, struct tl_place place, pid_t pid,
                            GHashTable *known, GQueue *pending)
{
    g_autoptr(GArray) tids = tl_procfs_list_threads(pid);

    for (unsigned i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        g_autoptr(GArray) children = tl_procfs_list_children(pid, tid);

        look_at_thread(capture, place, pid, tid);
        for (unsigned j = 0; j < children->len; j++) {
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
    self->next_ns =
        now_ns + REST_PER_LOOK * (tl_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
}

/* The program is not reaped until after this, so its last CPU clock can still be read. */
static void stop(void *state, struct tl_capture *capture)
{
    begin_program(state, capture);
    look(capture, capture->end_ns);
}

const struct tl_source tl_polled_tasks_source = {sizeof(struct polled_tasks), .wanted = wanted,
                                                 .poll = poll_tasks, .stop = stop};
