#include "caveats.h"

#include <math.h>

#include <threadlane/analyzer/units.h>

#include "price.h"

/* Of the range. Less is not worth a sentence. */
#define NOTABLE_SHARE 0.03
#define NOTABLE_INPUT_SHARE 0.15
#define UNFAITHFUL_ERROR 0.1
#define FAR_MORE_CORES 2

G_GNUC_PRINTF(2, 3) static void add(GPtrArray *caveats, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(caveats, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static bool has_losses(const struct tl_replay *replay)
{
    return replay->lost_share > 0 ||
           (replay->population->model->lost_events > 0 && !replay->selection->timed);
}

bool tl_replay_is_faithful(const struct tl_replay *replay)
{
    return fabs(replay->error) <= UNFAITHFUL_ERROR && !has_losses(replay) &&
           !tl_replay_is_disturbed(replay);
}

void tl_caveats_of_recording(const struct tl_replay *replay, GPtrArray *caveats)
{
    const struct tl_run *run = replay->population->model->run;

    if (has_losses(replay))
        add(caveats,
            "Events were lost in %s of the time, so waits and their causes are missing from the "
            "replay.",
            tl_figure_percent(replay->lost_share).text);
    if (fabs(replay->error) > NOTABLE_SHARE)
        add(caveats, "With no change, the replay is %s %s than the recorded run.",
            tl_figure_percent(fabs(replay->error)).text, replay->error > 0 ? "longer" : "shorter");
    if (tl_replay_is_disturbed(replay))
        add(caveats, "Other programs kept %.1f cores busy; record again on a quiet machine.",
            replay->other_cores);
    if (run->scheduler == TL_SCHEDULER_NONE)
        add(caveats, "Without scheduler data, time on a core cannot be told from time in the queue "
                     "for one.");
    if (run->scheduler == TL_SCHEDULER_CLOCKS)
        add(caveats, "When threads ran and queued is estimated from their clocks.");
    if (replay->holdings->guessed)
        add(caveats, "This recording has no lengths of uncontended holds, so a lock that nobody "
                     "waited for yet is missing from the replay.");
    if (!tl_replay_is_disturbed(replay) &&
        replay->baseline_ns[TL_CASE_HOPEFUL] <
            (1 - NOTABLE_INPUT_SHARE) * replay->baseline_ns[TL_CASE_LIKELY])
        add(caveats, "Waits for input, or with no recorded cause, keep their length; the interval "
                     "allows for their ending sooner.");
}

void tl_caveats_of_method(const struct tl_replay *replay, GPtrArray *caveats)
{
    const struct tl_population *population = replay->population;
    const GArray *followers = replay->endings.followers;
    g_autofree bool *is_told = g_new0(bool, population->roles->len + 1);

    for (guint i = 0; i < followers->len; i++) {
        const struct tl_follower *follower = &g_array_index(followers, struct tl_follower, i);
        uint32_t role = population->participants[follower->thread->index].role;

        if (is_told[role] ||
            tl_population_role(population, role)->work_ns + (double)follower->lag_ns <
                NOTABLE_SHARE * replay->baseline_ns[TL_CASE_LIKELY])
            continue;
        is_told[role] = true;
        add(caveats, "The replay takes %s to repeat until %s is done, since it stopped just then.",
            follower->thread->role,
            follower->stop.leader ? follower->stop.leader->role
                                  : tl_population_role(population, follower->stop.role)->name);
    }
    for (guint i = 0; i < population->roles->len; i++) {
        if (replay->endings.is_in_doubt[i]) {
            add(caveats,
                "%s and other threads ended together. The range allows for whichever is done first "
                "stopping the rest.",
                tl_population_role(population, i)->name);
            break;
        }
    }
    if (replay->is_abridged)
        add(caveats, "The run has so many events that %u stretches of it stand for the whole.",
            replay->slices->len);
    if (replay->forced)
        add(caveats,
            "In another order, the locks brought the replay to a standstill %s, and it let a "
            "thread through.",
            tl_figure_plural(replay->forced, "time").text);
}

void tl_caveats_of_change(const struct tl_replay *replay, const struct tl_terms *terms,
                          GPtrArray *caveats)
{
    const struct tl_family *brief = tl_price_brief_lock(replay);
    double recorded = tl_run_capacity(replay->population->model->run);
    bool widens = false;

    for (uint32_t i = 0; i < terms->role_count; i++)
        widens |= terms->roles[i].width > 1;
    if (brief)
        add(caveats,
            "%s is taken so often that moving it between caches may cost more than waiting for it, "
            "and a trace does not show that.",
            brief->name);
    if (terms->cores > FAR_MORE_CORES * recorded)
        add(caveats,
            "The run had %.4g core%s. Many more share caches and memory bandwidth, which a trace "
            "does not show.",
            recorded, recorded == 1 ? "" : "s");
    if (widens)
        add(caveats, "The work is taken to divide evenly among more threads, at no cost.");
}
