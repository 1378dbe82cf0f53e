/*
 * The program's process. It is forked before the recorder changes anything about itself, so it has
 * the descriptors, limits, signal settings and process group of an untraced run.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct tl_launch {
    pid_t pid;
    int socket; /* to the waiting process; -1 once it has been released */
};

/*
 * Forks a process that waits before its exec, and exits if the recorder dies meanwhile. It starts
 * the program in `directory`, unless that is NULL.
 */
bool tl_launch_hold(struct tl_launch *launch, char *const *command, const char *directory,
                    GError **error);
/* Returns once the exec has succeeded or failed. */
bool tl_launch_release(struct tl_launch *launch, char *const *command, char *const *environment,
                       GError **error);
/* Ends a process that never became the program. */
void tl_launch_abandon(struct tl_launch *launch);
