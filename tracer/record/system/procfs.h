/* Reading the kernel's small files, and the program's tasks in /proc. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether the file begins with a number. */
bool tl_read_number(const char *path, int64_t *number);

/* False where /proc belongs to another PID namespace, so that our ids mean other tasks there. */
bool tl_procfs_is_ours(void);

/* The text of /proc/PID/task/TID/NAME, or NULL once the task is gone. */
char *tl_procfs_read(pid_t pid, pid_t tid, const char *name);

#define TL_STATUS_SLEEPS "\nvoluntary_ctxt_switches:"
#define TL_STATUS_PREEMPTIONS "\nnonvoluntary_ctxt_switches:"

/* What follows `key` and its blanks in a file such as `status`; or NULL. `text` may be NULL. */
const char *tl_procfs_value(const char *text, const char *key);
int64_t tl_procfs_number(const char *text, const char *key, int64_t if_absent);

struct tl_task_status {
    char state; /* a letter of ps(1) */
    bool exiting;
    int cpu; /* where it last ran */
};

/* False once the task is gone. */
bool tl_procfs_status(pid_t pid, pid_t tid, struct tl_task_status *status);
bool tl_procfs_is_alive(pid_t pid, pid_t tid);
/* The task's state, as a letter of ps(1), or 0 once it is gone. */
char tl_procfs_state(pid_t pid, pid_t tid);

/* How often the task has left a core, or -1 once it is gone. */
int64_t tl_procfs_count_switches(pid_t pid, pid_t tid);

/* Whether it has a handler for a signal that people or timers send. */
bool tl_procfs_handles_signals(pid_t pid);

/* Arrays of pid_t. */
GArray *tl_procfs_list_threads(pid_t pid);
GArray *tl_procfs_list_children(pid_t pid, pid_t tid);
