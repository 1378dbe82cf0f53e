/*
 * A selection, made ready to be replayed under other terms. All threads take part, whatever the
 * filter chose, since each can hold the others up.
 */
#pragma once

#include "endings.h"
#include "engine.h"
#include "holdings.h"
#include "tags.h"

/* What the recording leaves open is settled three ways, and the results span the interval. */
enum tl_case {
    TL_CASE_LIKELY,
    TL_CASE_HOPEFUL,
    TL_CASE_WARY,
    TL_CASE_COUNT
};

/* A stretch of the range. Of a crowded one, only the start is played, and stands for the rest. */
struct tl_slice {
    struct tl_workload *workload;
    double weight;  /* the stretch over what is played */
    double idle_ns; /* at the end of what is played, with every thread waiting for good */
};

struct tl_replay {
    const struct tl_selection *selection;
    struct tl_population *population;
    struct tl_endings endings;
    struct tl_holdings *holdings;
    struct tl_tags tags;
    GArray *slices;         /* struct tl_slice */
    bool is_abridged;       /* some slice has a weight */
    float *friction;        /* by family: the share of its recorded waiting that is kept */
    float waking, handover; /* as in the terms */
    double other_cores;     /* that other programs kept busy */
    double tracer_ns;       /* what the tracer added to the range */
    double baseline_ns[TL_CASE_COUNT];
    double error;      /* of the likely baseline, as a share of the range less `tracer_ns` */
    double lost_share; /* of the range, in which events were lost */
    uint32_t forced;   /* in the baseline, as in struct tl_notes */
};

const struct tl_replay *tl_replay_of(struct tl_results *results);

/* Whether other programs took enough of the cores to change the result. */
bool tl_replay_is_disturbed(const struct tl_replay *replay);

/* The terms under which nothing changes. */
struct tl_terms *tl_replay_terms(const struct tl_replay *replay, enum tl_case which);

/* What that many cores are worth in the wary case. */
double tl_replay_wary_cores(const struct tl_replay *replay, double cores);

/* The length of the whole range. `notes` may be NULL. */
double tl_replay_run(const struct tl_replay *replay, const struct tl_terms *terms,
                     struct tl_notes *notes);
