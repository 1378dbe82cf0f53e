#include "source.h"

void tl_capture_lacks(struct tl_capture *capture, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(capture->missing, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void tl_capture_warn(struct tl_capture *capture, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(capture->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void tl_capture_lost(struct tl_capture *capture, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(capture->window.start_ns ? capture->warnings : capture->missing,
                    g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
