/*
 * Writes the tallies of living threads bit by bit, so that each stretch of a recording has the
 * counts of its own time. What was written is taken off the total that comes at the end.
 */
#include "reader.h"

#include "decode.h"

#define MOST_COPYING_TRIES 8

struct stated_tally {
    struct tl_tally_record tally;
    uint64_t round; /* the last in which its thread still had it */
};

static guint hash_tally(const void *key)
{
    const struct tl_tally_record *tally = key;

    return ((tally->tid * 31U + tally->kind) * 0x9e3779b1U + tally->stack) * 0x9e3779b1U +
           tally->object;
}

static gboolean equal_tallies(const void *left, const void *right)
{
    const struct tl_tally_record *a = left, *b = right;

    return a->tid == b->tid && a->kind == b->kind && a->object == b->object && a->stack == b->stack;
}

static void subtract(struct tl_tally_record *tally, const struct tl_tally_record *stated)
{
    tally->count -= MIN(tally->count, stated->count);
    tally->bytes -= MIN(tally->bytes, stated->bytes);
    tally->time_ns -= MIN(tally->time_ns, stated->time_ns);
}

static bool is_empty(const struct tl_tally_record *tally)
{
    return !tally->count && !tally->bytes && !tally->time_ns;
}

static void pass_tally(struct tl_shared *shared, const struct tl_tally_record *tally)
{
    uint8_t payload[TL_MAX_RECORD_BYTES];

    if (!is_empty(tally))
        shared->sink(shared->context, TL_RECORD_tally, shared->written_ns, payload,
                     tl_record_encode(TL_RECORD_tally, tally, payload));
}

void tl_shared_pass_last_tally(struct tl_shared *shared, const uint8_t *payload)
{
    struct tl_tally_record total = TL_DECODE(tally, payload), rest = total;
    struct stated_tally *stated = g_hash_table_lookup(shared->stated_tallies, &total);

    if (stated) {
        subtract(&rest, &stated->tally);
        subtract(&stated->tally, &total);
        if (is_empty(&stated->tally))
            g_hash_table_remove(shared->stated_tallies, stated);
    }
    pass_tally(shared, &rest);
}

static void state_growth(struct tl_shared *shared, struct tl_tally_record tally)
{
    struct stated_tally *stated = g_hash_table_lookup(shared->stated_tallies, &tally);

    if (!stated) {
        stated = g_new(struct stated_tally, 1);
        stated->tally =
            (struct tl_tally_record){tally.tid, tally.kind, tally.object, .stack = tally.stack};
        g_hash_table_add(shared->stated_tallies, stated);
    }
    subtract(&tally, &stated->tally);
    stated->tally.count += tally.count;
    stated->tally.bytes += tally.bytes;
    stated->tally.time_ns += tally.time_ns;
    stated->round = shared->tally_round;
    shared->written_ns = MAX(shared->written_ns, tl_read_clock_ns(CLOCK_MONOTONIC));
    pass_tally(shared, &tally);
}

static void copy_tally(void *copies, const struct tl_tally_record *tally)
{
    g_array_append_vals(copies, tally, 1);
}

/*
 * Returns false if the thread was writing some of them itself. Otherwise the totals that it wrote
 * before have been read, and so have the definitions that the copies refer to.
 */
static bool copy_tallies(struct tl_shared *shared, struct tl_thread_slot *slot, GArray *copies)
{
    uint32_t version = slot->tally_version;

    g_array_set_size(copies, 0);
    tl_layout_visit_tallies(shared->layout, slot, false, copy_tally, copies);
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 && tl_shared_read_queue(shared, false) &&
           version == slot->tally_version;
}

/* Its total was lost. One that a single round missed may still be there. */
static gboolean is_abandoned(void *key, void *value G_GNUC_UNUSED, void *shared)
{
    return ((const struct stated_tally *)key)->round + 3 <
           ((const struct tl_shared *)shared)->tally_round;
}

void tl_shared_state_tallies(struct tl_shared *shared)
{
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(struct tl_tally_record));
    uint32_t slot_count = tl_layout_count_slots(shared->layout);

    if (!shared->stated_tallies)
        shared->stated_tallies = g_hash_table_new_full(hash_tally, equal_tallies, g_free, NULL);
    shared->tally_round++;
    for (uint32_t i = 0; i < slot_count; i++) {
        struct tl_thread_slot *slot = &shared->layout->threads[i];
        bool is_copied = false;

        for (int tries = 0; slot->state != TL_SLOT_FREE && !is_copied && tries < MOST_COPYING_TRIES;
             tries++)
            is_copied = copy_tallies(shared, slot, copies);
        for (unsigned k = 0; is_copied && k < copies->len; k++)
            state_growth(shared, g_array_index(copies, struct tl_tally_record, k));
    }
    g_hash_table_foreach_remove(shared->stated_tallies, is_abandoned, shared);
}
