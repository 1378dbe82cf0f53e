#include "lttng_threads.h"

#include "lttng_choice.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/pause.h"

#include <threadlane/recording.h>

#include <sys/resource.h>

/* Trying to join walks the stack and can fail every time, so it is done only this often. */
#define EVENTS_PER_TRY 16
#define LEAST_RECORDED_DELAY_NS 1000000

struct spare {
    struct spare *next;
    void *registration;
};

static _Atomic bool is_anyone_joining;
/* Only the thread that is joining takes from this list, which rules out ABA. */
static struct spare *_Atomic spares;
/* These belong to that thread too. */
static uint64_t join_begin_ns;
static long sleeps_before_join;

static __thread uintptr_t stack_root;
static __thread unsigned queued_count;

static long count_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void take_spare(const struct tl_provider *provider)
{
    struct spare *spare = spares;
    while (spare && !atomic_compare_exchange_weak(&spares, &spare, spare->next))
        continue;
    if (spare) {
        provider->attach(spare->registration);
        tl_arena_give_back(spare, sizeof *spare);
    }
}

/* A definition is written with its buffer on the stack, which leaves no room for a walk. */
static bool may_try_again(enum tl_record_type type)
{
    return stack_root && !tl_record_classes[type].is_definition &&
           ++queued_count % EVENTS_PER_TRY == 0 && !is_anyone_joining &&
           tl_lttng_find_safe_root() == stack_root;
}

bool tl_lttng_begin_join(const struct tl_provider *provider, enum tl_record_type type)
{
    bool is_first_try = type == TL_RECORD_thread;
    if (!is_first_try && !may_try_again(type))
        return false;
    if (atomic_exchange(&is_anyone_joining, true)) {
        if (is_first_try)
            stack_root = tl_lttng_find_safe_root();
        return false;
    }
    join_begin_ns = tl_now_ns();
    sleeps_before_join = count_sleeps();
    take_spare(provider);
    return true;
}

/* Allocating can still put the thread to sleep. Being preempted is no delay of the tracer's. */
bool tl_lttng_end_join(struct tl_wait_record *delay)
{
    uint64_t begin_ns = join_begin_ns, end_ns = tl_now_ns();
    bool was_held_up =
        end_ns - begin_ns >= LEAST_RECORDED_DELAY_NS && count_sleeps() != sleeps_before_join;
    is_anyone_joining = false;
    tl_self.has_joined_lttng = true;
    *delay = (struct tl_wait_record){
        .tid = tl_self.tid, .begin_ns = begin_ns, .end_ns = end_ns, .kind = TL_WAIT_TRACER};
    return was_held_up && tl_is_collecting();
}

void tl_lttng_hand_on(const struct tl_provider *provider)
{
    struct spare *spare = tl_arena_borrow(sizeof *spare);
    if (!spare)
        return;
    spare->registration = provider->detach();
    if (!spare->registration) {
        tl_arena_give_back(spare, sizeof *spare);
        return;
    }
    struct spare *next = spares;
    do
        spare->next = next;
    while (!atomic_compare_exchange_weak(&spares, &next, spare));
}
