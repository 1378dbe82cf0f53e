/*
 * Wrappers for a library that the program may load late, privately, or several times over: Python
 * extensions each bring an OpenMP runtime of their own. A call goes to the copy that the calling
 * module would have reached untraced.
 */
#pragma once

#include "real.h"

/* Declares a function that is called but not wrapped. */
#define TL_OPTIONAL_FUNCTION(name) \
    static const char *optional_##name __attribute__((section("tl_optional_names"), used)) = #name

/*
 * The wrapper has the name only under hidden versions: GCC's, as given, and LLVM's. So a module
 * that was linked with a runtime reaches it, and one that looks for a runtime by dlsym() or a weak
 * symbol does not take it for one.
 */
#define TL_OPTIONAL_WRAPPER(type, name, version, parameters)     \
    TL_OPTIONAL_FUNCTION(name);                                  \
    __asm__(".symver " #name ", " #name "@VERSION\n"             \
            ".symver " #name ", " #name "@" version ", remove"); \
    TL_EXPORT type name parameters

/* The same, for a function that only LLVM's runtime has. */
#define TL_LLVM_WRAPPER(type, name, parameters)              \
    TL_OPTIONAL_FUNCTION(name);                              \
    __asm__(".symver " #name ", " #name "@VERSION, remove"); \
    TL_EXPORT type name parameters

/* The function as the module that holds `code` would find it. */
#define TL_OPTIONAL_FOR(name, code) tl_optional_find(&optional_##name, code)

#define TL_OPTIONAL_REAL(name) \
    ((__typeof__(&(name)))TL_OPTIONAL_FOR(name, __builtin_return_address(0)))

void *tl_optional_find(const char *const *name, void *code) TL_CORE_API(tl_optional_find);

/* Call after dlclose(). */
void tl_optional_forget_unloaded(void);
