/* The kernel tracepoints that `--event` names, where a thread of the program hits them itself. */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/tracefs.h"
#include "tracer/record/system/failure.h"

#include <event-parse.h>
#include <inttypes.h>

struct kernel_events {
    struct tep_handle *formats;
    struct trace_seq text;
    uint64_t lost;
};

static void write_hit(struct kernel_events *self, struct tl_capture *capture,
                      const struct tl_perf_record *record)
{
    uint8_t *hit = (uint8_t *)record->body + sizeof(uint32_t);
    struct tep_record raw = {.data = hit, .size = (int)*(const uint32_t *)record->body};
    struct tep_event *format = tep_find_event_by_record(self->formats, &raw);

    /* An interrupt only borrows the thread, and tells of anybody's work. */
    if (!format || tep_data_flags(self->formats, &raw) & TL_TRACEPOINT_IN_INTERRUPT)
        return;

    g_autofree char *name = g_strconcat(format->system, ":", format->name, NULL);

    trace_seq_reset(&self->text);
    tep_print_fields(&self->text, hit, raw.size, format);
    trace_seq_terminate(&self->text);
    TL_CTF_WRITE(capture->ctf, record->place, event, .tid = record->tid, .name = name,
                 .fields = g_strchug(self->text.buffer));
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    const struct tl_task *task = tl_roster_find(capture->roster, record->tid);

    if (record->type == PERF_RECORD_SAMPLE && task && !task->paused)
        write_hit(state, capture, record);
}

/* A feed is identified by its handler, so the machine-wide one needs a handler of its own. */
static void handle_machine_wide(void *state, struct tl_capture *capture,
                                const struct tl_perf_record *record)
{
    handle(state, capture, record);
}

static void count_loss(void *state, struct tl_capture *capture G_GNUC_UNUSED,
                       const struct tl_loss_record *loss)
{
    ((struct kernel_events *)state)->lost += loss->count;
}

static bool open_event(struct kernel_events *self, struct tl_capture *capture, const char *name,
                       GError **error)
{
    g_autofree char *path = g_strdelimit(g_strdup(name), ":", '/');
    const struct tep_event *format = tl_tracepoint_parse(self->formats, path, error);

    if (!format)
        return false;

    /* An event that follows tasks gets some of the scheduler's twice: for the waker and the woken.
     */
    bool machine_wide = g_str_equal(format->system, "sched");
    struct tl_perf_request request = {
        tl_tracepoint_attributes(&(struct tl_tracepoint){.id = format->id}),
        .machine_wide = machine_wide, .handler = machine_wide ? handle_machine_wide : handle,
        .on_loss = count_loss, .state = self};

    return tl_perf_open(capture->perf, &request, error);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->options->events.kernel;
}

/* Without scheduler data, a short thread is never known to be the program's. */
static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct kernel_events *self = state;
    enum tep_endian order = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;

    self->formats = tep_alloc();
    tep_set_file_bigendian(self->formats, order);
    tep_set_local_bigendian(self->formats, order);
    tep_set_long_size(self->formats, sizeof(long));
    trace_seq_init(&self->text);
    for (char **name = capture->options->events.kernel; *name; name++) {
        if (!open_event(self, capture, *name, error)) {
            g_prefix_error(error, "--event %s: ", *name);
            return false;
        }
    }
    return capture->scheduler != TL_SOURCE_NONE ||
           tl_fail(error, "--event %s needs scheduler data", *capture->options->events.kernel);
}

static void stop(void *state, struct tl_capture *capture)
{
    const struct kernel_events *self = state;

    if (self->lost)
        tl_capture_lacks(capture,
                         "The kernel dropped %" PRIu64 " hits of the tracepoints of --event; name "
                         "fewer, or raise --scheduler-buffer-size.",
                         self->lost);
}

static void clear(void *state)
{
    struct kernel_events *self = state;

    trace_seq_destroy(&self->text);
    tep_free(self->formats);
}

const struct tl_source tl_kernel_events_source = {sizeof(struct kernel_events), .wanted = wanted,
                                                  .start = start, .stop = stop, .clear = clear};
