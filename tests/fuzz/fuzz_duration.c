#include "fuzz.h"

#include <threadlane/analyzer/filter.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    g_autoptr(GError) error = NULL;
    int64_t duration_ns;

    g_assert(tl_parse_duration(text, &duration_ns, &error) ? duration_ns >= 0 : error != NULL);
    return 0;
}
