#include "fuzz.h"

#include "analyzer/symbols/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct tl_symbols *symbols = tl_symbols_create(&(struct tl_symbol_options){0});

    tl_symbols_load(symbols, (const char *)bytes, size, NULL);
    g_array_unref(tl_symbols_coverage(symbols));
    tl_symbols_destroy(symbols);
    return 0;
}
