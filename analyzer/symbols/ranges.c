#include "ranges.h"

GArray *tl_ranges_create(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct tl_range));
}

void tl_ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    struct tl_range range = {.start = start, .end = end, .value = value};

    /* The linker leaves what it discarded at address 0. */
    if (start > 0 && start < end)
        g_array_append_val(ranges, range);
}

static int compare(const void *first, const void *second)
{
    const struct tl_range *a = first, *b = second;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->value < b->value) - (a->value > b->value);
}

void tl_ranges_sort(GArray *ranges)
{
    struct tl_range *list = (struct tl_range *)ranges->data;

    g_array_sort(ranges, compare);
    for (guint i = 0; i < ranges->len; i++)
        list[i].reach = MAX(list[i].end, i > 0 ? list[i - 1].reach : 0);
}

const struct tl_range *tl_ranges_find(const GArray *ranges, uint64_t address)
{
    const struct tl_range *list = (const struct tl_range *)ranges->data;
    guint low = 0, high = ranges->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (list[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && list[low].reach > address)
        if (list[low].end > address)
            return &list[low];
    return NULL;
}
