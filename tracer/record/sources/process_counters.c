/*
 * The counters of the program's processes, from /proc.
 *
 * The kernel adds a child's counts to its parent's when it is reaped. The part that was already
 * written for the child is taken off again. The rest stays with the parent, so the total is right
 * even for processes that live between two looks.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/counters/readings.h"
#include "tracer/record/system/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    STAT_PARENT = 4,
    STAT_IGNORED_SIGNALS = 33,
    TEXT_BYTES = 2048,
};

struct figure {
    struct tl_meter meter;
    int64_t reading; /* the kernel's, at this look; negative if there is none */
    int64_t seen;    /* how much of the kernel's count has been written, for it or its children */
    int64_t owed, late; /* of children that vanished at this look, and at the one before */
};

struct process {
    pid_t pid, parent_pid;
    pid_t living_tid; /* a main thread that has ended shows no memory */
    /* Kept open: they never come to mean another process, and a zombie's `io` cannot be opened. */
    int stat_fd, io_fd;
    bool gone, ignores_children;
    bool paused, was_paused; /* all of its threads, at this look and at the last */
    struct figure figures[TL_MAX_COUNTERS];
};

struct process_counters {
    uint32_t set, written;
    struct tl_look_timer timer;
    GPtrArray *processes; /* parents before their children */
    GHashTable *by_pid;
};

static int open_file(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);

    return open(path, O_RDONLY | O_CLOEXEC);
}

static char *read_file(int fd)
{
    char text[TEXT_BYTES];
    ssize_t length = pread(fd, text, sizeof text, 0);

    return length > 0 ? g_strndup(text, length) : NULL;
}

static void destroy_process(void *pointer)
{
    struct process *process = pointer;

    close(process->stat_fd);
    close(process->io_fd);
    g_free(process);
}

static struct process *find(const struct process_counters *self, pid_t pid)
{
    return g_hash_table_lookup(self->by_pid, GINT_TO_POINTER(pid));
}

static struct process *add_process(struct process_counters *self, pid_t pid)
{
    struct process *process = g_new(struct process, 1);

    *process = (struct process){pid, .living_tid = pid, .stat_fd = open_file(pid, "stat"),
                                .io_fd = open_file(pid, "io")};
    g_ptr_array_add(self->processes, process);
    g_hash_table_insert(self->by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct tl_task *)left)->pid - ((const struct tl_task *)right)->pid;
}

static void follow_roster(struct process_counters *self, const struct tl_roster *roster)
{
    g_autoptr(GList) all = g_list_sort(tl_roster_list(roster), compare_pids);
    const struct process *last = NULL;

    for (GList *item = all; item; item = item->next) {
        const struct tl_task *task = item->data;

        if (task->exit_ns)
            continue;

        struct process *process = find(self, task->pid) ?: add_process(self, task->pid);

        process->paused = task->paused && (process != last || process->paused);
        process->living_tid = task->tid;
        last = process;
    }
}

static void read_process(struct process *process, uint32_t set)
{
    g_autofree char *stat = read_file(process->stat_fd);
    g_autofree char *io = NULL, *status = NULL;

    process->gone = !stat;
    if (process->gone)
        return;
    process->parent_pid = (pid_t)tl_stat_field(stat, STAT_PARENT);
    process->ignores_children = tl_stat_field(stat, STAT_IGNORED_SIGNALS) >> (SIGCHLD - 1) & 1;
    TL_EACH_COUNTER (i, set) {
        const struct tl_counter_row *row = &tl_counter_rows[i];
        const char *text = stat;

        if (g_str_equal(row->file, "io"))
            text = io = io ?: read_file(process->io_fd);
        else if (g_str_equal(row->file, "status"))
            text = status = status ?: tl_procfs_read(process->pid, process->living_tid, row->file);
        process->figures[i].reading = text ? row->parse(row, text) : -1;
    }
}

