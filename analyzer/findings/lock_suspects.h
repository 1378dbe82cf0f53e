/*
 * The rules about threads that had work and waited their turn: for a lock, or for a condition that
 * acts as one. lock_suspects.c has them priced, and these say what caused the waits.
 */
#pragma once

#include "analyzer/common/hot_code.h"
#include "diagnosis.h"

#include <threadlane/analyzer/signals.h>

/* Given its cost, each fills in a finding's kind, the cause as the message, and the advice; or
 * leaves all alone. */
bool tl_explain_interpreter_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                                 struct tl_finding *finding);
bool tl_explain_query_under_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                                 struct tl_finding *finding);
bool tl_explain_blocking_under_lock(const struct tl_lock *lock, struct tl_finding *finding);
bool tl_explain_spin_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                          struct tl_finding *finding);
bool tl_explain_convoy(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                       struct tl_finding *finding);
void tl_explain_contention(const struct tl_lock *lock, struct tl_finding *finding);

/* A condition, semaphore or futex by which threads take turns. */
struct tl_serializer {
    const struct tl_signal *signal;
    uint32_t threads;
    int64_t alone_ns, busy_ns; /* exactly one of them had work; any had */
    struct tl_hot_code code;   /* that ran alone */
};

/* An array of struct tl_serializer. */
GArray *tl_find_serializers(const struct tl_diagnosis *diagnosis);
void tl_explain_serialization(const struct tl_serializer *serializer, struct tl_finding *finding);
