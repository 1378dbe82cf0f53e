#include <threadlane/analyzer/series.h>

#include <glib.h>

#include "analyzer/model/layout.h"

const struct tl_data_layout tl_series_layout = TL_LAYOUT(tl_series);

struct tl_series *tl_series_create(int64_t from_ns, int64_t to_ns)
{
    struct tl_series *series = g_new0(struct tl_series, 1);

    series->from_ns = from_ns;
    series->to_ns = to_ns;
    series->bins_per_ns = TL_SERIES_BINS / (double)MAX(to_ns - from_ns, 1);
    return series;
}

/* How much of a bin lies between two places, which are counted in bins. */
static double covered(uint32_t bin, double first, double last)
{
    return MIN(last, bin + 1.0) - MAX(first, (double)bin);
}

void tl_series_add(struct tl_series *series, int64_t from_ns, int64_t to_ns, double level)
{
    from_ns = MAX(from_ns, series->from_ns);
    to_ns = MIN(to_ns, series->to_ns);
    if (from_ns >= to_ns || level == 0)
        return;

    double first = (double)(from_ns - series->from_ns) * series->bins_per_ns;
    double last = (double)(to_ns - series->from_ns) * series->bins_per_ns;

    for (uint32_t bin = (uint32_t)first; bin < TL_SERIES_BINS && bin < last; bin++)
        series->mean[bin] += level * covered(bin, first, last);
}

double tl_series_part(const struct tl_series *series, uint32_t index, uint32_t parts)
{
    double width = (double)TL_SERIES_BINS / parts;
    double first = index * width;
    double last = first + width;
    double sum = 0;

    for (uint32_t bin = (uint32_t)first; bin < TL_SERIES_BINS && bin < last; bin++)
        sum += series->mean[bin] * covered(bin, first, last);
    return sum / width;
}

uint32_t tl_series_bin(const struct tl_series *series, int64_t time_ns)
{
    int64_t range_ns = MAX(series->to_ns - series->from_ns, 1);
    int64_t offset_ns = CLAMP(time_ns - series->from_ns, 0, range_ns);

    return (uint32_t)((offset_ns * TL_SERIES_BINS + range_ns / 2) / range_ns);
}

int64_t tl_series_part_ns(const struct tl_series *series, uint32_t index, uint32_t parts)
{
    return series->from_ns + (series->to_ns - series->from_ns) * index / parts;
}
