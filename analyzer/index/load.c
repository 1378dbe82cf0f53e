/* Takes a model from the cache, or else joins the reader to the builder. */
#include <signal.h>

#include "analyzer/model/rows.h"
#include "cache.h"

static struct tl_model *build(struct tl_recording **recording,
                              const struct tl_model_options *options, GError **error)
{
    struct tl_builder *builder = tl_builder_create(options);
    struct tl_run *run = tl_recording_read(*recording, tl_builder_feed, builder, error);

    if (!run) {
        tl_builder_abandon(builder);
        return NULL;
    }
    /* The reader's memory is given back before finishing takes more. */
    g_clear_pointer(recording, tl_recording_close);
    return tl_builder_finish(builder, run, error);
}

struct tl_model *tl_model_load(const char *path, const struct tl_model_options *options,
                               GError **error)
{
    g_autoptr(tl_recording) recording = tl_recording_open(path, &options->read, error);
    g_autoptr(tl_cache_entry) entry = recording ? tl_cache_find(path, options) : NULL;
    struct tl_model *model = entry ? tl_cache_load(entry) : NULL;

    /* A limit on the size of files is no reason to die for a cache. */
    if (entry)
        signal(SIGXFSZ, SIG_IGN);
    tl_rows_spill_to(entry ? options->cache.folder : NULL);
    if (model || !recording)
        return model;

    model = build(&recording, options, error);
    /* What went wrong in reading, such as a lack of memory, may not go wrong again. */
    if (model && entry && !model->run->damaged)
        tl_cache_store(entry, model);
    return model;
}
