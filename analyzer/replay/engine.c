#include "engine.h"

#include <threadlane/analyzer/model.h>

#include "gates.h"

/* A script that repeats could otherwise starve the others, or take no time, for ever. */
#define MOST_REPEATED_ACTIONS 4000000

#define MOSTLY_SPINNING 0.5

struct event {
    uint32_t posts_left;
    struct tl_line line;
};

/* The threads of a role. A busy one has started, and awaits no event. */
struct crew {
    uint32_t alive, most_alive, busy;
};

struct engine {
    struct tl_simulation simulation;
    struct event *events;
    struct crew *crews;     /* by role */
    uint32_t needed;        /* scripts that do not repeat, and have not ended */
    bool one_is_done;       /* of the roles that may stop early */
    uint32_t repeated;      /* actions, in second and later passes */
    uint32_t team_busy;     /* busy threads of the roles in a team */
    uint32_t balanced_busy; /* busy threads of the balanced roles */
    uint32_t helpers;       /* those that have finished their own share */
};

static const struct tl_role_terms *role_of(const struct engine *engine,
                                           const struct tl_runner *runner)
{
    return &engine->simulation.terms->roles[runner->script->role];
}

static void count_busy(struct engine *engine, const struct tl_runner *runner, int change)
{
    if (runner->script->repeats || !runner->started)
        return;
    engine->crews[runner->script->role].busy += change;
    engine->team_busy += role_of(engine, runner)->in_team ? change : 0;
    engine->balanced_busy += role_of(engine, runner)->balanced ? change : 0;
}

/* How many threads work on the runner's action. */
static double width_of(const struct engine *engine, const struct tl_runner *runner)
{
    const struct tl_role_terms *role = role_of(engine, runner);
    uint32_t busy = engine->crews[runner->script->role].busy;

    if (runner->open_hold_count)
        return MAX(role->width, 1);
    if (runner->script->repeats)
        return role->width;
    if (engine->simulation.terms->spreads &&
        engine->simulation.terms->spreads[runner->script->thread] &&
        runner->action->kind == TL_ACTION_COMPUTE)
        return MAX((engine->simulation.terms->cores - engine->simulation.classes[0].demand -
                    engine->simulation.classes[1].demand),
                   1);
    if (role->balanced && engine->helpers > 0)
        return role->width * (1 + (double)engine->helpers / engine->balanced_busy);
    if (runner->action->flags & TL_ACTION_SERIAL)
        return MIN(role->width, 1);
    if (role->lends && runner->action->peers > busy)
        return (double)role->width * runner->action->peers / busy;
    return role->width;
}

static double scale_of(const struct engine *engine, const struct tl_runner *runner)
{
    const struct tl_terms *terms = engine->simulation.terms;
    const struct tl_action *action = runner->action;

    if (action->kind == TL_ACTION_COMPUTE)
        return terms->paces[action->subject];
    if (action->kind == TL_ACTION_LOCK_COST)
        return terms->families[action->family].lock_cost * role_of(engine, runner)->crowding;
    if (action->kind == TL_ACTION_FRICTION)
        return terms->families[action->family].friction * role_of(engine, runner)->crowding;
    if (action->kind == TL_ACTION_OVERHEAD || action->subject == TL_STATE_READY)
        return action->flags & TL_ACTION_BIRTH ? 1 : role_of(engine, runner)->overhead;
    return terms->delays ? terms->delays[action->stack] : 1;
}

static void next_action(struct tl_runner *runner)
{
    runner->action++;
    runner->done_ns = 0;
}

/* Takes as much of the action as comes before the end of a shortened hold. */
static double take_piece(struct tl_runner *runner)
{
    double piece_ns = runner->action->ns - runner->done_ns, whole_ns = piece_ns;

    for (unsigned i = 0; i < runner->open_hold_count; i++)
        piece_ns = MIN(piece_ns, runner->open_holds[i].left_ns);
    for (unsigned i = 0; i < runner->open_hold_count; i++)
        runner->open_holds[i].left_ns -= piece_ns;
    runner->done_ns += piece_ns;
    if (piece_ns >= whole_ns)
        next_action(runner);
    return piece_ns;
}

static void note_peers(const struct engine *engine, struct tl_runner *runner)
{
    struct tl_action *action = runner->action;
    const struct crew *crew = &engine->crews[runner->script->role];
    bool is_alone = role_of(engine, runner)->in_team && engine->team_busy == 1;

    /* A thread that starved at this lock ends early in the replay, but still counts as a peer. */
    uint32_t peers = runner->open_hold_count ? crew->most_alive : crew->alive;

    action->peers = crew->busy == crew->alive ? MIN(peers, UINT16_MAX) : 0;
    /*
     * Brief time alone, as for the last of equal workers, is offset by time in company and is not
     * serial.
     */
    runner->alone_ns += is_alone ? action->ns : -action->ns;
    if (is_alone && runner->alone_ns > 0)
        action->flags |= TL_ACTION_SERIAL;
}

