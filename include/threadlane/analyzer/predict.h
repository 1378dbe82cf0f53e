/* What a change would gain, found by replaying the run. docs/predict.md gives the method. */
#pragma once

#include <threadlane/analyzer/results.h>

#define TL_MAX_PREDICTED_CORES 4096
#define TL_MAX_PREDICTED_THREADS 4096

enum tl_alteration_kind {
    TL_ALTER_WITHOUT_LOCK,
    TL_ALTER_SHORTEN,
    TL_ALTER_SPLIT,
    TL_ALTER_SPEED_UP,
    TL_ALTER_CORES,
    TL_ALTER_THREADS,
    TL_ALTER_KIND_COUNT
};

/* The option that asks for it, without its dashes: "without-lock". */
const char *tl_alteration_option(enum tl_alteration_kind kind);

/* One way in which the replayed run differs from the recorded one. Users call it a change. */
struct tl_alteration {
    enum tl_alteration_kind kind;
    char *name;    /* a glob of locks, roles or functions; NULL for the cores */
    double amount; /* the factor or count, above 0; unused for TL_ALTER_WITHOUT_LOCK */
};

/* In words: "without waiting for ledger_lock". The caller frees it. */
char *tl_alteration_describe(const struct tl_alteration *alteration);

enum tl_limit_kind {
    TL_LIMIT_LOCK,
    TL_LIMIT_ROLE, /* its computing */
    TL_LIMIT_CORES,
    TL_LIMIT_SLEEP,
    TL_LIMIT_IO,
    TL_LIMIT_OUTSIDE, /* waits that nothing in the recording ended */
    TL_LIMIT_WAKING,  /* from a wake-up until the thread runs */
    TL_LIMIT_KIND_COUNT
};

const char *tl_limit_kind_name(enum tl_limit_kind kind);

/* What holds a replayed run back. */
struct tl_limit {
    enum tl_limit_kind kind;
    const char *name; /* the lock or role; NULL for the cores */
    char *text;       /* a noun phrase: "stats_lock, which is held 98% of the time" */
};

struct tl_prediction {
    int64_t recorded_ns;
    int64_t tracer_ns;   /* of that, what the tracer added */
    int64_t baseline_ns; /* the replay with no change */
    int64_t predicted_ns, low_ns, high_ns;
    double gain; /* 1 - predicted / baseline */
    /*
     * NULL, unless a clock or a signal ended the run. Then the times are those that the recorded
     * work of this role would take, and the gain shows as throughput: baseline / predicted.
     */
    const char *throughput_of;
    struct tl_limit next_limit;
    GPtrArray *caveats; /* whole sentences */
};
typedef struct tl_prediction tl_prediction;

/*
 * A name that matches nothing is TL_ERROR_USAGE, with the near ones. A run that hung, or one with
 * nothing to replay, is TL_ERROR_FAILED.
 */
struct tl_prediction *tl_predict(struct tl_results *results,
                                 const struct tl_alteration *alterations, unsigned count,
                                 GError **error);
void tl_prediction_destroy(struct tl_prediction *prediction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_prediction, tl_prediction_destroy)

/* What a thread does in the replay. Instants count from the start of the selection. */
struct tl_predicted_segment {
    int64_t start_ns, end_ns;
    const struct tl_thread *thread;
    enum tl_state state;
};

/*
 * struct tl_predicted_segment, by thread and then in order; a thread's segments do not overlap.
 * It fails as tl_predict does.
 */
GArray *tl_predict_timeline(struct tl_results *results, const struct tl_alteration *alterations,
                            unsigned count, GError **error);

struct tl_suggestion {
    struct tl_alteration alteration;
    struct tl_prediction *prediction;
};

/* Speed-ups are over the same work on one core. */
struct tl_scaling_point {
    uint32_t cores;
    double same_threads;
    double speed_up, low, high; /* with a thread for each core in every role that has several */
};

/* What `predict` shows when it is given no change. */
struct tl_outlook {
    char *refusal; /* why there is nothing else here; or NULL */
    struct tl_prediction *unchanged;
    GArray *suggestions; /* struct tl_suggestion, by gain */
    uint32_t recorded_cores;
    GArray *scaling;               /* struct tl_scaling_point, from 1 to 256 cores */
    struct tl_limit scaling_limit; /* what ends the speed-up */
    GPtrArray *scaling_caveats;    /* whole sentences */
};

const struct tl_outlook *tl_outlook_of(struct tl_results *results);
