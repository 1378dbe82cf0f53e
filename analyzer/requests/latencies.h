/* A histogram of durations whose buckets are under 1% wide, for quantiles in bounded memory. */
#pragma once

#include <stdint.h>

struct tl_latencies;

struct tl_latencies *tl_latencies_create(void);
void tl_latencies_destroy(struct tl_latencies *latencies);

void tl_latencies_add(struct tl_latencies *latencies, int64_t duration_ns);
int64_t tl_latencies_count(const struct tl_latencies *latencies);

/* The longest duration in the bucket of this rank, counted from 1 and kept within the count. */
int64_t tl_latencies_at(const struct tl_latencies *latencies, int64_t rank);
