/* The function, file and line of a place in a Java method. */
#pragma once

#include "vm.h"

#include "tracer/shared/records.h"

#define TL_HOTSPOT_NAME_BYTES 256

struct tl_hotspot_description {
    struct tl_frame_record record; /* its texts are the two below */
    bool is_hidden; /* the JVM generated it, and leaves it out of Java's own stack traces */
    char function[2 * TL_HOTSPOT_NAME_BYTES], file[2 * TL_HOTSPOT_NAME_BYTES];
};

/* The address of a method's first bytecode. */
uintptr_t tl_hotspot_find_bytecodes(const struct tl_hotspot *vm,
                                    const struct tl_hotspot_memory *memory, uintptr_t method);

/* Returns false if that is no method. An `index` outside its bytecodes stands for the first. */
bool tl_hotspot_describe(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                         uintptr_t method, uintptr_t index,
                         struct tl_hotspot_description *description);

/* Whether a class or method, named with dots, belongs to the JDK or another language's library. */
bool tl_hotspot_is_standard(const char *name);

static inline bool tl_starts_with(const char *text, const char *prefix)
{
    return __builtin_strncmp(text, prefix, __builtin_strlen(prefix)) == 0;
}
