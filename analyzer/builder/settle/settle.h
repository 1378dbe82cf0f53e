/*
 * Stage 1: puts what was filed on the run's clock, in order, and inside its thread's life.
 * Reads: the drafts, and the run's facts.
 * Writes: threads, pauses, objects, tallies, transfers, counters, losses, spans, round trips and
 * samples; and each thread's waits, in order and without overlaps.
 */
#pragma once

#include "analyzer/builder/drafts/blocks.h"

void tl_pauses_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_step_downs_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_spans_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_round_trips_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_samples_feed(struct tl_builder *builder, const struct tl_event *event);

void tl_lives_settle(struct tl_builder *builder);
void tl_jvm_threads_settle(struct tl_builder *builder); /* the first part of that */
void tl_pauses_settle(struct tl_builder *builder);
void tl_step_downs_settle(struct tl_builder *builder);
void tl_found_states_settle(struct tl_builder *builder);
void tl_amounts_settle(struct tl_builder *builder);
void tl_spans_settle(struct tl_builder *builder);
void tl_round_trips_settle(struct tl_builder *builder);
void tl_waits_settle(struct tl_builder *builder);
void tl_samples_settle(struct tl_builder *builder); /* needs the waits */

/* Merges waits that are in order, and overlap none of the thread's. */
void tl_waits_insert(struct tl_stored_thread *thread, const struct tl_rows *added);
void tl_transfers_sort(GArray *transfers);
/* Orders struct tl_sample by thread, and then by time. */
int tl_samples_compare(const void *left, const void *right);
/* `positions` are struct tl_sample, in that order. */
void tl_positions_apply(struct tl_builder *builder, const GArray *positions);
