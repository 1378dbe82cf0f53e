#include "flight.h"

#include "definitions.h"
#include "opening.h"
#include "pacer.h"
#include "snapshots.h"
#include "tracer/record/capture/manifest.h"
#include "tracer/record/stacks/stacks.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"
#include "tracer/shared/decode.h"
#include "trigger.h"

#include <threadlane/recording.h>

#include <inttypes.h>
#include <sys/stat.h>

/* What is kept is cut into this many parts, and so varies by one of them. */
#define PART_COUNT 8
/* Parts are dropped this far below --keep-size, for what is written before they are gone. */
#define SIZE_MARGIN 16
/* The longest that counts go unwritten, and that what has ended stays in memory. */
#define CHECKPOINT_INTERVAL_NS (5 * TL_SECOND_NS)
G_STATIC_ASSERT(2 * CHECKPOINT_INTERVAL_NS < TL_OBSOLETE_FOR_NS);
/* What the mutexes of glibc and of Rust sleep on. */
#define CONTENDED_WORD 2

struct tl_flight {
    struct tl_capture *capture;
    struct tl_definitions *definitions;
    struct tl_opening *opening;
    struct tl_parts *parts;
    struct tl_snapshots *snapshots;
    struct tl_pacer *pacer; /* NULL before the first poll and after the stop */
    struct tl_trigger trigger;
    GError *failure; /* of the first snapshot that the trigger could not save */

    int64_t keep_ns;
    struct tl_window present; /* of the part that is being written */
    int64_t opening_bytes;
    int64_t checkpoint_ns;
    bool is_opening;
    uint64_t lost_count; /* of the wrappers' events */
};

static void notice_wait(struct tl_flight *self, int64_t now_ns, const uint8_t *payload)
{
    struct tl_wait_record wait = TL_DECODE(wait, payload);

    if (wait.kind == TL_WAIT_LOCK || wait.kind == TL_WAIT_SHARED_LOCK ||
        (wait.kind == TL_WAIT_FUTEX && wait.value == CONTENDED_WORD))
        tl_trigger_notice(&self->trigger,
                          (struct tl_stall){(int64_t)wait.begin_ns, (int64_t)wait.end_ns,
                                            wait.outcome == TL_OUTCOME_UNFINISHED},
                          now_ns);
}

static void observe(struct tl_flight *self, int64_t time_ns, enum tl_record_type type,
                    const uint8_t *payload, size_t size)
{
    tl_opening_observe(self->opening, time_ns, type, payload, size);
    if (type == TL_RECORD_wait && self->trigger.least_ns)
        notice_wait(self, time_ns, payload);
    if (type == TL_RECORD_loss && TL_DECODE(loss, payload).source == TL_LOSS_WRAPPERS)
        self->lost_count += TL_DECODE(loss, payload).count;
    if (type == TL_RECORD_thread) {
        struct tl_thread_record thread = TL_DECODE(thread, payload);

        if (thread.tid == thread.pid)
            tl_definitions_inherit(self->definitions, thread.pid,
                                   tl_opening_find_pid(self->opening, thread.creator_tid));
    }
}

static void take_event(void *context, struct tl_place place, enum tl_record_type type,
                       const uint8_t *payload, size_t size)
{
    struct tl_flight *self = context;

    /* An opening has its timestamp to itself, by which a reader knows it. */
    if (!self->is_opening)
        place.time_ns = MAX(place.time_ns, self->present.start_ns + 1);
    if (tl_definitions_take(self->definitions, place, type, payload, size))
        return;
    /* Among the definitions, a thread could come later than its first event. */
    if (place.stream == TL_STREAM_DEFINITIONS)
        place.stream = TL_STREAM_SHARED;
    if (!self->is_opening && place.stream != TL_STREAM_CLOSING)
        observe(self, place.time_ns, type, payload, size);
    tl_definitions_supply(self->definitions,
                          (struct tl_place){place.stream, place.time_ns + self->is_opening}, type,
                          payload);
    tl_ctf_store(self->capture->ctf, place, type, payload, size);
}

struct tl_flight *tl_flight_create(struct tl_capture *capture, GError **error)
{
    const struct tl_record_options *options = capture->options;
    g_autofree char *trace = g_build_filename(capture->path, TL_RECORDER_TRACE_DIR, NULL);
    g_autofree char *program = g_build_filename(capture->path, TL_PROGRAM_TRACES_DIR, NULL);

    /* It stays empty, but a reader would take its absence for a loss. */
    if (mkdir(program, 0777) != 0) {
        tl_fail_errno(error, "cannot create %s", program);
        return NULL;
    }

