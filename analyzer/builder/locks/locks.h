/*
 * Stage 2: finds the locks that no wrapper knew as locks.
 * Reads: waits, wakes, blocks, samples and their stacks.
 * Writes: the kinds of futexes and semaphores and of the waits for them; new objects, waits and
 * holds.
 */
#pragma once

#include "analyzer/builder/drafts/blocks.h"

void tl_parking_find_locks(struct tl_builder *builder);
void tl_futexes_classify(struct tl_builder *builder);
void tl_semaphores_classify(struct tl_builder *builder);
void tl_hidden_locks_find(struct tl_builder *builder);
