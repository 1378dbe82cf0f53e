#include "latencies.h"

#include <threadlane/analyzer/run.h>

#define BUCKET_BITS 7
#define BUCKETS (1 << BUCKET_BITS)
#define OCTAVES (64 - BUCKET_BITS)

struct bucket {
    int64_t count, longest_ns;
};

struct tl_latencies {
    int64_t count;
    struct bucket *octaves[OCTAVES]; /* NULL while empty. The first has a bucket for each ns */
};

struct tl_latencies *tl_latencies_create(void)
{
    return g_new0(struct tl_latencies, 1);
}

void tl_latencies_destroy(struct tl_latencies *latencies)
{
    for (int octave = 0; latencies && octave < OCTAVES; octave++)
        g_free(latencies->octaves[octave]);
    g_free(latencies);
}

void tl_latencies_add(struct tl_latencies *latencies, int64_t duration_ns)
{
    uint64_t value = MAX(duration_ns, 0);
    int octave = value < BUCKETS ? 0 : 64 - __builtin_clzll(value) - BUCKET_BITS;

    if (!latencies->octaves[octave])
        latencies->octaves[octave] = g_new0(struct bucket, BUCKETS);

    struct bucket *bucket = &latencies->octaves[octave][(value >> MAX(octave - 1, 0)) % BUCKETS];

    bucket->count++;
    bucket->longest_ns = MAX(bucket->longest_ns, duration_ns);
    latencies->count++;
}

int64_t tl_latencies_count(const struct tl_latencies *latencies)
{
    return latencies->count;
}

int64_t tl_latencies_at(const struct tl_latencies *latencies, int64_t rank)
{
    int64_t left = MAX(MIN(rank, latencies->count), 1);

    for (int octave = 0; octave < OCTAVES; octave++) {
        for (int i = 0; latencies->octaves[octave] && i < BUCKETS; i++) {
            left -= latencies->octaves[octave][i].count;
            if (left <= 0)
                return latencies->octaves[octave][i].longest_ns;
        }
    }
    return TL_UNMEASURED;
}
