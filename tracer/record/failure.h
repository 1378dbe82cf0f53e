/* Setting an error of the recorder. Both functions return false, for the caller to pass on. */
#pragma once

#include "recorder.h"

bool tl_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends the meaning of `errno`. */
bool tl_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
