/*
 * The program's io_uring transfers, from submission to completion. No wrapper can see those, since
 * both ends are writes to shared memory. The tracepoints are open on the whole machine, because a
 * request may complete in an interrupt or a kernel thread.
 */
#include "tracer/record/roster.h"
#include "tracer/record/tracefs.h"

#include <threadlane/recording.h>

#include <linux/io_uring.h>

static const char *const submit_fields[] = {"req", "opcode", NULL};
static const char *const complete_fields[] = {"req", "res", "cflags", NULL};
// clang-format off
enum { SUBMITTED_REQUEST, SUBMITTED_OPERATION };
enum { COMPLETED_REQUEST, COMPLETED_RESULT, COMPLETED_FLAGS };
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
};

struct io_uring {
    struct tl_tracepoint submit, complete;
    GHashTable *in_flight; /* struct tl_transfer_record, by the kernel's address of the request */
};

static void *request_key(const struct tl_tracepoint *point, const uint8_t *hit, int field)
{
    return GSIZE_TO_POINTER(tl_tracepoint_number(point, hit, field));
}

static void handle_submit(struct io_uring *self, struct tl_capture *capture,
                          const struct tl_perf_record *record, const uint8_t *hit)
{
    void *key = request_key(&self->submit, hit, SUBMITTED_REQUEST);
    size_t operation = tl_tracepoint_number(&self->submit, hit, SUBMITTED_OPERATION);
    struct tl_transfer_record transfer = {
        .tid = record->tid,
        .begin_ns = record->place.time_ns,
        .kind = operation < G_N_ELEMENTS(kinds) ? kinds[operation] : TL_WAIT_OTHER,
        .interface = TL_TRANSFER_IO_URING,
    };

    /* A request that asked for no completion is known to be over only when its address returns. */
    if (transfer.kind != TL_WAIT_OTHER && tl_roster_find(capture->roster, record->tid))
        g_hash_table_insert(self->in_flight, key, g_memdup2(&transfer, sizeof transfer));
    else
        g_hash_table_remove(self->in_flight, key);
}

static void handle_complete(struct io_uring *self, struct tl_capture *capture,
                            const struct tl_perf_record *record, const uint8_t *hit)
{
    void *key = request_key(&self->complete, hit, COMPLETED_REQUEST);
    struct tl_transfer_record *transfer = g_hash_table_lookup(self->in_flight, key);

    if (!transfer)
        return;
    transfer->end_ns = record->place.time_ns;
    transfer->bytes = MAX(tl_tracepoint_number(&self->complete, hit, COMPLETED_RESULT), 0);
    if (!tl_roster_lies_in_pause(capture->roster, transfer->tid, (int64_t)transfer->begin_ns))
        tl_ctf_write_record(capture->ctf, record->place, TL_RECORD_transfer, transfer);
    if (tl_tracepoint_number(&self->complete, hit, COMPLETED_FLAGS) & IORING_CQE_F_MORE)
        transfer->begin_ns = transfer->end_ns;
    else
        g_hash_table_remove(self->in_flight, key);
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct io_uring *self = state;
    const uint8_t *hit;

    if ((hit = tl_tracepoint_match(&self->submit, record)))
        handle_submit(self, capture, record, hit);
    else if ((hit = tl_tracepoint_match(&self->complete, record)))
        handle_complete(self, capture, record, hit);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_TRACEPOINTS && !capture->options->no_contention;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct io_uring *self = state;

    self->in_flight = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    /* A kernel may lack io_uring, and before 5.19 its tracepoints cannot be paired. */
    if (!tl_tracepoint_find("io_uring/io_uring_submit_req", submit_fields, &self->submit, NULL) ||
        !tl_tracepoint_find("io_uring/io_uring_complete", complete_fields, &self->complete, NULL))
        return true;
    return tl_tracepoint_open(capture->perf, &self->submit, handle, self, error) &&
           tl_tracepoint_open(capture->perf, &self->complete, handle, self, error);
}

static void clear(void *state)
{
    struct io_uring *self = state;

    g_hash_table_unref(self->in_flight);
}

const struct tl_source tl_io_uring_source = {sizeof(struct io_uring), .wanted = wanted,
                                             .start = start, .clear = clear};
