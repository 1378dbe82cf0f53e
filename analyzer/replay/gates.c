#include "gates.h"

#include <math.h>

/* With more shards than this, two long holds meet too seldom to matter. */
#define MAX_GATES 256
/* Uses come in lumps, so a lock saves up the time of a few while it is idle. */
#define LUMPS_OF_CREDIT 4

static const struct tl_family_terms *terms_of(const struct tl_stage *stage,
                                              const struct tl_action *action)
{
    return &stage->terms->families[action->family];
}

/* Knuth's MMIX generator. Each runner has its own, so that a replay is repeatable. */
static uint32_t roll(struct tl_runner *runner, uint32_t sides)
{
    runner->dice = runner->dice * 6364136223846793005U + 1442695040888963407U;
    return (runner->dice >> 33) % sides;
}

static double draw_wake_up_ns(const struct tl_stage *stage, struct tl_runner *runner)
{
    const GArray *times_ns = stage->play->wake_ups_ns;

    return times_ns->len
               ? stage->terms->waking * g_array_index(times_ns, float, roll(runner, times_ns->len))
               : 0;
}

static bool is_open(const struct tl_gate *gate, const struct tl_action *action)
{
    return gate->writers == 0 && (gate->readers == 0 || action->flags & TL_ACTION_SHARED);
}

/* Returns how long the holder must wait until the lock has had that much time. */
static double book(struct tl_stage *stage, const struct tl_action *action, double held_ns)
{
    struct tl_simulated_lock *lock = &stage->locks[action->subject];
    double lump_ns = held_ns / terms_of(stage, action)->shards;
    double credit_ns = LUMPS_OF_CREDIT * MAX(stage->play->grain_ns, lump_ns);

    if (action->flags & TL_ACTION_SHARED)
        return 0;
    if (stage->notes->held_ns)
        stage->notes->held_ns[action->subject] += stage->notes->weight * lump_ns;
    lock->booked_ns = MAX(lock->booked_ns, stage->now_ns - credit_ns) + lump_ns;
    return MAX(lock->booked_ns - stage->now_ns, 0);
}

static void pass(struct tl_stage *stage, struct tl_runner *runner, const struct tl_action *action,
                 struct tl_gate *gate)
{
    const struct tl_family_terms *terms = terms_of(stage, action);

    runner->cause = action;
    if (action->kind == TL_ACTION_USE) {
        runner->rest_ns += book(stage, action, action->ns * terms->used);
        return;
    }
    if (gate->line.first || gate->waking)
        runner->rest_ns += stage->terms->handover * draw_wake_up_ns(stage, runner);
    *(action->flags & TL_ACTION_SHARED ? &gate->readers : &gate->writers) += 1;
    stage->repeating_grips += runner->script->repeats;
    runner->grips[runner->grip_count++] =
        (struct tl_grip){action, gate, 0, terms->held < 1 ? action->ns * terms->held : INFINITY};
}

static bool try_gate(struct tl_stage *stage, struct tl_runner *runner,
                     const struct tl_action *action, struct tl_gate *gate)
{
    /* Readers that repeat for ever would keep a writer out for ever, which the recorded ones did
     * not. */
    bool gives_way = gate && runner->script->repeats && gate->readers && gate->line.first;

    if (gate && (gives_way || !is_open(gate, action))) {
        runner->gate = gate;
        tl_stage_queue(stage, runner, action, &gate->line);
        return false;
    }
    pass(stage, runner, action, gate);
    return true;
}

static bool approach(struct tl_stage *stage, struct tl_runner *runner,
                     const struct tl_action *action)
{
    const struct tl_simulated_lock *lock = &stage->locks[action->subject];

    return try_gate(stage, runner, action,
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
static void wake_waiters(struct tl_stage *stage, struct tl_gate *gate)
{
    for (struct tl_runner *waiter = gate->line.first, *next; waiter; waiter = next) {
        const struct tl_action *action = waiter->cause;

        next = waiter->next;
        if (!is_open(gate, action) || (waiter->script->repeats && (gate->readers || gate->waking) &&
                                       has_writer_waiting(gate)))
            continue;
        if (action->kind == TL_ACTION_USE) {
            tl_gates_admit(stage, waiter);
        } else if (gate->waking == 0 || action->flags & TL_ACTION_SHARED) {
            tl_stage_resume(stage, waiter, NULL);
            waiter->rest_ns = draw_wake_up_ns(stage, waiter);
            waiter->retries = gate;
            gate->waking++;
            stage->repeating_grips += waiter->script->repeats;
        }
    }
}

bool tl_gates_retry(struct tl_stage *stage, struct tl_runner *runner)
{
    struct tl_gate *gate = g_steal_pointer(&runner->retries);

    gate->waking--;
    stage->repeating_grips -= runner->script->repeats;
    return try_gate(stage, runner, runner->cause, gate);
}

static struct tl_grip *find_grip(struct tl_runner *runner, uint32_t lock)
{
    for (unsigned i = 0; i < runner->grip_count; i++) {
        if (runner->grips[i].take->subject == lock)
            return &runner->grips[i];
    }
    return NULL;
}

bool tl_gates_take(struct tl_stage *stage, struct tl_runner *runner, const struct tl_action *take)
{
    struct tl_simulated_lock *lock = &stage->locks[take->subject];

    if (runner->grip_count == TL_MAX_GRIPS || find_grip(runner, take->subject))
        return true;
    if (!lock->gates) {
        lock->gate_count = MIN(terms_of(stage, take)->shards, MAX_GATES);
        lock->gates = g_new0(struct tl_gate, lock->gate_count);
    }
    return approach(stage, runner, take);
}

bool tl_gates_use(struct tl_stage *stage, struct tl_runner *runner, const struct tl_action *use)
{
    return find_grip(runner, use->subject) || approach(stage, runner, use);
}

void tl_gates_admit(struct tl_stage *stage, struct tl_runner *runner)
{
    struct tl_gate *gate = runner->gate;

    tl_stage_resume(stage, runner, NULL);
    pass(stage, runner, runner->cause, gate);
}

void tl_gates_release(struct tl_stage *stage, struct tl_runner *runner, uint32_t lock)
{
    struct tl_grip *found = find_grip(runner, lock);

    if (!found)
        return;

    struct tl_grip grip = *found;
    struct tl_gate *gate = grip.gate;
    double width = stage->terms->roles[runner->script->role].width;

    *found = runner->grips[--runner->grip_count];
    *(grip.take->flags & TL_ACTION_SHARED ? &gate->readers : &gate->writers) -= 1;
    stage->repeating_grips -= runner->script->repeats;
    runner->rest_ns += book(stage, grip.take, grip.spent_ns);
    /* A script that stands for less than a thread holds at full speed, and makes up for it. */
    runner->rest_ns += grip.spent_ns * MAX(1 / width - 1, 0);
    runner->cause = grip.take;
    wake_waiters(stage, gate);
}
