#include "wait_order.h"

#include <stdlib.h>
#include <threadlane/analyzer/requests.h>

#define SAMPLES_PER_BATCH 256

/* No two are equal, so batches stay even where many waits have one length. */
struct entry {
    int64_t rank;
    uint32_t thread, wait;
};

struct tl_wait_order {
    const struct tl_selection *selection;
    enum tl_wait_sorting sorting;
    size_t count;
    GArray *samples; /* struct entry, sorted */
    GArray *batch;   /* struct entry, sorted */
    size_t batch_place, next_batch;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->rank != b->rank)
        return TL_COMPARE(a->rank, b->rank);
    if (a->thread != b->thread)
        return TL_COMPARE(a->thread, b->thread);
    return TL_COMPARE(a->wait, b->wait);
}

static struct entry entry_of(const struct tl_wait_order *order, const struct tl_selected_wait *wait)
{
    int64_t rank =
        order->sorting == TL_EARLIEST_FIRST ? wait->from_ns : wait->from_ns - wait->to_ns;

    if (order->sorting == TL_IDLE_LAST && tl_wait_is_idle(wait->thread, &wait->wait))
        rank += TL_MAX_DURATION_NS + 1;
    return (struct entry){rank, wait->thread->index, wait->index};
}

struct tl_wait_order *tl_wait_order_create(const struct tl_selection *selection,
                                           enum tl_wait_sorting sorting, size_t batch_size)
{
    struct tl_wait_order *order = g_new(struct tl_wait_order, 1);
    struct tl_wait_cursor cursor = {.selection = selection};
    size_t stride =
        MAX(batch_size / SAMPLES_PER_BATCH, 1) | 1; /* odd, as programs repeat in twos */

    *order = (struct tl_wait_order){
        .selection = selection,
        .sorting = sorting,
        .samples = g_array_new(false, false, sizeof(struct entry)),
        .batch = g_array_new(false, false, sizeof(struct entry)),
    };
    for (struct tl_selected_wait wait; tl_wait_next(&cursor, &wait); order->count++) {
        struct entry entry = entry_of(order, &wait);

        if (order->count % stride == 0)
            g_array_append_val(order->samples, entry);
    }
    g_array_sort(order->samples, compare_entries);
    return order;
}

void tl_wait_order_destroy(struct tl_wait_order *order)
{
    if (!order)
        return;
    g_array_unref(order->samples);
    g_array_unref(order->batch);
    g_free(order);
}

size_t tl_wait_order_count(const struct tl_wait_order *order)
{
    return order->count;
}

/* The least entry of a batch; NULL for the first one and past the last. */
static const struct entry *lower_bound(const struct tl_wait_order *order, size_t batch)
{
    size_t sample = batch * SAMPLES_PER_BATCH;

    return batch && sample < order->samples->len
               ? &g_array_index(order->samples, struct entry, sample)
               : NULL;
}

static void load_next_batch(struct tl_wait_order *order)
{
    const struct entry *low = lower_bound(order, order->next_batch);
    const struct entry *high = lower_bound(order, ++order->next_batch);
    struct tl_wait_cursor cursor = {.selection = order->selection};

    order->batch_place += order->batch->len;
    g_array_set_size(order->batch, 0);
    for (struct tl_selected_wait wait; tl_wait_next(&cursor, &wait);) {
        struct entry entry = entry_of(order, &wait);

        if ((!low || compare_entries(&entry, low) >= 0) &&
            (!high || compare_entries(&entry, high) < 0))
            g_array_append_val(order->batch, entry);
    }
    g_array_sort(order->batch, compare_entries);
}

struct tl_selected_wait tl_wait_order_get(struct tl_wait_order *order, size_t place)
{
    g_assert(place < order->count);
    if (place < order->batch_place) {
        order->batch_place = order->next_batch = 0;
        g_array_set_size(order->batch, 0);
    }
    while (place >= order->batch_place + order->batch->len)
        load_next_batch(order);

    const struct tl_selection *selection = order->selection;
    struct entry entry = g_array_index(order->batch, struct entry, place - order->batch_place);
    const struct tl_thread *thread = selection->model->threads->pdata[entry.thread];
    struct tl_wait wait = tl_thread_wait(thread, entry.wait);

    return (struct tl_selected_wait){
        .thread = thread,
        .index = entry.wait,
        .wait = wait,
        .from_ns = MAX(wait.begin_ns, selection->from_ns),
        .to_ns = MIN(wait.end_ns, selection->to_ns),
        .starts_inside = wait.begin_ns >= selection->from_ns && !wait.continued,
    };
}
