#include "gates.h"

#include <math.h>

/* With more shards than this, two long holds meet too seldom to matter. */
#define MAX_GATES 256
/*
 * Brief holds arrive summed, so an idle lock is credited with up to this many grains of its time.
 */
#define LUMPS_OF_CREDIT 4

static const struct tl_family_terms *terms_of(const struct tl_simulation *simulation,
                                              const struct tl_action *action)
{
    return &simulation->terms->families[action->family];
}

/* Knuth's MMIX generator. Each runner has its own, so that a replay is repeatable. */
static uint32_t roll(struct tl_runner *runner, uint32_t sides)
{
    runner->dice = runner->dice * 6364136223846793005U + 1442695040888963407U;
    return (runner->dice >> 33) % sides;
}

static double draw_wake_up_ns(const struct tl_simulation *simulation, struct tl_runner *runner)
{
    const GArray *times_ns = simulation->workload->wake_ups_ns;

    return times_ns->len ? simulation->terms->waking *
                               g_array_index(times_ns, float, roll(runner, times_ns->len))
                         : 0;
}

static bool is_open(const struct tl_gate *gate, const struct tl_action *action)
{
    return gate->writers == 0 && (gate->readers == 0 || action->flags & TL_ACTION_SHARED);
}

/* Returns how long the holder must wait until the lock has had that much time. */
static double book(struct tl_simulation *simulation, const struct tl_action *action, double held_ns)
{
    struct tl_simulated_lock *lock = &simulation->locks[action->subject];
    double lump_ns = held_ns / terms_of(simulation, action)->shards;
    double credit_ns = LUMPS_OF_CREDIT * MAX(simulation->workload->grain_ns, lump_ns);

    if (action->flags & TL_ACTION_SHARED)
        return 0;
    if (simulation->notes->held_ns)
        simulation->notes->held_ns[action->subject] += simulation->notes->weight * lump_ns;
    lock->booked_ns = MAX(lock->booked_ns, simulation->now_ns - credit_ns) + lump_ns;
    return MAX(lock->booked_ns - simulation->now_ns, 0);
}

static void pass(struct tl_simulation *simulation, struct tl_runner *runner,
                 const struct tl_action *action, struct tl_gate *gate)
{
    const struct tl_family_terms *terms = terms_of(simulation, action);

    runner->cause = action;
    if (action->kind == TL_ACTION_USE) {
        runner->rest_ns += book(simulation, action, action->ns * terms->used);
        return;
    }
    if (gate->line.first || gate->waking)
        runner->rest_ns += simulation->terms->handover * draw_wake_up_ns(simulation, runner);
    *(action->flags & TL_ACTION_SHARED ? &gate->readers : &gate->writers) += 1;
    simulation->repeating_open_holds += runner->script->repeats;
    runner->open_holds[runner->open_hold_count++] = (struct tl_open_hold){
        action, gate, 0, terms->held < 1 ? action->ns * terms->held : INFINITY};
}

static bool try_gate(struct tl_simulation *simulation, struct tl_runner *runner,
                     const struct tl_action *action, struct tl_gate *gate)
{
    /* Readers that repeat for ever would keep a writer out for ever, which the recorded ones did
     * not. */
    bool gives_way = gate && runner->script->repeats && gate->readers && gate->line.first;

    if (gate && (gives_way || !is_open(gate, action))) {
        runner->gate = gate;
        tl_simulation_queue(simulation, runner, action, &gate->line);
        return false;
    }
    pass(simulation, runner, action, gate);
    return true;
}

static bool approach(struct tl_simulation *simulation, struct tl_runner *runner,
                     const struct tl_action *action)
{
    const struct tl_simulated_lock *lock = &simulation->locks[action->subject];

    return try_gate(simulation, runner, action,
                    lock->gates ? &lock->gates[roll(runner, lock->gate_count)] : NULL);
}

