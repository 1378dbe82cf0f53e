/* How a wrapper is declared, and how it reaches the function that it stands in front of. */
#pragma once

#include "libraries.h"

#include <stddef.h>

struct tl_real {
    const char *name;
    void *_Atomic address;
};

#define TL_EXPORT __attribute__((visibility("default")))

/*
 * Begins the definition of a wrapper: `TL_WRAPPER(int, close, (int fd)) { ... }`. The linker
 * gathers the entries, so that all are looked up at start-up: dlsym() takes the loader's lock,
 * which is not safe later on, in a signal handler or while a constructor waits for a thread.
 */
#define TL_WRAPPER(type, name, parameters) \
    TL_REAL_FUNCTION(name);                \
    TL_EXPORT type name parameters

/* Lets a file call a function past its wrapper. */
#define TL_REAL_FUNCTION(name) \
    static struct tl_real real_##name __attribute__((section("tl_reals"), used)) = {#name, NULL}

#define TL_REAL(name) ((__typeof__(&(name)))tl_real_address(&real_##name))

void *tl_real_resolve(struct tl_real *real) TL_CORE_API(tl_real_resolve);
void tl_real_resolve_all(void);

static inline void *tl_real_address(struct tl_real *real)
{
    void *address = real->address;
    return __builtin_expect(address != NULL, 1) ? address : tl_real_resolve(real);
}
