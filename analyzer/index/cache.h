/* A folder of indexes, one for each recording and way of reading it. Any of them can be deleted. */
#pragma once

#include <threadlane/analyzer/model.h>

struct tl_cache_entry {
    char *path;
    char *stamp; /* changes with any file of the recording, and with this executable */
    const struct tl_cache_options *options;
};
typedef struct tl_cache_entry tl_cache_entry;

/* NULL where the recording is not to be cached, or there is no folder to do it in. */
struct tl_cache_entry *tl_cache_find(const char *recording, const struct tl_model_options *options);
void tl_cache_entry_destroy(struct tl_cache_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_cache_entry, tl_cache_entry_destroy)

/* NULL unless the index is there, whole and fresh. */
struct tl_model *tl_cache_load(const struct tl_cache_entry *entry);

/* A failure leaves no index, and costs only time. */
void tl_cache_store(const struct tl_cache_entry *entry, struct tl_model *model);
