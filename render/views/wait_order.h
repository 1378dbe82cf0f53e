/*
 * The selected waits in sorted order, within bounded memory. A sample of them gives the bounds of
 * batches, and each batch is collected and sorted when it is reached.
 */
#pragma once

#include <threadlane/analyzer/filter.h>

enum tl_wait_sorting {
    TL_LONGEST_FIRST,
    TL_IDLE_LAST, /* and otherwise the longest first */
    TL_EARLIEST_FIRST,
};

struct tl_wait_order;
typedef struct tl_wait_order tl_wait_order;

/* It holds about `batch_size` waits at a time, and passes over the selection once for each. */
struct tl_wait_order *tl_wait_order_create(const struct tl_selection *selection,
                                           enum tl_wait_sorting sorting, size_t batch_size);
void tl_wait_order_destroy(struct tl_wait_order *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_wait_order, tl_wait_order_destroy)

size_t tl_wait_order_count(const struct tl_wait_order *order);
struct tl_selected_wait tl_wait_order_get(struct tl_wait_order *order, size_t place);
