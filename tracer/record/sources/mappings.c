/* Keeps up with the code that the program maps, for the sources that unwind its stacks. */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/stacks/stacks.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <inttypes.h>

#define SWEEP_INTERVAL_NS (5 * TL_SECOND_NS)
/* The mappings of a few execs. */
#define LEAST_SPARE_RING_BYTES (32 << 10)

struct mappings {
    struct tl_capture *capture;
    uint64_t lost;
    int64_t swept_ns;
};

struct mapping_body {
    uint32_t pid, tid;
    uint64_t start, bytes, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

static void handle(void *state G_GNUC_UNUSED, struct tl_capture *capture,
                   const struct tl_perf_record *record)
{
    struct tl_spaces *spaces = capture->stacks->spaces;
    const struct mapping_body *mapping = (const void *)record->body;
    const struct tl_perf_fork *fork = (const void *)record->body;

    if (tl_capture_watches_machine(capture) && !tl_roster_find(capture->roster, record->tid) &&
        record->type != PERF_RECORD_COMM)
        return;
    if (record->type == PERF_RECORD_MMAP2)
        tl_space_map(tl_spaces_require(spaces, (pid_t)mapping->pid),
                     (struct tl_mapped_code){mapping->start, mapping->start + mapping->bytes,
                                             mapping->file_offset, mapping->inode, mapping->path});
    else if (record->type == PERF_RECORD_FORK && fork->pid != fork->parent_pid)
        tl_spaces_fork(spaces, (pid_t)fork->pid, (pid_t)fork->parent_pid);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        tl_spaces_forget(spaces, record->pid);
}

static void count_loss(void *state, struct tl_capture *capture G_GNUC_UNUSED,
                       const struct tl_loss_record *loss)
{
    ((struct mappings *)state)->lost += loss->count;
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->sampling.event || tl_capture_traces_futexes(capture);
}

static bool serves_light_samples_only(const struct tl_capture *capture)
{
    return capture->sampling.light && !tl_capture_traces_futexes(capture);
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    bool spare = serves_light_samples_only(capture);
    struct tl_perf_request request = {
        .attributes = TL_PERF_RECORDS(.mmap = true, .mmap2 = true, .task = true, .comm = true,
                                      .comm_exec = true),
        .machine_wide = tl_capture_watches_machine(capture),
        .ring_divisor = spare ? 4 : 8,
        .least_ring_bytes = spare ? LEAST_SPARE_RING_BYTES : 0,
        .spare = spare,
        .handler = handle,
        .on_loss = count_loss,
        .state = state,
    };

    ((struct mappings *)state)->capture = capture;
    capture->stacks = tl_stacks_create(capture->ctf, capture->binary_fds);
    if (tl_perf_open(capture->perf, &request, error))
        return true;
    if (capture->sampling.event && !capture->sampling.light)
        g_prefix_error(error, "cannot sample: ");
    return false;
}

/* A leader that has ended shows no mappings, so any thread that does will do. */
static void join(void *state G_GNUC_UNUSED, struct tl_capture *capture)
{
    struct tl_space *space = tl_spaces_require(capture->stacks->spaces, capture->pid);
    g_autoptr(GArray) tids = tl_procfs_list_threads(capture->pid);

    for (unsigned i = 0; i < tids->len && !space->regions->len; i++)
        tl_space_read_maps(space, g_array_index(tids, pid_t, i));
}

static void sweep(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct mappings *self = state;

    if (now_ns < self->swept_ns + SWEEP_INTERVAL_NS)
        return;
    self->swept_ns = now_ns;
    tl_spaces_sweep(capture->stacks->spaces);
}

static void stop(void *state, struct tl_capture *capture)
{
    const struct mappings *self = state;

    if (self->lost && serves_light_samples_only(capture))
        capture->sampling.note = g_strdup_printf(
            "The kernel dropped %" PRIu64 " records of mapped code, so samples may lack names or "
            "have wrong ones.",
            self->lost);
    else if (self->lost)
        tl_capture_lacks(capture,
                         "The kernel dropped %" PRIu64 " records of mapped code, so stacks may "
                         "lack names or have wrong ones; raise --scheduler-buffer-size.",
                         self->lost);
}

static void clear(void *state)
{
    g_clear_pointer(&((struct mappings *)state)->capture->stacks, tl_stacks_destroy);
}

const struct tl_source tl_mappings_source = {
    sizeof(struct mappings), .wanted = wanted, .start = start, .join = join,
    .poll = sweep,           .stop = stop,     .clear = clear};
