/* A level over time, such as cores in use, kept as its mean in each of a fixed number of bins. */
#pragma once

#include <stdint.h>

#define TL_SERIES_BINS 4096

struct tl_series {
    int64_t from_ns, to_ns;
    double bins_per_ns;
    double mean[TL_SERIES_BINS]; /* the bins divide the range evenly */
};

extern const struct tl_data_layout tl_series_layout;

/* Level 0 throughout. Free it with g_free. */
struct tl_series *tl_series_create(int64_t from_ns, int64_t to_ns);

/* Raises the level during a stretch, clipped to the series' range. */
void tl_series_add(struct tl_series *series, int64_t from_ns, int64_t to_ns, double level);

/* The mean level of part `index`, when the range is cut into `parts` equal ones. */
double tl_series_part(const struct tl_series *series, uint32_t index, uint32_t parts);

/* The bin that begins nearest to an instant: from 0 to TL_SERIES_BINS, which is past the last. */
uint32_t tl_series_bin(const struct tl_series *series, int64_t time_ns);

/* When part `index` begins. */
int64_t tl_series_part_ns(const struct tl_series *series, uint32_t index, uint32_t parts);
