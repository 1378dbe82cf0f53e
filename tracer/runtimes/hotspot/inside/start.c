/*
 * Steps in where the program creates its JVM, if that is a known one. No option is added to the
 * JVM's, so the program can neither see one nor pass it on.
 */
#include "blocking.h"
#include "events.h"
#include "sleeps.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#pragma GCC visibility push(default)
#pragma weak JNI_CreateJavaVM
/* The `java` launcher's library has it, as have those of `javac` and the JDK's other tools. */
extern int JLI_Launch(void) __attribute__((weak));
#pragma GCC visibility pop

static __typeof__(JNI_CreateJavaVM) *real_create;
static void *library;

static bool has_text(const struct tl_hotspot_memory *memory, const char *address,
                     const char *wanted)
{
    char text[8];
    return tl_range_contains(tl_jvm.module, (uintptr_t)address) &&
           strcmp(tl_hotspot_text(memory, (uintptr_t)address, text, sizeof text), wanted) == 0;
}

/* In the table from which the JVM will register Unsafe's methods. To register anew prints a
 * warning. */
static JNINativeMethod *find_park(const struct tl_hotspot_memory *memory)
{
    uintptr_t address = tl_modules_find_relro(real_create).end & -sizeof address;
    for (; address && address + sizeof(JNINativeMethod) <= tl_jvm.module.end;
         address += sizeof address) {
        JNINativeMethod *method = (JNINativeMethod *)address;
        if (tl_hotspot_word(memory, (uintptr_t)&method->fnPtr) && tl_modules_is_writable(method) &&
            has_text(memory, method->name, "park") && has_text(memory, method->signature, "(ZJ)V"))
            return method;
    }
    return NULL;
}

/* Returns why it cannot, or "". */
static const char *step_in(const struct tl_hotspot_memory *memory)
{
    tl_jvm.module = tl_modules_find_range(real_create);
    if (!tl_hotspot_recognise(&tl_jvm.vm, memory))
        return "only HotSpot's " TL_HOTSPOT_VERSIONS " are known, so it has native frames, and "
               "its locks are not seen";
    JNINativeMethod *park = find_park(memory);
    if (!park || !tl_java_sleeps_redirect(real_create))
        return "its library is not built as expected, so its locks are not seen";
    tl_java_real_park = park->fnPtr;
    park->fnPtr = tl_java_park;

    /* The compilers then note the line of every instruction, and generate the same code. */
    bool *flag = (bool *)tl_hotspot_find_flag(&tl_jvm.vm, memory, "DebugNonSafepoints");
    if (flag && tl_modules_is_writable(flag))
        *flag = true;
    return "";
}

static jint JNICALL create(JavaVM **machine, void **env, void *arguments)
{
    static atomic_flag was_called = ATOMIC_FLAG_INIT;
    struct tl_own_memory own = {.library = library};
    const struct tl_hotspot_memory memory = tl_jvm_memory(&own);
    if (atomic_flag_test_and_set(&was_called) || !tl_enter(TL_CALLER))
        return real_create(machine, env, arguments);
    const char *obstacle = step_in(&memory);
    tl_jvm_announce(obstacle);
    tl_leave();

    jint result = real_create(machine, env, arguments);
    if (result == JNI_OK && !*obstacle &&
        !(tl_hotspot_find_code(&tl_jvm.vm, &memory) && tl_java_events_subscribe(*machine, *env)) &&
        tl_enter(TL_CALLER)) {
        tl_jvm_announce("it refused JVMTI, so its locks are not seen");
        tl_leave();
    }
    return result;
}

/* The launcher looks only in libraries that it has opened, so it does not matter who calls. */
static void *look_up(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    if (!address || strcmp(name, "JNI_CreateJavaVM") != 0 ||
        (real_create && real_create != address))
        return address;
    library = handle;
    real_create = address;
    return create;
}

__attribute__((constructor)) static void start(void)
{
    if ((!JLI_Launch && !JNI_CreateJavaVM) || !tl_enter(TL_CALLER))
        return;
    real_create = JNI_CreateJavaVM;
    if (JLI_Launch)
        tl_imports_redirect(JLI_Launch,
                            (const struct tl_import[]){{"dlsym", look_up}, {NULL, NULL}});
    else
        tl_imports_redirect((const void *)getauxval(AT_ENTRY),
                            (const struct tl_import[]){{"JNI_CreateJavaVM", create}, {NULL, NULL}});
    tl_leave();
}
