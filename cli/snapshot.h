/* `threadlane control DIR snapshot`: has the recorder save one, and moves it where it is wanted. */
#pragma once

#include <glib.h>

/* `output` may be NULL. Returns the snapshot's path, once it has its symbols. */
char *tl_snapshot_take(const char *recording, const char *output, GError **error);
