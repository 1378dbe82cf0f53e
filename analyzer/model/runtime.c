/* Recognises the frames of standard libraries, which are never the answer to "who called?". */
#include <threadlane/analyzer/model.h>

#include <string.h>

static const char *const library_prefixes[] = {
    "libc.so",
    "libc-2.",
    "libpthread",
    "librt.so",
    "libdl.so",
    "ld-linux",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "libgomp",
    "libomp",
    "libstd-",
    "libaio.so",
    "liburing",
    "libabsl_",
    "libtbb",
    "libboost_thread",
    "libglib-2.0",
    "libthreadlane",
    "liblttng-ust",
    "libunwind",
    "libffi",
    "linux-vdso",
    "[vdso]",
    TL_INCOMPLETE_FRAME,
    TL_KERNEL_FRAME,
    NULL,
};

static const char *const function_prefixes[] = {
    "std::",
    "core::",
    "alloc::",
    "__gnu_cxx::",
    "__gthread_",
    "__libcpp_",
    "__rust_",
    "absl::",
    "boost::",
    "parking_lot_core::",
    "parking_lot::raw_",
    "parking_lot::condvar::",
    "parking_lot::once::",
    "parking_lot::elision::",
    "parking_lot::util::",
    "lock_api::",
    "pthread_",
    "__pthread_",
    "__lll_",
    "__libc_",
    "GOMP_",
    "gomp_",
    "operator new",
    "tbb::",
    "AbslInternal",
    "Builtins_",
    "Builtin:",
    "BytecodeHandler:",
    NULL,
};

static const char *const source_prefixes[] = {"/usr/include/", "/rustc/", "node:", NULL};

/* The modules of interpreters, and the functions in which they run a language's frames. */
static const char *const engine_prefixes[] = {"python2",   "python3",      "libpython", "libjvm.so",
                                              "libjli.so", "libjava.so",   "libnio.so", "libnet.so",
                                              "libzip.so", "libjimage.so", NULL};
static const char *const evaluator_prefixes[] = {"_PyEval_EvalFrame", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; text && *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes))
            return true;
    }
    return false;
}

bool tl_frame_in_runtime_library(const struct tl_frame *frame)
{
    /* These are to the rest of the JDK what the pthread functions are to libstdc++. */
    static const char *const java_prefixes[] = {"jdk.internal.misc.Unsafe.",
                                                "java.lang.Object.",
                                                "java.util.concurrent.locks.",
                                                "java.util.concurrent.ForkJoinPool.managedBlock",
                                                "java.util.concurrent.ForkJoinPool.unmanagedBlock",
                                                NULL};

    return starts_with_any(frame->module, library_prefixes) ||
           (frame->language && starts_with_any(frame->function, java_prefixes));
}

bool tl_frame_is_engine(const struct tl_frame *frame)
{
    return starts_with_any(frame->module, engine_prefixes);
}

bool tl_frame_runs_language(const struct tl_frame *frame)
{
    return starts_with_any(frame->function, evaluator_prefixes) ||
           strcmp(frame->module, TL_GENERATED_MODULE) == 0 ||
           strcmp(frame->module, "[unknown]") == 0;
}

bool tl_frame_is_runtime(const struct tl_frame *frame)
{
    if (frame->runtime || frame->language)
        return frame->runtime;

    /* Rust names a trait's method "<std::Type as Trait>::method". */
    const char *function = frame->function + strspn(frame->function, "<&");

    return tl_frame_in_runtime_library(frame) || tl_frame_is_engine(frame) ||
           starts_with_any(function, function_prefixes) ||
           starts_with_any(frame->file, source_prefixes) || strcmp(function, "_start") == 0;
}

bool tl_stack_is_in_openmp(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *module = stack->frames[depth]->module;

        if (g_str_has_prefix(module, "libgomp") || g_str_has_prefix(module, "libomp"))
            return true;
    }
    return false;
}

bool tl_stack_has_language(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (stack->frames[depth]->language)
            return true;
    }
    return false;
}
