/*
 * Downloads debug files from the servers in DEBUGINFOD_URLS. Nothing else in the analyzer can:
 * it uses libdw without libdwfl, whose standard callbacks ask those servers unbidden.
 */
#pragma once

#include <threadlane/analyzer/error.h>

#include <stdbool.h>
#include <stdint.h>

/* Whether there is a server to ask and a client library to ask it with. */
bool tl_debuginfod_check(GError **error);

/*
 * The path of the cached file, or NULL with the errno of the failure in `cause`: ENOENT where the
 * servers lack it, ETIME once `left_us` has run out. The time taken comes off that.
 */
char *tl_debuginfod_fetch(const char *build_id, int64_t *left_us, int *cause);
