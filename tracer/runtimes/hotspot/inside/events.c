#include "events.h"

#include "blocking.h"
#include "safepoints.h"
#include "stack.h"

#include "tracer/preload/output/emit.h"

#include <string.h>

static void label(struct tl_caller caller, jthread thread)
{
    jvmtiThreadInfo info;
    if (!TL_JVMTI(GetThreadInfo, thread, &info))
        return;
    tl_java_self->is_unnamed = tl_starts_with(info.name, "Thread-");
    tl_java_self->awaits_the_rest = strcmp(info.name, "DestroyJavaVM") == 0;
    if (!tl_java_self->awaits_the_rest && tl_enter(caller)) {
        TL_EMIT(thread_label, .tid = tl_self.tid, .name = info.name);
        tl_leave();
    }
    (void)TL_JVMTI(Deallocate, (unsigned char *)info.name);
}

static bool is_carrier(JNIEnv *env, jthread thread)
{
    char *signature;
    if (!TL_JVMTI(GetClassSignature, (*env)->GetObjectClass(env, thread), &signature, NULL))
        return false;
    bool is_found = strcmp(signature, "Ljdk/internal/misc/CarrierThread;") == 0;
    (void)TL_JVMTI(Deallocate, (unsigned char *)signature);
    return is_found;
}

static void JNICALL on_thread_start(jvmtiEnv *tools, JNIEnv *env, jthread thread)
{
    (void)tools;
    uintptr_t address = (*env)->GetLongField(env, thread, tl_jvm.thread_address);
    bool runs_virtual_threads = is_carrier(env, thread);
    if (tl_java_self || !address || !tl_enter(TL_CALLER))
        return;
    if (tl_java_thread_begin(address))
        tl_java_stack_attach();
    if (runs_virtual_threads)
        tl_jvm_announce(
            "a virtual thread that waits for a ReentrantLock, a queue or I/O leaves its "
            "carrier thread, and that wait is not recorded");
    tl_leave();
    if (tl_java_self)
        label(TL_CALLER, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *tools, JNIEnv *env, jthread thread)
{
    (void)tools, (void)env;
    if (tl_java_self && tl_java_self->is_unnamed)
        label(TL_CALLER, thread);
    /* Even where recording has stopped: the JVM is about to free what this points to. */
    if (tl_java_self)
        tl_java_thread_end();
}

static bool find_thread_fields(JNIEnv *env)
{
    jclass class = (*env)->FindClass(env, "java/lang/Thread");
    tl_jvm.thread_class = class ? (*env)->NewGlobalRef(env, class) : NULL;
    if (tl_jvm.thread_class)
        tl_jvm.thread_address = (*env)->GetFieldID(env, class, "eetop", "J");
    if (tl_jvm.thread_address)
        tl_jvm.thread_blocker = (*env)->GetFieldID(env, class, "parkBlocker", "Ljava/lang/Object;");
    (*env)->ExceptionClear(env);
    return tl_jvm.thread_blocker;
}

/* These capabilities change nothing in how the JVM compiles and runs the program. */
static bool enable_events(void)
{
    static const jvmtiCapabilities capabilities = {.can_generate_monitor_events = 1,
                                                   .can_generate_garbage_collection_events = 1};
    static const jvmtiEventCallbacks callbacks = {
        .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end,
        .MonitorWait = tl_java_on_monitor_wait,
        .MonitorContendedEnter = tl_java_on_monitor_enter,
        .MonitorContendedEntered = tl_java_on_monitor_entered,
        .GarbageCollectionStart = tl_java_on_collection,
    };
    /* The end of anything is enabled before its beginning. */
    static const jvmtiEvent events[] = {
        JVMTI_EVENT_THREAD_END,   JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
        JVMTI_EVENT_MONITOR_WAIT, JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
        JVMTI_EVENT_THREAD_START, JVMTI_EVENT_GARBAGE_COLLECTION_START,
    };
    bool is_enabled = TL_JVMTI(AddCapabilities, &capabilities) &&
                      TL_JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
    for (size_t i = 0; is_enabled && i < sizeof events / sizeof *events; i++)
        is_enabled = TL_JVMTI(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
    return is_enabled;
}

bool tl_java_events_subscribe(JavaVM *machine, JNIEnv *env)
{
    jthread thread;
    if ((*env)->PushLocalFrame(env, 16) != JNI_OK)
        return false;
    bool is_subscribed =
        find_thread_fields(env) &&
        (*machine)->GetEnv(machine, (void **)&tl_jvm.tools, JVMTI_VERSION_1_2) == JNI_OK &&
        enable_events() && TL_JVMTI(GetCurrentThread, &thread);
    if (is_subscribed)
        on_thread_start(tl_jvm.tools, env, thread);
    (*env)->PopLocalFrame(env, NULL);
    return is_subscribed;
}
