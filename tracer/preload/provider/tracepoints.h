/* One tracepoint for each row of TL_WRAPPER_EVENTS. LTTng reads this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER threadlane
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracer/preload/provider/tracepoints.h"

#if !defined(TL_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TL_TRACEPOINTS_H

#include "tracer/shared/records.h"

#include <lttng/tracepoint.h>

#define TL_UST_U8(name) lttng_ust_field_integer(uint8_t, name, record->name)
#define TL_UST_I32(name) lttng_ust_field_integer(int32_t, name, record->name)
#define TL_UST_U32(name) lttng_ust_field_integer(uint32_t, name, record->name)
#define TL_UST_U64(name) lttng_ust_field_integer(uint64_t, name, record->name)
#define TL_UST_TEXT(name) lttng_ust_field_string(name, record->name)
#define TL_UST_ADDRESSES(name) \
    lttng_ust_field_sequence_hex(uint64_t, name, record->name.items, uint8_t, record->name.count)
#define TL_UST_STORED(name, stored, ...) TL_UST_##stored(name)
#define TL_UST_FIELD(type, name) TL_APPLY(TL_UST_STORED, name, TL_TYPE_##type)

#define TL_UST_EVENT(name, is_definition)                                                    \
    LTTNG_UST_TRACEPOINT_EVENT(threadlane, name,                                             \
                               LTTNG_UST_TP_ARGS(const struct tl_##name##_record *, record), \
                               LTTNG_UST_TP_FIELDS(TL_FIELDS_##name(TL_UST_FIELD)))
TL_WRAPPER_EVENTS(TL_UST_EVENT)

#endif

#include <lttng/tracepoint-event.h>
