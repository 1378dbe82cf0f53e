#include <threadlane/analyzer/predict.h>

#include <math.h>

#include <threadlane/analyzer/error.h>
#include <threadlane/analyzer/findings.h>

#include "alterations.h"
#include "caveats.h"
#include "limit.h"
#include "timeline.h"

/* With more of the range missing, there is nothing to go by. */
#define MOST_LOST_SHARE 0.5

static struct tl_proposal *propose(struct tl_results *results,
                                   const struct tl_alteration *alterations, unsigned count,
                                   GError **error)
{
    const struct tl_replay *replay = tl_replay_of(results);
    const char *refusal = NULL;

    if (replay->population->threads->len == 0 || results->selection->collected_ns <= 0)
        refusal = "no thread was recorded in this range, so there is nothing to replay";
    else if (tl_has_finding(results, TL_FINDING_DEADLOCK))
        refusal = "the run deadlocked, so it has no length to shorten; `report` shows the cycle";
    else if (tl_has_finding(results, TL_FINDING_HANG))
        refusal = "the run hung, so it has no length to shorten; `report` shows the stacks";
    else if (replay->lost_share > MOST_LOST_SHARE)
        refusal =
            "events were lost in most of this range; record again with a larger --buffer-size";
    if (!refusal)
        return tl_proposal_create(replay, alterations, count, error);
    g_set_error_literal(error, TL_ERROR, TL_ERROR_FAILED, refusal);
    return NULL;
}

struct tl_prediction *tl_predict(struct tl_results *results,
                                 const struct tl_alteration *alterations, unsigned count,
                                 GError **error)
{
    g_autoptr(tl_proposal) proposal = propose(results, alterations, count, error);

    if (!proposal)
        return NULL;

    const struct tl_replay *replay = proposal->replay;
    g_autoptr(tl_terms) terms = tl_price_terms(replay, &proposal->amendment, TL_CASE_LIKELY);
    struct tl_price price = tl_price_of(replay, &proposal->amendment);
    struct tl_prediction *prediction = g_new(struct tl_prediction, 1);
    double baseline_ns = replay->baseline_ns[TL_CASE_LIKELY];
    uint32_t timed_role = replay->endings.timed_role;

    *prediction = (struct tl_prediction){
        .recorded_ns = results->selection->collected_ns,
        .tracer_ns = llround(replay->tracer_ns),
        .baseline_ns = llround(baseline_ns),
        .predicted_ns = llround(baseline_ns * (1 - price.gain)),
        .low_ns = llround(baseline_ns * (1 - price.most)),
        .high_ns = llround(baseline_ns * (1 - price.least)),
        .gain = price.gain,
        .throughput_of =
            timed_role == TL_NONE ? NULL : tl_population_role(replay->population, timed_role)->name,
        .next_limit = tl_limit_find(replay, terms),
        .caveats = g_ptr_array_ref(proposal->caveats),
    };
    tl_caveats_of_recording(replay, prediction->caveats);
    tl_caveats_of_method(replay, prediction->caveats);
    if (count && prediction->next_limit.kind == TL_LIMIT_SLEEP)
        g_ptr_array_add(prediction->caveats,
                        g_strdup("Sleeps keep their length. A loop that sleeps until a deadline "
                                 "gains idle time, and no speed."));
    if (count)
        tl_caveats_of_change(replay, terms, prediction->caveats);
    return prediction;
}

void tl_prediction_destroy(struct tl_prediction *prediction)
{
    if (!prediction)
        return;
    g_free(prediction->next_limit.text);
    g_ptr_array_unref(prediction->caveats);
    g_free(prediction);
}

GArray *tl_predict_timeline(struct tl_results *results, const struct tl_alteration *alterations,
                            unsigned count, GError **error)
{
    g_autoptr(tl_proposal) proposal = propose(results, alterations, count, error);
    g_autoptr(tl_terms) terms =
        proposal ? tl_price_terms(proposal->replay, &proposal->amendment, TL_CASE_LIKELY) : NULL;

    return terms ? tl_timeline_replay(proposal->replay, terms) : NULL;
}
