/* Follows the chain from a long stretch to its root. */
#include <threadlane/analyzer/requests.h>

#include <threadlane/analyzer/round_trips.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"

/* A wait or a hold leads on if it covers this share of the stretch. */
#define LEADING_SHARE 0.25
/* A thread that had a core for less of its runnable time was mainly kept waiting for one. */
#define LEAST_RUNNING_SHARE 0.25
/* After a page fault has blocked, waking up and finishing it take about this long. */
#define FAULT_TAIL_NS 50000
/* Readers can overlap without end, so the search for an earlier one has a bound. */
#define MOST_EARLIER_HOLDS 256

static int64_t overlap_ns(const struct tl_cause *cause, int64_t begin_ns, int64_t end_ns)
{
    return MIN(end_ns, cause->to_ns) - MAX(begin_ns, cause->from_ns);
}

static bool leads_on(const struct tl_cause *cause, int64_t length_ns)
{
    return length_ns > 0 &&
           (double)length_ns >= LEADING_SHARE * (double)(cause->to_ns - cause->from_ns);
}

struct survey {
    int64_t state_ns[TL_STATE_COUNT];
    struct {
        uint32_t wait;
        int64_t ns;
    } longest[TL_STATE_COUNT]; /* segment */
    int64_t spinning_ns;       /* the longest wait for a lock, whether it slept or not */
    uint32_t spinning_wait;
};

static struct survey survey_of(const struct tl_cause *cause)
{
    const struct tl_thread *thread = cause->thread;
    struct tl_segment_cursor cursor = tl_segments_in(thread, cause->from_ns, cause->to_ns);
    struct survey survey = {0};
    int64_t tail_ns = 0;

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        int64_t length_ns = segment.end_ns - segment.start_ns;
        int64_t faulting_ns = tl_state_is_runnable(segment.state) ? MIN(tail_ns, length_ns) : 0;

        tail_ns = segment.state == TL_STATE_MEMORY ? FAULT_TAIL_NS
                  : faulting_ns                    ? tail_ns - faulting_ns
                                                   : 0;
        survey.state_ns[TL_STATE_MEMORY] += faulting_ns;
        survey.state_ns[segment.state] += length_ns - faulting_ns;
        if (length_ns > survey.longest[segment.state].ns) {
            survey.longest[segment.state].ns = length_ns;
            survey.longest[segment.state].wait = segment.wait;
        }
    }
    for (uint32_t i = tl_thread_find_wait(thread, cause->from_ns); i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);
        int64_t length_ns = overlap_ns(cause, wait.begin_ns, wait.end_ns);

        if (wait.begin_ns >= cause->to_ns)
            break;
        if (tl_wait_kind_state(wait.kind) == TL_STATE_LOCK && length_ns > survey.spinning_ns) {
            survey.spinning_ns = length_ns;
            survey.spinning_wait = i;
        }
    }
    return survey;
}

static enum tl_root root_of_block(enum tl_state state, const struct tl_wait *wait)
{
    bool is_stream = wait->object && (wait->object->kind == TL_OBJECT_SOCKET ||
                                      wait->object->kind == TL_OBJECT_PIPE);

    if (tl_wait_is_at_safepoint(wait))
        return TL_ROOT_SAFEPOINT;
    switch (state) {
    case TL_STATE_LOCK:
        return TL_ROOT_LOCK;
    case TL_STATE_MEMORY:
        return TL_ROOT_PAGE_FAULT;
    case TL_STATE_SLEEP:
        return TL_ROOT_SLEEP;
    case TL_STATE_BLOCKED:
        return TL_ROOT_KERNEL;
    case TL_STATE_IO:
        /* Without the wrappers, a read may be from anything. */
        return is_stream || (!wait->object && wait->kind == TL_WAIT_READ) ? TL_ROOT_PEER
                                                                          : TL_ROOT_DISK;
    case TL_STATE_WAIT:
    case TL_STATE_POLL:
        return TL_ROOT_IDLE;
    default:
        return TL_ROOT_UNKNOWN;
    }
}

/* Sets the root as if the chain ended at the cause's thread. */
static void find_root(struct tl_cause *cause)
{
    struct survey survey = survey_of(cause);
    int64_t runnable_ns = tl_states_ns(survey.state_ns, tl_state_is_runnable);
    int64_t running_ns = tl_states_ns(survey.state_ns, tl_state_computes);
    enum tl_state block = TL_STATE_LOCK;

    for (enum tl_state state = block; state < TL_STATE_COUNT; state++) {
        if (!tl_state_is_runnable(state) && survey.state_ns[state] > survey.state_ns[block])
            block = state;
    }
    cause->wait = (struct tl_wait){0};
    if (2 * survey.spinning_ns > cause->to_ns - cause->from_ns &&
        tl_thread_wait(cause->thread, survey.spinning_wait).wake_ns - cause->from_ns >
            survey.spinning_ns / 2) {
        cause->root = TL_ROOT_LOCK;
        cause->root_ns = survey.spinning_ns;
        cause->wait = tl_thread_wait(cause->thread, survey.spinning_wait);
    } else if (runnable_ns > survey.state_ns[block]) {
        cause->root = running_ns < TL_LONG_COMPUTING_NS &&
                              (double)running_ns < LEAST_RUNNING_SHARE * (double)runnable_ns
                          ? TL_ROOT_NO_CORE
                          : TL_ROOT_COMPUTING;
        cause->root_ns = runnable_ns;
    } else {
        cause->root_ns = survey.state_ns[block];
        if (cause->root_ns > 0 && survey.longest[block].wait != TL_NO_WAIT)
            cause->wait = tl_thread_wait(cause->thread, survey.longest[block].wait);
        cause->root = cause->root_ns > 0 ? root_of_block(block, &cause->wait) : TL_ROOT_UNKNOWN;
    }
}

