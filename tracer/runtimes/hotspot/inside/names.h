/* Names what a Java thread waits for, by its class and by the stack of its first waiter. */
#pragma once

#include "threads.h"

struct tl_java_name {
    char text[128];
};

/* The depth of the first frame that is not the JDK's code for parking, waiting and locking. */
unsigned tl_java_find_user(const struct tl_java_stack *stack);

/* The innermost frame outside the JDK, or NULL. */
const struct tl_java_frame *tl_java_find_program(const struct tl_java_stack *stack);

/* "LinkedBlockingQueue in Server", where the program's class Server waits in the JDK's queue. */
void tl_java_name_signal(const struct tl_java_stack *stack, struct tl_java_name *name);

/* "com.shop.Ledger", "Bank.ledgerLock" or "ReentrantLock in Bank". It calls JVMTI. */
void tl_java_name_lock(JNIEnv *env, jobject lock, const struct tl_java_stack *stack,
                       struct tl_java_name *name);
