/* What a Java thread blocks in: monitors, parking, Object.wait() and Thread.sleep(). */
#pragma once

#include "threads.h"

/* JVMTI's events. */
void JNICALL tl_java_on_monitor_enter(jvmtiEnv *tools, JNIEnv *env, jthread thread, jobject object);
void JNICALL tl_java_on_monitor_entered(jvmtiEnv *tools, JNIEnv *env, jthread thread,
                                        jobject object);
void JNICALL tl_java_on_monitor_wait(jvmtiEnv *tools, JNIEnv *env, jthread thread, jobject object,
                                     jlong timeout_ms);

/* It takes the place of Unsafe.park(), which all of java.util.concurrent blocks in. */
typedef void JNICALL tl_java_park_method(JNIEnv *env, jobject unsafe, jboolean is_absolute,
                                         jlong time);
tl_java_park_method tl_java_park;
extern tl_java_park_method *tl_java_real_park __attribute__((visibility("hidden")));

/* The rest need the guard. */

/* The JVM puts the thread to sleep with no wait open. Returns false unless Java asked for that. */
bool tl_java_begin_sleep(struct tl_java_thread *self);

void tl_java_end_wait(struct tl_java_thread *self, enum tl_outcome outcome);

/* The calling thread is about to wake a Java thread. */
void tl_java_note_waking(struct tl_java_thread *sleeper);
