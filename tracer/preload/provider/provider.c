#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#include "provider.h"

#include <limits.h>
#include <lttng/urcu/static/urcu-ust.h>
#include <pthread.h>
#include <stdatomic.h>

#define WRITE_CASE(name, is_definition)                      \
    case TL_RECORD_##name:                                   \
        if (!lttng_ust_tracepoint_enabled(threadlane, name)) \
            return false;                                    \
        lttng_ust_do_tracepoint(threadlane, name, record);   \
        return true;

static bool write_record(enum tl_record_type type, const void *record)
{
    switch (type) {
        TL_WRAPPER_EVENTS(WRITE_CASE)
    default:
        return false;
    }
}

/*
 * A registration is an RCU reader. LTTng has it in a variable that is part of its ABI, and under a
 * key whose destructor strikes it off. That key is private, and is known by its value.
 */
static _Atomic pthread_key_t reader_key;

static bool find_key(const void *reader)
{
    if (pthread_getspecific(reader_key) == reader)
        return true;
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        if (pthread_getspecific(key) == reader) {
            reader_key = key;
            return true;
        }
    }
    return false;
}

static void *detach(void)
{
    struct lttng_ust_urcu_reader *reader = URCU_TLS(lttng_ust_urcu_reader);
    if (!reader || reader->ctr & LTTNG_UST_URCU_GP_CTR_NEST_MASK || !find_key(reader))
        return NULL;
    pthread_setspecific(reader_key, NULL);
    URCU_TLS(lttng_ust_urcu_reader) = NULL;
    return reader;
}

static void attach(void *registration)
{
    struct lttng_ust_urcu_reader *reader = registration;
    if (URCU_TLS(lttng_ust_urcu_reader) || pthread_setspecific(reader_key, reader) != 0)
        return;
    reader->tid = pthread_self();
    URCU_TLS(lttng_ust_urcu_reader) = reader;
}

const struct tl_provider tl_provider = {write_record, detach, attach};
