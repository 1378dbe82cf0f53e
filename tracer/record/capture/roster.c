#include "roster.h"

struct tl_roster *tl_roster_create(struct tl_ctf *ctf, const struct tl_programs *programs)
{
    struct tl_roster *roster = g_new0(struct tl_roster, 1);

    roster->ctf = ctf;
    roster->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    roster->programs = programs;
    roster->process_commands = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return roster;
}

void tl_roster_destroy(struct tl_roster *roster)
{
    if (!roster)
        return;
    g_hash_table_unref(roster->by_tid);
    g_hash_table_unref(roster->process_commands);
    g_free(roster);
}

struct tl_task *tl_roster_find(const struct tl_roster *roster, pid_t tid)
{
    struct tl_task *task = roster->by_low_bits[tid % TL_ROSTER_SHORTCUTS];

    if (task && task->tid == tid)
        return task;
    return tid > 0 ? g_hash_table_lookup(roster->by_tid, GINT_TO_POINTER(tid)) : NULL;
}

static gboolean is_of_process(void *tid G_GNUC_UNUSED, void *task, void *pid)
{
    return ((const struct tl_task *)task)->pid == GPOINTER_TO_INT(pid);
}

struct tl_task *tl_roster_find_process(const struct tl_roster *roster, pid_t pid)
{
    return tl_roster_find(roster, pid)
               ?: g_hash_table_find(roster->by_tid, is_of_process, GINT_TO_POINTER(pid));
}

GList *tl_roster_list(const struct tl_roster *roster)
{
    return g_hash_table_get_values(roster->by_tid);
}

static void write_begin(struct tl_roster *roster, struct tl_place place, const struct tl_task *task,
                        pid_t parent_tid)
{
    roster->processes_begun += task->pid == task->tid;
    TL_CTF_WRITE(roster->ctf, place, task_begin, .tid = task->tid, .pid = task->pid,
                 .parent_tid = MAX(parent_tid, 0), .preexisting = parent_tid < 0);
}

static void write_end(struct tl_roster *roster, struct tl_place place, const struct tl_task *task)
{
    tl_ctf_write_record(roster->ctf, place, TL_RECORD_task_end,
                        &(struct tl_task_end_record){task->tid});
}

struct tl_task *tl_roster_begin(struct tl_roster *roster, struct tl_place place, pid_t pid,
                                pid_t tid, pid_t parent_tid)
{
    struct tl_task *earlier = tl_roster_find(roster, tid);
    struct tl_task *task = g_new0(struct tl_task, 1);

    if (earlier)
        tl_roster_end(roster, place, earlier);
    task->tid = tid;
    task->pid = pid;
    task->maker_tid = parent_tid;
    task->cpu = -1;

    const struct tl_task *maker = tl_roster_find(roster, parent_tid > 0 ? parent_tid : pid);

    task->left_out = maker ? maker->left_out : *roster->programs->globs[0];
    g_hash_table_insert(roster->by_tid, GINT_TO_POINTER(tid), task);
    roster->by_low_bits[tid % TL_ROSTER_SHORTCUTS] = task;
    if (pid == tid && parent_tid >= 0)
        g_hash_table_remove(roster->process_commands, GINT_TO_POINTER(pid));
    tl_roster_review(roster, task, place.time_ns);
    if (!task->left_out)
        write_begin(roster, place, task, parent_tid);
    return task;
}

/* For the recording, a process lives while it runs a program that --only names. */
static void choose_program(struct tl_roster *roster, struct tl_place place, struct tl_task *task)
{
    if (task->left_out != tl_programs_include(roster->programs, task->name))
        return;
    task->left_out = !task->left_out;
    if (task->left_out)
        write_end(roster, place, task);
    else
        write_begin(roster, place, task, place.stream == TL_STREAM_POLLED ? -1 : 0);
    tl_roster_review(roster, task, place.time_ns);
}

