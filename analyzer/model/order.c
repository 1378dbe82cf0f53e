/* Events are written a little late, so what is filed from them is only a little out of order. */
#include "builder.h"

#include <string.h>

#define MOVES_PER_ELEMENT 64

void tl_sort_nearly_sorted(GArray *array, GCompareFunc compare)
{
    size_t size = g_array_get_element_size(array);
    g_autofree char *lifted = g_malloc(size);
    uint64_t moves = 0;

    for (guint i = 1; i < array->len; i++) {
        char *element = array->data + i * size;
        uint32_t place;

        if (compare(element - size, element) <= 0)
            continue;
        TL_BISECT(place, i, compare(array->data + place * size, element) > 0);
        moves += i - place;
        if (moves > (uint64_t)MOVES_PER_ELEMENT * array->len) {
            g_array_sort(array, compare);
            return;
        }
        memcpy(lifted, element, size);
        memmove(array->data + (place + 1) * size, array->data + place * size, (i - place) * size);
        memcpy(array->data + place * size, lifted, size);
    }
}
