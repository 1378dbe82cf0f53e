/*
 * The program's io_uring transfers, from submission to completion. No wrapper can see those, since
 * both ends are writes to shared memory. The tracepoints are open on the whole machine, because a
 * request may complete in an interrupt or a kernel thread.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/tracefs.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <linux/io_uring.h>

/* IORING_OP_READ_MULTISHOT, which older headers lack. */
#define OP_READ_MULTISHOT 49

static const char *const submit_fields[] = {"req", "ctx", "user_data", "opcode", NULL};
static const char *const complete_fields[] = {"req", "ctx", "user_data", "res", "cflags", NULL};
// clang-format off
enum { REQUEST, RING, USER_DATA, SUBMITTED_OPERATION };
enum { COMPLETED_RESULT = USER_DATA + 1, COMPLETED_FLAGS };
// clang-format on

/*
 * The operations that move data or make it durable. A receive is posted long before its data come,
 * so it counts as awaiting a peer: an idle event loop is not slow I/O.
 */
static const uint8_t kinds[] = {
    [IORING_OP_READ] = TL_WAIT_READ,
    [IORING_OP_READV] = TL_WAIT_READ,
    [IORING_OP_READ_FIXED] = TL_WAIT_READ,
    [IORING_OP_WRITE] = TL_WAIT_WRITE,
    [IORING_OP_WRITEV] = TL_WAIT_WRITE,
    [IORING_OP_WRITE_FIXED] = TL_WAIT_WRITE,
    [IORING_OP_SEND] = TL_WAIT_WRITE,
    [IORING_OP_SENDMSG] = TL_WAIT_WRITE,
    [IORING_OP_SPLICE] = TL_WAIT_WRITE,
    [IORING_OP_FSYNC] = TL_WAIT_SYNC,
    [IORING_OP_SYNC_FILE_RANGE] = TL_WAIT_SYNC,
    [IORING_OP_RECV] = TL_WAIT_POLL,
    [IORING_OP_RECVMSG] = TL_WAIT_POLL,
    [OP_READ_MULTISHOT] = TL_WAIT_POLL,
};

/* What the program knows a request by. It need not be unique. */
struct label {
    int64_t ring, user_data;
};

struct request {
    struct label label;
    struct tl_transfer_record transfer;
};

struct io_uring {
    struct tl_tracepoint submit, complete, create;
    GHashTable *in_flight; /* struct request, by the kernel's address of it */
    /*
     * Those that may complete many times, by their labels. Only the last completion of such a
     * request has its address.
     */
    GHashTable *multishot;
    bool unseen; /* the program made a ring, and its transfers cannot be traced */
};

static guint hash_label(const void *key)
{
    const struct label *label = key;

    return g_int64_hash(&label->ring) * 31 + g_int64_hash(&label->user_data);
}

static gboolean equal_labels(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct label)) == 0;
}

static struct label label_of(const struct tl_tracepoint *point, const uint8_t *hit)
{
    return (struct label){tl_tracepoint_number(point, hit, RING),
                          tl_tracepoint_number(point, hit, USER_DATA)};
}

static void *address_of(const struct tl_tracepoint *point, const uint8_t *hit)
{
    return GSIZE_TO_POINTER(tl_tracepoint_number(point, hit, REQUEST));
}

static void forget(struct io_uring *self, void *address)
{
    const struct request *request = g_hash_table_lookup(self->in_flight, address);

    if (request && g_hash_table_lookup(self->multishot, &request->label) == request)
        g_hash_table_remove(self->multishot, &request->label);
    g_hash_table_remove(self->in_flight, address);
}

