/*
 * Who holds each Java lock while others wait for it. Taking and releasing are compiled into the
 * program, so a holder is known in three ways only: a waiter sees it as the lock's owner, it got
 * the lock after a wait, or its release wakes a waiter. All of this needs the guard.
 *
 * A lock's key is the address of its monitor, or else an odd number.
 */
#pragma once

#include "threads.h"

/* After the thread has opened its wait. `owner` may be NULL. */
void tl_contention_join(struct tl_java_thread *self, uintptr_t key, struct tl_java_thread *owner);

/* The waiter has woken, or is going to sleep again. */
void tl_contention_see_owner(struct tl_java_thread *self, struct tl_java_thread *owner);

/* Before the thread closes its wait. One that `may_hold` counts as the holder until it waits again.
 */
void tl_contention_leave(struct tl_java_thread *self, bool may_hold, uint64_t end_ns);

/* The calling thread has just released it, at that stack. `flags` are a hold's. */
void tl_contention_release(uintptr_t key, uint32_t stack, uint8_t flags);
