#include "simulation.h"

#include <math.h>

#include <threadlane/min_heap.h>

static bool rings_first(const struct tl_alarm *a, const struct tl_alarm *b)
{
    return a->at < b->at;
}

TL_DEFINE_MIN_HEAP(struct tl_alarm, rings_first)

static void set_alarm(struct tl_simulation *simulation, struct tl_alarms *alarms,
                      struct tl_alarm alarm)
{
    alarms->heap[alarms->count] = alarm;
    sift_up(alarms->heap, alarms->count++);
    simulation->timed_count += !alarm.runner->script->repeats;
}

static struct tl_runner *ring(struct tl_simulation *simulation, struct tl_alarms *alarms)
{
    struct tl_runner *runner = alarms->heap[0].runner;

    alarms->heap[0] = alarms->heap[--alarms->count];
    sift_down(alarms->heap, alarms->count, 0);
    simulation->timed_count -= !runner->script->repeats;
    return runner;
}

void tl_line_push(struct tl_line *line, struct tl_runner *runner)
{
    runner->next = NULL;
    *(line->first ? &line->last->next : &line->first) = runner;
    line->last = runner;
}

void tl_line_remove(struct tl_line *line, struct tl_runner *runner)
{
    struct tl_runner *previous = NULL;

    for (struct tl_runner *ahead = line->first; ahead != runner; ahead = ahead->next)
        previous = ahead;
    *(previous ? &previous->next : &line->first) = runner->next;
    if (line->last == runner)
        line->last = previous;
}

static void stand_still(const struct tl_simulation *simulation, struct tl_runner *runner,
                        const struct tl_action *cause)
{
    runner->cause = cause;
    runner->since_ns = simulation->now_ns;
    runner->core_ns = 0;
}

void tl_simulation_compute(struct tl_simulation *simulation, struct tl_runner *runner,
                           const struct tl_action *cause, double core_ns, double width)
{
    struct tl_class *class = &simulation->classes[runner->script->is_favoured];

    stand_still(simulation, runner, cause);
    runner->core_ns = core_ns / width;
    runner->width = width;
    class->demand += width;
    set_alarm(simulation, &class->alarms,
              (struct tl_alarm){class->work_ns + runner->core_ns, runner});
}

void tl_simulation_delay(struct tl_simulation *simulation, struct tl_runner *runner,
                         const struct tl_action *cause, double delay_ns)
{
    stand_still(simulation, runner, cause);
    set_alarm(simulation, &simulation->delayed,
              (struct tl_alarm){simulation->now_ns + delay_ns, runner});
}

void tl_simulation_queue(struct tl_simulation *simulation, struct tl_runner *runner,
                         const struct tl_action *cause, struct tl_line *line)
{
    stand_still(simulation, runner, cause);
    runner->line = line;
    tl_line_push(line, runner);
}

void tl_simulation_note(const struct tl_simulation *simulation, const struct tl_runner *runner,
                        const struct tl_runner *waker)
{
    const struct tl_action *cause = runner->cause;
    struct tl_notes *notes = simulation->notes;
    bool for_lock = cause->kind >= TL_ACTION_TAKE && cause->kind <= TL_ACTION_USE;

    if (notes->waited_ns && for_lock)
        notes->waited_ns[cause->family] += notes->weight * (simulation->now_ns - runner->since_ns);
    if (notes->intervals) {
        struct tl_interval interval = {runner->since_ns,
                                       simulation->now_ns,
                                       cause,
                                       runner - simulation->runners,
                                       waker ? (uint32_t)(waker - simulation->runners) : TL_NONE,
                                       (float)runner->core_ns};

        g_array_append_val(notes->intervals, interval);
    }
}

void tl_simulation_resume(struct tl_simulation *simulation, struct tl_runner *runner,
                          const struct tl_runner *waker)
{
    tl_simulation_note(simulation, runner, waker);
    if (runner->line)
        tl_line_remove(runner->line, runner);
    runner->line = NULL;
    runner->gate = NULL;
    tl_line_push(&simulation->ready, runner);
}

static void share_cores(const struct tl_simulation *simulation, double rates[2])
{
    double cores = simulation->terms->cores, plain = simulation->classes[0].demand,
           favoured = simulation->classes[1].demand;

    /* Spinning threads use the cores that they used in the recording, up to an equal share. */
    if (simulation->spinners)
        cores -= MIN(simulation->spinning,
                     cores * simulation->spinners / (simulation->spinners + plain + favoured));
    rates[0] = rates[1] = plain + favoured > MAX(cores, 0) ? cores / (plain + favoured) : 1;
    if (rates[0] < 1 && favoured <= cores - 1) {
        rates[0] = (cores - favoured) / plain;
        rates[1] = 1;
    }
}

bool tl_simulation_advance(struct tl_simulation *simulation)
{
    double rates[2], passed_ns = simulation->delayed.count
                                     ? simulation->delayed.heap[0].at - simulation->now_ns
                                     : INFINITY;
    struct tl_class *first = NULL;

    share_cores(simulation, rates);
    for (int i = 0; i < 2; i++) {
        struct tl_class *class = &simulation->classes[i];

        if (class->alarms.count &&
            class->alarms.heap[0].at - class->work_ns <= passed_ns * rates[i]) {
            passed_ns = (class->alarms.heap[0].at - class->work_ns) / rates[i];
            first = class;
        }
    }
    if (!first && !simulation->delayed.count)
        return false;

    struct tl_runner *runner = ring(simulation, first ? &first->alarms : &simulation->delayed);

    passed_ns = MAX(passed_ns, 0);
    simulation->now_ns += passed_ns;
    for (int i = 0; i < 2; i++)
        simulation->classes[i].work_ns += passed_ns * rates[i];
    if (first)
        first->demand = first->alarms.count ? first->demand - runner->width : 0;
    tl_simulation_resume(simulation, runner, NULL);
    return true;
}