/* Of other threads' holds during a wait, the one that covers most of it. */
static struct tl_hold longest_hold(const struct tl_cause *waiting, int64_t *longest_ns)
{
    const struct tl_object *lock = waiting->wait.object;
    struct tl_hold longest = {0};
    uint32_t end = 0;

    TL_BISECT(end, lock->hold_count, tl_object_hold(lock, end).begin_ns >= waiting->to_ns);
    for (uint32_t earlier = 0; end > 0 && earlier < MOST_EARLIER_HOLDS; end--) {
        struct tl_hold hold = tl_object_hold(lock, end - 1);
        int64_t held_ns =
            (int64_t)(hold.duty * (double)overlap_ns(waiting, hold.begin_ns, hold.end_ns));

        if (hold.thread != waiting->thread && held_ns > *longest_ns) {
            *longest_ns = held_ns;
            longest = hold;
        }
        earlier += hold.begin_ns < waiting->from_ns;
    }
    return longest;
}

static void narrow(struct tl_cause *cause, int64_t from_ns, int64_t to_ns)
{
    cause->from_ns = MAX(cause->from_ns, from_ns);
    cause->to_ns = MAX(MIN(cause->to_ns, to_ns), cause->from_ns);
}

/* Moves on to the thread that the root waited for, if there is one. */
static bool follow(struct tl_cause *cause)
{
    const struct tl_wait *wait = &cause->wait;
    bool is_lock = cause->root == TL_ROOT_LOCK;
    struct tl_cause next = *cause;
    struct tl_hold hold = {0};
    int64_t held_ns = 0;

    if (cause->link_count == TL_MAX_CAUSE_LINKS ||
        !(is_lock || cause->root == TL_ROOT_IDLE || cause->root == TL_ROOT_PEER) ||
        !leads_on(cause, overlap_ns(cause, wait->begin_ns, wait->end_ns)))
        return false;
    narrow(&next, wait->begin_ns, wait->end_ns);
    /* Of a bare futex only the releases are known, but Java's waiters see who holds their lock. */
    if (is_lock && wait->object &&
        (!tl_object_kind_has(wait->object->kind, TL_TRAIT_SLOW_PATHS_ONLY) ||
         tl_stack_has_language(wait->stack)))
        hold = longest_hold(&next, &held_ns);
    next.links[next.link_count++] = (struct tl_cause_link){cause->thread, *wait,
                                                           !is_lock      ? NULL
                                                           : hold.thread ? hold.stack
                                                                         : wait->waker_stack};
    next.thread = hold.thread ?: wait->waker;
    if (hold.thread ? !leads_on(cause, held_ns)
                    : !next.thread || next.thread == cause->thread || tl_wait_is_timer(wait))
        return false;
    narrow(&next, hold.thread ? hold.begin_ns : next.thread->start_ns,
           hold.thread ? hold.end_ns : wait->wake_ns);
    if (!leads_on(cause, next.to_ns - next.from_ns))
        return false;
    *cause = next;
    return true;
}

struct tl_cause tl_cause_of(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    struct tl_cause cause = {.thread = thread, .from_ns = from_ns, .to_ns = to_ns};

    do
        find_root(&cause);
    while (follow(&cause));
    /* A safepoint stops a thread wherever it is. */
    if (cause.root != TL_ROOT_SAFEPOINT && cause.wait.stack && cause.wait.stack->caller) {
        cause.stack = cause.wait.stack;
        cause.place = cause.stack->caller;
    }
    return cause;
}

/* A thread that answered others meanwhile tells of this request only where it stopped doing so. */
struct tl_cause tl_request_cause(const struct tl_selected_request *request)
{
    const struct tl_thread *thread = request->thread;
    struct tl_cause gap = {.root = TL_ROOT_OTHER_REQUESTS, .thread = thread};
    int64_t from_ns = request->begin_ns;

    if (tl_request_has_states(request))
        return tl_cause_of(thread, request->begin_ns, request->end_ns);
    for (uint32_t i = tl_thread_find_round_trip(thread, from_ns); from_ns < request->end_ns; i++) {
        int64_t to_ns = i < tl_thread_round_trip_count(thread)
                            ? MIN(tl_thread_round_trip(thread, i).end_ns, request->end_ns)
                            : request->end_ns;

        if (to_ns - from_ns > gap.to_ns - gap.from_ns) {
            gap.from_ns = from_ns;
            gap.to_ns = to_ns;
        }
        from_ns = to_ns;
    }
    return 2 * (gap.to_ns - gap.from_ns) > tl_request_ns(request)
               ? tl_cause_of(thread, gap.from_ns, gap.to_ns)
               : gap;
}

const struct tl_cause_link *tl_cause_lock(const struct tl_cause *cause)
{
    const struct tl_cause_link *last =
        cause->link_count ? &cause->links[cause->link_count - 1] : NULL;

    return last && last->held_at ? last : NULL;
}
