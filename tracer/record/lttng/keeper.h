/*
 * The process that owns one recording's private LTTng daemon.
 *
 * It reports once when tracing has started or failed. When its socket closes, whether the recorder
 * closed it or died, it has the daemon write everything, ends it, removes its folder and reports
 * again. Each step has a deadline, after which the daemon is killed so that the step fails.
 */
#pragma once

#include <stdint.h>

#define TL_KEEPER_DEADLINE_S 10
/* The daemon's helpers close every possible descriptor, one call each. */
#define TL_KEEPER_MOST_FILES 65536

struct tl_keeper_options {
    const char *home;   /* a temporary folder, which becomes LTTNG_HOME */
    const char *output; /* an existing folder for the traces */
    uint64_t buffer_bytes;
    char *const *other_events; /* globs, or NULL */
};

struct tl_keeper_report {
    int64_t death_ns;  /* when the process that writes the files died, or 0 */
    char failure[256]; /* empty for success */
};

/* A tl_helper_main, which takes a struct tl_keeper_options. */
void tl_keeper_main(int socket, void *settings);
