/* LTTng's kernel events. Most carry no thread id, so the thread on each core is tracked. */
#include "analyzer/common/kernel_names.h"
#include "foreign.h"

#define MAX_CPU 4095
/* Interruptible and uninterruptible sleep. An exiting thread that is in neither is dead. */
#define SLEEP_STATES 0x3

struct tl_foreign_cpu *tl_foreign_cpu(struct tl_foreign *foreign, int32_t cpu)
{
    guint index = CLAMP(cpu, 0, MAX_CPU);

    if (index >= foreign->cpus->len)
        g_array_set_size(foreign->cpus, index + 1);
    return &g_array_index(foreign->cpus, struct tl_foreign_cpu, index);
}

struct tl_foreign_task *tl_foreign_task(struct tl_foreign *foreign, int32_t tid)
{
    struct tl_foreign_task *task = g_hash_table_lookup(foreign->tasks, GINT_TO_POINTER(tid));

    if (!task) {
        task = g_new0(struct tl_foreign_task, 1);
        task->tid = tid;
        g_hash_table_insert(foreign->tasks, GINT_TO_POINTER(tid), task);
    }
    return task;
}

static struct tl_event about(const struct tl_event *cause, enum tl_event_type type, int32_t tid)
{
    return (struct tl_event){
        .type = type, .time_ns = cause->time_ns, .tid = tid, .cpu = cause->cpu};
}

static void begin_task(struct tl_reader *reader, const struct tl_event *cause,
                       struct tl_foreign_task *task, int32_t parent_tid)
{
    struct tl_foreign *foreign = reader->state;
    struct tl_event begin = about(cause, TL_EVENT_TASK_BEGIN, task->tid);

    if (!foreign->started)
        reader->run->start_ns = cause->time_ns;
    foreign->started = task->begun = true;
    begin.task.pid = task->pid;
    begin.task.parent_tid = parent_tid;
    begin.task.preexisting = parent_tid == 0;
    tl_reader_emit(reader, &begin);
}

static void end_task(struct tl_reader *reader, const struct tl_event *cause, int32_t tid)
{
    struct tl_foreign *foreign = reader->state;
    struct tl_event end = about(cause, TL_EVENT_TASK_END, tid);

    if (tl_foreign_task(foreign, tid)->begun)
        tl_reader_emit(reader, &end);
    g_hash_table_remove(foreign->tasks, GINT_TO_POINTER(tid));
}

struct tl_foreign_task *tl_foreign_mention(struct tl_reader *reader, const struct tl_event *event,
                                           int32_t tid, const char *name)
{
    if (tid <= 0)
        return NULL;

    struct tl_foreign_task *task = tl_foreign_task(reader->state, tid);

    if (!task->begun)
        begin_task(reader, event, task, 0);
    if (*name && strncmp(name, task->name, sizeof(task->name) - 1) != 0) {
        struct tl_event named = about(event, TL_EVENT_TASK_NAME, tid);

        g_strlcpy(task->name, name, sizeof(task->name));
        named.name.text = task->name;
        tl_reader_emit(reader, &named);
    }
    return task;
}

static void switch_out(struct tl_reader *reader, const struct tl_event *cause,
                       struct tl_foreign_task *task, uint64_t state)
{
    const struct tl_foreign *foreign = reader->state;
    struct tl_event out = about(cause, TL_EVENT_SWITCH_OUT, task->tid);
    bool runnable = tl_task_state_is_runnable(state) && !(state && state == foreign->parked_state);

    out.switch_out.preempted = runnable;
    task->woken = false;
    tl_reader_emit(reader, &out);
    if (runnable)
        return;
    if (task->exiting && !(state & SLEEP_STATES)) {
        end_task(reader, cause, task->tid);
    } else if (*task->call) {
        struct tl_event reason = about(cause, TL_EVENT_BLOCK_REASON, task->tid);

        reason.block_reason.name = task->call;
        reason.block_reason.kind = tl_wait_kind_of_call(task->call);
        tl_reader_emit(reader, &reason);
    }
}

