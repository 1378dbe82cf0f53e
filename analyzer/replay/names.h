/* Finds the locks, roles and functions that a user's glob names. */
#pragma once

#include "replay.h"

/*
 * Each returns a flag for every family, role or stack. If none is set, it returns NULL, and adds
 * the names that there are to `known`, a set.
 */
bool *tl_match_locks(const struct tl_replay *replay, const char *glob, bool or_signal,
                     GHashTable *known);
bool *tl_match_roles(const struct tl_replay *replay, const char *glob, GHashTable *known);
bool *tl_match_functions(const struct tl_replay *replay, const char *glob, GHashTable *known);

/* The few of `known` that look most like the glob, with commas between them. */
char *tl_nearest_names(GHashTable *known, const char *glob);
