/* The program's living threads. Changing the table writes the events that tell of it. */
#pragma once

#include "tracer/record/ctf/ctf.h"

#include "tracer/shared/control.h"

#include <stdbool.h>
#include <sys/types.h>

#define TL_TASK_NAME_BYTES 16
#define TL_ROSTER_SHORTCUTS 1024U

struct tl_task {
    pid_t tid, pid;
    pid_t host_id; /* its tid outside all PID namespaces, or 0 until that is known */
    pid_t maker_tid, last_child_tid;
    unsigned ended_children;
    int64_t switches; /* off a core, since its creation: those with a record, or known as lost */
    char name[TL_TASK_NAME_BYTES];
    int64_t exit_ns; /* when the kernel announced its end, though it may still run; or 0 */
    bool found;      /* it was there when the recorder attached */
    int cpu;         /* where it runs or last ran, or -1 */
    bool paused;     /* by itself, with its process, or for being left out */
    bool paused_itself;
    bool left_out;     /* --only does not name its program, so not even its life is stored */
    int64_t paused_ns; /* since when */
    bool on_core;
    bool blocked;       /* off its core, and not by preemption */
    bool looked_at;     /* in /proc, during the present block */
    const char *reason; /* of the present block, or NULL */
    uint32_t reason_stack;
    bool awaits_lock;     /* /proc showed the present block to be for a mutex */
    int64_t lock_seen_ns; /* when, until the trigger has been told of its end; or 0 */
    /* Why it is about to block, where the kernel told that before the switch itself. */
    const char *coming_reason;
    int64_t cpu_ns, queued_ns; /* as last written */
    int64_t seen_ns;           /* when /proc last listed it */
};

struct tl_roster {
    struct tl_ctf *ctf;
    GHashTable *by_tid;
    struct tl_task *by_low_bits[TL_ROSTER_SHORTCUTS]; /* a shortcut: the latest with such a tid */
    unsigned processes_begun;
    int64_t switched_ns, ended_ns; /* when any task last did */
    int64_t blocks_beyond_futexes; /* so far, of those that the kernel named */
    int64_t switches_before_exec;  /* of the launched process, which is no task until then */
    const struct tl_programs *programs;
    uint64_t run_command;
    GHashTable
        *process_commands; /* by pid: the `struct tl_pause_note` that is later than the run's */
};

struct tl_roster *tl_roster_create(struct tl_ctf *ctf, const struct tl_programs *programs);
void tl_roster_destroy(struct tl_roster *roster);

struct tl_task *tl_roster_find(const struct tl_roster *roster, pid_t tid);
/* Any task of that process, or NULL. */
struct tl_task *tl_roster_find_process(const struct tl_roster *roster, pid_t pid);
/* A copy of the list, so that tasks can be ended on the way through it. Free with g_list_free(). */
GList *tl_roster_list(const struct tl_roster *roster);

/* A `parent_tid` of -1 means that its birth was not seen. Ends an earlier task of that id. */
struct tl_task *tl_roster_begin(struct tl_roster *roster, struct tl_place place, pid_t pid,
                                pid_t tid, pid_t parent_tid);
void tl_roster_name(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                    const char *name, bool exec);
/* Frees the task. */
void tl_roster_end(struct tl_roster *roster, struct tl_place place, struct tl_task *task);

void tl_roster_switch_in(struct tl_roster *roster, struct tl_place place, struct tl_task *task);
void tl_roster_switch_out(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                          bool preempted);
/* The same two, for a source that writes its own event. */
void tl_task_enter_core(struct tl_task *task, int cpu);
void tl_task_leave_core(struct tl_task *task, int cpu, bool blocked);
/* `reason` must last as long as the source that gives it. */
void tl_roster_name_block(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                          const char *reason);
/* The same, with the stack that the thread stands in. */
void tl_roster_place_block(struct tl_roster *roster, struct tl_place place, struct tl_task *task,
                           const char *reason, uint32_t stack);

/* The command to pause or resume that is in force for a process. */
uint64_t tl_roster_command(const struct tl_roster *roster, pid_t pid);
/* Whether a thread has been paused ever since `begin_ns`, so that what it began then is unwanted.
 */
bool tl_roster_lies_in_pause(const struct tl_roster *roster, pid_t tid, int64_t begin_ns);
/* After a command: sets `task->paused`, and where a pause ends, writes the task's present state. */
void tl_roster_review(struct tl_roster *roster, struct tl_task *task, int64_t now_ns);

/* The processes with a thread that is not exiting, as a set of pids. */
GHashTable *tl_roster_living_processes(const struct tl_roster *roster, bool with_left_out);
