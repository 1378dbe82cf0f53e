/* Sets each service's slow requests against its typical ones. */
#include <threadlane/analyzer/requests.h>

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/units.h>

#define TYPICAL_SAMPLES 2000
/* A smaller part of the time is not worth a word. */
#define NOTABLE_SHARE 0.1

/* The slow requests' waiting for one family of locks. */
struct lock_wait {
    const struct tl_family *family;
    int64_t ns, longest_ns;
    struct tl_cause cause; /* of the longest wait; at first only its thread and its stretch */
};

struct study {
    const struct tl_service *service;
    struct tl_contrast *contrast;
    int64_t slow_from_ns, typical_to_ns;
    int64_t typical_seen;
    GHashTable *locks; /* struct lock_wait, by family */
    struct lock_wait *chief_lock;
};

static void add_lock_wait(struct study *study, const struct tl_thread *thread,
                          const struct tl_segment *segment)
{
    const struct tl_object *object = tl_thread_wait(thread, segment->wait).object;
    int64_t length_ns = segment->end_ns - segment->start_ns;

    if (!object)
        return;

    struct lock_wait *lock = g_hash_table_lookup(study->locks, object->family);

    if (!lock) {
        lock = g_new0(struct lock_wait, 1);
        lock->family = object->family;
        g_hash_table_insert(study->locks, (void *)lock->family, lock);
    }
    lock->ns += length_ns;
    if (length_ns > lock->longest_ns) {
        lock->longest_ns = length_ns;
        lock->cause = (struct tl_cause){
            .thread = thread, .from_ns = segment->start_ns, .to_ns = segment->end_ns};
    }
    if (!study->chief_lock || lock->ns > study->chief_lock->ns)
        study->chief_lock = lock;
}

static void add_to_group(struct study *study, struct tl_request_group *group,
                         const struct tl_selected_request *request)
{
    struct tl_segment_cursor cursor =
        tl_segments_in(request->thread, request->begin_ns, request->end_ns);

    group->count++;
    group->time_ns += tl_request_ns(request);
    for (struct tl_segment segment;
         tl_request_has_states(request) && tl_segment_next(&cursor, &segment);) {
        group->state_ns[segment.state] += segment.end_ns - segment.start_ns;
        if (group == &study->contrast->slow && segment.state == TL_STATE_LOCK &&
            segment.wait != TL_NO_WAIT)
            add_lock_wait(study, request->thread, &segment);
    }
}

static void add_request(struct study *study, const struct tl_selected_request *request)
{
    int64_t stride = (study->service->round_trips / TYPICAL_SAMPLES) | 1;

    if (request->flags & TL_TRIP_UNPAIRED || study->service->slowest->len == 0)
        return;
    if (tl_request_ns(request) >= study->slow_from_ns)
        add_to_group(study, &study->contrast->slow, request);
    else if (request->counts && tl_request_ns(request) <= study->typical_to_ns &&
             study->typical_seen++ % stride == 0)
        add_to_group(study, &study->contrast->typical, request);
}

static void append_lock(GString *text, const struct lock_wait *lock)
{
    const struct tl_cause *cause = &lock->cause;
    const struct tl_stack *held_at = cause->link_count ? cause->links[0].held_at : NULL;
    /* The holder's code matters only if that one wait is much of the waiting. */
    bool is_telling = (double)lock->longest_ns >= NOTABLE_SHARE * (double)lock->ns;
    const struct tl_frame *place = is_telling && cause->link_count == 1 && cause->place
                                       ? cause->place
                                   : held_at ? held_at->caller
                                             : NULL;
    g_autofree char *code = place ? tl_frame_describe(place) : NULL;

    g_string_append_printf(text, "waiting for %s%s",
                           lock->family->named_by_code ? "the lock of " : "", lock->family->name);
    if (code)
        g_string_append_printf(text, ", held %sin %s", is_telling ? "" : "longest ", code);
}

