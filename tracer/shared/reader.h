/* What the files behind shared.h have in common. */
#pragma once

#include "layout.h"
#include "options.h"

/* What the queue has said about one pid. */
struct tl_shared_process {
    uint64_t image_ns;        /* when its newest image with wrappers began */
    uint64_t replaced_ns;     /* when the image before that one ended */
    struct tl_exec_note exec; /* has a name until the wrappers turn up in the new program */
    uint64_t checked_scan;    /* `has_ended` is from this scan */
    bool has_ended;
    uint64_t gone_ns;                              /* when a checkpoint first found it gone, or 0 */
    uint64_t ended_heap_bytes, running_heap_bytes; /* the `heap_bytes` of such threads, added up */
    uint64_t stated_heap_bytes;
};

struct tl_shared {
    struct tl_layout *layout;
    int segment;
    struct tl_shared_options options;
    tl_shared_sink *sink;
    void *context;

    uint64_t written_ns;
    uint64_t queue_tail;
    uint64_t stalled_since_ns;  /* the entry at the tail has been unsealed since then, or 0 */
    uint64_t lossless_until_ns; /* when the queue was last emptied */
    uint64_t lost_count;

    GHashTable *processes;  /* pid to struct tl_shared_process */
    GTree *unwrapped_names; /* programs that began without the wrappers, as a set */
    uint64_t scan_count;
    uint64_t restated_ns;
    uint64_t cut_event_count;
    bool has_heaps;
    GHashTable *stated_tallies; /* NULL until the first checkpoint */
    uint64_t tally_round;
};

/* Gives a record to the sink, stamped with the present time. */
void tl_shared_write(struct tl_shared *shared, enum tl_record_type type, const void *record);

struct tl_shared_process *tl_shared_find_process(struct tl_shared *shared, int32_t pid);

/* Empties the queue. Returns false if it had to stop at an entry that is still being written. */
bool tl_shared_read_queue(struct tl_shared *shared, bool is_last_time);

/* tallies.c: writes what each tally has gained since the last call. */
void tl_shared_state_tallies(struct tl_shared *shared);
/* Passes on a tally's total, less what has been written of it. */
void tl_shared_pass_last_tally(struct tl_shared *shared, const uint8_t *payload);

/* sums.c: writes a slot's sums and the calls that it is still in. A gone thread's are freed. */
void tl_shared_collect_sums(struct tl_shared *shared, struct tl_thread_slot *slot, uint64_t end_ns,
                            bool is_gone);
/* Writes the live bytes of each process where they have changed. */
void tl_shared_state_heaps(struct tl_shared *shared);
/* Adds a sentence for each glob that was to choose functions, and chose none. */
void tl_shared_list_unmatched(const struct tl_shared *shared, GPtrArray *sentences);
