/* Samples counted by stack, from which a profile is made. */
#pragma once

#include <threadlane/analyzer/profile.h>

/* From struct tl_stack to its count. */
GHashTable *tl_counts_create(void);
void tl_counts_add(GHashTable *counts, const struct tl_stack *stack);
GHashTable *tl_counts_of_selection(const struct tl_selection *selection);

/* The place of a thread's first sample from an instant on, and whether one there is before `to_ns`.
 */
uint32_t tl_samples_find(const struct tl_model *model, const struct tl_thread *thread,
                         int64_t from_ns);
const struct tl_sample *tl_sample_before(const struct tl_model *model, uint32_t place,
                                         const struct tl_thread *thread, int64_t to_ns);

struct tl_profile *tl_profile_create(GHashTable *counts);
void tl_profile_destroy(void *profile);

/* Frames as functions. Their text is interned. */
guint tl_function_hash(const void *frame);
gboolean tl_function_equal(const void *left, const void *right);
int tl_function_compare(const struct tl_frame *a, const struct tl_frame *b);