/* "75% waiting for table_lock, and 24% running". */
static void append_spending(GString *text, const struct tl_request_group *group,
                            const struct lock_wait *lock)
{
    static const char *const phrases[TL_STATE_COUNT + 1] = {
        [TL_STATE_RUNNING] = "running",
        [TL_STATE_PREEMPTED] = "waiting for a core",
        [TL_STATE_LOCK] = "waiting for locks",
        [TL_STATE_WAIT] = "waiting for another thread",
        [TL_STATE_IO] = "in I/O",
        [TL_STATE_POLL] = "in poll",
        [TL_STATE_SLEEP] = "asleep",
        [TL_STATE_MEMORY] = "in page faults",
        [TL_STATE_BLOCKED] = "blocked in the kernel",
        [TL_STATE_TRACER] = "in the tracer",
        [TL_STATE_PAUSED] = "with collection paused",
        [TL_STATE_UNKNOWN] = "in states that were not recorded",
        [TL_STATE_ACTIVE] = "outside any wait",
        [TL_STATE_COUNT] = "set aside or passing between threads",
    };
    int64_t parts_ns[TL_STATE_COUNT + 1] = {[TL_STATE_COUNT] = group->time_ns};

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++) {
        parts_ns[state == TL_STATE_READY ? TL_STATE_PREEMPTED : state] += group->state_ns[state];
        parts_ns[TL_STATE_COUNT] -= group->state_ns[state];
    }
    if (lock && 2 * lock->ns > parts_ns[TL_STATE_LOCK])
        parts_ns[TL_STATE_LOCK] = lock->ns;
    else
        lock = NULL;
    for (int told = 0; told < 2; told++) {
        size_t largest = 0;

        for (size_t part = 0; part < G_N_ELEMENTS(parts_ns); part++)
            largest = parts_ns[part] > parts_ns[largest] ? part : largest;

        double share = (double)parts_ns[largest] / (double)group->time_ns;

        if (told && share < NOTABLE_SHARE)
            return;
        g_string_append_printf(text, "%s%s ", told ? ", and " : "", tl_figure_percent(share).text);
        if (largest == TL_STATE_LOCK && lock)
            append_lock(text, lock);
        else
            g_string_append(text, phrases[largest]);
        parts_ns[largest] = 0;
    }
}

static char *describe(const struct study *study)
{
    const struct tl_contrast *contrast = study->contrast;

    if (contrast->slow.time_ns == 0)
        return NULL;

    GString *text = g_string_new("The slowest ");

    if (contrast->slow.count == 1)
        g_string_append(text, "one");
    else if (study->service->round_trips < 100 * contrast->slow.count / 2)
        g_string_append(text, tl_figure_count(contrast->slow.count).text);
    else
        g_string_append(text, "1%");
    g_string_append(text, " spent ");
    append_spending(text, &contrast->slow, study->chief_lock);
    if (contrast->typical.time_ns > 0 && study->service->round_trips >= TL_LEAST_TYPICAL_REQUESTS) {
        g_string_append(text, ". Typical ones spent ");
        append_spending(text, &contrast->typical, NULL);
    }
    return g_string_free(g_string_append_c(text, '.'), false);
}

static struct study begin_study(const struct tl_service *service, struct tl_contrast *contrast)
{
    int64_t p99_ns = tl_service_quantile_ns(service, 0.99);

    return (struct study){
        .service = service,
        .contrast = contrast,
        .slow_from_ns = p99_ns == TL_UNMEASURED ? 0 : MIN(p99_ns + 1, service->max_ns),
        .typical_to_ns = tl_service_quantile_ns(service, 0.9),
        .locks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

static void find_causes(struct study *study, GPtrArray *causes)
{
    const GArray *slowest = study->service->slowest;
    struct tl_cause *of_lock = study->chief_lock ? &study->chief_lock->cause : NULL;

    for (guint i = 0; i < slowest->len; i++) {
        study->contrast->causes[i] =
            tl_request_cause(&g_array_index(slowest, struct tl_selected_request, i));
        g_ptr_array_add(causes, &study->contrast->causes[i]);
    }
    if (of_lock) {
        *of_lock = tl_cause_of(of_lock->thread, of_lock->from_ns, of_lock->to_ns);
        g_ptr_array_add(causes, of_lock);
    }
}

static void clear_contrast(void *contrast)
{
    g_free(((struct tl_contrast *)contrast)->message);
}

static void *analyze(struct tl_results *results)
{
    const GPtrArray *services = tl_services_of(results);
    GArray *contrasts = g_array_new(false, true, sizeof(struct tl_contrast));
    g_autofree struct study *studies = g_new(struct study, services->len);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    struct tl_request_cursor cursor = {.selection = results->selection};
    struct study *study = NULL;

    g_array_set_clear_func(contrasts, clear_contrast);
    g_array_set_size(contrasts, services->len);
    for (guint i = 0; i < services->len; i++) {
        studies[i] =
            begin_study(services->pdata[i], &g_array_index(contrasts, struct tl_contrast, i));
        g_hash_table_insert(by_name, (void *)studies[i].service->name, &studies[i]);
    }
    for (struct tl_selected_request request; services->len && tl_request_next(&cursor, &request);) {
        if (!study || study->service->name != request.name)
            study = g_hash_table_lookup(by_name, request.name);
        if (study)
            add_request(study, &request);
    }
    for (guint i = 0; i < services->len; i++)
        find_causes(&studies[i], causes);
    tl_causes_place(results->model, causes);
    for (guint i = 0; i < services->len; i++) {
        studies[i].contrast->message = describe(&studies[i]);
        g_hash_table_unref(studies[i].locks);
    }
    return contrasts;
}

static void destroy(void *contrasts)
{
    g_array_unref(contrasts);
}

const GArray *tl_contrasts_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
