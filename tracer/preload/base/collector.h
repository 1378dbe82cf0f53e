/*
 * What the core tells its optional parts. One that needs to hear any of it says
 * `TL_COLLECTOR(.end_thread = forget_thread);`. All run under the guard.
 */
#pragma once

#include "libraries.h"

struct tl_collector {
    void (*end_thread)(void);
    void (*forget_unloaded)(void); /* addresses of code have lost their meaning */
};

#define TL_COLLECTOR(...)                      \
    static const struct tl_collector collector \
        __attribute__((section("tl_collectors"), used, aligned(sizeof(void *)))) = {__VA_ARGS__}

#define TL_TELL_COLLECTORS(event)                                      \
    TL_EACH_LIBRARY (library)                                          \
        for (const struct tl_collector *each = (*library)->collectors; \
             each < (*library)->collectors_end; each++)                \
            if (each->event)                                           \
    each->event()
