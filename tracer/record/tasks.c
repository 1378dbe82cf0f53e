#include "tasks.h"

#define TASK_BEGIN(F) F(I32, tid) F(I32, pid) F(I32, parent_tid) F(U8, preexisting)
#define SWITCH_IN(F) F(I32, tid)
#define BLOCK_REASON(F) F(I32, tid) F(TEXT, name) F(U32, stack)
TL_CTF_CLASS(task_begin, "threadlane:task_begin", TASK_BEGIN);
TL_CTF_CLASS(switch_in, "threadlane:switch_in", SWITCH_IN);
TL_CTF_CLASS(block_reason, "threadlane:block_reason", BLOCK_REASON);

struct tl_tasks *tl_tasks_create(struct tl_ctf *ctf)
{
    struct tl_tasks *tasks = g_new0(struct tl_tasks, 1);

    tasks->ctf = ctf;
    tasks->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return tasks;
}

void tl_tasks_destroy(struct tl_tasks *tasks)
{
    if (tasks)
        g_hash_table_unref(tasks->by_tid);
    g_free(tasks);
}

struct tl_task *tl_tasks_find(const struct tl_tasks *tasks, pid_t tid)
{
    return g_hash_table_lookup(tasks->by_tid, GINT_TO_POINTER(tid));
}

GList *tl_tasks_list(const struct tl_tasks *tasks)
{
    return g_hash_table_get_values(tasks->by_tid);
}

struct tl_task *tl_tasks_begin(struct tl_tasks *tasks, struct tl_place place, pid_t pid, pid_t tid,
                               pid_t parent_tid)
{
    struct tl_task *earlier = tl_tasks_find(tasks, tid);
    struct tl_task *task = g_new0(struct tl_task, 1);

    if (earlier)
        tl_tasks_end(tasks, place, earlier);
    task->tid = tid;
    task->pid = pid;
    g_hash_table_insert(tasks->by_tid, GINT_TO_POINTER(tid), task);
    tasks->threads_begun++;
    tasks->processes_begun += pid == tid;
    tl_ctf_write(tasks->ctf, place, &task_begin,
                 TL_CTF_VALUES({tid}, {pid}, {MAX(parent_tid, 0)}, {parent_tid < 0}));
    return task;
}

void tl_tasks_name(struct tl_tasks *tasks, struct tl_place place, struct tl_task *task,
                   const char *name, bool exec)
{
    g_strlcpy(task->name, name, sizeof task->name);
    tl_ctf_write_record(tasks->ctf, place, TL_RECORD_task_name,
                        &(struct tl_task_name_record){task->tid, task->name, exec});
}

void tl_tasks_end(struct tl_tasks *tasks, struct tl_place place, struct tl_task *task)
{
    tl_ctf_write_record(tasks->ctf, place, TL_RECORD_task_end,
                        &(struct tl_task_end_record){task->tid});
    g_hash_table_remove(tasks->by_tid, GINT_TO_POINTER(task->tid));
}

void tl_tasks_switch_in(struct tl_tasks *tasks, struct tl_place place, struct tl_task *task)
{
    task->blocked = false;
    tl_ctf_write(tasks->ctf, place, &switch_in, TL_CTF_VALUES({task->tid}));
}

void tl_tasks_name_block(struct tl_tasks *tasks, struct tl_place place, struct tl_task *task,
                         const char *reason)
{
    task->block_named = true;
    tl_ctf_write(tasks->ctf, place, &block_reason,
                 TL_CTF_VALUES({task->tid}, {.text = reason}, {0}));
}

GHashTable *tl_tasks_living_processes(const struct tl_tasks *tasks)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = tl_tasks_list(tasks);

    for (GList *item = all; item; item = item->next) {
        const struct tl_task *task = item->data;

        if (!task->exiting)
            g_hash_table_add(pids, GINT_TO_POINTER(task->pid));
    }
    return pids;
}
