/* What a process's cgroups allow it of CPU time, cores and threads, in version 1 or 2. */
#pragma once

#include "cores.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TL_CGROUP_ROOT "/sys/fs/cgroup"

struct tl_quota {
    double cores;             /* 0 for none */
    char stat_path[PATH_MAX]; /* of the cgroup that sets it */
};

/* Since the cgroup was made: the periods in which it ran, and those in which it used up its time.
 */
struct tl_quota_periods {
    int64_t all, throttled;
};

/* The text of /proc/PID/cgroup, or of the recorder's own for 0; NULL once the process is gone. */
char *tl_cgroup_membership(pid_t pid);

/* The tightest of those cgroups and their ancestors. `root` is where the hierarchies are mounted.
 */
struct tl_quota tl_cgroup_quota(const char *membership, const char *root);

/* Adds the cores of the nearest of them that has a cpuset. False if none has. */
bool tl_cgroup_add_cpuset(const char *membership, const char *root, struct tl_core_set *cores);

/* How many more threads they allow, or INT64_MAX. */
int64_t tl_cgroup_count_free_tasks(const char *membership, const char *root);

bool tl_quota_read_periods(const struct tl_quota *quota, struct tl_quota_periods *periods);
