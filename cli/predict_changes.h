/* The options of `predict` that each ask for a change. */
#pragma once

#include <threadlane/analyzer/predict.h>

typedef struct tl_changes {
    GStrv typed[TL_ALTER_KIND_COUNT];
    GArray *alterations; /* struct tl_alteration, once parsed */
} tl_changes;

/* Adds the options that fill `changes` to those for tl_cli_parse. */
void tl_changes_add_options(struct tl_changes *changes, GOptionGroup *group);

/* Fails with a usage error. Of several --cores, the last counts. */
bool tl_changes_parse(struct tl_changes *changes, GError **error);

void tl_changes_clear(struct tl_changes *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tl_changes, tl_changes_clear)
