#include "stall_victims.h"

#include <threadlane/analyzer/requests.h>
#include <threadlane/analyzer/round_trips.h>

#include "analyzer/common/activity.h"
#include "analyzer/common/quantile.h"
#include "analyzer/replay/replay.h"

/* A stall takes this many times as long as nine in ten of its like. */
#define UNUSUAL_FACTOR 20
#define USUAL_SHARE 0.9
#define MOST_VICTIMS 2000

/* A lock that a thread takes less often guards a phase, and a long wait for it is no surprise. */
#define LEAST_ACQUISITIONS 100
#define LEAST_CONTENTIONS 20

/* The turns on either side of a long one that show what is usual, and the fewest that will do. */
#define NEARBY_TURNS 100
#define LEAST_SERVER_TURNS 5
#define LEAST_OTHER_TURNS 50
#define PROBED_WAITS 256
#define LEAST_WATCHED_SHARE 0.9

struct search {
    const struct tl_diagnosis *diagnosis;
    const struct tl_selection *selection;
    GArray *victims;
};

static int longest_first(const void *left, const void *right)
{
    const struct tl_stalled_thread *a = left, *b = right;

    return TL_COMPARE(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
}

static void keep_longest(GArray *victims)
{
    g_array_sort(victims, longest_first);
    g_array_set_size(victims, MIN(victims->len, MOST_VICTIMS));
}

static void add_victim(struct search *search, struct tl_stall_victim victim)
{
    g_array_append_val(search->victims, victim);
    if (search->victims->len == 2 * MOST_VICTIMS)
        keep_longest(search->victims);
}

static const struct tl_service *service_named(const GPtrArray *services, const char *name)
{
    for (guint i = 0; i < services->len; i++) {
        if (((const struct tl_service *)services->pdata[i])->name == name)
            return services->pdata[i];
    }
    return NULL;
}

static bool has_long_request(const GPtrArray *services)
{
    for (guint i = 0; i < services->len; i++) {
        if (((const struct tl_service *)services->pdata[i])->max_ns >= TL_LEAST_STALL_NS)
            return true;
    }
    return false;
}

static void find_requests(struct search *search)
{
    const struct tl_selection *selection = search->selection;

    if (!has_long_request(tl_services_of(search->diagnosis->results)))
        return;

    /* A range that was chosen for a slow request does not show what is usual. */
    g_autoptr(tl_selection) whole = tl_selection_create(selection->model, NULL, NULL);
    g_autoptr(tl_results) unfiltered = tl_results_create(whole);
    bool is_filtered = selection->timed || selection->threads->len < whole->threads->len;
    const GPtrArray *services =
        tl_services_of(is_filtered ? unfiltered : search->diagnosis->results);
    struct tl_request_cursor cursor = {.selection = selection};

    for (struct tl_selected_request request; tl_request_next(&cursor, &request);) {
        if (tl_request_ns(&request) < TL_LEAST_STALL_NS || request.flags & TL_TRIP_UNPAIRED)
            continue;

        const struct tl_service *service = service_named(services, request.name);

        if (service && service->round_trips >= TL_LEAST_TYPICAL_REQUESTS &&
            tl_request_ns(&request) / UNUSUAL_FACTOR >=
                tl_service_quantile_ns(service, USUAL_SHARE))
            add_victim(search,
                       (struct tl_stall_victim){
                           {request.thread, TL_STALLED_REQUEST, request.begin_ns, request.end_ns},
                           .service = request.name,
                           .is_span = !request.listener,
                           .serves = true,
                           .usual_ns = tl_service_quantile_ns(service, 0.5),
                           .cause = tl_request_cause(&request)});
    }
}

static bool takes_often(const struct tl_model *model, const struct tl_thread *thread,
                        const struct tl_lock *lock)
{
    uint64_t count = 0;

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->thread == thread && tally->object && tally->object->family == lock->family)
            count += tally->count;
    }
    /* The acquisitions of some locks are not counted. */
    return count >= LEAST_ACQUISITIONS || (count == 0 && lock->contentions >= LEAST_CONTENTIONS);
}

