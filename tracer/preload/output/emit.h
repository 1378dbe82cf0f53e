/*
 * Writing records. They go to LTTng where this process has loaded it and this thread may call it,
 * and otherwise to the queue in the shared memory. Neither way ever blocks.
 */
#pragma once

#include "queue.h"
#include "tracer/preload/base/thread.h"

void tl_emit(enum tl_record_type type, const void *record) TL_CORE_API(tl_emit);

#define TL_EMIT(name, ...) tl_emit(TL_RECORD_##name, &(struct tl_##name##_record){__VA_ARGS__})

/*
 * Keeps a wait, hold or wake until the thread is outside its critical sections. It stands in the
 * thread's slot meanwhile, so it is not lost if that never happens.
 */
void tl_defer(const struct tl_deferred *deferred);

#define TL_DEFER(name, ...) \
    tl_defer(&(struct tl_deferred){.type = TL_RECORD_##name, .record.name = {__VA_ARGS__}})

void tl_emit_deferred(void);

static inline void tl_emit_deferred_unless_locked(void)
{
    if (tl_self.slot->deferred_count > 0 && !tl_is_in_critical_section())
        tl_emit_deferred();
}
