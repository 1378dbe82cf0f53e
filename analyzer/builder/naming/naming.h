/*
 * Stage 5: gives things the names that reports print.
 * Reads: the stacks of waits, holds, tallies and samples.
 * Writes: each stack's caller, roles, families and each hold's stack; then the sampled holds and
 * the collectors' sums, which need those.
 */
#pragma once

#include "analyzer/builder/drafts/blocks.h"

void tl_hold_samples_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_sums_feed(struct tl_builder *builder, const struct tl_event *event);

void tl_callers_find(struct tl_builder *builder);
void tl_roles_assign(struct tl_builder *builder);
void tl_roles_name_stripped(struct tl_builder *builder);
void tl_objects_make_up_joins(struct tl_builder *builder);
void tl_families_form(struct tl_builder *builder);
void tl_holders_name(struct tl_builder *builder);
void tl_hold_samples_settle(struct tl_builder *builder);
void tl_sums_settle(struct tl_builder *builder);
void tl_own_code_fold(struct tl_builder *builder);

void tl_callers_choose(const struct tl_builder *builder, struct tl_stack *stack);
/* For the stack of an allocation: looks past functions such as xmalloc as well. */
void tl_callers_pass_allocators(const struct tl_builder *builder, struct tl_stack *stack);
