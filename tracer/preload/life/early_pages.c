#include "early_pages.h"

#include "tracer/preload/base/process.h"

#include <sys/param.h>

#define SMALLEST_PAGE_BYTES 4096
/* For the events of its start and its end. */
#define QUEUE_BYTES_A_THREAD ((uint64_t)4 * TL_QUEUE_CELL_BYTES)

static _Atomic uint32_t expected_count;

/* The offsets wrap around at `size`. A race only repeats or skips a page. */
static void touch(const volatile void *area, size_t size, _Atomic uint64_t *done_until,
                  uint64_t from, uint64_t length)
{
    uint64_t at = *done_until;
    for (at = MAX(at, from); at - from < length + SMALLEST_PAGE_BYTES; at += SMALLEST_PAGE_BYTES)
        (void)((const volatile char *)area)[at % size];
    *done_until = at;
}

void tl_early_pages_expect_thread(void)
{
    static _Atomic uint64_t slots_done_until, queue_done_until;
    struct tl_layout *shared = tl_process.shared;
    uint64_t count = ++expected_count;
    touch(shared->threads, sizeof shared->threads, &slots_done_until,
          shared->thread_pool.used * sizeof *shared->threads, count * sizeof *shared->threads);
    touch(shared->queue, (size_t)TL_QUEUE_CELLS * TL_QUEUE_CELL_BYTES, &queue_done_until,
          shared->queue_head * TL_QUEUE_CELL_BYTES, count * QUEUE_BYTES_A_THREAD);
}

void tl_early_pages_forget_thread(void)
{
    expected_count--;
}
