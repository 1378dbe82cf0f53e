/*
 * Stage 3: links each wait to the thread that ended it.
 * Reads: waits, wakes, holds and blocks.
 * Writes: each wait's waker and latency; the waits to take a condition's mutex again; and each
 * lock's holds, with their beginnings and in order of those.
 */
#pragma once

#include "analyzer/builder/drafts/blocks.h"

void tl_holds_order_by_release(struct tl_builder *builder);
void tl_file_locks_settle(struct tl_builder *builder);
void tl_wakers_link_signals(struct tl_builder *builder);
void tl_waits_split_conditions(struct tl_builder *builder);
void tl_wakers_link_locks(struct tl_builder *builder);
void tl_holds_find_beginnings(struct tl_builder *builder);

/* The last hold of another thread that a wait met, or NULL. Holds must be in release order. */
const struct tl_stored_hold *tl_holds_last_awaited(const struct tl_stored_object *lock,
                                                   const struct tl_stored_thread *waiter,
                                                   const struct tl_stored_wait *wait);
