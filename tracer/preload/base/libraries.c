/* Compiled into each library, with TL_THIS_LIBRARY as the name of its entry. */
#include "libraries.h"

/* The linker defines these two for a section that is not empty. */
#define SECTION(name)                                                         \
    extern char __start_##name[] __attribute__((weak, visibility("hidden"))), \
        __stop_##name[] __attribute__((weak, visibility("hidden")))
#define BOUNDS(name) (void *)__start_##name, (void *)__stop_##name

SECTION(tl_reals);
SECTION(tl_optional_names);
SECTION(tl_collectors);

__attribute__((visibility("default"))) const struct tl_library TL_THIS_LIBRARY = {
    BOUNDS(tl_reals), BOUNDS(tl_optional_names), BOUNDS(tl_collectors)};

#ifndef TL_IN_COLLECTOR
#define DECLARE(name) extern const struct tl_library __threadlane_##name __attribute__((weak));
#define ADDRESS(name) &__threadlane_##name,
TL_COLLECTORS(DECLARE)
const struct tl_library *const tl_libraries[] = {&TL_THIS_LIBRARY, TL_COLLECTORS(ADDRESS)};
#endif
