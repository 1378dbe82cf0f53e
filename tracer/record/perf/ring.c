#include "ring.h"

#include "tracer/record/system/core_kinds.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* PERF_FORMAT_LOST, which older headers lack. */
#define FORMAT_LOST (1U << 4)
/* Room goes back to the kernel in this many steps for each lap of the ring. */
#define FREEING_STEPS 64
/* At each of those steps, so that the recent records are about the last sixth of a lap. */
#define FADING 0.9

/* It opens a sample, and closes every other record. */
struct sample_id {
    uint32_t pid, tid;
    uint64_t time_ns;
    uint64_t event_id[]; /* one, where the ring has them */
};

struct tl_ring *tl_ring_create(const struct tl_perf_request *request, int cpu,
                               int64_t clock_offset_ns)
{
    struct tl_ring *ring = g_new0(struct tl_ring, 1);

    ring->request = *request;
    ring->cpu = cpu;
    ring->clock_offset_ns = clock_offset_ns;
    ring->fds = g_array_new(false, false, sizeof(int));
    return ring;
}

void tl_ring_destroy(struct tl_ring *ring)
{
    tl_ring_unmap(ring);
    for (unsigned i = 0; i < ring->fds->len; i++)
        close(g_array_index(ring->fds, int, i));
    g_array_unref(ring->fds);
    g_free(ring->unwrapped);
    g_free(ring);
}

size_t tl_ring_size(const struct tl_ring *ring, size_t usual_bytes)
{
    const struct tl_perf_request *request = &ring->request;
    size_t page_bytes = getpagesize();
    size_t share = usual_bytes / MAX(request->ring_divisor, 1) * MAX(request->ring_factor, 1);
    /* Below a page, an ordinary ring cannot shrink any further, and the least sizes do. */
    size_t least = request->least_ring_bytes * MIN(usual_bytes, page_bytes) / page_bytes;
    size_t one_record = (size_t)1 << g_bit_storage(request->attributes.sample_stack_user);

    return MAX(MAX(share, least), MAX(one_record, page_bytes));
}

static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool tl_ring_add_event(struct tl_ring *ring, const struct tl_perf_request *request, pid_t pid)
{
    struct perf_event_attr attributes = request->attributes;

    tl_core_kinds_choose_for(&attributes, ring->cpu);
    attributes.size = sizeof attributes;
    attributes.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attributes.sample_type |= ring->has_event_ids ? PERF_SAMPLE_ID : 0;
    attributes.sample_id_all = true;
    attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.disabled = true;
    attributes.inherit = pid > 0;
    attributes.enable_on_exec = pid > 0 && !ring->has_event_ids;
    attributes.watermark = true; /* with no level given, the kernel wakes us at half full */
    attributes.read_format = FORMAT_LOST;

    int fd = open_event(&attributes, pid, ring->cpu);

    if (fd < 0 && errno == EINVAL) {
        attributes.read_format = 0;
        fd = open_event(&attributes, pid, ring->cpu);
    }
    if (fd < 0)
        return false;
    g_array_append_val(ring->fds, fd);
    if (ring->page && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, g_array_index(ring->fds, int, 0)) != 0)
        return false;
    return !request->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, request->filter) == 0;
}

bool tl_ring_map(struct tl_ring *ring, size_t data_bytes)
{
    int owner = g_array_index(ring->fds, int, 0);
    void *memory =
        mmap(NULL, getpagesize() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);

    if (memory == MAP_FAILED)
        return false;
    ring->page = memory;
    ring->data_bytes = data_bytes;
    for (unsigned i = 1; i < ring->fds->len; i++) {
        if (ioctl(g_array_index(ring->fds, int, i), PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            return false;
    }
    return true;
}

void tl_ring_unmap(struct tl_ring *ring)
{
    if (ring->page)
        munmap(ring->page, getpagesize() + ring->data_bytes);
    ring->page = NULL;
}

void tl_ring_control(struct tl_ring *ring, unsigned long command)
{
    for (unsigned i = 0; i < ring->fds->len; i++)
        ioctl(g_array_index(ring->fds, int, i), command, 0);
}

/* Release, so that the kernel does not overwrite what we are still reading. */
static void free_room(struct tl_ring *ring)
{
    ring->freed = ring->tail;
    ring->recent_own *= FADING;
    ring->recent_all *= FADING;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}

/* Records are multiples of eight bytes, so a header never runs over the end. */
static const struct perf_event_header *record_at_tail(struct tl_ring *ring)
{
    const uint8_t *data = (const uint8_t *)ring->page + getpagesize();
    size_t offset = ring->tail & (ring->data_bytes - 1);
    size_t before_end = ring->data_bytes - offset;
    const struct perf_event_header *header = (const void *)(data + offset);

    if (header->size <= before_end)
        return header;
    ring->unwrapped = g_realloc(ring->unwrapped, header->size);
    memcpy(mempcpy(ring->unwrapped, header, before_end), data, header->size - before_end);
    return (const void *)ring->unwrapped;
}

bool tl_ring_peek(struct tl_ring *ring, int64_t until_ns)
{
    /* Acquire, so that the records up to the head are visible. */
    if (ring->tail == ring->head)
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    if (ring->tail == ring->head)
        return false;

    const struct perf_event_header *header = record_at_tail(ring);
    const uint8_t *body = (const uint8_t *)(header + 1);
    size_t id_bytes = sizeof(struct sample_id) + ring->has_event_ids * sizeof(uint64_t);
    size_t size = header->size - sizeof *header - id_bytes;
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    const struct sample_id *id = (const void *)(is_sample ? body : body + size);

    ring->next_bytes = header->size;
    ring->next_event_id = ring->has_event_ids ? id->event_id[0] : 0;
    ring->next = (struct tl_perf_record){
        .type = header->type,
        .misc = header->misc,
        .pid = (pid_t)id->pid,
        .tid = (pid_t)id->tid,
        .place = {ring->cpu, (int64_t)id->time_ns + ring->clock_offset_ns},
        .body = is_sample ? body + id_bytes : body,
        .size = size,
    };
    return ring->next.place.time_ns <= until_ns;
}

void tl_ring_advance(struct tl_ring *ring)
{
    ring->last_ns = ring->next.place.time_ns;
    ring->tail += ring->next_bytes;
    /* Not for each record, since the kernel writes to that cache line from another core. */
    if (ring->tail - ring->freed >= ring->data_bytes / FREEING_STEPS)
        free_room(ring);
}

uint64_t tl_ring_count_unannounced_losses(const struct tl_ring *ring)
{
    uint64_t total = 0;

    for (unsigned i = 0; i < ring->fds->len; i++) {
        struct {
            uint64_t value, lost;
        } counts;

        if (read(g_array_index(ring->fds, int, i), &counts, sizeof counts) == sizeof counts)
            total += counts.lost;
    }
    return total > ring->lost ? total - ring->lost : 0;
}
