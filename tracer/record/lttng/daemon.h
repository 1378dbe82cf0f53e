/* The recorder's hold on a private LTTng daemon, which runs under a keeper (keeper.h). */
#pragma once

#include "tracer/record/capture/options.h"
#include "tracer/record/system/helper.h"

#include <glib.h>
#include <stdint.h>

struct tl_daemon {
    struct tl_helper keeper;
    char *home; /* the LTTNG_HOME by which a process finds it */
    int home_lock;
    int max_processes;            /* the processes that it has descriptors for */
    int process_descriptor_count; /* that LTTng-UST needs in each process */
    uint64_t buffer_bytes;
    int64_t death_ns; /* known once it is finished; 0 if it lived to the end */
};

/*
 * Returns at once, while the daemon starts. The buffers that the options ask for shrink to what
 * /dev/shm can hold.
 */
bool tl_daemon_launch(struct tl_daemon *daemon, const char *output,
                      const struct tl_record_options *options, int cpu_count, GError **error);
/* Accepts one that is zeroed, or in any state. */
void tl_daemon_clear(struct tl_daemon *daemon);

/* Returns once it has started, or has failed to. */
bool tl_daemon_await(struct tl_daemon *daemon, GError **error);
/* Takes an environment, and returns one by which a process finds the daemon. */
GStrv tl_daemon_add_to_environment(const struct tl_daemon *daemon, GStrv environment);
/* Has it write all that it holds, and ends it. */
bool tl_daemon_finish(struct tl_daemon *daemon, GError **error);
