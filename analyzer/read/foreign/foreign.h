/*
 * Plain LTTng traces. They cover the whole machine and define nothing, so every thread counts as
 * the program's, and begins when an event first mentions it.
 */
#pragma once

#include "../reader.h"

struct tl_foreign_task {
    int32_t tid, pid; /* `pid` is 0 where unknown */
    char name[16];
    char call[32]; /* the system call that it is in, or empty */
    bool begun, exiting, woken, locks;
};

struct tl_foreign_cpu {
    int32_t tid; /* running there; 0 for the idle task, or where unknown */
    uint32_t interrupt_depth;
};

struct tl_foreign {
    GHashTable *tasks;   /* tid to struct tl_foreign_task */
    GArray *cpus;        /* struct tl_foreign_cpu */
    GHashTable *mutexes; /* of mutexes.c */
    GHashTable *images;  /* "PID ADDRESS" to a struct tl_mapping, whose build id may follow */
    uint64_t clock_id;
    uint64_t parked_state; /* a sleep state that other kernels use to mark a preemption, or 0 */
    bool started, mixed_clocks, anonymous_locks, has_wakeups;
    GHashTable *kernel_traces; /* a set of indexes */
};

/* Never NULL. */
struct tl_foreign_cpu *tl_foreign_cpu(struct tl_foreign *foreign, int32_t cpu);
struct tl_foreign_task *tl_foreign_task(struct tl_foreign *foreign, int32_t tid);

/* Begins the thread if it is new, and renames it if `name` differs. NULL for the idle task. */
struct tl_foreign_task *tl_foreign_mention(struct tl_reader *reader, const struct tl_event *event,
                                           int32_t tid, const char *name);

typedef void tl_translator(struct tl_reader *reader, const struct tl_record *record,
                           struct tl_event *event);

/* kernel.c; the rows in foreign.c give the fields of each. */
tl_translator tl_kernel_switch, tl_kernel_wake, tl_kernel_fork, tl_kernel_exit, tl_kernel_free,
    tl_kernel_call_entry, tl_kernel_call_exit, tl_kernel_interrupt_entry, tl_kernel_interrupt_exit;

/* mutexes.c */
tl_translator tl_mutex_request, tl_mutex_acquire, tl_mutex_release;
GHashTable *tl_mutexes_create(void);
void tl_mutexes_finish(struct tl_reader *reader);
