/* Threads that are moved between cores in the middle of their work. */
#include "remedy.h"

#include <threadlane/analyzer/cores.h>

/* Several times what the kernel's load balancer does to threads that outnumber the cores. */
#define LEAST_MOVES_PER_SECOND 200
#define LEAST_MOVES 50
#define LEAST_SHARE_OF_SWITCHES 0.3
#define PURPOSEFUL_SHARE 0.9

struct moves {
    int64_t count, off_core_ns;
};

/*
 * Waking up on whichever core is free is the scheduler doing well, and does not count. Changing its
 * own affinity blocks a thread too, but it then comes back on another core every time.
 */
static struct moves count_moves(const struct tl_selection *selection,
                                const struct tl_thread *thread)
{
    struct tl_segment_cursor cursor = tl_segments_in(thread, selection->from_ns, selection->to_ns);
    struct tl_segment segment;
    enum tl_state left_as = TL_STATE_UNKNOWN;
    int64_t departures[TL_STATE_COUNT] = {0}, left_ns = 0;
    struct moves moves[TL_STATE_COUNT] = {0};

    while (tl_segment_next(&cursor, &segment)) {
        if (segment.switched_out) {
            left_as = segment.state;
            left_ns = segment.start_ns;
        }
        departures[left_as] += segment.switched_out;
        moves[left_as].count += segment.migrated;
        moves[left_as].off_core_ns += segment.migrated ? segment.start_ns - left_ns : 0;
    }

    struct moves pushed = moves[TL_STATE_PREEMPTED], own = moves[TL_STATE_BLOCKED];

    if (own.count < PURPOSEFUL_SHARE * departures[TL_STATE_BLOCKED])
        return pushed;
    return (struct moves){pushed.count + own.count, pushed.off_core_ns + own.off_core_ns};
}

static bool is_restless(const struct tl_thread_placement *placement, int64_t moves)
{
    return moves >= LEAST_MOVES && moves >= LEAST_SHARE_OF_SWITCHES * placement->context_switches &&
           moves >= LEAST_MOVES_PER_SECOND * (placement->running_ns / 1e9);
}

static void stay_put(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                     const void *context G_GNUC_UNUSED)
{
    terms->skipped |= TL_ACTION_MOVE;
}

void tl_find_migration(struct tl_diagnosis *diagnosis)
{
    const GArray *threads = tl_cores_of(diagnosis->results)->threads;
    const struct tl_thread *worst = NULL;
    int64_t moves = 0, most_moves = 0, switches = 0, running_ns = 0, restless = 0, moving_ns = 0;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread_placement *placement =
            &g_array_index(threads, struct tl_thread_placement, i);
        struct moves own = is_restless(placement, placement->migrations)
                               ? count_moves(diagnosis->selection, placement->thread)
                               : (struct moves){0};

        if (!is_restless(placement, own.count))
            continue;
        restless++;
        moves += own.count;
        moving_ns += own.off_core_ns;
        switches += placement->context_switches;
        running_ns += placement->running_ns;
        if (own.count > most_moves) {
            most_moves = own.count;
            worst = placement->thread;
        }
    }
    if (!worst || running_ns < diagnosis->least_cost_ns)
        return;

    struct tl_finding finding = {
        .kind = TL_FINDING_MIGRATION,
        .subject = g_strdup(worst->role),
        .advice = g_strdup("Pin each busy thread to one core, and stop whatever keeps changing its "
                           "affinity or pushing it off."),
        .thread_ns = moving_ns,
    };

    tl_remedy_price(diagnosis, &(struct tl_remedy){.amend = stay_put}, &finding);
    finding.message = g_strdup_printf(
        "%s (%s%s) changed cores in mid-work %s: in %s of the context switches, or once for every "
        "%s of running.",
        tl_figure_plural(restless, "thread").text, restless > 1 ? "most of all " : "", worst->role,
        tl_figure_plural(moves, "time").text, TL_PART(moves, switches),
        TL_TIME(running_ns / moves));
    tl_diagnosis_add(diagnosis, finding);
}
