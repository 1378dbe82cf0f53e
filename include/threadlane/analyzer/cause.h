/*
 * Why one stretch of a thread's time was long. The chain leads from each wait to the thread that
 * held the lock or ended the wait, until it reaches a thread that waited for no other.
 */
#pragma once

#include <threadlane/analyzer/model.h>

#define TL_MAX_CAUSE_LINKS 6
/* So much time on a core is a cause, however long the thread also waited for one. */
#define TL_LONG_COMPUTING_NS 40000000

/* What the last thread of a chain mostly did. */
enum tl_root {
    TL_ROOT_UNKNOWN,
    TL_ROOT_COMPUTING,
    TL_ROOT_NO_CORE,
    TL_ROOT_PAGE_FAULT,
    TL_ROOT_DISK,
    TL_ROOT_PEER, /* in a read, write or connect on a socket or a pipe */
    TL_ROOT_SLEEP,
    TL_ROOT_KERNEL, /* blocked in some other system call */
    TL_ROOT_LOCK,   /* waiting for a lock, where no one hold explains that */
    TL_ROOT_IDLE,   /* awaiting input, a timeout or a signal that no recorded thread sent */
    TL_ROOT_OTHER_REQUESTS,
    TL_ROOT_SAFEPOINT, /* stopped by its runtime, as for garbage collection */
    TL_ROOT_COUNT
};

const char *tl_root_name(enum tl_root root);

/* A thread's wait for the next thread of the chain. */
struct tl_cause_link {
    const struct tl_thread *thread;
    struct tl_wait wait;
    const struct tl_stack *held_at; /* where the next thread took the lock; NULL for another wait */
};

struct tl_cause {
    struct tl_cause_link links[TL_MAX_CAUSE_LINKS];
    unsigned link_count;
    enum tl_root root;
    const struct tl_thread *thread; /* the last of the chain */
    int64_t from_ns, to_ns;         /* the part of the stretch that the chain leads to */
    int64_t root_ns;                /* of that part, what the root accounts for */
    struct tl_wait wait;            /* its longest, where the root is a block */
    const struct tl_stack *stack;   /* of the root; or NULL */
    const struct tl_frame *place;   /* the frame to name; or NULL */
    bool is_unusual_code;           /* the samples of other times are hardly ever in `place` */
    bool does_io;                   /* many of its own are in calls that poll, read or write */
};

struct tl_cause tl_cause_of(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns);

/*
 * Sets `stack` and `place` of the struct tl_cause in an array that only samples can place. It takes
 * them together, so that code which is to blame several times does not pass for ordinary work.
 */
void tl_causes_place(const struct tl_model *model, const GPtrArray *causes);

/* The last lock of the chain, which the root held; or NULL. */
const struct tl_cause_link *tl_cause_lock(const struct tl_cause *cause);

/* "computing in rehash (table.c:38)". */
char *tl_cause_describe_root(const struct tl_cause *cause);
/* "waiting for table_lock, held in put (table.c:44) by thread 412, which was computing in ...". */
char *tl_cause_describe(const struct tl_cause *cause);
