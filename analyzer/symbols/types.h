/* What symbols.h takes and gives. The files behind it share these. */
#pragma once

#include <threadlane/analyzer/read.h>

struct tl_symbol_options {
    const char *const *paths; /* NULL-terminated, or NULL */
    int debuginfod_seconds;   /* for all downloads together; 0 allows none */
    bool improve;             /* look again for stored names that lack a source line */
    int64_t recorded_at_ns;   /* as files are stamped: a newer one needs a build id */
    int64_t launched_at_ns;   /* likewise, or 0: an older perf map is another process's */
};

static inline int64_t tl_stamp_ns(struct timespec stamp)
{
    return MIN(stamp.tv_sec, UINT32_MAX) * INT64_C(1000000000) + stamp.tv_nsec;
}

struct tl_mapping {
    uint64_t start, end, bias;
    const char *path;
    const char *build_id; /* may be empty */
};

struct tl_variable {
    const char *name;   /* "shards[3].lock", or NULL */
    const char *family; /* "shards[].lock", or NULL */
};
