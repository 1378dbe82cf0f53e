/* Wrappers that must not make a program believe in a database library that it lacks. */
#pragma once

#include "tracer/preload/base/optional.h"

struct tl_database_wrapper {
    const char *name;
    void *address;
};

/*
 * Begins a wrapper's definition. Its version is hidden, so dlsym() passes it over, but the loader
 * binds an unversioned call to it because it is the library's first. The real function can still be
 * NULL, behind a weak reference in a module that was loaded late.
 */
#define TL_DATABASE_WRAPPER(type, name, parameters)                                       \
    TL_OPTIONAL_FUNCTION(name);                                                           \
    TL_EXPORT type name parameters;                                                       \
    __asm__(".symver " #name ", " #name "@THREADLANE_FIRST, remove");                     \
    static struct tl_database_wrapper wrapper_##name                                      \
        __attribute__((section("tl_database_wrappers"), used)) = {#name, (void *)(name)}; \
    TL_EXPORT type name parameters
