/* Setting an error of the recorder. Both functions return false, for the caller to pass on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TL_RECORD_ERROR g_quark_from_static_string("threadlane-record")

/* Each code is the exit status that it calls for. */
enum tl_record_error_code {
    TL_RECORD_FAILED = 125,
    TL_RECORD_CANNOT_EXECUTE = 126,
    TL_RECORD_NOT_FOUND = 127,
};

bool tl_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends the meaning of `errno`. */
bool tl_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
