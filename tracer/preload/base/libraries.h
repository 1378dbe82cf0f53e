/*
 * The preloaded libraries: the core, and one for each collector that was asked for. A collector
 * calls the core directly, by the names that TL_CORE_API exports. The core reaches a collector
 * only through the sections that the linker has gathered in it.
 */
#pragma once

#include "tracer/shared/collectors.h"

/*
 * Follows the declaration of what collectors may use. It is exported under a reserved name, so that
 * it takes the place of none of the program's, and the core still reaches it directly.
 * A variable that is not thread-local takes TL_CORE_DATA instead, and TL_EXPORT_CORE_DATA after its
 * definition: the compiler would reach a protected one through a table.
 */
#ifdef TL_IN_COLLECTOR
#define TL_CORE_API(name) __asm__("__threadlane_" #name)
#define TL_CORE_DATA TL_CORE_API
#else
#define TL_CORE_API(name) __asm__("__threadlane_" #name) __attribute__((visibility("protected")))
#define TL_CORE_DATA(name) __attribute__((visibility("hidden")))
#endif
#define TL_EXPORT_CORE_DATA(name)                                                                \
    extern __typeof__(name) __threadlane_##name __attribute__((alias(#name), visibility("defaul" \
                                                                                        "t")))

struct tl_library {
    struct tl_real *reals, *reals_end;
    const char *const *optionals, *const *optionals_end;
    const struct tl_collector *collectors, *collectors_end;
};

#define TL_LIBRARY_ENUMERATOR(name) TL_LIBRARY_##name,
enum {
    TL_LIBRARY_core,
    TL_COLLECTORS(TL_LIBRARY_ENUMERATOR) TL_LIBRARY_COUNT
};

/* NULL for one that is not loaded. */
extern const struct tl_library *const tl_libraries[TL_LIBRARY_COUNT];

#define TL_EACH_LIBRARY(each)                                       \
    for (const struct tl_library *const *each =                     \
             tl_libraries; /* NOLINT(bugprone-macro-parentheses) */ \
         (each) < tl_libraries + TL_LIBRARY_COUNT; (each)++)        \
        if (*(each))
