#include "perf.h"

#include "advice.h"
#include "losses.h"
#include "threads.h"
#include "tracer/record/capture/roster.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/procfs.h"

#include <threadlane/min_heap.h>

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum {
    DEFAULT_RING_BYTES = 4 << 20,
    DEFAULT_BYTES_ON_ALL_CORES = 128 << 20,
    /* A third of a second of light samples. */
    SPARE_RING_BYTES = 1 << 20,
    /* Far longer than taking a sample holds a core up. */
    MOST_STAGGER_NS = 500000,
    /* Of a feed's least size. */
    MOST_SHRINKING = 8,
};

struct tl_perf {
    struct tl_capture *capture;
    GPtrArray *rings;
    struct tl_ring **heap;           /* the rings that have a record waiting, earliest first */
    struct pollfd *watched;          /* each ring, then the caller's descriptor */
    struct tl_perf_threads *threads; /* NULL unless attached */
};

struct tl_perf *tl_perf_create(struct tl_capture *capture)
{
    struct tl_perf *perf = g_new0(struct tl_perf, 1);

    perf->capture = capture;
    perf->rings = g_ptr_array_new_with_free_func((GDestroyNotify)tl_ring_destroy);
    perf->threads = capture->options->pid ? tl_perf_threads_create(capture->pid) : NULL;
    return perf;
}

void tl_perf_destroy(struct tl_perf *perf)
{
    if (!perf)
        return;
    g_ptr_array_unref(perf->rings);
    tl_perf_threads_destroy(perf->threads);
    g_free(perf->heap);
    g_free(perf->watched);
    g_free(perf);
}

static bool explain_refusal(const struct tl_perf_request *request, GError **error)
{
    int cause = errno;

    if (cause == EMFILE)
        return tl_fail(
            error, "perf takes several descriptors for each thread and core; raise `ulimit -Hn`");
    if (cause != EACCES && cause != EPERM && cause != ENOSYS)
        return tl_fail_errno(error, "perf_event_open failed");
    if (cause == EACCES && request->attributes.type == PERF_TYPE_TRACEPOINT)
        return tl_fail(error, "kernel tracepoints need root (use sudo, with --user)");

    g_autofree char *advice = tl_perf_advise(tl_perf_refusal_here(cause));

    return tl_fail(error, "%s", advice);
}

static struct tl_ring *find_ring(struct tl_perf *perf, tl_perf_handler *handler, int cpu)
{
    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->cpu == cpu && ring->request.handler == handler)
            return ring;
    }
    return NULL;
}

const struct tl_core_set *tl_perf_cores(const struct tl_capture *capture, bool machine_wide)
{
    return machine_wide ? &capture->machine.online : &capture->machine.reachable;
}

bool tl_perf_open(struct tl_perf *perf, const struct tl_perf_request *request, GError **error)
{
    pid_t pid = request->machine_wide ? -1 : perf->capture->pid;
    const struct tl_core_set *cores = tl_perf_cores(perf->capture, request->machine_wide);

    for (int cpu = 0; cpu < perf->capture->machine.cpu_count; cpu++) {
        if (!tl_cores_have(cores, cpu))
            continue;

        struct tl_ring *ring = find_ring(perf, request->handler, cpu);

        if (!ring) {
            ring = tl_ring_create(request, cpu, perf->capture->machine.clock_offset_ns);
            g_ptr_array_add(perf->rings, ring);
        }
        if (perf->threads && pid > 0 ? tl_perf_threads_add(perf->threads, ring, request)
                                     : tl_ring_add_event(ring, request, pid))
            continue;

        bool offline = errno == ENODEV;

        if (!offline)
            explain_refusal(request, error);
        if (ring->fds->len == 0)
            g_ptr_array_remove(perf->rings, ring);
        if (!offline)
            return false;
    }
    return true;
}

static bool map_rings(struct tl_perf *perf, bool spare, size_t bytes)
{
    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->request.spare == spare)
            tl_ring_unmap(ring);
    }
    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->request.spare == spare && !tl_ring_map(ring, tl_ring_size(ring, bytes)))
            return false;
    }
    return true;
}

/* Returns the largest power of two, up to `most_bytes`, at which those rings fit; or 0. */
static size_t fit_rings(struct tl_perf *perf, bool spare, size_t most_bytes)
{
    size_t bytes = (size_t)1 << (g_bit_storage(most_bytes) - 1);

    for (; !map_rings(perf, spare, bytes); bytes /= 2) {
        if (bytes <= (size_t)getpagesize() / MOST_SHRINKING)
            return 0;
    }
    return bytes;
}

bool tl_perf_map(struct tl_perf *perf, GError **error)
{
    struct tl_capture *capture = perf->capture;
    int cores = tl_cores_count(tl_perf_cores(capture, capture->scheduler == TL_SOURCE_TRACEPOINTS));
    size_t usual = MIN(DEFAULT_RING_BYTES, DEFAULT_BYTES_ON_ALL_CORES / MAX(cores, 1));
    size_t bytes = fit_rings(perf, false, capture->options->scheduler_buffer_bytes ?: usual);
    unsigned count = perf->rings->len;

    if (!bytes || !fit_rings(perf, true, MIN(usual, SPARE_RING_BYTES)))
        return tl_fail(error, "no locked memory is left for perf's buffers; raise `ulimit -l`");
    capture->scheduler_buffer_bytes = count ? MAX(bytes, (size_t)getpagesize()) : 0;
    perf->heap = g_new(struct tl_ring *, count);
    perf->watched = g_new0(struct pollfd, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const struct tl_ring *ring = perf->rings->pdata[i];

        perf->watched[i] = (struct pollfd){g_array_index(ring->fds, int, 0), POLLIN, 0};
    }
    return !perf->threads || !count || tl_perf_threads_catch_up(perf->threads) ||
           explain_refusal(&(struct tl_perf_request){0}, error);
}