static bool has_writer_waiting(const struct tl_gate *gate)
{
    const struct tl_runner *waiter = gate->line.first;

    while (waiter && waiter->cause->flags & TL_ACTION_SHARED)
        waiter = waiter->next;
    return waiter != NULL;
}

/* As with a futex, a release wakes one writer or all readers, and does not keep the lock for them.
 */
static void wake_waiters(struct tl_simulation *simulation, struct tl_gate *gate)
{
    for (struct tl_runner *waiter = gate->line.first, *next; waiter; waiter = next) {
        const struct tl_action *action = waiter->cause;

        next = waiter->next;
        if (!is_open(gate, action) || (waiter->script->repeats && (gate->readers || gate->waking) &&
                                       has_writer_waiting(gate)))
            continue;
        if (action->kind == TL_ACTION_USE) {
            tl_gates_admit(simulation, waiter);
        } else if (gate->waking == 0 || action->flags & TL_ACTION_SHARED) {
            tl_simulation_resume(simulation, waiter, NULL);
            waiter->rest_ns = draw_wake_up_ns(simulation, waiter);
            waiter->retries = gate;
            gate->waking++;
            simulation->repeating_open_holds += waiter->script->repeats;
        }
    }
}

bool tl_gates_retry(struct tl_simulation *simulation, struct tl_runner *runner)
{
    struct tl_gate *gate = g_steal_pointer(&runner->retries);

    gate->waking--;
    simulation->repeating_open_holds -= runner->script->repeats;
    return try_gate(simulation, runner, runner->cause, gate);
}

static struct tl_open_hold *find_open_hold(struct tl_runner *runner, uint32_t lock)
{
    for (unsigned i = 0; i < runner->open_hold_count; i++) {
        if (runner->open_holds[i].take->subject == lock)
            return &runner->open_holds[i];
    }
    return NULL;
}

bool tl_gates_take(struct tl_simulation *simulation, struct tl_runner *runner,
                   const struct tl_action *take)
{
    struct tl_simulated_lock *lock = &simulation->locks[take->subject];

    if (runner->open_hold_count == TL_MAX_OPEN_HOLDS || find_open_hold(runner, take->subject))
        return true;
    if (!lock->gates) {
        lock->gate_count = MIN(terms_of(simulation, take)->shards, MAX_GATES);
        lock->gates = g_new0(struct tl_gate, lock->gate_count);
    }
    return approach(simulation, runner, take);
}

bool tl_gates_use(struct tl_simulation *simulation, struct tl_runner *runner,
                  const struct tl_action *use)
{
    return find_open_hold(runner, use->subject) || approach(simulation, runner, use);
}

void tl_gates_admit(struct tl_simulation *simulation, struct tl_runner *runner)
{
    struct tl_gate *gate = runner->gate;

    tl_simulation_resume(simulation, runner, NULL);
    pass(simulation, runner, runner->cause, gate);
}

void tl_gates_release(struct tl_simulation *simulation, struct tl_runner *runner, uint32_t lock)
{
    struct tl_open_hold *found = find_open_hold(runner, lock);

    if (!found)
        return;

    struct tl_open_hold open_hold = *found;
    struct tl_gate *gate = open_hold.gate;
    double width = simulation->terms->roles[runner->script->role].width;

    *found = runner->open_holds[--runner->open_hold_count];
    *(open_hold.take->flags & TL_ACTION_SHARED ? &gate->readers : &gate->writers) -= 1;
    simulation->repeating_open_holds -= runner->script->repeats;
    runner->rest_ns += book(simulation, open_hold.take, open_hold.spent_ns);
    /*
     * A script that stands for a fraction of a thread holds the lock at full speed, and rests
     * afterwards to compensate.
     */
    runner->rest_ns += open_hold.spent_ns * MAX(1 / width - 1, 0);
    runner->cause = open_hold.take;
    wake_waiters(simulation, gate);
}
