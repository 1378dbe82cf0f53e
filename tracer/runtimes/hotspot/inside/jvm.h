/*
 * The JVM in this process.
 *
 * JNI and JVMTI may block for a safepoint, so they are never called under the guard, and only from
 * the JVM's callbacks and native methods. Everything else runs inside the JVM's own sleeps and
 * wake-ups, and only reads memory.
 */
#pragma once

#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/thread.h"
#include "tracer/runtimes/hotspot/vm.h"

#include <jvmti.h>

struct tl_jvm {
    struct tl_hotspot vm;
    struct tl_code_range module;
    jvmtiEnv *tools; /* NULL until the JVM has started */
    jclass thread_class;
    jfieldID thread_address, thread_blocker;
};

extern struct tl_jvm tl_jvm __attribute__((visibility("hidden")));

/* Calls a function of JVMTI, and tells whether it succeeded. */
#define TL_JVMTI(function, ...) \
    ((*tl_jvm.tools)->function(tl_jvm.tools, __VA_ARGS__) == JVMTI_ERROR_NONE)

/* The context of a `struct tl_hotspot_memory` for this process. */
struct tl_own_memory {
    void *library; /* from dlopen(); needed only to find exports */
    uintptr_t readable_pages[8];
};

/* It asks the kernel about each page before it reads there, and so changes errno. */
struct tl_hotspot_memory tl_jvm_memory(struct tl_own_memory *own);

/* Under the guard. An empty `obstacle` says that all is seen. */
void tl_jvm_announce(const char *obstacle);
