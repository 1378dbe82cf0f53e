#include "threads.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/tracking/stacks.h"

#define ROWS 16384
#define ROW_ENTRIES 4

__thread struct tl_java_thread *tl_java_self;
_Atomic int32_t tl_java_ended_tid;

static struct tl_java_thread *_Atomic all_threads;

/* A thread that finds its row full is not filed, and goes without a waker or a name as a holder. */
static struct entry {
    _Atomic uintptr_t key;
    struct tl_java_thread *_Atomic thread;
} directory[ROWS][ROW_ENTRIES];

static struct entry *row_of(uintptr_t key)
{
    return directory[tl_hash_mix(0, key) % ROWS];
}

void tl_java_thread_file(uintptr_t key)
{
    struct entry *row = row_of(key);
    for (unsigned i = 0; i < ROW_ENTRIES; i++) {
        uintptr_t unused = 0;
        if (atomic_compare_exchange_strong(&row[i].key, &unused, key)) {
            atomic_store_explicit(&row[i].thread, tl_java_self, memory_order_release);
            return;
        }
    }
}

void tl_java_thread_unfile(uintptr_t key)
{
    struct entry *row = row_of(key);
    for (unsigned i = 0; i < ROW_ENTRIES; i++) {
        if (row[i].key == key && row[i].thread == tl_java_self) {
            atomic_store_explicit(&row[i].thread, NULL, memory_order_relaxed);
            atomic_store_explicit(&row[i].key, 0, memory_order_release);
        }
    }
}

struct tl_java_thread *tl_java_thread_find(uintptr_t key)
{
    const struct entry *row = row_of(key);
    for (unsigned i = 0; key && i < ROW_ENTRIES; i++)
        if (row[i].key == key)
            return row[i].thread;
    return NULL;
}

struct tl_java_thread *tl_java_thread_find_owner(uintptr_t monitor)
{
    uintptr_t owner =
        *(const volatile uintptr_t *)(monitor + tl_jvm.vm.fields.thread.monitor_owner);
    struct tl_java_thread *thread = tl_java_thread_find(owner);
    if (thread || !owner)
        return thread;
    for (thread = all_threads; thread; thread = thread->next)
        if (thread->tid != 0 && tl_range_contains(thread->stack_range, owner))
            break;
    return thread;
}

static struct tl_java_thread *take_unused(void)
{
    for (struct tl_java_thread *thread = all_threads; thread; thread = thread->next) {
        int32_t unused = 0;
        if (thread->tid == 0 && atomic_compare_exchange_strong(&thread->tid, &unused, tl_self.tid))
            return thread;
    }
    struct tl_java_thread *thread = tl_arena_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    thread->tid = tl_self.tid;
    while (!atomic_compare_exchange_weak(&all_threads, &thread->next, thread))
        continue;
    return thread;
}

struct tl_java_thread *tl_java_thread_begin(uintptr_t address)
{
    struct tl_java_thread *self = tl_java_self = take_unused();
    if (!self)
        return NULL;
    self->address = address;
    uintptr_t base = tl_java_thread_field(self, tl_jvm.vm.fields.thread.stack_base);
    self->stack_range = (struct tl_code_range){
        base - tl_java_thread_field(self, tl_jvm.vm.fields.thread.stack_size), base};
    self->slot = tl_self.slot;
    self->stack = (struct tl_java_stack){self->frames, .room = TL_MAX_STACK_DEPTH};
    tl_java_thread_file(address);
    return self;
}

void tl_java_thread_end(void)
{
    struct tl_java_thread *self = tl_java_self;
    tl_java_thread_unfile(self->address);
    self->stack_range = (struct tl_code_range){0};
    self->held_lock = self->last_release = self->wait.begin_ns = 0;
    tl_java_ended_tid = self->tid;
    self->tid = 0;
    tl_java_self = NULL;
}