/*
 * Clocks that start together fire together. Each sample would then find the other cores held up by
 * theirs, and so never see threads collide.
 */
static void stagger(const struct tl_perf *perf, const struct tl_ring *ring)
{
    int64_t share_ns = (int64_t)ring->request.attributes.sample_period /
                       tl_cores_count(tl_perf_cores(perf->capture, true));

    for (int64_t until_ns = tl_now_ns() + MIN(share_ns, MOST_STAGGER_NS); tl_now_ns() < until_ns;)
        continue;
}

void tl_perf_enable(struct tl_perf *perf)
{
    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->request.staggered)
            stagger(perf, ring);
        if (ring->request.machine_wide || perf->threads)
            tl_ring_control(ring, PERF_EVENT_IOC_ENABLE);
        /* A thread that was being made just then has inherited the former state. */
        if (ring->has_event_ids)
            tl_ring_control(ring, PERF_EVENT_IOC_ENABLE);
    }
}

void tl_perf_shed(struct tl_perf *perf, bool off)
{
    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->request.sheddable)
            tl_ring_control(ring, off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
    }
}

int64_t tl_perf_take_most_switches(struct tl_perf *perf)
{
    int64_t most = 0;

    for (unsigned i = 0; i < perf->rings->len; i++) {
        struct tl_ring *ring = perf->rings->pdata[i];

        if (ring->request.counts_switches) {
            most = MAX(most, ring->untaken_own / TL_RECORDS_PER_SWITCH);
            ring->untaken_own = 0;
        }
    }
    return most;
}

void tl_perf_wait(struct tl_perf *perf, int fd, int64_t until_ns)
{
    unsigned count = perf->rings->len;
    int64_t wait_ns = MAX(until_ns - tl_now_ns(), 0);

    perf->watched[count] = (struct pollfd){fd, POLLIN, 0};
    ppoll(perf->watched, count + 1,
          &(struct timespec){wait_ns / TL_SECOND_NS, wait_ns % TL_SECOND_NS}, NULL);
    /* An event whose tasks have all ended would make every later call return at once. */
    for (unsigned i = 0; i < count; i++) {
        if (perf->watched[i].revents & POLLHUP)
            perf->watched[i].fd = -1;
    }
}

static void note_owner(const struct tl_perf *perf, struct tl_ring *ring)
{
    bool own = ring->next.pid == perf->capture->pid ||
               tl_roster_find(perf->capture->roster, ring->next.tid);

    ring->recent_all++;
    ring->recent_own += own;
    ring->has_own |= own;
    ring->untaken_own += own;
}

static void handle_next(struct tl_perf *perf, struct tl_ring *ring)
{
    const struct tl_perf_record *record = &ring->next;

    if (record->type == PERF_RECORD_LOST) {
        const struct {
            uint64_t event_id, count;
        } *lost = (const void *)record->body;

        ring->lost += lost->count;
        tl_losses_add(perf->capture->losses, ring, record->place.time_ns, lost->count);
    } else if (!perf->threads || (record->place.time_ns > perf->capture->start_ns &&
                                  !tl_perf_threads_is_echo(perf->threads, ring))) {
        if (ring->request.machine_wide)
            note_owner(perf, ring);
        ring->request.handler(ring->request.state, perf->capture, record);
    }
    tl_ring_advance(ring);
}

static bool precedes(struct tl_ring *const *a, struct tl_ring *const *b)
{
    return (*a)->next.place.time_ns < (*b)->next.place.time_ns;
}

TL_DEFINE_MIN_HEAP(struct tl_ring *, precedes)

void tl_perf_drain(struct tl_perf *perf, int64_t until_ns)
{
    struct tl_ring **heap = perf->heap;
    unsigned count = 0;

    for (unsigned i = 0; i < perf->rings->len; i++) {
        if (tl_ring_peek(perf->rings->pdata[i], until_ns))
            heap[count++] = perf->rings->pdata[i];
    }
    make_heap(heap, count);
    while (count) {
        handle_next(perf, heap[0]);
        if (!tl_ring_peek(heap[0], until_ns))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
}

void tl_perf_finish(struct tl_perf *perf, int64_t end_ns)
{
    for (unsigned i = 0; i < perf->rings->len; i++)
        tl_ring_control(perf->rings->pdata[i], PERF_EVENT_IOC_DISABLE);
    tl_perf_drain(perf, end_ns);
    for (unsigned i = 0; i < perf->rings->len; i++) {
        uint64_t count = tl_ring_count_unannounced_losses(perf->rings->pdata[i]);

        if (count)
            tl_losses_add(perf->capture->losses, perf->rings->pdata[i], end_ns, count);
    }
}
