/*
 * Keeps the wrappers from a program that this process starts, if they would harm it. musl's loader
 * refuses to run with them, another complains of a library that it cannot use or read, and an
 * inherited seccomp filter may forbid their system calls.
 *
 * A child of vfork() comes here, so the only memory that changes is the caller's stack and errno.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns 0 if the environment suits the program, or else the words of room for one that does. */
size_t tl_exec_environment_measure(const char *program, bool searches_path,
                                   char *const environment[]);

/* Writes the environment without the wrappers to `room`, and returns that. */
char **tl_exec_environment_strip(char *const environment[], char **room);
