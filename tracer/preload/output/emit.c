#include "emit.h"

#include "lttng.h"

void tl_emit(enum tl_record_type type, const void *record)
{
    if (!tl_is_recording_stopped() && !tl_lttng_write(type, record))
        tl_queue_record(type, record);
}

void tl_emit_deferred(void)
{
    struct tl_thread_slot *slot = tl_self.slot;
    for (unsigned i = 0; i < slot->deferred_count && i < TL_MAX_DEFERRED; i++) {
        struct tl_deferred *deferred = &slot->deferred[i];
        enum tl_record_type type = deferred->type;
        deferred->type = TL_RECORD_TYPE_COUNT;
        if (tl_is_deferrable(type))
            tl_emit(type, &deferred->record);
    }
    slot->deferred_count = 0;
}

void tl_defer(const struct tl_deferred *deferred)
{
    struct tl_thread_slot *slot = tl_self.slot;
    if (slot->deferred_count >= TL_MAX_DEFERRED)
        tl_emit_deferred();
    slot->deferred[slot->deferred_count % TL_MAX_DEFERRED] = *deferred;
    atomic_thread_fence(memory_order_release);
    slot->deferred_count++;
}