/* A parent that ignores SIGCHLD gets none of its children's counts. */
static void pass_to_parent(struct process_counters *self, const struct process *process)
{
    struct process *parent = find(self, process->parent_pid);

    if (!parent || parent->ignores_children)
        return;
    TL_EACH_COUNTER (i, self->set) {
        const struct figure *figure = &process->figures[i];

        parent->figures[i].owed += figure->seen + figure->owed + figure->late;
    }
}

/* A parent is read before its child, so a reaped child's counts show in it now or next time. */
static int64_t own_count(struct figure *figure)
{
    int64_t growth = MAX(figure->reading - figure->seen, 0);
    int64_t repaid = MIN(growth, figure->late + figure->owed);

    figure->seen += growth;
    figure->late = MIN(figure->owed, figure->late + figure->owed - repaid);
    figure->owed = 0;
    return figure->meter.raw + growth - repaid;
}

static void write_process(struct process_counters *self, struct process *process,
                          const struct tl_look *look)
{
    struct tl_look own = {look->capture, look->time_ns, look->collected && !process->was_paused};

    process->was_paused = process->paused;
    TL_EACH_COUNTER (i, self->set) {
        struct figure *figure = &process->figures[i];
        bool cumulative = tl_counter_rows[i].flags & TL_COUNTER_CUMULATIVE;

        if (figure->reading >= 0)
            tl_meter_take(&figure->meter, &own, i, process->pid,
                          cumulative ? own_count(figure) : figure->reading);
        self->written |= (uint32_t)figure->meter.written << i;
    }
}

static void read_all(struct process_counters *self, const struct tl_look *look)
{
    follow_roster(self, look->capture->roster);
    for (unsigned i = 0; i < self->processes->len; i++)
        read_process(self->processes->pdata[i], self->set);
    for (unsigned i = self->processes->len; i-- > 0;) {
        struct process *process = self->processes->pdata[i];

        if (!process->gone) {
            write_process(self, process, look);
            continue;
        }
        pass_to_parent(self, process);
        g_hash_table_remove(self->by_pid, GINT_TO_POINTER(process->pid));
        g_ptr_array_remove_index(self->processes, i);
    }
}

static bool wanted(const struct tl_capture *capture)
{
    return tl_counters_from(capture->options->counters, TL_ORIGIN_PROCESS) != 0;
}

static bool start(void *state, struct tl_capture *capture, GError **error G_GNUC_UNUSED)
{
    struct process_counters *self = state;

    self->set = tl_counters_from(capture->options->counters, TL_ORIGIN_PROCESS);
    self->processes = g_ptr_array_new_with_free_func(destroy_process);
    self->by_pid = g_hash_table_new(NULL, NULL);
    return true;
}

/* What the process has counted so far is not part of the run. */
static void begin(void *state, struct tl_capture *capture)
{
    struct process_counters *self = state;
    struct process *process = add_process(self, capture->pid);

    read_process(process, self->set);
    TL_EACH_COUNTER (i, self->set)
        process->figures[i].seen = MAX(process->figures[i].reading, 0);
}

static void poll_processes(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct process_counters *self = state;
    struct tl_look look = {capture, .time_ns = now_ns};

    if (tl_look_is_due(&self->timer, capture, now_ns, &look.collected))
        read_all(self, &look);
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct process_counters *self = state;

    read_all(self, &(struct tl_look){capture, now_ns, !self->timer.paused});
}

/* The program is not reaped until after this, so its last counts can still be read. */
static void stop(void *state, struct tl_capture *capture)
{
    struct process_counters *self = state;

    read_all(self, &(struct tl_look){capture, capture->end_ns, !self->timer.paused});
    TL_EACH_COUNTER (i, self->set & ~self->written)
        tl_capture_lacks(capture,
                         "There is no %s: the program ended before its first reading, or hides it "
                         "from its user.",
                         tl_counter_rows[i].name);
}

static void clear(void *state)
{
    struct process_counters *self = state;

    g_ptr_array_unref(self->processes);
    g_hash_table_unref(self->by_pid);
}

const struct tl_source tl_process_counters_source = {
    sizeof(struct process_counters), .wanted = wanted,         .start = start, .begin = begin,
    .poll = poll_processes,          .checkpoint = checkpoint, .stop = stop,   .clear = clear};
