#include "roster.h"

#define TASK_BEGIN(F) F(I32, tid) F(I32, pid) F(I32, parent_tid) F(U8, preexisting)
#define SWITCH_IN(F) F(I32, tid)
#define BLOCK_REASON(F) F(I32, tid) F(TEXT, name) F(U32, stack)
TL_CTF_CLASS(task_begin, "threadlane:task_begin", TASK_BEGIN);
TL_CTF_CLASS(switch_in, "threadlane:switch_in", SWITCH_IN);
TL_CTF_CLASS(block_reason, "threadlane:block_reason", BLOCK_REASON);

struct tl_roster *tl_roster_create(struct tl_ctf *ctf)
{
    struct tl_roster *roster = g_new0(struct tl_roster, 1);

    roster->ctf = ctf;
    roster->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return roster;
}

void tl_roster_destroy(struct tl_roster *roster)
{
    if (roster)
        g_hash_table_unref(roster->by_tid);
    g_free(roster);
}

struct tl_task *tl_roster_find(const struct tl_roster *roster, pid_t tid)
{
    return g_hash_table_lookup(roster->by_tid, GINT_TO_POINTER(tid));
}

GList *tl_roster_list(const struct tl_roster *roster)
{
    return g_hash_table_get_values(roster->by_tid);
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
    g_hash_table_insert(roster->by_tid, GINT_TO_POINTER(tid), task);

    roster->processes_begun += pid == tid;
    tl_ctf_write(roster->ctf, place, &task_begin,
                 TL_CTF_VALUES({tid}, {pid}, {MAX(parent_tid, 0)}, {parent_tid < 0}));
    return task;
}

void tl_roster_name(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                    const char *name, bool exec)
{
    g_strlcpy(task->name, name, sizeof task->name);
    tl_ctf_write_record(roster->ctf, place, TL_RECORD_task_name,
                        &(struct tl_task_name_record){task->tid, task->name, exec});
}

void tl_roster_end(struct tl_roster *roster, struct tl_place place, struct tl_task *task)
{
    tl_ctf_write_record(roster->ctf, place, TL_RECORD_task_end,
                        &(struct tl_task_end_record){task->tid});
    g_hash_table_remove(roster->by_tid, GINT_TO_POINTER(task->tid));
}

void tl_roster_switch_in(struct tl_roster *roster, struct tl_place place, struct tl_task *task)
{
    task->on_core = true;
    task->blocked = false;
    tl_ctf_write(roster->ctf, place, &switch_in, TL_CTF_VALUES({task->tid}));
}

void tl_roster_name_block(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                          const char *reason)
{
    task->block_named = true;
    tl_ctf_write(roster->ctf, place, &block_reason,
                 TL_CTF_VALUES({task->tid}, {.text = reason}, {0}));
}

GHashTable *tl_roster_living_processes(const struct tl_roster *roster)
{
    GHashTable *pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = tl_roster_list(roster);

    for (GList *item = all; item; item = item->next) {
        const struct tl_task *task = item->data;

        if (!task->exit_ns)
            g_hash_table_add(pids, GINT_TO_POINTER(task->pid));
    }
    return pids;
}
