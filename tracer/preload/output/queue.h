/* Writes to the queue in the shared memory, which the recorder empties. It never blocks. */
#pragma once

#include "tracer/preload/base/process.h"

/* Needs no guard and changes no private memory, so a child of vfork() may call it. */
void tl_emit_to_queue(uint16_t type, const void *payload, size_t size);

/* Encodes a `struct tl_NAME_record`, in a buffer on the stack. */
void tl_queue_record(enum tl_record_type type, const void *record);

static inline bool tl_is_recording_stopped(void)
{
    return atomic_load_explicit(&tl_process.shared->is_stopped, memory_order_relaxed);
}
