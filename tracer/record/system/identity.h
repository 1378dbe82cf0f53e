/*
 * Root recording for another user.
 *
 * The recorder becomes that user, and keeps only the capabilities to watch and to read. So its
 * files, memory, socket and daemon are the user's from the start, and nothing that the program does
 * to them can make it write where the user may not. An exec drops the capabilities.
 */
#pragma once

#include <glib.h>
#include <pwd.h>
#include <stdbool.h>

/* `name` may be a number. The result lasts until the next look-up of a user. */
const struct passwd *tl_identity_assume(const char *name, GError **error);
bool tl_identity_is_assumed(void);

/* Leaves a forked child no more than the user's own rights. */
void tl_identity_drop_capabilities(void);

/* As mkdir(2) and rmdir(2). The first folder, made before any program runs, may lie anywhere. */
int tl_identity_make_folder(const char *path);
int tl_identity_remove_folder(const char *path);