static bool spend_time(struct engine *engine, struct tl_runner *runner)
{
    struct tl_action *action = runner->action;
    double scale = scale_of(engine, runner), width = width_of(engine, runner);
    bool is_off_core = action->kind == TL_ACTION_DELAY ||
                       (action->kind == TL_ACTION_FRICTION && !(action->flags & TL_ACTION_SPINS));

    if (engine->simulation.notes->notes_peers)
        note_peers(engine, runner);
    /* More threads do not make the outside world answer sooner. */
    if (action->kind == TL_ACTION_DELAY && !(action->flags & TL_ACTION_OWN))
        width = 1;

    double spent_ns = take_piece(runner) * scale;

    if (spent_ns <= 0 || (engine->one_is_done && role_of(engine, runner)->may_stop_early))
        return true;
    for (unsigned i = 0; i < runner->open_hold_count; i++)
        runner->open_holds[i].spent_ns += spent_ns;
    if (is_off_core)
        tl_simulation_delay(&engine->simulation, runner, action, spent_ns / width);
    else
        tl_simulation_compute(&engine->simulation, runner, action, spent_ns, width);
    return false;
}

static void count_spinner(struct engine *engine, const struct tl_action *await, int change)
{
    if (engine->simulation.terms->never_spins || await->ns == 0)
        return;
    engine->simulation.spinners += change;
    engine->simulation.spinning += (double)change * await->ns;
}

static void wake(struct engine *engine, struct tl_runner *runner, const struct tl_runner *waker)
{
    count_busy(engine, runner, 1);
    engine->helpers -= runner->helps;
    runner->helps = false;
    count_spinner(engine, runner->cause, -1);
    tl_simulation_resume(&engine->simulation, runner, waker);
}

static bool post(struct engine *engine, struct tl_runner *runner)
{
    struct event *event = &engine->events[runner->action++->subject];

    if (event->posts_left > 0 && --event->posts_left == 0) {
        while (event->line.first)
            wake(engine, event->line.first, runner);
    }
    return true;
}

static bool await(struct engine *engine, struct tl_runner *runner)
{
    const struct tl_action *action = runner->action++;
    struct event *event = &engine->events[action->subject];

    runner->alone_ns = 0;
    if (event->posts_left == 0)
        return true;
    count_busy(engine, runner, -1);
    runner->helps =
        action->family != TL_NONE && action->family == engine->simulation.terms->barrier;
    engine->helpers += runner->helps;
    count_spinner(engine, action, 1);
    tl_simulation_queue(&engine->simulation, runner, action, &event->line);
    return false;
}

static bool take(struct engine *engine, struct tl_runner *runner)
{
    return tl_gates_take(&engine->simulation, runner, runner->action++);
}

static bool release(struct engine *engine, struct tl_runner *runner)
{
    tl_gates_release(&engine->simulation, runner, runner->action++->subject);
    return true;
}

static bool use(struct engine *engine, struct tl_runner *runner)
{
    return tl_gates_use(&engine->simulation, runner, runner->action++);
}

/* Each moves the runner on, and returns false if it now stands still. */
static bool (*const performers[TL_ACTION_KIND_COUNT])(struct engine *, struct tl_runner *) = {
    [TL_ACTION_COMPUTE] = spend_time,   [TL_ACTION_OVERHEAD] = spend_time,
    [TL_ACTION_DELAY] = spend_time,     [TL_ACTION_POST] = post,
    [TL_ACTION_AWAIT] = await,          [TL_ACTION_TAKE] = take,
    [TL_ACTION_RELEASE] = release,      [TL_ACTION_USE] = use,
    [TL_ACTION_LOCK_COST] = spend_time, [TL_ACTION_FRICTION] = spend_time,
};

static void end(struct engine *engine, struct tl_runner *runner)
{
    struct crew *crew = &engine->crews[runner->script->role];

    while (runner->open_hold_count)
        tl_gates_release(&engine->simulation, runner, runner->open_holds[0].take->subject);
    runner->ended = true;
    if (runner->script->repeats)
        return;
    engine->needed--;
    count_busy(engine, runner, -1);
    crew->alive -= runner->started;
    engine->one_is_done |= crew->alive == 0 && role_of(engine, runner)->may_stop_early;
    if (role_of(engine, runner)->balanced && engine->simulation.terms->barrier == TL_NONE)
        engine->helpers = crew->alive ? engine->helpers + 1 : 0;
}

/* Returns false at the script's end. */
static bool find_action(struct engine *engine, struct tl_runner *runner)
{
    const struct tl_script *script = runner->script;
    struct tl_action *first = (struct tl_action *)(void *)script->actions->data;

    if (script->repeats && script->until != TL_NONE &&
        engine->events[script->until].posts_left == 0)
        return false;
    if (runner->action != first + script->actions->len)
        return true;
    engine->one_is_done |= script->repeats && role_of(engine, runner)->may_stop_early;
    engine->repeated += script->repeats ? script->actions->len : 0;
    runner->action = first;
    return script->repeats && script->actions->len && !engine->one_is_done &&
           engine->repeated < MOST_REPEATED_ACTIONS;
}

