/* Holds a recording's traces against the files that its manifest lists. */
#pragma once

#include "traces.h"

/*
 * The traces that the recorder left in `directory`, and no copies or strangers. `sizes` is as
 * tl_manifest_list_files() gives it, and is taken. Tells `run` of the files that have changed.
 */
struct tl_traces *tl_inventory_find_traces(const char *directory, GHashTable *sizes,
                                           struct tl_run *run);
