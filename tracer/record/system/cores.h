/* A set of the machine's cores, by the kernel's numbers. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

#define TL_MAX_WATCHED_CPUS 8192

struct tl_core_set {
    cpu_set_t words[TL_MAX_WATCHED_CPUS / CPU_SETSIZE];
};

bool tl_cores_have(const struct tl_core_set *cores, int cpu);
int tl_cores_count(const struct tl_core_set *cores);
/* Whether `cores` has every one of `part`. */
bool tl_cores_cover(const struct tl_core_set *cores, const struct tl_core_set *part);

/* Adds those in one of the kernel's files with a list such as "0-3,8". False if it names none. */
bool tl_cores_add_listed(struct tl_core_set *cores, const char *path);
/* The affinity of a thread, or of the caller for 0. Empty once the thread is gone. */
struct tl_core_set tl_cores_allowed(pid_t tid);