void tl_kernel_switch(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event)
{
    struct tl_foreign_task *task =
        tl_foreign_mention(reader, event, record->values[0], tl_record_text(record, 1));

    reader->run->scheduler = TL_SCHEDULER_TRACEPOINTS;
    if (task)
        switch_out(reader, event, task, record->values[2]);
    *tl_foreign_cpu(reader->state, event->cpu) = (struct tl_foreign_cpu){.tid = event->tid};
    if (tl_foreign_mention(reader, event, event->tid, tl_record_text(record, 3)))
        tl_reader_emit(reader, event);
}

/* sched_waking, where there is one, comes before sched_wakeup and on the waker's own core. */
void tl_kernel_wake(struct tl_reader *reader, const struct tl_record *record,
                    struct tl_event *event)
{
    struct tl_foreign *foreign = reader->state;
    struct tl_foreign_task *task =
        tl_foreign_mention(reader, event, event->tid, tl_record_text(record, 0));
    const struct tl_foreign_cpu *cpu = tl_foreign_cpu(foreign, event->cpu);
    bool is_waking = g_str_equal(tl_record_text(record, 1), "sched_waking");

    foreign->has_wakeups = true;
    if (!task || (task->woken && !is_waking))
        return;
    task->woken = true;
    event->waking.waker_tid = cpu->interrupt_depth > 0 ? 0 : cpu->tid;
    tl_reader_emit(reader, event);
}

void tl_kernel_fork(struct tl_reader *reader, const struct tl_record *record,
                    struct tl_event *event)
{
    struct tl_foreign *foreign = reader->state;
    int32_t parent_tid = record->values[0];

    if (event->tid <= 0)
        return;
    if (parent_tid > 0 && tl_record_has(record, 2))
        tl_foreign_task(foreign, parent_tid)->pid = record->values[2];
    tl_foreign_mention(reader, event, parent_tid, tl_record_text(record, 1));
    if (tl_foreign_task(foreign, event->tid)->begun)
        end_task(reader, event, event->tid);

    struct tl_foreign_task *child = tl_foreign_task(foreign, event->tid);

    child->pid = record->values[3];
    begin_task(reader, event, child, parent_tid);
    tl_foreign_mention(reader, event, event->tid, tl_record_text(record, 4));
}

void tl_kernel_exit(struct tl_reader *reader, const struct tl_record *record,
                    struct tl_event *event)
{
    struct tl_foreign_task *task =
        tl_foreign_mention(reader, event, event->tid, tl_record_text(record, 0));

    if (task)
        task->exiting = true;
}

void tl_kernel_free(struct tl_reader *reader, const struct tl_record *record G_GNUC_UNUSED,
                    struct tl_event *event)
{
    const struct tl_foreign *foreign = reader->state;
    const struct tl_foreign_task *task =
        g_hash_table_lookup(foreign->tasks, GINT_TO_POINTER(event->tid));

    /* A task is freed some time after its id is, so the id may be another's by now. */
    if (task && task->exiting)
        end_task(reader, event, event->tid);
}

static void set_call(struct tl_foreign *foreign, int32_t cpu, const char *name)
{
    int32_t tid = tl_foreign_cpu(foreign, cpu)->tid;
    struct tl_foreign_task *task = g_hash_table_lookup(foreign->tasks, GINT_TO_POINTER(tid));

    if (task)
        g_strlcpy(task->call, name, sizeof(task->call));
}

void tl_kernel_call_entry(struct tl_reader *reader, const struct tl_record *record,
                          struct tl_event *event)
{
    static const char *const prefixes[] = {"compat_", "syscall_entry_", "sys_"};
    const char *name = tl_record_text(record, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]);
    set_call(reader->state, event->cpu, name);
}

void tl_kernel_call_exit(struct tl_reader *reader, const struct tl_record *record G_GNUC_UNUSED,
                         struct tl_event *event)
{
    set_call(reader->state, event->cpu, "");
}

void tl_kernel_interrupt_entry(struct tl_reader *reader,
                               const struct tl_record *record G_GNUC_UNUSED, struct tl_event *event)
{
    tl_foreign_cpu(reader->state, event->cpu)->interrupt_depth++;
}

void tl_kernel_interrupt_exit(struct tl_reader *reader,
                              const struct tl_record *record G_GNUC_UNUSED, struct tl_event *event)
{
    struct tl_foreign_cpu *cpu = tl_foreign_cpu(reader->state, event->cpu);

    cpu->interrupt_depth -= cpu->interrupt_depth > 0;
}
