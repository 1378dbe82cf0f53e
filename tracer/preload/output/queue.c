#include "queue.h"

#include <string.h>

/* Other events leave this much of the queue free, so that a flood cannot displace a definition. */
#define CELLS_KEPT_FOR_DEFINITIONS (TL_QUEUE_CELLS / 8)

void tl_emit_to_queue(uint16_t type, const void *payload, size_t size)
{
    struct tl_layout *shared = tl_process.shared;
    bool is_expendable = type < TL_RECORD_TYPE_COUNT && !tl_record_classes[type].is_definition;
    int64_t room = TL_QUEUE_CELLS - (is_expendable ? CELLS_KEPT_FOR_DEFINITIONS : 0);
    uint64_t cells = TL_QUEUE_CELLS_FOR(size);
    /* Read before the claim, so that no earlier entry has a time later than the claim. */
    uint64_t written_ns = tl_now_ns();
    uint64_t position = shared->queue_head;
    do {
        if ((int64_t)(position + cells - shared->queue_tail) > room) {
            shared->lost_count++;
            return;
        }
    } while (!atomic_compare_exchange_weak(&shared->queue_head, &position, position + cells));

    struct tl_queue_entry *entry = tl_queue_entry_at(shared, position);
    entry->written_ns = written_ns;
    entry->type = type;
    entry->size = size;
    memcpy(entry + 1, payload, size);
    atomic_store_explicit(&entry->seal, tl_queue_seal(shared, position), memory_order_release);
}

void tl_queue_record(enum tl_record_type type, const void *record)
{
    uint8_t payload[TL_MAX_RECORD_BYTES];
    if (!tl_is_recording_stopped())
        tl_emit_to_queue(type, payload, tl_record_encode(type, record, payload));
}