static void consider_lock_wait(struct search *search, const struct tl_thread *thread,
                               const struct tl_wait *wait)
{
    struct tl_results *results = search->diagnosis->results;
    const GArray *locks = tl_locks_of(results)->rows;

    if (wait->end_ns - wait->begin_ns < TL_LEAST_STALL_NS || !wait->object ||
        tl_wait_kind_state(wait->kind) != TL_STATE_LOCK ||
        tl_replay_of(results)->population->guards_idlers[wait->object->family->index])
        return;
    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        if (lock->family != wait->object->family)
            continue;
        if (takes_often(results->model, thread, lock))
            add_victim(search, (struct tl_stall_victim){
                                   {thread, TL_STALLED_LOCK_WAIT, wait->begin_ns, wait->end_ns},
                                   .usual_ns = TL_UNMEASURED,
                                   .cause = tl_cause_of(thread, wait->begin_ns, wait->end_ns)});
        return;
    }
}

/* Any wait of a stall's length holds one of these instants, so most waits are never looked at. */
static void find_lock_waits(struct search *search, const struct tl_thread *thread)
{
    for (int64_t time_ns = search->selection->from_ns; time_ns < search->selection->to_ns;) {
        uint32_t index = tl_thread_find_wait(thread, time_ns);

        if (index == thread->wait_count)
            return;

        struct tl_wait wait = tl_thread_wait(thread, index);

        if (wait.begin_ns < search->selection->to_ns)
            consider_lock_wait(search, thread, &wait);
        time_ns = MAX(time_ns + TL_LEAST_STALL_NS, wait.end_ns);
    }
}

/* A busy loop's polls return too quickly to be recorded, so its other traffic counts as well. */
static bool shows_a_turn(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_POLL || tl_wait_kind_is_busy(wait->kind) ||
           ((wait->kind == TL_WAIT_READ || wait->kind == TL_WAIT_WRITE) && wait->object &&
            wait->object->kind == TL_OBJECT_SOCKET &&
            wait->end_ns - wait->begin_ns < TL_LEAST_STALL_NS / 2);
}

static bool may_be_event_loop(const struct tl_thread *thread)
{
    uint32_t stride = (thread->wait_count / PROBED_WAITS) | 1;

    for (uint32_t i = 0; i < thread->wait_count; i += stride) {
        if (tl_thread_wait(thread, i).kind == TL_WAIT_POLL)
            return true;
    }
    return false;
}

/* The stretch around an instant in which a loop showed no sign of going round. */
struct turn {
    int64_t from_ns, to_ns;
    uint32_t next_wait; /* the first that ends after `from_ns` */
};

static struct turn turn_at(const struct tl_thread *thread, int64_t time_ns)
{
    uint32_t trip = tl_thread_find_round_trip(thread, time_ns);
    uint32_t first = tl_thread_find_wait(thread, time_ns);
    struct turn turn = {
        .from_ns = trip ? tl_thread_round_trip(thread, trip - 1).end_ns : thread->start_ns,
        trip < tl_thread_round_trip_count(thread) ? tl_thread_round_trip(thread, trip).end_ns
                                                  : thread->end_ns};

    for (uint32_t i = first; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (wait.begin_ns >= turn.to_ns)
            break;
        if (shows_a_turn(&wait) && wait.begin_ns <= time_ns)
            return (struct turn){.from_ns = wait.end_ns, .to_ns = wait.end_ns};
        if (shows_a_turn(&wait))
            turn.to_ns = wait.begin_ns;
    }
    for (turn.next_wait = first; turn.next_wait > 0; turn.next_wait--) {
        struct tl_wait wait = tl_thread_wait(thread, turn.next_wait - 1);

        if (shows_a_turn(&wait) || wait.end_ns <= turn.from_ns) {
            turn.from_ns = MAX(turn.from_ns, wait.end_ns);
            break;
        }
    }
    return turn;
}

struct neighbours {
    uint32_t polls, woken; /* the latter are those that input ended */
    int64_t polling_ns;
};

/* Goes through the waits on one side of a turn, and adds the lengths of the turns between them. */
static struct neighbours look_around(const struct tl_thread *thread, struct turn turn, int step,
                                     struct tl_rows *lengths_ns)
{
    struct neighbours found = {0};
    int64_t edge_ns = TL_UNMEASURED;
    uint32_t i = step > 0 ? tl_thread_find_wait(thread, turn.to_ns) : turn.next_wait - 1;

