/* The options of `record`, in one table, so that a command line or a file can set them by name. */
#pragma once

#include "tracer/record/recorder.h"

typedef struct tl_record_settings {
    struct tl_record_options recorder;
    GStrv symbol_paths;
    unsigned repeat; /* 0 for one recording; else the output is a folder of so many */
} tl_record_settings;

void tl_record_settings_clear(struct tl_record_settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tl_record_settings, tl_record_settings_clear)

/*
 * `name` is an option's long name without its dashes, or its letter. A flag takes "true", "false"
 * or NULL. A list grows with each call; any other option keeps the last value.
 */
bool tl_record_settings_set(struct tl_record_settings *settings, const char *name, const char *text,
                            GError **error);

/* The same options, for tl_cli_parse. */
GOptionGroup *tl_record_settings_options(struct tl_record_settings *settings);
