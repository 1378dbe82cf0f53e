/*
 * Writing records. They go to LTTng where this process has loaded it and this thread may call it,
 * and otherwise to the queue in the shared memory. Neither way ever blocks.
 */
#pragma once

#include "tracer/preload/tracking/objects.h"

void tl_emit(enum tl_record_type type, const void *record);

#define TL_EMIT(name, ...) tl_emit(TL_RECORD_##name, &(struct tl_##name##_record){__VA_ARGS__})

/* Needs no guard and changes no private memory, so a child of vfork() may call it. */
void tl_emit_to_queue(uint16_t type, const void *payload, size_t size);

/*
 * Keeps a wait, hold or wake until the thread is outside its critical sections. It stands in the
 * thread's slot meanwhile, so it is not lost if that never happens.
 */
void tl_defer(const struct tl_deferred *deferred);

#define TL_DEFER(name, ...) \
    tl_defer(&(struct tl_deferred){.type = TL_RECORD_##name, .record.name = {__VA_ARGS__}})

void tl_emit_deferred(void);

static inline bool tl_is_in_critical_section(void)
{
    for (unsigned i = tl_self.held_count; i-- > 0;)
        if (!tl_object_kind_has(tl_self.held[i].object->kind, TL_TRAIT_LASTING))
            return true;
    return false;
}

static inline void tl_emit_deferred_unless_locked(void)
{
    if (tl_self.slot->deferred_count > 0 && !tl_is_in_critical_section())
        tl_emit_deferred();
}
