/* Joins the reader to the builder. */
#include "builder.h"

struct tl_model *tl_model_load(const char *path, const struct tl_model_options *options,
                               GError **error)
{
    g_autoptr(tl_recording) recording = tl_recording_open(path, &options->read, error);

    if (!recording)
        return NULL;
    struct tl_builder *builder = tl_builder_create(options);
    struct tl_run *run = tl_recording_read(recording, tl_builder_feed, builder, error);

    if (!run) {
        tl_builder_abandon(builder);
        return NULL;
    }
    /* The reader's memory is given back before finishing takes more. */
    g_clear_pointer(&recording, tl_recording_close);
    return tl_builder_finish(builder, run, error);
}
