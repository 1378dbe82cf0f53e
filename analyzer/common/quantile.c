#include "quantile.h"

#include <math.h>

#include <threadlane/analyzer/run.h>

int64_t tl_quantile(struct tl_rows *list, double share)
{
    if (!list || !list->len)
        return TL_UNMEASURED;
    int64_t *values = (int64_t *)list->data;
    int64_t rank = MAX((int64_t)ceil(share * list->len), 1) - 1;

    for (int64_t first = 0, last = (int64_t)list->len - 1; first < last;) {
        int64_t pivot = values[first + (int64_t)(g_random_double() * (double)(last - first))];
        int64_t low = first, high = last;

        while (low <= high) {
            while (values[low] < pivot)
                low++;
            while (values[high] > pivot)
                high--;
            if (low > high)
                break;
            int64_t swapped = values[low];

            values[low++] = values[high];
            values[high--] = swapped;
        }
        first = high < rank ? low : first;
        last = rank < low ? high : last;
    }
    return values[rank];
}
