/* The cores that the program may use, and how their time has been spent. */
#pragma once

#include "cores.h"

#include <stdint.h>

struct tl_machine {
    int cpu_count; /* above the number of every core, online or not */
    int allowed_count;
    struct tl_core_set allowed;   /* by its affinity */
    struct tl_core_set reachable; /* by its cpuset: it may widen its affinity to these */
    struct tl_core_set online;
    int64_t clock_offset_ns; /* what our time namespace adds to the kernel's clock */
    double cpu_quota;        /* in cores, or 0 for none */
};

/* Sums over the allowed cores, since the machine started. */
struct tl_core_times {
    int64_t idle_ns, steal_ns;
};

/* As a process finds it: one that is running, or for 0 a child of the recorder. */
void tl_machine_inspect(struct tl_machine *machine, pid_t pid);
bool tl_machine_read_times(const struct tl_machine *machine, struct tl_core_times *times);
