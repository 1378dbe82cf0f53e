#include "fuzz.h"

#include "analyzer/symbols/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *symbol = g_strndup((const char *)bytes, size);

    /* The demanglers are libiberty's, and have fuzzers of their own. */
    if (size > 0 && symbol[0] != '_')
        g_free(tl_readable_name(symbol));
    return 0;
}
