/* Saved settings: the key file that `record --config` names. docs/settings.md describes it. */
#pragma once

#include "record_options.h"
#include "target.h"

/*
 * Fills in the options that the command line left open, and `target`. `typed` is the program and
 * its arguments from the command line, which may be empty.
 */
bool tl_settings_file_apply(struct tl_record_settings *settings, char *const *typed,
                            struct tl_target *target, GError **error);
