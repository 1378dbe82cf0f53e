/* Subscribes to JVMTI's events, and follows Java threads from start to end. */
#pragma once

#include <jni.h>
#include <stdbool.h>

/* On the thread that has just created the JVM, without the guard. */
bool tl_java_events_subscribe(JavaVM *machine, JNIEnv *env);
