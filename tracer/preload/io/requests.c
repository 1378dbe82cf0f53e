#include "requests.h"

#include "protocols.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/waits.h"

#include <sys/mman.h>

#define CONNECTIONS_PER_PAGE 1024U
#define PAGE_COUNT 1024U

/* A read that took longer may have waited for the client. */
#define QUICK_READ_NS 20000
/* After a write of this size, the next may be the rest of the same answer, whenever it comes. */
#define LARGE_WRITE_BYTES 4096

#define RELAXED_STORE(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

/* Where a thread stood, to tell later what it has done since. */
struct progress {
    int32_t tid;
    uint32_t polls, rests, reads;
};

/*
 * A program that answers requests hands a connection from thread to thread, and so orders their
 * accesses to this. One that reads and writes it at once can garble it, which must do no harm.
 */
struct tl_connection {
    _Alignas(TL_CACHE_LINE) uint32_t listener; /* 0 where the number is no accepted connection */
    uint8_t flags;                             /* of the latest request */
    uint8_t lasting_flags;
    bool has_answered, has_extra_reads, has_extra_writes;
    _Atomic uint64_t open_since_ns;          /* 0 while no request is open */
    uint64_t answered_ns;                    /* 0 unless the latest answer may yet go on */
    struct tl_slot_requests *_Atomic reader; /* of the open request */
    struct progress last;                    /* at its last read or write */
    uint32_t first_write_bytes; /* of the latest answer; 0 until that write has returned */
    bool wrote_in_part;
};

static struct tl_connection *_Atomic pages[PAGE_COUNT];
static __thread uint32_t poll_count, read_count;

static struct progress progress_now(void)
{
    return (struct progress){tl_self.tid, poll_count, tl_rest_count, read_count};
}

static struct tl_connection *entry_of(unsigned fd)
{
    struct tl_connection *page =
        fd / CONNECTIONS_PER_PAGE < PAGE_COUNT ? pages[fd / CONNECTIONS_PER_PAGE] : NULL;
    return page ? &page[fd % CONNECTIONS_PER_PAGE] : NULL;
}

struct tl_connection *tl_requests_find(int fd)
{
    struct tl_connection *connection = entry_of(fd);
    return connection && connection->listener ? connection : NULL;
}

void tl_requests_accept(int fd, uint32_t listener)
{
    const size_t page_bytes = CONNECTIONS_PER_PAGE * sizeof(struct tl_connection);
    unsigned page = (unsigned)fd / CONNECTIONS_PER_PAGE;
    if (page < PAGE_COUNT && !pages[page]) {
        struct tl_connection *fresh = tl_arena_map(page_bytes), *none = NULL;
        if (fresh && !atomic_compare_exchange_strong(&pages[page], &none, fresh))
            munmap(fresh, page_bytes);
    }
    struct tl_connection *connection = entry_of(fd);
    if (connection)
        *connection = (struct tl_connection){.listener = listener};
}

/* The thread that read the request may have gone to sleep since, and cannot say so itself. */
static void release_reader(const struct tl_connection *connection)
{
    uint64_t since_ns = connection->open_since_ns;
    struct tl_slot_requests *reader = connection->reader;
    if (since_ns != 0 && since_ns >= tl_process.begin_ns && reader)
        atomic_compare_exchange_strong(&reader->open_since_ns, &since_ns, 0);
}

void tl_requests_forget(unsigned first_fd, unsigned last_fd)
{
    for (unsigned fd = first_fd; fd <= last_fd && fd < PAGE_COUNT * CONNECTIONS_PER_PAGE; fd++) {
        struct tl_connection *connection = entry_of(fd);
        if (!connection) {
            fd |= CONNECTIONS_PER_PAGE - 1;
        } else if (connection->listener) {
            /* A child of vfork() closes its own descriptors, in its parent's memory. */
            if (!tl_process_is_own())
                return;
            release_reader(connection);
            connection->listener = 0;
        }
    }
}

void tl_requests_poll(void)
{
    poll_count++;
    RELAXED_STORE(&tl_self.slot->requests.open_since_ns, 0);
}

void tl_requests_begin_read(struct tl_reception *reception)
{
    _Atomic uint64_t *open_since_ns = &tl_self.slot->requests.open_since_ns;
    reception->open_since_ns = atomic_load_explicit(open_since_ns, memory_order_relaxed);
    RELAXED_STORE(open_since_ns, 0);
}

static void open_request(struct tl_connection *connection, const struct tl_reception *reception,
                         uint64_t now_ns)
{
    unsigned flags = tl_protocol_flags(reception->data, reception->size);
    connection->has_extra_reads |= connection->open_since_ns != 0;
    connection->lasting_flags |= flags & ~TL_TRIP_PIPELINED;
    connection->flags = flags;
    RELAXED_STORE(&connection->open_since_ns, now_ns);
    RELAXED_STORE(&connection->reader, &tl_self.slot->requests);
}

