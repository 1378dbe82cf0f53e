/* Making and removing the folders that a recording needs. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Makes `path`, which must be new, or else PROGRAM-N.threadlane with the next number. */
char *tl_folder_create_recording(const char *path, const char *program, GError **error);

/* Among the names in `folder` that are a number between `stem` and `suffix`; or 0. */
uint64_t tl_folder_highest_number(const char *folder, const char *stem, const char *suffix);

/*
 * Makes a temporary folder with a path short enough for sockets, and locks it through `lock_fd`.
 * First removes this user's earlier ones that nobody has locked, which a killed recorder left.
 */
char *tl_folder_create_temporary(int *lock_fd, GError **error);

/* Follows no links, nor does the next. */
void tl_folder_remove(const char *path);
/* Gives all that is in it the owner and the permissions of files that we had made ourselves. */
void tl_folder_reclaim(const char *path);

/* The room left on its file system, or INT64_MAX where that is not known. */
int64_t tl_folder_free_bytes(const char *path);
