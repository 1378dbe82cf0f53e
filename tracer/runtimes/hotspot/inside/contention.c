#include "contention.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/real.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"

#include <pthread.h>

#define BUCKET_COUNT 512

TL_REAL_FUNCTION(pthread_mutex_lock);
TL_REAL_FUNCTION(pthread_mutex_unlock);

struct holder {
    int32_t tid;          /* 0 if none is known */
    uint64_t since_ns;    /* 0 if its taking of the lock was not seen */
    uint32_t taken_at;    /* 0 unless it waited for the lock itself */
    uint32_t released_at; /* where it last released this lock, for a hold whose end is not seen */
};

/* It exists from the first waiter's coming to the last one's going. */
struct contended_lock {
    struct contended_lock *next;
    uintptr_t key;
    uint32_t object;
    struct tl_java_thread *waiters;
    struct holder holder;
};

/* Nothing that can block is called with one of these mutexes held. */
static struct bucket {
    _Alignas(TL_CACHE_LINE) pthread_mutex_t mutex;
    struct contended_lock *locks;
} buckets[BUCKET_COUNT];

static struct bucket *bucket_of(uintptr_t key)
{
    return &buckets[tl_hash_mix(0, key) % BUCKET_COUNT];
}

/* Takes the bucket's mutex. Returns the link to the lock, or else the null link at the end. */
static struct contended_lock **open_lock(uintptr_t key)
{
    struct contended_lock **link = &bucket_of(key)->locks;
    TL_REAL(pthread_mutex_lock)(&bucket_of(key)->mutex);
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

/* The first waiter's slot names the holder, for the recorder to find if the wait never ends. */
static void close_lock(uintptr_t key, const struct contended_lock *lock)
{
    if (lock)
        lock->waiters->slot->wait_value = TL_HOLDER_VALUE(lock->holder.tid, lock->holder.taken_at);
    TL_REAL(pthread_mutex_unlock)(&bucket_of(key)->mutex);
}

static void end_hold(struct contended_lock *lock, uint64_t end_ns, uint32_t released_at,
                     uint8_t flags)
{
    const struct holder *holder = &lock->holder;
    if (holder->tid != 0 && holder->since_ns <= end_ns && !tl_self.is_process_paused)
        TL_DEFER(hold, .tid = holder->tid, .begin_ns = holder->since_ns, .end_ns = end_ns,
                 .held_ns = holder->since_ns ? end_ns - holder->since_ns : 0, .count = 1,
                 .object = lock->object, .taken_at = holder->taken_at,
                 .released_at = released_at ?: holder->released_at,
                 .flags = flags | (holder->taken_at ? TL_HOLD_WHOLE_STACK : 0));
    lock->holder = (struct holder){0};
}

/*
 * The hold counts from the last release that was seen, though the lock may have changed hands
 * since. A waiter looks as it wakes, so that stretch counts as held about as often as the lock is
 * held.
 */
static void see_owner(struct contended_lock *lock, struct tl_java_thread *owner)
{
    int32_t tid = owner ? owner->tid : 0;
    if (tid == 0 || tid == lock->holder.tid)
        return;
    end_hold(lock, tl_now_ns(), 0, 0);
    uint64_t release = owner->last_release;
    lock->holder =
        (struct holder){tid, .released_at = release >> 32 == lock->object ? (uint32_t)release : 0};
    owner->held_lock = lock->key;
}

void tl_contention_join(struct tl_java_thread *self, uintptr_t key, struct tl_java_thread *owner)
{
    struct contended_lock **link = open_lock(key);
    struct contended_lock *lock = *link = *link ?: tl_arena_borrow(sizeof *lock);
    if (lock) {
        lock->key = key;
        lock->object = self->wait.origin.object;
        /* It was woken, and another thread was quicker. */
        if (lock->holder.tid == self->tid)
            lock->holder = (struct holder){0};
        see_owner(lock, owner);
        self->previous_waiter = NULL;
        self->next_waiter = lock->waiters;
        if (lock->waiters) {
            lock->waiters->previous_waiter = self;
            lock->waiters->slot->wait_value = 0;
        }
        lock->waiters = self;
        self->awaited_lock = key;
    }
    close_lock(key, lock);
}

void tl_contention_see_owner(struct tl_java_thread *self, struct tl_java_thread *owner)
{
    uintptr_t key = self->awaited_lock;
    struct contended_lock *lock = *open_lock(key);
    see_owner(lock, owner);
    close_lock(key, lock);
}

void tl_contention_leave(struct tl_java_thread *self, bool may_hold, uint64_t end_ns)
{
    uintptr_t key = self->awaited_lock;
    if (!key)
        return;
    struct contended_lock **link = open_lock(key), *lock = *link;
    self->awaited_lock = 0;
    self->slot->wait_value = 0;
    *(self->previous_waiter ? &self->previous_waiter->next_waiter : &lock->waiters) =
        self->next_waiter;
    if (self->next_waiter)
        self->next_waiter->previous_waiter = self->previous_waiter;

    if (may_hold || !lock->waiters)
        end_hold(lock, end_ns, 0, 0);
    if (may_hold) {
        lock->holder = (struct holder){self->tid, end_ns, .taken_at = self->wait.origin.stack};
        self->held_lock = key;
    }
    if (!lock->waiters) {
        *link = lock->next;
        tl_arena_give_back(lock, sizeof *lock);
        lock = NULL;
    }
    close_lock(key, lock);
}

void tl_contention_release(uintptr_t key, uint32_t stack, uint8_t flags)
{
    struct contended_lock *lock = *open_lock(key);
    if (lock) {
        uint64_t now_ns = tl_now_ns();
        /* The lock changed hands unseen, and nothing tells when. */
        if (lock->holder.tid != 0 && lock->holder.tid != tl_self.tid) {
            end_hold(lock, now_ns, 0, 0);
            lock->holder.since_ns = now_ns;
        }
        lock->holder.tid = tl_self.tid;
        end_hold(lock, now_ns, stack, flags);
        if (tl_java_self)
            tl_java_self->last_release = (uint64_t)lock->object << 32 | stack;
    }
    close_lock(key, lock);
}
