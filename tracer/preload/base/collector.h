/*
 * What the rest of the library tells the optional collectors in collectors/. A collector that needs
 * to hear any of it says `TL_COLLECTOR(.end_thread = forget_thread);`. All run under the guard.
 */
#pragma once

struct tl_collector {
    void (*end_thread)(void);
    void (*forget_unloaded)(void); /* addresses of code have lost their meaning */
};

#define TL_COLLECTOR(...)                      \
    static const struct tl_collector collector \
        __attribute__((section("tl_collectors"), used, aligned(sizeof(void *)))) = {__VA_ARGS__}

extern const struct tl_collector __start_tl_collectors[]
    __attribute__((weak, visibility("hidden")));
extern const struct tl_collector __stop_tl_collectors[] __attribute__((weak, visibility("hidden")));

#define TL_TELL_COLLECTORS(event)                                                              \
    for (const struct tl_collector *each = __start_tl_collectors; each < __stop_tl_collectors; \
         each++)                                                                               \
        if (each->event)                                                                       \
    each->event()