    struct tl_flight *self = g_new(struct tl_flight, 1);

    *self = (struct tl_flight){
        .capture = capture,
        .definitions = tl_definitions_create(capture->ctf),
        .opening = tl_opening_create(),
        .parts = tl_parts_create(trace),
        .snapshots = tl_snapshots_create(capture),
        .trigger = {.least_ns = options->stall_ns,
                    .interval_ns = options->snapshot_interval_ns
                                       ?: TL_DEFAULT_SNAPSHOT_INTERVAL_S * TL_SECOND_NS},
        .keep_ns = options->keep_ns ?: TL_LONGEST_KEEP_HOURS * 3600 * TL_SECOND_NS,
    };
    capture->stalls = g_array_new(false, false, sizeof(struct tl_stall));
    tl_ctf_intercept(capture->ctf, take_event, self);
    return self;
}

void tl_flight_destroy(struct tl_flight *self)
{
    if (!self)
        return;
    tl_ctf_intercept(self->capture->ctf, NULL, NULL);
    tl_pacer_destroy(self->pacer);
    tl_snapshots_destroy(self->snapshots);
    tl_parts_destroy(self->parts);
    tl_opening_destroy(self->opening);
    tl_definitions_destroy(self->definitions);
    g_array_unref(self->capture->stalls);
    g_clear_error(&self->failure);
    g_free(self);
}

void tl_flight_stop(struct tl_flight *self)
{
    struct tl_capture *capture = self->capture;
    g_autofree char *saved = tl_snapshots_summarize(self->snapshots);

    g_clear_pointer(&self->pacer, tl_pacer_destroy);
    if (self->lost_count && !capture->options->pid)
        tl_capture_lost(capture,
                        "Events lost, because the recorder fell behind the program: %" PRIu64 ".",
                        self->lost_count);
    if (saved)
        tl_capture_warn(capture, "%s", saved);
    if (self->trigger.missed)
        tl_capture_warn(capture, "Some stalls were dropped before --snapshot-interval allowed "
                                 "another snapshot; shorten that, or keep more.");
    if (self->failure)
        tl_capture_warn(capture, "A stall could not be saved: %s.", self->failure->message);
    if (self->trigger.pending.end_ns)
        tl_capture_warn(capture, "The last stall has no snapshot, and is in the recording itself.");
    tl_parts_await_removal(self->parts);
}

/* The next opening may need them. */
static void keep_stacks_of_blocks(struct tl_flight *self)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, self->capture->roster->by_tid);
    for (const struct tl_task *task; g_hash_table_iter_next(&each, NULL, (void **)&task);)
        tl_definitions_keep_stack(self->definitions, task->reason_stack, self->checkpoint_ns);
}

static void checkpoint(struct tl_flight *self, struct tl_sources *sources)
{
    tl_pacer_hurry(self->pacer);
    tl_sources_checkpoint(sources);
    self->checkpoint_ns = tl_now_ns();
    /* Sampled stacks keep coming in new forms, and must not pile up. */
    if (self->capture->stacks)
        tl_spaces_forget_stacks(self->capture->stacks->spaces);
    keep_stacks_of_blocks(self);
    tl_opening_sweep(self->opening, self->checkpoint_ns);
    tl_definitions_sweep(self->definitions, self->checkpoint_ns);
}

/* Follows a checkpoint, so that each part has the counts of its own time. */
static void cut(struct tl_flight *self, struct tl_sources *sources)
{
    struct tl_capture *capture = self->capture;
    int64_t drained_ns = tl_sources_drain_kernel(sources);
    struct tl_trace_part part = {.window = self->present};

    self->present = (struct tl_window){MAX(drained_ns, tl_ctf_latest_ns(capture->ctf)) + 1,
                                       MAX(capture->steal_ns, 0), capture->sampling.lost,
                                       capture->sampling.too_deep};
    part.files = tl_ctf_end_part(capture->ctf, &part.bytes);
    tl_parts_add(self->parts, part);
    tl_definitions_begin_part(self->definitions);
    self->is_opening = true;
    TL_CTF_WRITE(capture->ctf, ((struct tl_place){TL_STREAM_POLLED, self->present.start_ns}),
                 opening, self->present.start_ns);
    tl_opening_write(self->opening, capture->roster, self->present.start_ns);
    self->is_opening = false;
    tl_ctf_flush(capture->ctf);
    self->opening_bytes = tl_ctf_part_bytes(capture->ctf);
}

