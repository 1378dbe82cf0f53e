/* Reads the queue: the events of threads that do not write to LTTng, and notes about exec. */
#include "reader.h"

#include "kept_files.h"

#include <threadlane/recording.h>

#include <string.h>

/* A writer that takes longer over one entry is assumed to have died. */
#define SEAL_PATIENCE_NS 1000000000

static void pass_on(struct tl_shared *shared, enum tl_record_type type, uint64_t written_ns,
                    const uint8_t *payload, size_t size)
{
    shared->written_ns = MAX(shared->written_ns, written_ns);
    if (type == TL_RECORD_tally && shared->stated_tallies)
        tl_shared_pass_last_tally(shared, payload);
    else
        shared->sink(shared->context, type, shared->written_ns, payload, size);
}

void tl_shared_write(struct tl_shared *shared, enum tl_record_type type, const void *record)
{
    uint8_t payload[TL_MAX_RECORD_BYTES];
    size_t size = tl_record_encode(type, record, payload);
    pass_on(shared, type, tl_read_clock_ns(CLOCK_MONOTONIC), payload, size);
}

struct tl_shared_process *tl_shared_find_process(struct tl_shared *shared, int32_t pid)
{
    struct tl_shared_process *process =
        g_hash_table_lookup(shared->processes, GINT_TO_POINTER(pid));
    if (!process) {
        process = g_new0(struct tl_shared_process, 1);
        g_hash_table_insert(shared->processes, GINT_TO_POINTER(pid), process);
    }
    return process;
}

static void note_exec(struct tl_shared *shared, const uint8_t *payload)
{
    struct tl_exec_note note;
    memcpy(&note, payload, sizeof note);
    note.name[sizeof note.name - 1] = '\0';
    struct tl_shared_process *process = tl_shared_find_process(shared, note.pid);
    char kernel_name[TL_KERNEL_NAME_BYTES + 1];
    g_strlcpy(kernel_name, note.name, sizeof kernel_name);
    note.is_left_out = !tl_programs_include(&shared->options.programs, kernel_name);
    /* The parent's note of a posix_spawn can come after the child has announced itself. */
    if (process->image_ns < note.begin_ns)
        process->exec = note;
}

static void note_image(struct tl_shared *shared, const uint8_t *payload, uint64_t written_ns)
{
    int32_t pid;
    memcpy(&pid, payload, sizeof pid);
    struct tl_shared_process *process = tl_shared_find_process(shared, pid);
    *process = (struct tl_shared_process){
        .image_ns = written_ns,
        .replaced_ns = process->exec.name[0] ? process->exec.begin_ns : written_ns,
    };
}

/* Returns how many cells the entry takes. */
static uint64_t read_entry(struct tl_shared *shared, const struct tl_queue_entry *entry,
                           uint64_t latest_ns)
{
    /* Checked in a copy, which the program cannot change afterwards. */
    uint8_t payload[TL_MAX_RECORD_BYTES];
    unsigned type = entry->type;
    size_t size = entry->size;
    uint64_t written_ns = entry->written_ns;
    size = MIN(size, sizeof payload);
    memcpy(payload, entry + 1, size);

    if (type == TL_QUEUE_EXEC_NOTE && size == sizeof(struct tl_exec_note)) {
        note_exec(shared, payload);
    } else if (type == TL_QUEUE_PAUSE_NOTE && size == sizeof(struct tl_pause_note)) {
        g_array_append_vals(shared->options.pause_notes, payload, 1);
    } else if (type == TL_QUEUE_LIBRARY_NOTE && size > 0 && payload[size - 1] == 0) {
        tl_kept_files_add(shared->options.binary_fds, (const char *)payload);
    } else if (type == TL_QUEUE_MODULE_NOTE && size > 0 && payload[size - 1] == 0) {
        if (tl_kept_files_is_harmless((const char *)payload))
            tl_kept_files_add(shared->options.binary_fds, (const char *)payload);
    } else if (written_ns <= latest_ns && tl_record_is_valid(type, payload, size)) {
        if (type == TL_RECORD_process)
            note_image(shared, payload, written_ns);
        pass_on(shared, type, written_ns, payload, size);
    } else {
        shared->layout->lost_count++;
    }
    return TL_QUEUE_CELLS_FOR(size);
}

static bool is_sealed(const struct tl_shared *shared)
{
    return tl_queue_entry_at(shared->layout, shared->queue_tail)->seal ==
           tl_queue_seal(shared->layout, shared->queue_tail);
}

static void report_losses(struct tl_shared *shared, uint64_t begin_ns)
{
    uint64_t count = atomic_exchange(&shared->layout->lost_count, 0);
    if (count > 0) {
        shared->lost_count += count;
        tl_shared_write(shared, TL_RECORD_loss,
                        &(struct tl_loss_record){.begin_ns = begin_ns,
                                                 .end_ns = tl_read_clock_ns(CLOCK_MONOTONIC),
                                                 .count = count,
                                                 .source = TL_LOSS_WRAPPERS});
    }
}

bool tl_shared_read_queue(struct tl_shared *shared, bool is_last_time)
{
    struct tl_layout *layout = shared->layout;
    uint64_t head = layout->queue_head;
    uint64_t now_ns = tl_read_clock_ns(CLOCK_MONOTONIC);
    head = MIN(head, shared->queue_tail + TL_QUEUE_CELLS);

    while (shared->queue_tail < head) {
        if (is_sealed(shared)) {
            shared->queue_tail +=
                read_entry(shared, tl_queue_entry_at(layout, shared->queue_tail), now_ns);
            shared->stalled_since_ns = 0;
            continue;
        }
        if (shared->stalled_since_ns == 0)
            shared->stalled_since_ns = now_ns;
        if (!is_last_time && now_ns - shared->stalled_since_ns < SEAL_PATIENCE_NS)
            break;
        shared->cut_event_count++;
        while (shared->queue_tail < head && !is_sealed(shared))
            shared->queue_tail++;
        shared->stalled_since_ns = 0;
    }
    layout->queue_tail = shared->queue_tail;
    if (shared->queue_tail < head)
        return false;
    report_losses(shared, shared->lossless_until_ns);
    shared->lossless_until_ns = now_ns;
    return true;
}