void tl_requests_end_read(struct tl_connection *connection, const struct tl_reception *reception,
                          uint64_t begin_ns, uint64_t end_ns)
{
    struct tl_slot_requests *own = &tl_self.slot->requests;
    bool is_quick = end_ns - begin_ns < QUICK_READ_NS;
    uint64_t since_ns = is_quick ? reception->open_since_ns : 0;
    if (reception->data) {
        /* Time spent waiting for the rest of a request, or after one that needs no answer, is the
         * client's. */
        bool goes_on = connection->open_since_ns != 0 && is_quick &&
                       connection->last.tid == tl_self.tid &&
                       connection->last.rests == tl_rest_count;
        if (!goes_on) {
            since_ns = since_ns == connection->open_since_ns ? 0 : since_ns;
            release_reader(connection);
            open_request(connection, reception, end_ns);
        }
        read_count++;
        connection->last = progress_now();
        if (since_ns == 0) {
            since_ns = connection->open_since_ns;
            own->open_listener = connection->listener;
        }
    }
    atomic_store_explicit(&own->open_since_ns, since_ns, memory_order_release);
}

static struct tl_trip_batch *begin_change(void)
{
    struct tl_slot_requests *own = &tl_self.slot->requests;
    RELAXED_STORE(&own->version, own->version + 1);
    atomic_thread_fence(memory_order_release);
    return &own->batch;
}

static void end_change(void)
{
    struct tl_slot_requests *own = &tl_self.slot->requests;
    atomic_store_explicit(&own->version, own->version + 1, memory_order_release);
    if (!(own->batch.flags & TL_TRIP_UNPAIRED))
        tl_slot_requests_note_length(own, own->batch.end_ns - own->batch.begin_ns);
}

static void add_round_trip(uint32_t listener, uint64_t begin_ns, uint64_t end_ns, unsigned flags)
{
    struct tl_trip_batch *batch = &tl_self.slot->requests.batch;
    uint64_t length_ns = batch->end_ns - batch->begin_ns,
             offset_ns = batch->end_ns - batch->base_ns;
    bool has_room = batch->end_ns != 0 && batch->listener == listener &&
                    batch->earlier_count < TL_BATCHED_TRIPS &&
                    (length_ns | offset_ns) >> TL_TRIP_TIME_BITS == 0;
    if (!has_room && batch->end_ns != 0) {
        struct tl_round_trips_record record = tl_trip_batch_record(batch, tl_self.tid);
        tl_emit(TL_RECORD_round_trips, &record);
    }
    begin_change();
    if (has_room) {
        batch->earlier[batch->earlier_count++ % TL_BATCHED_TRIPS] =
            ((uint64_t)batch->flags << TL_TRIP_TIME_BITS | length_ns) << TL_TRIP_TIME_BITS |
            offset_ns;
    } else {
        batch->earlier_count = 0;
        batch->base_ns = end_ns;
        batch->listener = listener;
    }
    batch->begin_ns = begin_ns;
    batch->end_ns = end_ns;
    batch->flags = flags;
    end_change();
}

static void answer(struct tl_connection *connection, uint64_t since_ns, uint64_t now_ns)
{
    struct progress last = connection->last;
    unsigned flags = connection->flags | connection->lasting_flags;
    if (last.tid != tl_self.tid) {
        flags |= TL_TRIP_HANDED_OVER;
        release_reader(connection);
    } else if (last.polls != poll_count && last.reads != read_count) {
        flags |= TL_TRIP_SET_ASIDE;
    }
    if (connection->has_extra_reads && connection->has_extra_writes)
        flags |= TL_TRIP_UNPAIRED;
    connection->has_answered = true;
    connection->answered_ns = now_ns;
    connection->first_write_bytes = 0;
    if (tl_is_collecting() && now_ns >= since_ns)
        add_round_trip(connection->listener, since_ns, now_ns, flags);
    connection->flags = flags;
    RELAXED_STORE(&connection->open_since_ns, 0);
    RELAXED_STORE(&tl_self.slot->requests.open_since_ns, 0);
}

static bool is_newest_answer(const struct tl_connection *connection)
{
    return connection->answered_ns != 0 && connection->last.tid == tl_self.tid &&
           connection->answered_ns == tl_self.slot->requests.batch.end_ns;
}

void tl_requests_begin_write(struct tl_connection *connection, uint64_t now_ns)
{
    struct progress last = connection->last;
    uint64_t since_ns = connection->open_since_ns;
    if (since_ns != 0) {
        answer(connection, since_ns, now_ns);
    } else if (is_newest_answer(connection) && last.rests == tl_rest_count &&
               last.reads == read_count) {
        begin_change()->end_ns = connection->answered_ns = now_ns;
        end_change();
    } else {
        bool is_separate = last.tid != tl_self.tid || last.polls != poll_count ||
                           (connection->flags & TL_TRIP_HANDED_OVER && last.rests != tl_rest_count);
        /* A greeting comes before any answer, and is no sign of anything. */
        connection->has_extra_writes |=
            is_separate && connection->has_answered && !connection->wrote_in_part;
        connection->answered_ns = 0;
    }
    connection->last = progress_now();
}

void tl_requests_end_write(struct tl_connection *connection, ssize_t result)
{
    connection->wrote_in_part = result < 0 || result >= LARGE_WRITE_BYTES;
    if (connection->wrote_in_part || !is_newest_answer(connection))
        return;
    /* A head and a body differ in size, and the answers to like requests seldom do. */
    if (connection->first_write_bytes == result) {
        begin_change()->flags |= TL_TRIP_PIPELINED;
        end_change();
    } else if (connection->first_write_bytes == 0) {
        connection->first_write_bytes = result;
    }
}