static char *save(struct tl_flight *self, struct tl_sources *sources, const struct tl_stall *stall,
                  GError **error)
{
    struct tl_capture *capture = self->capture;

    checkpoint(self, sources);

    struct tl_capture facts = *capture;
    g_autoptr(GPtrArray) missing =
        g_ptr_array_copy(capture->missing, (GCopyFunc)(void *)g_strdup, NULL);

    facts.missing = missing;
    facts.is_snapshot = true;
    facts.stall = stall ? *stall : (struct tl_stall){0};
    tl_sources_close(sources, &facts);
    cut(self, sources);
    if (!tl_ctf_error(capture->ctf))
        return tl_snapshots_save(self->snapshots, self->parts, facts, stall, error);
    tl_fail(error, "%s", g_strerror(tl_ctf_error(capture->ctf)));
    return NULL;
}

char *tl_flight_snapshot(struct tl_flight *self, struct tl_sources *sources, GError **error)
{
    return save(self, sources, NULL, error);
}

const GArray *tl_flight_helpers(struct tl_flight *self)
{
    return tl_snapshots_reap(self->snapshots);
}

static struct tl_window window_without(const struct tl_flight *self, unsigned oldest_parts)
{
    const struct tl_trace_part *first = tl_parts_at(self->parts, oldest_parts);

    return first ? first->window : self->present;
}

static unsigned count_surplus_parts(const struct tl_flight *self, int64_t now_ns)
{
    int64_t most_bytes = (int64_t)self->capture->options->keep_bytes ?: INT64_MAX;
    int64_t bytes = tl_parts_bytes(self->parts) + tl_ctf_part_bytes(self->capture->ctf);
    unsigned count = 0;

    for (const struct tl_trace_part *part; (part = tl_parts_at(self->parts, count)); count++) {
        if (window_without(self, count + 1).start_ns > now_ns - self->keep_ns &&
            bytes <= most_bytes - most_bytes / SIZE_MARGIN)
            break;
        bytes -= part->bytes;
    }
    return count;
}

static bool drop_parts(struct tl_flight *self, unsigned count, GError **error)
{
    struct tl_capture *capture = self->capture;
    struct tl_window former = capture->window;

    /* The thread that removes the files inherits the priority. */
    tl_pacer_hurry(self->pacer);
    capture->window = window_without(self, count);
    if (!tl_manifest_write(capture, -1, error)) {
        capture->window = former;
        return false;
    }
    tl_parts_drop_oldest(self->parts, count);
    return true;
}

static bool is_part_full(const struct tl_flight *self, int64_t now_ns)
{
    int64_t most_bytes = (int64_t)self->capture->options->keep_bytes ?: INT64_MAX;

    return now_ns - (self->present.start_ns ?: self->capture->start_ns) >=
               self->keep_ns / PART_COUNT ||
           tl_ctf_part_bytes(self->capture->ctf) - self->opening_bytes >= most_bytes / PART_COUNT;
}

static void notice_stalls(struct tl_flight *self, int64_t now_ns)
{
    GArray *stalls = self->capture->stalls;

    for (unsigned i = 0; i < stalls->len; i++)
        tl_trigger_notice(&self->trigger, g_array_index(stalls, struct tl_stall, i), now_ns);
    g_array_set_size(stalls, 0);
}

bool tl_flight_poll(struct tl_flight *self, struct tl_sources *sources, GError **error)
{
    int64_t now_ns = tl_now_ns();

    if (tl_definitions_are_exhausted(self->definitions))
        return tl_fail(error, "its processes had made a billion stacks or locks");
    /* Not earlier, when the recorder still forks its helpers. */
    if (!self->checkpoint_ns)
        self->pacer = tl_pacer_create();
    if (is_part_full(self, now_ns)) {
        checkpoint(self, sources);
        cut(self, sources);
    } else if (!self->checkpoint_ns || now_ns - self->checkpoint_ns >= CHECKPOINT_INTERVAL_NS) {
        checkpoint(self, sources);
    }

    unsigned surplus = count_surplus_parts(self, now_ns);
    struct tl_stall stall;

    notice_stalls(self, now_ns);
    if (tl_trigger_fires(&self->trigger, window_without(self, surplus).start_ns, now_ns, &stall))
        g_free(save(self, sources, &stall, self->failure ? NULL : &self->failure));
    /* After a failed write, the older parts are the last that are whole. */
    if (surplus && !tl_ctf_error(self->capture->ctf) && !drop_parts(self, surplus, error))
        return false;
    tl_pacer_note_poll(self->pacer, tl_now_ns());
    return true;
}
