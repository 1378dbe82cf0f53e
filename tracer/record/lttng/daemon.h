/* The recorder's hold on a private LTTng daemon, which runs under a keeper (keeper.h). */
#pragma once

#include "tracer/record/helper.h"

#include <glib.h>
#include <stdint.h>

struct tl_daemon {
    struct tl_helper keeper;
    char *home; /* the LTTNG_HOME by which a process finds it */
    int home_lock;
    uint64_t buffer_bytes;
};

/*
 * Returns at once, while the daemon starts. `asked_bytes` is a buffer's size for each process and
 * core, or 0 for the default; it shrinks to what /dev/shm can hold.
 */
bool tl_daemon_launch(struct tl_daemon *daemon, const char *output, uint64_t asked_bytes,
                      int cpu_count, GError **error);
/* Accepts one that is zeroed, or in any state. */
void tl_daemon_clear(struct tl_daemon *daemon);

/* Returns once it has started, or has failed to. */
bool tl_daemon_await(struct tl_daemon *daemon, GError **error);
/* Has it write all that it holds, and ends it. */
bool tl_daemon_finish(struct tl_daemon *daemon, GError **error);
