#include "fuzz.h"

#include "analyzer/read/traces/packets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    bool cut;
    g_autoptr(GString) text = tl_whole_metadata(bytes, size, &cut);
    g_autoptr(GString) again = tl_whole_metadata((const uint8_t *)text->str, text->len, &cut);

    g_assert(again->len <= text->len + strlen("/* CTF 1.8 */\n"));
    return 0;
}