void tl_roster_name(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                    const char *name, bool exec)
{
    g_strlcpy(task->name, name, sizeof task->name);
    /* /proc does not tell of an exec, so there any name that a process is seen under may be one. */
    if (exec || (place.stream == TL_STREAM_POLLED && task->tid == task->pid && task->left_out))
        choose_program(roster, place, task);
    if (task->left_out)
        return;
    tl_ctf_write_record(roster->ctf, place, TL_RECORD_task_name,
                        &(struct tl_task_name_record){task->tid, task->name, exec});
}

void tl_roster_end(struct tl_roster *roster, struct tl_place place, struct tl_task *task)
{
    struct tl_task *maker = tl_roster_find(roster, task->maker_tid);

    if (maker)
        maker->ended_children++;
    roster->ended_ns = place.time_ns;
    if (!task->left_out)
        write_end(roster, place, task);
    if (roster->by_low_bits[task->tid % TL_ROSTER_SHORTCUTS] == task)
        roster->by_low_bits[task->tid % TL_ROSTER_SHORTCUTS] = NULL;
    g_hash_table_remove(roster->by_tid, GINT_TO_POINTER(task->tid));
}

void tl_task_enter_core(struct tl_task *task, int cpu)
{
    task->cpu = cpu;
    task->on_core = true;
    task->awaits_lock = false;
    task->blocked = false;
}

void tl_task_leave_core(struct tl_task *task, int cpu, bool blocked)
{
    task->cpu = cpu;
    task->on_core = false;
    task->blocked = blocked;
    task->looked_at = false;
    task->awaits_lock = false;
    task->reason = NULL;
}

static void write_state(struct tl_roster *roster, struct tl_place place, const struct tl_task *task)
{
    if (task->paused)
        return;
    if (task->on_core)
        TL_CTF_WRITE(roster->ctf, place, switch_in, .tid = task->tid);
    else
        TL_CTF_WRITE(roster->ctf, place, switch_out, .tid = task->tid, .preempted = !task->blocked);
}

void tl_roster_switch_in(struct tl_roster *roster, struct tl_place place, struct tl_task *task)
{
    tl_task_enter_core(task, place.stream);
    write_state(roster, place, task);
}

void tl_roster_switch_out(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                          bool preempted)
{
    tl_task_leave_core(task, place.stream, !preempted);
    write_state(roster, place, task);
}

void tl_roster_name_block(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                          const char *reason)
{
    tl_roster_place_block(roster, place, task, reason, 0);
}

void tl_roster_place_block(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                           const char *reason, uint32_t stack)
{
    task->reason = reason;
    task->reason_stack = stack;
    if (!task->paused)
        TL_CTF_WRITE(roster->ctf, place, block_reason, .tid = task->tid, .name = reason,
                     .stack = stack);
}

uint64_t tl_roster_command(const struct tl_roster *roster, pid_t pid)
{
    const struct tl_pause_note *own =
        g_hash_table_lookup(roster->process_commands, GINT_TO_POINTER(pid));

    return own ? own->command : roster->run_command;
}

bool tl_roster_lies_in_pause(const struct tl_roster *roster, pid_t tid, int64_t begin_ns)
{
    const struct tl_task *task = tl_roster_find(roster, tid);

    return task && task->paused && begin_ns >= task->paused_ns;
}

void tl_roster_review(struct tl_roster *roster, struct tl_task *task, int64_t now_ns)
{
    struct tl_place place = {task->cpu, now_ns};
    bool paused = task->left_out || task->paused_itself ||
                  tl_roster_command(roster, task->pid) & TL_COMMAND_PAUSES;

    if (paused == task->paused)
        return;
    task->paused = paused;
    task->paused_ns = now_ns;
    if (task->cpu < 0)
        return;
    write_state(roster, place, task);
    if (task->blocked && task->reason)
        tl_roster_name_block(roster, place, task, task->reason);
}

GHashTable *tl_roster_living_processes(const struct tl_roster *roster, bool with_left_out)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = tl_roster_list(roster);

    for (GList *item = all; item; item = item->next) {
        const struct tl_task *task = item->data;

        if (!task->exit_ns && (with_left_out || !task->left_out))
            g_hash_table_add(pids, GINT_TO_POINTER(task->pid));
    }
    return pids;
}
