/*
 * What the engine replays: a script of actions for each thread. It knows nothing of the model.
 * Roles, families, tags, events and locks are plain numbers, which `struct tl_terms` gives effect.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TL_NONE UINT32_MAX

enum tl_action_kind {
    TL_ACTION_COMPUTE,  /* `subject` is a tag, which tells what code ran */
    TL_ACTION_OVERHEAD, /* takes a core, and is no code of the program's */
    TL_ACTION_DELAY,    /* needs no core; `subject` is an enum tl_state */
    TL_ACTION_POST,     /* `subject` is an event, which happens at its last post */
    TL_ACTION_AWAIT,    /* likewise; `ns` is the share of a core that it spins with */
    TL_ACTION_TAKE,     /* `subject` is a lock, and `ns` the length of the hold */
    TL_ACTION_RELEASE,  /* likewise */
    /* Brief holds, summed. They wait for a long hold, and can fill no more than the lock's time. */
    TL_ACTION_USE,
    TL_ACTION_LOCK_COST, /* on a core, in a contended lock's calls */
    /* Recorded waiting for a lock, of which the terms keep what the simulation does not explain. */
    TL_ACTION_FRICTION,
    TL_ACTION_KIND_COUNT
};

enum tl_action_flag {
    TL_ACTION_SHARED = 1 << 0, /* a reader's hold */
    TL_ACTION_SPINS = 1 << 1,  /* friction on a core */
    TL_ACTION_OWN = 1 << 2,    /* a delay that is part of the thread's work: a sleep, a disk */
    TL_ACTION_DOUBTFUL =
        1 << 3, /* might vanish: a thread may have ended it unseen, or other programs caused it */
    TL_ACTION_TRACER = 1 << 4,
    TL_ACTION_MOVE = 1 << 5,   /* off the cores, on the way from one to another */
    TL_ACTION_SERIAL = 1 << 6, /* done alone, while the rest of a team stood at a barrier */
    TL_ACTION_BIRTH = 1 << 7,  /* setting a thread up, or taking it down */
};

struct tl_action {
    float ns;
    uint32_t subject;
    uint32_t family; /* of what it waits for; or TL_NONE */
    uint32_t stack;  /* of a delay's call */
    uint16_t peers;  /* its role's threads, if all were busy here in the unchanged run; else 0 */
    uint8_t kind;    /* enum tl_action_kind */
    uint8_t flags;   /* enum tl_action_flag */
};

struct tl_script {
    GArray *actions; /* struct tl_action */
    uint32_t thread, role;
    /* One that repeats starts over until the event `until`, if any. The run does not await it. */
    bool repeats;
    uint32_t until;
    bool is_favoured; /* it keeps a core to itself, as long as that leaves one for the others */
};

struct tl_workload {
    GArray *scripts; /* struct tl_script */
    GArray *posts;   /* uint32_t, by event: how many it takes */
    uint32_t lock_count;
    GArray *wake_ups_ns; /* float: times from a release until the woken waiter ran, to draw from */
    double grain_ns;     /* about the most that one USE or COMPUTE lasts */
};
typedef struct tl_workload tl_workload;

struct tl_workload *tl_workload_create(double grain_ns);
void tl_workload_destroy(struct tl_workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_workload, tl_workload_destroy)

uint32_t tl_workload_add_event(struct tl_workload *workload, uint32_t posts);

/* Returns its actions, which the workload owns. */
GArray *tl_workload_add_script(struct tl_workload *workload, struct tl_script script);

/* Factors are 1 where nothing changes. */
struct tl_family_terms {
    bool removed; /* nobody waits for it */
    uint32_t shards;
    float held;      /* the part of a long hold that keeps the lock */
    float used;      /* scales its USE */
    float lock_cost; /* scales its LOCK_COST */
    float friction;  /* scales its FRICTION; 0 to begin with */
};

struct tl_role_terms {
    float width;    /* how many threads each of its scripts stands for */
    float crowding; /* scales its LOCK_COST and FRICTION */
    float overhead; /* scales its OVERHEAD and the time that it takes to wake */
    bool lends; /* a thread that runs out of work takes some from the others, if they had more */
    bool may_stop_early; /* once one such role is done, the others have nothing more to do */
    bool in_team;        /* it meets others at barriers */
    bool balanced; /* one that ends, or awaits the `barrier`, shares whatever the others have */
};

/* The circumstances of one replay. */
struct tl_terms {
    double cores;
    uint32_t family_count, role_count, tag_count;
    struct tl_family_terms *families;
    struct tl_role_terms *roles;
    float *paces;        /* by tag: scales its COMPUTE */
    float waking;        /* scales the times that a lock's waiters take to wake */
    float handover;      /* the share of a wake-up for which a lock with waiters stands idle */
    const float *delays; /* by stack: scales the delays there; or NULL */
    const bool *spreads; /* by thread: its computation takes whatever cores are idle; or NULL */
    bool never_spins;
    bool skips_spins; /* a wait that is spent spinning takes no time */
    uint8_t skipped;  /* enum tl_action_flag: actions with any of these take no time */
    uint32_t barrier; /* a family; or TL_NONE */
};
typedef struct tl_terms tl_terms;

struct tl_terms *tl_terms_create(double cores, uint32_t family_count, uint32_t role_count,
                                 uint32_t tag_count);
void tl_terms_destroy(struct tl_terms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_terms, tl_terms_destroy)