    for (uint32_t seen = 0;
         i < thread->wait_count && found.polls < NEARBY_TURNS && seen < NEARBY_TURNS * PROBED_WAITS;
         i += step, seen++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (!shows_a_turn(&wait))
            continue;
        if (edge_ns != TL_UNMEASURED) {
            int64_t length_ns = step > 0 ? wait.begin_ns - edge_ns : edge_ns - wait.end_ns;

            tl_rows_append(lengths_ns, &length_ns, 1);
        }
        edge_ns = step > 0 ? wait.end_ns : wait.begin_ns;
        if (wait.kind == TL_WAIT_POLL) {
            found.polls++;
            found.woken += wait.outcome == TL_OUTCOME_DONE;
            found.polling_ns += wait.end_ns - wait.begin_ns;
        }
    }
    return found;
}

/* Where events are missing, so are the signs of its turns. */
static bool was_watched(const struct tl_model *model, const struct tl_thread *thread,
                        struct turn turn)
{
    int64_t watched_ns = tl_pauses_collected_ns(thread->pauses, turn.from_ns, turn.to_ns);

    for (guint i = 0; i < model->losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);

        watched_ns -= MAX(MIN(loss->end_ns, turn.to_ns) - MAX(loss->begin_ns, turn.from_ns), 0);
    }
    return (double)watched_ns >= LEAST_WATCHED_SHARE * (double)(turn.to_ns - turn.from_ns);
}

static void consider_turn(struct search *search, const struct tl_thread *thread, struct turn turn)
{
    const struct tl_model *model = search->selection->model;
    int64_t length_ns = turn.to_ns - turn.from_ns;
    g_autoptr(tl_rows) lengths_ns = tl_rows_create(sizeof(int64_t));
    struct neighbours before = look_around(thread, turn, -1, lengths_ns);
    struct neighbours after = look_around(thread, turn, 1, lengths_ns);
    bool serves = tl_thread_round_trip_count(thread) > 0 &&
                  tl_thread_round_trip(thread, 0).begin_ns < turn.to_ns;
    /* What follows a loop's last poll is its shutdown, unless the recording ended first. */
    bool was_cut_off = turn.to_ns == model->duration_ns && model->run->exit_status == TL_UNMEASURED;
    /* Where no request shows that others awaited the loop, steady input on both sides must. */
    bool is_loop = serves ? before.polls > 0 && (after.polls > 0 || was_cut_off) &&
                                lengths_ns->len >= LEAST_SERVER_TURNS
                          : before.woken >= LEAST_OTHER_TURNS &&
                                (after.woken >= LEAST_OTHER_TURNS || was_cut_off) &&
                                before.polling_ns / before.woken <= length_ns / LEAST_SERVER_TURNS;
    /* Where only some polls are seen, the stretch between two of them may be many turns. */
    bool sees_all_polls =
        model->run->contention || model->run->scheduler == TL_SCHEDULER_TRACEPOINTS;

    if (is_loop && length_ns / UNUSUAL_FACTOR >= tl_quantile(lengths_ns, USUAL_SHARE) &&
        was_watched(model, thread, turn))
        add_victim(search,
                   (struct tl_stall_victim){
                       {thread, TL_STALLED_EVENT_LOOP, turn.from_ns, turn.to_ns},
                       .serves = serves,
                       .usual_ns = sees_all_polls ? tl_quantile(lengths_ns, 0.5) : TL_UNMEASURED,
                       .cause = tl_cause_of(thread, turn.from_ns, turn.to_ns)});
}

static void find_long_turns(struct search *search, const struct tl_thread *thread)
{
    int64_t end_ns = MIN(thread->end_ns, search->selection->to_ns);

    for (int64_t time_ns = MAX(thread->start_ns, search->selection->from_ns); time_ns < end_ns;) {
        struct turn turn = turn_at(thread, time_ns);

        if (turn.to_ns - turn.from_ns >= TL_LEAST_STALL_NS)
            consider_turn(search, thread, turn);
        time_ns = MAX(time_ns + TL_LEAST_STALL_NS, turn.to_ns);
    }
}

GArray *tl_find_stall_victims(const struct tl_diagnosis *diagnosis)
{
    struct search search = {diagnosis, diagnosis->selection,
                            g_array_new(false, false, sizeof(struct tl_stall_victim))};

    find_requests(&search);
    for (guint i = 0; i < search.selection->threads->len; i++) {
        const struct tl_thread *thread = search.selection->threads->pdata[i];

        if (thread->end_ns - thread->start_ns < TL_LEAST_STALL_NS)
            continue;
        find_lock_waits(&search, thread);
        if (may_be_event_loop(thread))
            find_long_turns(&search, thread);
    }
    keep_longest(search.victims);
    return search.victims;
}
