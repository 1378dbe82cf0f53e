/* Finds the libraries to preload, which lie at a fixed place relative to the command. */
#pragma once

#include <glib.h>

/* A path that LD_PRELOAD can hold. */
char *tl_preload_path(const char *library, GError **error);

/* Its real path, whatever characters that has. */
char *tl_library_path(const char *library, GError **error);
