/* Which functions are timed. The command line fills this in, and the wrappers read it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TL_MAX_CALL_GLOBS 64
#define TL_MAX_CALL_GLOB_BYTES 253
#define TL_DEFAULT_MINIMUM_CALL_NS 1000

enum tl_glob_use {
    TL_GLOB_UNUSED,
    TL_GLOB_MODULE,
    TL_GLOB_INCLUDE,
    TL_GLOB_EXCLUDE,
};

struct tl_call_glob {
    uint8_t use;
    bool has_matched; /* set by the wrappers, for something instrumented that ran */
    char text[TL_MAX_CALL_GLOB_BYTES + 1];
};

struct tl_call_rules {
    uint64_t
        minimum_ns; /* a shorter call is counted and timed, but not stored; 0 for the default */
    struct tl_call_glob globs[TL_MAX_CALL_GLOBS];
};

/* Returns false if the glob is empty or too long, or there is no room for it. */
bool tl_call_rules_add(struct tl_call_rules *rules, enum tl_glob_use use, const char *text);
bool tl_call_rules_have(const struct tl_call_rules *rules, enum tl_glob_use use);
