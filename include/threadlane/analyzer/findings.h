/* What is worth fixing, in plain words. docs/findings.md gives each rule and its cost. */
#pragma once

#include <threadlane/analyzer/results.h>

enum tl_finding_kind {
    TL_FINDING_DEADLOCK,
    TL_FINDING_CONTENTION,
    TL_FINDING_SERIALIZATION,
    TL_FINDING_CONVOY,
    TL_FINDING_IMBALANCE,
    TL_FINDING_OVERSUBSCRIPTION,
    TL_FINDING_SERIAL_IO,
    TL_FINDING_BLOCKING_UNDER_LOCK,
    TL_FINDING_MIGRATION,
    TL_FINDING_BOTTLENECK,
    TL_FINDING_POLLING,
    TL_FINDING_STARVATION,
    TL_FINDING_SPINNING,
    TL_FINDING_HERD,
    TL_FINDING_CHURN,
    TL_FINDING_THROTTLING,
    TL_FINDING_HANG,
    TL_FINDING_STALL,
    TL_FINDING_KIND_COUNT
};

const char *tl_finding_kind_name(enum tl_finding_kind kind);

/* One thread of a deadlock. It wants what the next one holds. */
struct tl_deadlock_link {
    const struct tl_thread *thread;
    const struct tl_object *holds; /* NULL where the previous thread does not wait for a lock */
    const struct tl_stack *taken_at;
    const struct tl_object *wants; /* NULL where it is joining the next thread */
    const struct tl_stack *stack;  /* NULL where it ended without releasing `holds` */
    int64_t since_ns;
};

/* One thread of a hang, in the wait that it never left. */
struct tl_stuck_thread {
    const struct tl_thread *thread;
    struct tl_wait wait;
    const char *awaits; /* interned: "condition jobs_ready", "the end of thread 412" */
    uint32_t group;     /* equal for threads that await the like in the same stack */
};

enum tl_stalled_kind {
    TL_STALLED_REQUEST,
    TL_STALLED_EVENT_LOOP,
    TL_STALLED_LOCK_WAIT,
    TL_STALLED_KIND_COUNT
};

/* One thread that a stall held up. */
struct tl_stalled_thread {
    const struct tl_thread *thread;
    enum tl_stalled_kind kind;
    int64_t start_ns, end_ns;
};

struct tl_finding {
    enum tl_finding_kind kind;
    char *subject; /* a lock, condition, file or role */
    char *message; /* the evidence */
    char *advice;  /* one sentence */
    int64_t thread_ns;
    /* The wall time that its fix gains in a replay. TL_UNMEASURED for a deadlock, hang or stall. */
    int64_t cost_ns, low_ns, high_ns;
    char *next_limit;               /* what would then hold the run back; or NULL */
    const struct tl_frame *place;   /* the code to change; or NULL */
    const struct tl_family *family; /* the subject, or NULL */
    GArray *cycle;                  /* struct tl_deadlock_link; NULL unless a deadlock */
    GArray *stuck;                  /* struct tl_stuck_thread, by group; NULL unless a hang */
    int64_t start_ns, end_ns;       /* of a finding that is one stretch of time; else both 0 */
    GArray *stalled;                /* struct tl_stalled_thread; NULL unless a stall */
    const struct tl_stack *stack;   /* of a stall's root cause; or NULL */
    int64_t rank_ns;                /* places a stall among the costs of the others */
};

/* What limits the run as a whole. */
struct tl_run_verdict {
    const char *kind; /* one word, for scripts */
    char *message;
    int64_t unexplained_ns; /* of the critical path: waiting whose cause was not recorded */
    GPtrArray *caveats;     /* whole sentences */
};

struct tl_findings {
    GArray *rows;     /* struct tl_finding: deadlocks and hangs, then by cost */
    int64_t whole_ns; /* what a cost is a share of: the range, less the tracer's time */
    bool is_timed;    /* a clock or a signal ended the run, so a gain shows as throughput */
    struct tl_run_verdict verdict;
};

bool tl_has_finding(struct tl_results *results, enum tl_finding_kind kind);

const struct tl_findings *tl_findings_of(struct tl_results *results);
