#include "teams.h"

#include "analyzer/common/activity.h"
#include "analyzer/common/sweep.h"

/* A thread that spent more of its life blocked was not given a share of any computation. */
#define LEAST_BUSY_SHARE 0.5

struct runner {
    int64_t work_ns; /* since its last barrier */
    uint64_t round;  /* that it has joined, or 0 */
};

struct barrier {
    GArray *arrivals; /* struct tl_team_member */
    uint64_t round;
};

struct track {
    const struct tl_selection *selection;
    tl_round_handler *handle;
    void *context;
    struct runner *runners;   /* by thread */
    struct barrier *barriers; /* by object */
};

static bool watches(const struct tl_wait *wait, void *context G_GNUC_UNUSED)
{
    return wait->object &&
           (wait->kind == TL_WAIT_BARRIER || wait->object->family->class == TL_FAMILY_LOCK);
}

static void arrive(struct track *track, struct barrier *barrier, const struct tl_thread *thread,
                   int64_t time_ns)
{
    struct runner *runner = &track->runners[thread->index];
    struct tl_team_member member = {thread, runner->work_ns, time_ns};

    if (!barrier->arrivals) {
        barrier->arrivals = g_array_new(false, false, sizeof(struct tl_team_member));
        barrier->round = 1;
    }
    g_array_append_val(barrier->arrivals, member);
    *runner = (struct runner){.round = barrier->round};
}

static void count(const struct tl_step *step, int sign, void *context)
{
    struct track *track = context;
    struct runner *runner = &track->runners[step->thread->index];
    const struct tl_wait *wait = step->wait;

    if (!wait && sign > 0 && tl_state_computes(step->state))
        runner->work_ns += step->to_ns - step->from_ns;
    if (!wait || wait->kind != TL_WAIT_BARRIER ||
        !tl_selection_admits(track->selection, wait->object, wait->stack))
        return;

    struct barrier *barrier = &track->barriers[wait->object->index];

    if (sign > 0 && runner->round == 0)
        arrive(track, barrier, step->thread, step->from_ns);
    if (sign > 0 || step->to_ns < wait->end_ns)
        return;
    /* The first to leave shows that the round is complete. */
    if (runner->round == barrier->round && wait->outcome == TL_OUTCOME_DONE) {
        track->handle(wait->object->family, barrier->arrivals, track->context);
        g_array_set_size(barrier->arrivals, 0);
        barrier->round++;
    }
    runner->round = 0;
}

static bool has_barrier(const struct tl_model *model)
{
    for (guint i = 0; i < model->families->len; i++) {
        if (((const struct tl_family *)model->families->pdata[i])->kind == TL_OBJECT_BARRIER)
            return true;
    }
    return false;
}

void tl_teams_at_barriers(const struct tl_selection *selection, tl_round_handler *handle,
                          void *context)
{
    static const struct tl_observer observer = {watches, count, NULL};
    const struct tl_model *model = selection->model;

    if (!has_barrier(model))
        return;

    g_autofree struct runner *runners = g_new0(struct runner, model->threads->len);
    g_autofree struct barrier *barriers = g_new0(struct barrier, model->objects->len);

    tl_sweep(selection->threads, selection->from_ns, selection->to_ns, &observer,
             &(struct track){selection, handle, context, runners, barriers});
    for (guint i = 0; i < model->objects->len; i++)
        g_clear_pointer(&barriers[i].arrivals, g_array_unref);
}

/* False for a thread that mostly waited. */
static bool measure_life(const struct tl_selection *selection, struct tl_team_member *member)
{
    const struct tl_thread *thread = member->thread;
    struct tl_segment_cursor cursor = tl_segments_in(thread, selection->from_ns, selection->to_ns);
    struct tl_segment segment;
    int64_t life_ns = 0, queued_ns = 0;

    while (tl_segment_next(&cursor, &segment)) {
        int64_t length_ns = segment.end_ns - segment.start_ns;

        life_ns += length_ns;
        member->work_ns += tl_state_computes(segment.state) ? length_ns : 0;
        queued_ns += tl_state_queues(segment.state) ? length_ns : 0;
        member->finished_ns = segment.end_ns;
    }
    return member->work_ns + queued_ns >= LEAST_BUSY_SHARE * life_ns;
}

static int compare_crews(const struct tl_thread *first, const struct tl_thread *second)
{
    return TL_COMPARE(first->creator->index, second->creator->index)
               ?: strcmp(first->role, second->role);
}

static int compare_members(const void *left, const void *right)
{
    const struct tl_thread *first = ((const struct tl_team_member *)left)->thread;
    const struct tl_thread *second = ((const struct tl_team_member *)right)->thread;

    return compare_crews(first, second) ?: TL_COMPARE(first->start_ns, second->start_ns);
}

void tl_teams_at_exits(const struct tl_selection *selection, tl_round_handler *handle,
                       void *context)
{
    g_autoptr(GArray) workers = g_array_new(false, false, sizeof(struct tl_team_member));
    g_autoptr(GArray) team = g_array_new(false, false, sizeof(struct tl_team_member));
    int64_t team_end_ns = 0;

    for (guint i = 0; i < selection->threads->len; i++) {
        struct tl_team_member member = {.thread = selection->threads->pdata[i]};

        if (member.thread->creator && measure_life(selection, &member))
            g_array_append_val(workers, member);
    }
    g_array_sort(workers, compare_members);
    for (guint i = 0; i < workers->len; i++) {
        const struct tl_team_member *member = &g_array_index(workers, struct tl_team_member, i);

        g_array_append_vals(team, member, 1);
        team_end_ns = MAX(team_end_ns, member->finished_ns);
        if (i + 1 == workers->len || compare_crews(member[0].thread, member[1].thread) != 0 ||
            member[1].thread->start_ns >= team_end_ns) {
            handle(NULL, team, context);
            g_array_set_size(team, 0);
            team_end_ns = 0;
        }
    }
}
