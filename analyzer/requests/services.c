/* Counts each service's requests, and decides whether its round trips can be called that. */
#include <threadlane/analyzer/requests.h>

#include <math.h>

#include "latencies.h"

/* A program may put an id into each span's name. */
#define MOST_SERVICES 500
#define OTHER_SPANS "(other spans)"
/* A client's first few commands often come together, and change no figure by much. */
#define MOST_DOUBTFUL_SHARE 0.005
#define DEVIATIONS_FOR_99_PERCENT 2.5758

static const struct doubt {
    enum tl_trip_flag flag;
    const char *reason;
} doubts[] = {
    {TL_TRIP_ENCRYPTED,
     "its connections use TLS, which hides how many requests a round trip holds"},
    {TL_TRIP_UNPAIRED, "reads and writes on its connections do not take turns, as with HTTP/2 or "
                       "messages that the server pushes"},
    {TL_TRIP_PIPELINED, "its clients pipeline, so that one round trip holds several requests"},
};

struct tally {
    struct tl_service service;
    int64_t doubtful[G_N_ELEMENTS(doubts)];
};

static void destroy_service(void *element)
{
    struct tl_service *service = element;

    tl_latencies_destroy(service->latencies);
    g_array_unref(service->slowest);
    g_free(service);
}

static struct tally *tally_for(GPtrArray *services, GHashTable *by_name, const char *name,
                               const struct tl_family *listener)
{
    struct tally *tally = g_hash_table_lookup(by_name, name);
    static const char *const others = OTHER_SPANS;

    if (tally)
        return tally;
    if (services->len >= MOST_SERVICES && !listener && name != others)
        return tally_for(services, by_name, others, NULL);
    tally = g_new0(struct tally, 1);
    tally->service = (struct tl_service){
        .name = name,
        .listener = listener,
        .latencies = tl_latencies_create(),
        .slowest = g_array_new(false, false, sizeof(struct tl_selected_request)),
    };
    g_hash_table_insert(by_name, (void *)name, tally);
    g_ptr_array_add(services, tally);
    return tally;
}

static void keep_if_slow(GArray *slowest, const struct tl_selected_request *request)
{
    guint place = slowest->len;

    while (place > 0 && tl_request_ns(&g_array_index(slowest, struct tl_selected_request,
                                                     place - 1)) < tl_request_ns(request))
        place--;
    if (place == TL_SLOWEST_REQUESTS)
        return;
    g_array_insert_vals(slowest, place, request, 1);
    g_array_set_size(slowest, MIN(slowest->len, TL_SLOWEST_REQUESTS));
}

static void add_request(struct tally *tally, const struct tl_selected_request *request)
{
    tally->service.round_trips += request->counts;
    for (size_t i = 0; request->counts && request->flags && i < G_N_ELEMENTS(doubts); i++)
        tally->doubtful[i] += (request->flags & doubts[i].flag) != 0;
    /* Its write may answer some other read, or none. */
    if (request->flags & TL_TRIP_UNPAIRED)
        return;
    if (request->counts)
        tl_latencies_add(tally->service.latencies, tl_request_ns(request));
    keep_if_slow(tally->service.slowest, request);
}

int64_t tl_service_quantile_ns(const struct tl_service *service, double share)
{
    return tl_latencies_at(service->latencies,
                           (int64_t)ceil(share * (double)tl_latencies_count(service->latencies)));
}

/* How many requests lie below the true percentile is a binomial count. */
static struct tl_percentile percentile_of(const struct tl_service *service, double share)
{
    double count = (double)tl_latencies_count(service->latencies);
    double margin = DEVIATIONS_FOR_99_PERCENT * sqrt(count * share * (1 - share));

    if (service->doubt)
        return (struct tl_percentile){TL_UNMEASURED, TL_UNMEASURED, TL_UNMEASURED};
    return (struct tl_percentile){
        tl_service_quantile_ns(service, share),
        tl_latencies_at(service->latencies, (int64_t)floor(count * share - margin)),
        tl_latencies_at(service->latencies, (int64_t)ceil(count * share + margin) + 1),
    };
}

/* By the events that are known to be lost, and by the time in which an unknown number were. */
static bool lost_too_many(const struct tl_selection *selection, const struct tl_service *service)
{
    const GArray *losses = selection->model->losses;
    double share = 0;

    for (guint i = 0; i < losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(losses, struct tl_loss, i);
        int64_t lost_ns =
            MIN(loss->end_ns, selection->to_ns) - MAX(loss->begin_ns, selection->from_ns);

        if (loss->source == TL_LOSS_WRAPPERS && lost_ns >= 0)
            share += loss->count ? (double)loss->count / (double)MAX(service->round_trips, 1)
                                 : (double)lost_ns / (double)MAX(selection->collected_ns, 1);
    }
    return share > MOST_DOUBTFUL_SHARE;
}

static void finish(struct tally *tally, const struct tl_selection *selection)
{
    struct tl_service *service = &tally->service;

    for (size_t i = 0; !service->doubt && i < G_N_ELEMENTS(doubts); i++) {
        if ((double)tally->doubtful[i] > MOST_DOUBTFUL_SHARE * (double)service->round_trips)
            service->doubt = doubts[i].reason;
    }
    /* Where most are unpaired, so are the first few of each connection, before that showed. */
    if (2 * tl_latencies_count(service->latencies) < service->round_trips)
        g_array_set_size(service->slowest, 0);
    service->count =
        service->doubt || lost_too_many(selection, service) ? TL_UNMEASURED : service->round_trips;
    service->p50 = percentile_of(service, 0.5);
    service->p90 = percentile_of(service, 0.9);
    service->p99 = percentile_of(service, 0.99);
    service->max_ns =
        service->slowest->len ? tl_request_ns((const void *)service->slowest->data) : TL_UNMEASURED;
}

static int compare_services(const void *left, const void *right)
{
    const struct tl_service *a = *(void *const *)left, *b = *(void *const *)right;

    return TL_COMPARE(!a->listener, !b->listener)
               ?: TL_COMPARE(b->max_ns, a->max_ns) ?: strcmp(a->name, b->name);
}

static void *analyze(struct tl_results *results)
{
    GPtrArray *services = g_ptr_array_new_with_free_func(destroy_service);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    struct tl_request_cursor cursor = {.selection = results->selection};
    struct tally *tally = NULL;

    for (struct tl_selected_request request; tl_request_next(&cursor, &request);) {
        if (!tally || tally->service.name != request.name)
            tally = tally_for(services, by_name, request.name, request.listener);
        add_request(tally, &request);
    }
    for (guint i = 0; i < services->len; i++)
        finish(services->pdata[i], results->selection);
    g_ptr_array_sort(services, compare_services);
    return services;
}

static void destroy(void *services)
{
    g_ptr_array_unref(services);
}

const GPtrArray *tl_services_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