static void handle_submit(struct io_uring *self, struct tl_capture *capture,
                          const struct tl_perf_record *record, const uint8_t *hit)
{
    void *address = address_of(&self->submit, hit);
    size_t operation = tl_tracepoint_number(&self->submit, hit, SUBMITTED_OPERATION);
    uint8_t kind = operation < G_N_ELEMENTS(kinds) ? kinds[operation] : TL_WAIT_OTHER;

    /* A request that asked for no completion is known to be over only when its address returns. */
    forget(self, address);
    if (kind == TL_WAIT_OTHER || !tl_roster_find(capture->roster, record->tid))
        return;

    struct request *request = g_new(struct request, 1);

    *request = (struct request){label_of(&self->submit, hit),
                                {.tid = record->tid,
                                 .begin_ns = record->place.time_ns,
                                 .kind = kind,
                                 .interface = TL_TRANSFER_IO_URING}};
    g_hash_table_insert(self->in_flight, address, request);
    if (kind == TL_WAIT_POLL)
        g_hash_table_add(self->multishot, request);
}

static void handle_complete(struct io_uring *self, struct tl_capture *capture,
                            const struct tl_perf_record *record, const uint8_t *hit)
{
    void *address = address_of(&self->complete, hit);
    struct label label = label_of(&self->complete, hit);
    bool has_more = tl_tracepoint_number(&self->complete, hit, COMPLETED_FLAGS) & IORING_CQE_F_MORE;
    int64_t result = tl_tracepoint_number(&self->complete, hit, COMPLETED_RESULT);
    struct request *request = address    ? g_hash_table_lookup(self->in_flight, address)
                              : has_more ? g_hash_table_lookup(self->multishot, &label)
                                         : NULL;

    if (!request)
        return;

    struct tl_transfer_record *transfer = &request->transfer;

    transfer->end_ns = record->place.time_ns;
    transfer->bytes = MAX(result, 0);
    if (result != -ECANCELED &&
        !tl_roster_lies_in_pause(capture->roster, transfer->tid, (int64_t)transfer->begin_ns))
        tl_ctf_write_record(capture->ctf, record->place, TL_RECORD_transfer, transfer);
    transfer->begin_ns = transfer->end_ns;
    if (!has_more)
        forget(self, address);
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct io_uring *self = state;
    const uint8_t *hit;

    if ((hit = tl_tracepoint_match(&self->submit, record)))
        handle_submit(self, capture, record, hit);
    else if ((hit = tl_tracepoint_match(&self->complete, record)))
        handle_complete(self, capture, record, hit);
    else if (tl_tracepoint_match(&self->create, record))
        self->unseen |= tl_roster_find(capture->roster, record->tid) != NULL;
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_TRACEPOINTS && !capture->options->no_contention;
}

/* Kernels such as 6.1 have the submission's second name. Before 5.19 the ends cannot be paired. */
static bool find_tracepoints(struct io_uring *self)
{
    return (tl_tracepoint_find("io_uring/io_uring_submit_req", submit_fields, &self->submit,
                               NULL) ||
            tl_tracepoint_find("io_uring/io_uring_submit_sqe", submit_fields, &self->submit,
                               NULL)) &&
           tl_tracepoint_find("io_uring/io_uring_complete", complete_fields, &self->complete, NULL);
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct io_uring *self = state;

    self->in_flight = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->multishot = g_hash_table_new(hash_label, equal_labels);
    if (find_tracepoints(self))
        return tl_tracepoint_open(capture->perf, &self->submit, handle, self, error) &&
               tl_tracepoint_open(capture->perf, &self->complete, handle, self, error);
    /* A kernel without this one has no io_uring. */
    return !tl_tracepoint_find("io_uring/io_uring_create", (const char *[]){NULL}, &self->create,
                               NULL) ||
           tl_tracepoint_open(capture->perf, &self->create, handle, self, error);
}

static void stop(void *state, struct tl_capture *capture)
{
    if (((struct io_uring *)state)->unseen)
        tl_capture_lacks(capture, "The program used io_uring, and its transfers are not recorded: "
                                  "this kernel's tracepoints do not pair their two ends.");
}

static void clear(void *state)
{
    struct io_uring *self = state;

    g_hash_table_unref(self->multishot);
    g_hash_table_unref(self->in_flight);
}

const struct tl_source tl_io_uring_source = {sizeof(struct io_uring), .wanted = wanted,
                                             .start = start, .stop = stop, .clear = clear};