static void start(struct engine *engine, struct tl_runner *runner)
{
    struct crew *crew = &engine->crews[runner->script->role];

    runner->started = true;
    count_busy(engine, runner, 1);
    crew->alive += !runner->script->repeats;
    crew->most_alive = MAX(crew->most_alive, crew->alive);
    /* A new thread of a balanced role replaces a finished one that was helping the others. */
    if (role_of(engine, runner)->balanced && engine->simulation.terms->barrier == TL_NONE)
        engine->helpers -= engine->helpers > 0;
}

/* Performs actions until the runner stands still or ends. */
static void perform(struct engine *engine, struct tl_runner *runner)
{
    const struct tl_terms *terms = engine->simulation.terms;

    for (bool goes_on = true; goes_on;) {
        for (unsigned i = runner->open_hold_count; i-- > 0;) {
            if (runner->open_holds[i].left_ns <= 0)
                tl_gates_release(&engine->simulation, runner, runner->open_holds[i].take->subject);
        }
        if (runner->rest_ns > 0) {
            tl_simulation_delay(&engine->simulation, runner, runner->cause, runner->rest_ns);
            runner->rest_ns = 0;
            return;
        }
        if (runner->retries && !tl_gates_retry(&engine->simulation, runner))
            return;
        if (!find_action(engine, runner)) {
            end(engine, runner);
            return;
        }

        const struct tl_action *action = runner->action;

        if (!runner->started && action->kind != TL_ACTION_AWAIT)
            start(engine, runner);
        if (action->flags & terms->skipped ||
            (terms->skips_spins && action->kind == TL_ACTION_AWAIT &&
             action->ns > MOSTLY_SPINNING) ||
            (action->family != TL_NONE && terms->families[action->family].removed))
            next_action(runner);
        else
            goes_on = performers[action->kind](engine, runner);
    }
}

/* Prefers a lock, whose order the simulation chose, to an event, whose order was recorded. */
static void break_standstill(struct engine *engine)
{
    struct tl_simulation *simulation = &engine->simulation;
    struct tl_runner *chosen = NULL;

    for (guint i = 0; i < simulation->workload->scripts->len; i++) {
        struct tl_runner *runner = &simulation->runners[i];

        if (!runner->line || runner->script->repeats)
            continue;
        if (!chosen || (!runner->gate == !chosen->gate ? runner->since_ns < chosen->since_ns
                                                       : runner->gate != NULL))
            chosen = runner;
    }
    g_assert(chosen);
    simulation->notes->forced++;
    if (chosen->gate)
        tl_gates_admit(simulation, chosen);
    else
        wake(engine, chosen, NULL);
}

static void run(struct engine *engine)
{
    struct tl_simulation *simulation = &engine->simulation;

    while (engine->needed > 0) {
        struct tl_runner *runner = simulation->ready.first;

        if (runner) {
            tl_line_remove(&simulation->ready, runner);
            perform(engine, runner);
        } else if (simulation->timed_count + simulation->repeating_open_holds == 0 ||
                   !tl_simulation_advance(simulation)) {
            break_standstill(engine);
        }
    }
}

double tl_engine_run(const struct tl_workload *workload, const struct tl_terms *terms,
                     struct tl_notes *notes)
{
    guint count = workload->scripts->len;
    g_autofree struct tl_runner *runners = g_new0(struct tl_runner, count);
    g_autofree struct tl_alarm *alarms = g_new(struct tl_alarm, 3 * (gsize)count + 1);
    g_autofree struct tl_simulated_lock *locks =
        g_new0(struct tl_simulated_lock, workload->lock_count);
    g_autofree struct event *events = g_new0(struct event, workload->posts->len);
    g_autofree struct crew *crews = g_new0(struct crew, terms->role_count);
    struct tl_notes no_notes = {0};
    struct engine engine = {{workload, terms, notes ? notes : &no_notes, runners, locks,
                             .classes = {{.alarms.heap = alarms}, {.alarms.heap = alarms + count}},
                             .delayed.heap = alarms + 2 * (gsize)count},
                            events,
                            .crews = crews};

    for (guint i = 0; i < workload->posts->len; i++)
        events[i].posts_left = g_array_index(workload->posts, uint32_t, i);
    for (guint i = 0; i < count; i++) {
        const struct tl_script *script = &g_array_index(workload->scripts, struct tl_script, i);

        runners[i] = (struct tl_runner){script, (void *)script->actions->data, .dice = i};
        engine.needed += !script->repeats;
        tl_line_push(&engine.simulation.ready, &runners[i]);
    }
    run(&engine);
    /* What the scripts that repeat were doing at the end belongs in the picture too. */
    for (guint i = 0; i < count; i++) {
        if (!runners[i].ended && runners[i].cause && runners[i].cause->kind == TL_ACTION_DELAY)
            tl_simulation_note(&engine.simulation, &runners[i], NULL);
    }
    for (uint32_t i = 0; i < workload->lock_count; i++)
        g_free(locks[i].gates);
    return engine.simulation.now_ns;
}
