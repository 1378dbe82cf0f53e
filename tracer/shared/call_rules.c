#include "call_rules.h"

#include <string.h>

bool tl_call_rules_add(struct tl_call_rules *rules, enum tl_glob_use use, const char *text)
{
    size_t length = strlen(text);
    for (int i = 0; i < TL_MAX_CALL_GLOBS && length > 0 && length <= TL_MAX_CALL_GLOB_BYTES; i++) {
        if (rules->globs[i].use == TL_GLOB_UNUSED) {
            rules->globs[i].use = use;
            memcpy(rules->globs[i].text, text, length + 1);
            return true;
        }
    }
    return false;
}

bool tl_call_rules_have(const struct tl_call_rules *rules, enum tl_glob_use use)
{
    for (int i = 0; i < TL_MAX_CALL_GLOBS; i++)
        if (rules->globs[i].use == use)
            return true;
    return false;
}
