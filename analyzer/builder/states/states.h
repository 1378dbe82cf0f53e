/*
 * Stage 4: divides each thread's life into states.
 * Reads: waits, pauses, losses, and the scheduler's events or the clocks' readings.
 * Writes: segments, spare core time, and the ends of POSIX AIO. It cuts pauses out of waits and
 * transfers, and frees the scheduler's events.
 */
#pragma once

#include "analyzer/builder/drafts/blocks.h"

void tl_pauses_cut(struct tl_builder *builder);
void tl_segments_build(struct tl_builder *builder);
void tl_aio_find_completions(struct tl_builder *builder);
void tl_spare_cores_measure(struct tl_builder *builder);
