/*
 * Requests and their latency. A request is a round trip on an accepted connection, or a span of the
 * marker API. It is never clipped to the range, and counts where it ends.
 */
#pragma once

#include <threadlane/analyzer/cause.h>
#include <threadlane/analyzer/results.h>

#define TL_SLOWEST_REQUESTS 10
/* Fewer do not show what is typical. */
#define TL_LEAST_TYPICAL_REQUESTS 20
#define TL_CURSOR_SPAN_DEPTH 16

struct tl_selected_request {
    const struct tl_thread *thread;
    const char *name;                 /* of its service; equal names are one pointer */
    const struct tl_family *listener; /* NULL for a span */
    int64_t begin_ns, end_ns;
    unsigned flags; /* enum tl_trip_flag */
    bool counts;    /* it was answered within the range */
};

/*
 * Walks the requests that overlap the range, thread by thread, leaving out a span inside another of
 * its name. Start with `{.selection = selection}`.
 */
struct tl_request_cursor {
    const struct tl_selection *selection;
    uint32_t thread, next_trip, next_span;
    bool placed;
    struct {
        const char *name;
        int64_t end_ns;
    } enclosing[TL_CURSOR_SPAN_DEPTH];
};

bool tl_request_next(struct tl_request_cursor *cursor, struct tl_selected_request *request);

static inline int64_t tl_request_ns(const struct tl_selected_request *request)
{
    return request->end_ns - request->begin_ns;
}

/* Whether its thread's states during it are its own. */
static inline bool tl_request_has_states(const struct tl_selected_request *request)
{
    return !(request->flags & (TL_TRIP_SET_ASIDE | TL_TRIP_HANDED_OVER));
}

struct tl_cause tl_request_cause(const struct tl_selected_request *request);

/* Whether a thread awaited work or time in this wait, with no request of its own in progress. */
bool tl_wait_is_idle(const struct tl_thread *thread, const struct tl_wait *wait);

/* With its interval of 99% confidence, if the requests are taken to be independent. */
struct tl_percentile {
    int64_t ns, low_ns, high_ns;
};

/* The requests to one listening socket, or the spans of one name. */
struct tl_service {
    const char *name;
    const struct tl_family *listener; /* NULL for spans */
    int64_t round_trips;              /* that count */
    /* Where round trips are not requests, this says why, and the next four are TL_UNMEASURED. */
    const char *doubt;
    int64_t count; /* TL_UNMEASURED too where events were lost */
    struct tl_percentile p50, p90, p99;
    int64_t max_ns;                 /* those in progress too; TL_UNMEASURED with none */
    struct tl_latencies *latencies; /* of the round trips */
    GArray *slowest;                /* struct tl_selected_request, slowest first */
};

/* struct tl_service: sockets before spans, and then by `max_ns`. */
const GPtrArray *tl_services_of(struct tl_results *results);

/* The nearest-rank quantile of the round trips, to within 1%; TL_UNMEASURED with none. */
int64_t tl_service_quantile_ns(const struct tl_service *service, double share);

/* Where some of a service's requests spent their time. */
struct tl_request_group {
    int64_t count, time_ns;
    int64_t state_ns[TL_STATE_COUNT]; /* of those that have states */
};

/* A service's slow requests, set against its typical ones. */
struct tl_contrast {
    struct tl_cause causes[TL_SLOWEST_REQUESTS]; /* of the service's `slowest` */
    struct tl_request_group slow;                /* the slowest 1%, or the slowest one */
    struct tl_request_group typical;             /* a sample of those up to p90 */
    char *message;                               /* or NULL */
};

/* struct tl_contrast, one for each service. */
const GArray *tl_contrasts_of(struct tl_results *results);
