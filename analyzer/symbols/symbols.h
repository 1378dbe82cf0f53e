/*
 * Names for the addresses of traced processes. An address becomes an offset in a module, and the
 * module's stored names answer first. Its files are opened only for what they lack, and only if
 * they are provably the build that ran.
 */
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

struct tl_symbols;
struct tl_symbols *tl_symbols_create(const struct tl_symbol_options *options);
void tl_symbols_destroy(struct tl_symbols *symbols);

/* Takes in the text of symbols.json. After an error, what came before the fault is kept. */
bool tl_symbols_load(struct tl_symbols *symbols, const char *text, size_t size, GError **error);
bool tl_symbols_save(const struct tl_symbols *symbols, const char *path, GError **error);

/* struct tl_module_coverage, for the modules that hold a resolved address, by path. */
GArray *tl_symbols_coverage(const struct tl_symbols *symbols);

void tl_symbols_forget_process(struct tl_symbols *symbols, int32_t pid);
void tl_symbols_forget_processes(struct tl_symbols *symbols);
void tl_symbols_fork(struct tl_symbols *symbols, int32_t pid, int32_t parent_pid);
void tl_symbols_map(struct tl_symbols *symbols, int32_t pid, const struct tl_mapping *mapping);
bool tl_symbols_know_process(const struct tl_symbols *symbols, int32_t pid);

/* Another language's frame, which `id` stands for in any process from now on. */
void tl_symbols_define_frame(struct tl_symbols *symbols, uint64_t id, struct tl_frame frame);

/* Appends the struct tl_frame of a return address or of such an id, innermost first. Their text
 * lives on. */
void tl_symbols_add_frames(struct tl_symbols *symbols, int32_t pid, uint64_t return_address,
                           GArray *frames);
struct tl_variable tl_symbols_find_variable(struct tl_symbols *symbols, int32_t pid,
                                            uint64_t address);
