#include "failure.h"

#include <errno.h>

bool tl_fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(TL_RECORD_ERROR, TL_RECORD_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

bool tl_fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tl_fail(error, "%s: %s", what, cause);
}
