#include "sweep.h"

#include <threadlane/min_heap.h>

struct lane {
    struct tl_step step;
    bool alive; /* `step` is being counted */
    bool has_wait;
    uint32_t next_wait;
    struct tl_segment_cursor segments;
    struct tl_segment segment;
    struct tl_wait wait; /* the watched one that is going on, or comes next */
};

/* The heap holds the times themselves, so that sifting touches no lane. */
struct turn {
    int64_t time_ns;
    struct lane *lane;
};

struct sweep {
    const struct tl_observer *observer;
    void *context;
    struct turn *heap;
    size_t size;
};

static bool precedes(const struct turn *a, const struct turn *b)
{
    return a->time_ns < b->time_ns;
}

TL_DEFINE_MIN_HEAP(struct turn, precedes)

static void seek_wait(const struct sweep *sweep, struct lane *lane, int64_t now_ns)
{
    const struct tl_thread *thread = lane->step.thread;

    if (lane->has_wait && lane->wait.end_ns > now_ns)
        return;
    lane->has_wait = false;
    while (!lane->has_wait && lane->next_wait < thread->wait_count) {
        tl_thread_read_wait(thread, lane->next_wait++, &lane->wait);
        lane->has_wait = lane->wait.end_ns > MAX(now_ns, lane->wait.begin_ns) &&
                         sweep->observer->watches(&lane->wait, sweep->context);
    }
}

/* False where the thread has no more time in the range. */
static bool take_step(const struct sweep *sweep, struct lane *lane, int64_t now_ns)
{
    struct tl_step *step = &lane->step;

    while (lane->segment.end_ns <= now_ns) {
        if (!tl_segment_next(&lane->segments, &lane->segment))
            return false;
    }
    seek_wait(sweep, lane, now_ns);
    step->from_ns = now_ns;
    step->to_ns = lane->segment.end_ns;
    step->state = lane->segment.state;
    step->wait = lane->has_wait && lane->wait.begin_ns <= now_ns ? &lane->wait : NULL;
    if (lane->has_wait)
        step->to_ns = MIN(step->to_ns, step->wait ? lane->wait.end_ns : lane->wait.begin_ns);
    return true;
}

static void advance_first(struct sweep *sweep)
{
    struct turn *first = &sweep->heap[0];
    struct lane *lane = first->lane;

    if (lane->alive)
        sweep->observer->count(&lane->step, -1, sweep->context);
    lane->alive = take_step(sweep, lane, first->time_ns);
    if (lane->alive) {
        sweep->observer->count(&lane->step, 1, sweep->context);
        first->time_ns = lane->step.to_ns;
    } else {
        *first = sweep->heap[--sweep->size];
    }
    sift_down(sweep->heap, sweep->size, 0);
}

void tl_sweep(const GPtrArray *threads, int64_t from_ns, int64_t to_ns,
              const struct tl_observer *observer, void *context)
{
    g_autofree struct lane *lanes = g_new0(struct lane, threads->len);
    g_autofree struct turn *heap = g_new(struct turn, threads->len);
    struct sweep sweep = {observer, context, heap, 0};
    int64_t now_ns = from_ns;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];
        struct lane *lane = &lanes[i];

        lane->step.thread = thread;
        lane->segments = tl_segments_in(thread, from_ns, to_ns);
        lane->next_wait =
            observer->watches ? tl_thread_find_wait(thread, from_ns) : thread->wait_count;
        if (tl_segment_next(&lane->segments, &lane->segment))
            heap[sweep.size++] = (struct turn){lane->segment.start_ns, lane};
    }
    make_heap(heap, sweep.size);

    while (sweep.size > 0) {
        if (heap[0].time_ns > now_ns) {
            if (observer->elapse)
                observer->elapse(now_ns, heap[0].time_ns, context);
            now_ns = heap[0].time_ns;
        }
        advance_first(&sweep);
    }
    if (now_ns < to_ns && observer->elapse)
        observer->elapse(now_ns, to_ns, context);
}
