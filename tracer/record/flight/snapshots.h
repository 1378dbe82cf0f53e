/*
 * The snapshots of a recording, which are recordings in its folder. The recorder only links their
 * files. A helper process then stores the symbols, and has the folder locked until it is done.
 */
#pragma once

#include "parts.h"

struct tl_snapshots;

struct tl_snapshots *tl_snapshots_create(const struct tl_capture *capture);
/* Waits for the helpers. */
void tl_snapshots_destroy(struct tl_snapshots *snapshots);

/*
 * Saves the closed parts and the closing stream, under a manifest of `facts`. Returns its name.
 * Of the triggered ones, only the newest few are kept.
 */
char *tl_snapshots_save(struct tl_snapshots *snapshots, struct tl_parts *parts,
                        struct tl_capture facts, bool is_triggered, GError **error);

/* Reaps the helpers that are done, and returns the pids of the others. */
const GArray *tl_snapshots_reap(struct tl_snapshots *snapshots);
/* A sentence on those that the trigger saved; or NULL. */
char *tl_snapshots_summarize(const struct tl_snapshots *snapshots);
