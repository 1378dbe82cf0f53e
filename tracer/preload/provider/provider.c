#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#include "provider.h"

#define WRITE_CASE(name, is_definition)                      \
    case TL_RECORD_##name:                                   \
        if (!lttng_ust_tracepoint_enabled(threadlane, name)) \
            return false;                                    \
        lttng_ust_do_tracepoint(threadlane, name, record);   \
        return true;

bool tl_provider_write(enum tl_record_type type, const void *record)
{
    switch (type) {
        TL_RECORDS(WRITE_CASE)
    default:
        return false;
    }
}
