/* The verdict on the whole, and what happened to the locks, in words. */
#include "steps.h"

#include <math.h>
#include <threadlane/analyzer/units.h>

/* Waiting has moved when this share of what some locks lost turns up elsewhere. */
#define MOVED_SHARE 0.25
#define MAX_REGROUPINGS 5

static struct tl_figure time_of(double ns)
{
    return tl_figure_duration(llround(fabs(ns)));
}

static const struct tl_change *time_change(const struct tl_diff_row *row)
{
    return &row->changes[TL_MEASURE_TIME];
}

/* The rows whose time went one way. */
struct shift {
    double total_ns;
    const struct tl_diff_row *largest; /* or NULL */
};

static struct shift find_shift(const struct tl_diff_section *section, enum tl_direction sign)
{
    struct shift shift = {0};

    for (guint i = 0; i < section->rows->len; i++) {
        const struct tl_diff_row *row = section->rows->pdata[i];
        double amount_ns = tl_change_amount(time_change(row)) * sign;

        if (time_change(row)->counts && amount_ns > 0) {
            shift.total_ns += amount_ns;
            shift.largest = shift.largest ? shift.largest : row;
        }
    }
    return shift;
}

static bool has_moved(struct shift fall, struct shift rise)
{
    return fall.largest && rise.largest &&
           MIN(rise.total_ns, fall.total_ns) >= MOVED_SHARE * MAX(rise.total_ns, fall.total_ns);
}

/* "ledger became 16 locks"; or NULL. A family that merely grew somewhat is no news. */
static char *describe_regrouping(const struct tl_diff_row *row)
{
    struct tl_subject *lock = row->names.subjects[0];
    const struct tl_change *members = &row->changes[TL_MEASURE_MEMBERS];
    double from = members->median[TL_BEFORE], to = members->median[TL_AFTER];
    g_autofree char *before = tl_subject_names(lock, TL_BEFORE);
    g_autofree char *after = tl_subject_names(lock, TL_AFTER);

    if (lock->relative) {
        g_autofree char *whole = tl_subject_describe(tl_subject_head(lock->relative));

        return after ? g_strdup_printf("%s was split off from %s", after, whole)
                     : g_strdup_printf("%s was merged into %s", before, whole);
    }
    if (!members->counts || !before || !after || from < 1 || to < 1 ||
        MAX(from, to) < 2 * MIN(from, to))
        return NULL;

    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s went from %s to %s", before,
                    from == 1 ? "one lock" : tl_figure_plural(llround(from), "lock").text,
                    to == 1 ? "one" : tl_figure_count(llround(to)).text);
    if (!g_str_equal(before, after))
        g_string_append_printf(text, " (%s)", after);
    return g_string_free(text, false);
}

static bool is_contended(const struct tl_diff *diff, const struct tl_diff_row *row)
{
    return fmax(time_change(row)->median[TL_BEFORE], time_change(row)->median[TL_AFTER]) >=
           diff->floor_ns;
}

static bool split_from_contended(const struct tl_diff *diff, const struct tl_diff_row *row)
{
    struct tl_subject *relative = row->names.subjects[0]->relative;
    struct tl_diff_names names = {{relative ? tl_subject_head(relative) : NULL}};
    const struct tl_diff_row *whole = g_hash_table_lookup(diff->locks->rows_by_names, &names);

    return whole && is_contended(diff, whole);
}

static void note_regroupings(struct tl_diff *diff)
{
    for (guint i = 0; i < diff->locks->rows->len && diff->notes->len < MAX_REGROUPINGS; i++) {
        const struct tl_diff_row *row = diff->locks->rows->pdata[i];
        g_autofree char *regrouping = describe_regrouping(row);

        if (regrouping && !strstr(diff->message, regrouping) &&
            (is_contended(diff, row) || split_from_contended(diff, row)))
            g_ptr_array_add(diff->notes, g_strconcat(regrouping, ".", NULL));
    }
}

static unsigned count_runs(const struct tl_diff *diff, enum tl_side side,
                           bool (*test)(const struct tl_diff_run *run))
{
    unsigned count = 0;

    for (guint i = 0; i < diff->runs[side]->len; i++)
        count += test(tl_diff_run_at(diff, side, i));
    return count;
}

static bool was_cut_short(const struct tl_diff_run *run)
{
    return run->cut_short;
}

static void note_moves(struct tl_diff *diff, struct shift fall, struct shift rise)
{
    const struct tl_change *lock_wait = tl_diff_total(diff, TL_TOTAL_LOCK_WAIT);
    struct shift state = find_shift(diff->states, TL_GOOD_RISE);

    if (has_moved(fall, rise))
        g_ptr_array_add(
            diff->notes,
            g_strdup_printf(
                "Contention moved: the wait fell by %s on %s, and rose by %s on %s.",
                time_of(tl_change_amount(time_change(fall.largest))).text, fall.largest->label,
                time_of(tl_change_amount(time_change(rise.largest))).text, rise.largest->label));
    if (lock_wait->verdict == TL_VERDICT_BETTER && state.largest &&
        !count_runs(diff, TL_BEFORE, was_cut_short) && !count_runs(diff, TL_AFTER, was_cut_short) &&
        tl_diff_total(diff, TL_TOTAL_DURATION)->verdict != TL_VERDICT_BETTER &&
        tl_change_amount(time_change(state.largest)) >= -MOVED_SHARE * tl_change_amount(lock_wait))
        g_ptr_array_add(diff->notes,
                        g_strdup_printf("The run is no shorter: threads spend %s more in state %s.",
                                        time_of(tl_change_amount(time_change(state.largest))).text,
                                        state.largest->label));
}

static struct tl_figure value_of(enum tl_unit unit, double value)
{
    struct tl_figure number;

    g_snprintf(number.text, sizeof number.text, "%.3g", value);
    return unit == TL_UNIT_NS      ? time_of(value)
           : unit == TL_UNIT_COUNT ? tl_figure_count(llround(value))
           : unit == TL_UNIT_BYTES ? tl_figure_bytes(llround(value))
           : unit == TL_UNIT_SHARE ? tl_figure_percent(value)
                                   : number;
}

static void append_figure(const struct tl_diff *diff, GString *text, const char *before,
                          struct tl_diff_figure figure)
{
    const struct tl_change *change = tl_diff_change(figure);
    enum tl_unit unit = tl_diff_measure_at(figure.section, figure.measure)->unit;
    double from = change->median[TL_BEFORE], to = change->median[TL_AFTER];
    g_autofree char *name = tl_diff_figure_name(diff, figure);

    g_string_append_printf(text, "%s%s ", before, name);
    if (change->verdict == TL_VERDICT_SAME && from == 0 && to == 0) {
        g_string_append(text, "is still 0");
        return;
    }
    if (!change->counts)
        g_string_append(text, change->verdict == TL_VERDICT_SAME ? "is about the same"
                              : tl_diff_lacks_data(diff)         ? "cannot be judged"
                                                                 : "is within the noise");
    else if (from == 0)
        g_string_append(text, "appeared");
    else if (to >= 2 * from)
        g_string_append_printf(text, "rose to %.*f times", to < 10 * from, to / from);
    else if (to == 0)
        g_string_append(text, "is gone");
    else if (to < from / 100)
        g_string_append(text, "fell by over 99%");
    else
        g_string_append_printf(text, "%s %s", to < from ? "fell" : "rose",
                               tl_figure_percent(fabs(to - from) / from).text);
    g_string_append_printf(text, " (%s → %s)", value_of(unit, from).text, value_of(unit, to).text);
}

static void append_cause(GString *text, const struct tl_change *lock_wait, struct shift fall,
                         struct shift rise)
{
    struct shift cause = lock_wait->verdict == TL_VERDICT_BETTER ? fall : rise;

    if (has_moved(fall, rise)) {
        g_string_append_printf(text, "; contention %smoved from %s to %s",
                               lock_wait->verdict == TL_VERDICT_BETTER ? "partly "
                               : lock_wait->counts                     ? ""
                                                                       : "only ",
                               fall.largest->label, rise.largest->label);
    } else if (lock_wait->counts && cause.largest) {
        g_autofree char *regrouping = describe_regrouping(cause.largest);

        if (regrouping)
            g_string_append_printf(text, " as %s", regrouping);
        else
            g_string_append_printf(text, ", above all on %s", cause.largest->label);
    }
}

static bool failed(const struct tl_diff_run *run)
{
    return run->facts->exit_status > 0 && !run->facts->timed_out;
}

static bool deadlocked(const struct tl_diff_run *run)
{
    return run->deadlocks > 0;
}

static bool hung(const struct tl_diff_run *run)
{
    return run->hung;
}

static bool timed_out(const struct tl_diff_run *run)
{
    return run->facts->timed_out;
}

static bool was_attached(const struct tl_diff_run *run)
{
    return run->facts->attached;
}

static bool is_excerpt(const struct tl_diff_run *run)
{
    return run->facts->is_window || run->facts->is_snapshot;
}

static bool has_any(const struct tl_diff *diff, bool (*test)(const struct tl_diff_run *run))
{
    return count_runs(diff, TL_BEFORE, test) || count_runs(diff, TL_AFTER, test);
}

/* "the program now fails"; or NULL. A median would hide what goes wrong in some runs only. */
static char *describe_breakage(const struct tl_diff *diff)
{
    static const struct {
        const char *verb;
        bool (*test)(const struct tl_diff_run *run);
    } faults[] = {{"deadlocks", deadlocked},
                  {"hangs", hung},
                  {"fails", failed},
                  {"runs out of --duration", timed_out}};
    unsigned runs = diff->runs[TL_AFTER]->len;

    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        unsigned count = count_runs(diff, TL_AFTER, faults[i].test);

        if (!count || count_runs(diff, TL_BEFORE, faults[i].test))
            continue;
        if (count == runs)
            return g_strdup_printf("the program now %s", faults[i].verb);
        return g_strdup_printf("the program now %s in %u of %u runs", faults[i].verb, count, runs);
    }
    return NULL;
}

static struct tl_diff_figure total(const struct tl_diff *diff, enum tl_diff_total which)
{
    return (struct tl_diff_figure){diff->totals, diff->totals->rows->pdata[0], which};
}

static bool is_same_figure(struct tl_diff_figure a, struct tl_diff_figure b)
{
    return a.row == b.row && a.measure == b.measure;
}

/* Maxima and CPU time scatter so often that they would leave most runs in doubt. */
static bool scatters(const struct tl_diff *diff, struct tl_diff_figure figure)
{
    return is_same_figure(figure, total(diff, TL_TOTAL_CPU)) ||
           tl_diff_measure_at(figure.section, figure.measure)->statistic == TL_STATISTIC_MAXIMUM;
}

/* The lower decides. All figures of requests rank alike, so quicker ones make up for no slower. */
static unsigned rank_of(const struct tl_diff *diff, struct tl_diff_figure figure, unsigned place)
{
    if (figure.section != diff->requests)
        return 1 + place;
    /* How long a server ran was the user's choice, so its requests come before wall time. */
    return figure.row->names.subjects[0]->kind == TL_SUBJECT_FILE ? 0 : 2;
}

struct ranked {
    struct tl_diff_figure figure; /* or no figure */
    unsigned rank;
};

/* Of the criteria's figures that have this verdict, the first in rank. */
static struct ranked first_with(const struct tl_diff *diff, enum tl_verdict verdict)
{
    struct ranked first = {.rank = UINT_MAX};

    for (unsigned place = 0; tl_diff_criteria[place].name; place++) {
        g_autoptr(GArray) figures = tl_diff_figures_of(diff, &tl_diff_criteria[place]);

        for (guint i = 0; i < figures->len; i++) {
            struct tl_diff_figure figure = g_array_index(figures, struct tl_diff_figure, i);

            if (tl_diff_change(figure)->verdict == verdict &&
                rank_of(diff, figure, place) < first.rank &&
                !(verdict == TL_VERDICT_INCONCLUSIVE && scatters(diff, figure)))
                first = (struct ranked){figure, rank_of(diff, figure, place)};
        }
    }
    return first;
}

struct weighing {
    struct tl_diff_figure decisive;
    struct tl_diff_figure worse; /* the first criterion that is; or no figure */
};

/* Wall time is what a user pays. The rest decides where that stays put, as in a timed run. */
static struct weighing weigh(const struct tl_diff *diff)
{
    struct ranked better = first_with(diff, TL_VERDICT_BETTER);
    struct ranked worse = first_with(diff, TL_VERDICT_WORSE);
    struct tl_diff_figure decisive = worse.rank <= better.rank ? worse.figure : better.figure;

    if (!decisive.row)
        decisive = first_with(diff, TL_VERDICT_INCONCLUSIVE).figure;
    return (struct weighing){decisive.row ? decisive : total(diff, TL_TOTAL_DURATION),
                             worse.figure};
}

/* Where --to cuts every run short, their length says nothing about them. */
static bool is_length_chosen(const struct tl_diff *diff)
{
    return count_runs(diff, TL_BEFORE, was_cut_short) == diff->runs[TL_BEFORE]->len &&
           count_runs(diff, TL_AFTER, was_cut_short) == diff->runs[TL_AFTER]->len;
}

/* What decided comes first, so that the verdict stands next to its reason. */
static void append_reasons(const struct tl_diff *diff, GString *text, struct weighing weighing)
{
    struct tl_diff_figure wall = total(diff, TL_TOTAL_DURATION);
    struct tl_diff_figure lock_wait = total(diff, TL_TOTAL_LOCK_WAIT);

    if (is_length_chosen(diff) && is_same_figure(weighing.decisive, wall) &&
        !tl_diff_change(wall)->counts)
        weighing.decisive = isnan(tl_change_amount(tl_diff_change(lock_wait))) ? wall : lock_wait;

    const struct tl_change *decisive = tl_diff_change(weighing.decisive);
    const struct tl_change *waiting = tl_diff_change(lock_wait);
    bool is_wall = is_same_figure(weighing.decisive, wall);

    append_figure(diff, text, "", weighing.decisive);
    if (!is_same_figure(weighing.decisive, lock_wait) && !isnan(tl_change_amount(waiting)) &&
        (is_wall || waiting->counts))
        append_figure(diff, text,
                      decisive->counts && waiting->counts && decisive->verdict != waiting->verdict
                          ? " though "
                          : " and ",
                      lock_wait);
    if (is_wall || waiting->counts)
        append_cause(text, waiting, find_shift(diff->locks, TL_GOOD_FALL),
                     find_shift(diff->locks, TL_GOOD_RISE));
    if (!is_wall && !is_length_chosen(diff))
        append_figure(diff, text, "; ", wall);
    if (decisive->verdict == TL_VERDICT_BETTER && weighing.worse.row &&
        !is_same_figure(weighing.worse, lock_wait))
        append_figure(diff, text, "; but ", weighing.worse);
    g_string_append_c(text, '.');
}

static void append_row(const struct tl_diff *diff, GString *text, const char *opening,
                       struct tl_diff_figure figure)
{
    g_autoptr(GString) clause = g_string_new(NULL);

    append_figure(diff, clause, "", figure);
    if (!strstr(text->str, clause->str))
        g_string_append_printf(text, " %s: %s.", opening, clause->str);
}

static char *word_headline(const struct tl_diff *diff, struct weighing weighing, bool uneven)
{
    static const char *const openings[] = {[TL_VERDICT_SAME] = "No change",
                                           [TL_VERDICT_BETTER] = "Better",
                                           [TL_VERDICT_WORSE] = "Worse",
                                           [TL_VERDICT_INCONCLUSIVE] = "Inconclusive"};
    const struct tl_change *deadlocks = tl_diff_total(diff, TL_TOTAL_DEADLOCKS);
    struct tl_diff_figure worst = tl_diff_find_extreme(diff, TL_VERDICT_WORSE);
    struct tl_diff_figure best = tl_diff_find_extreme(diff, TL_VERDICT_BETTER);
    bool only_in_detail = diff->verdict == TL_VERDICT_SAME && (worst.row || best.row);
    GString *text = g_string_new(NULL);

    if (diff->filter)
        g_string_printf(text, "Filtered by %s. ", diff->filter);
    if (tl_diff_lacks_data(diff))
        g_string_append_printf(text, "Data are missing from %s. ",
                               !diff->lacks_data[TL_AFTER]    ? "the earlier side"
                               : !diff->lacks_data[TL_BEFORE] ? "the later side"
                                                              : "both sides");
    g_string_append_printf(text, "%s: ", only_in_detail ? "Same totals" : openings[diff->verdict]);
    if (deadlocks->counts && tl_change_amount(deadlocks) > 0)
        g_string_append(text, "there is a new deadlock; ");
    else if (diff->breakage)
        g_string_append_printf(text, "%s; ", diff->breakage);
    else if (deadlocks->counts)
        g_string_append(text, "a deadlock is gone; ");
    else if (uneven && has_any(diff, is_excerpt))
        g_string_append(text,
                        "windows compare only if they are equally long, as --to makes them; ");
    else if (uneven)
        g_string_append(text, "attached runs compare only if they are equally long; ");
    append_reasons(diff, text, weighing);
    if (worst.row && !uneven)
        append_row(diff, text, "Worst row", worst);
    else if (only_in_detail)
        append_row(diff, text, "Best row", best);
    return g_string_free(text, false);
}

void tl_diff_conclude(struct tl_diff *diff)
{
    const struct tl_change *deadlocks = tl_diff_total(diff, TL_TOTAL_DEADLOCKS);
    struct weighing weighing = weigh(diff);
    /* The length of such a run is not the program's doing, and every total grows with it. */
    bool uneven = (has_any(diff, was_attached) || has_any(diff, is_excerpt)) &&
                  !deadlocks->counts && tl_diff_total(diff, TL_TOTAL_DURATION)->counts;

    if (diff->filter)
        g_array_index(diff->totals->measures, struct tl_diff_measure, TL_TOTAL_DURATION).title =
            diff->timed ? "Time within the range" : "Wall time of the whole program";
    diff->breakage = describe_breakage(diff);
    diff->verdict = (deadlocks->counts ? deadlocks : tl_diff_change(weighing.decisive))->verdict;
    if (uneven || (tl_diff_lacks_data(diff) && diff->verdict != TL_VERDICT_WORSE))
        diff->verdict = TL_VERDICT_INCONCLUSIVE;
    /* A program that fails early is quick, and waits for nothing. */
    if (diff->breakage)
        diff->verdict = TL_VERDICT_WORSE;
    diff->message = word_headline(diff, weighing, uneven);
    if (tl_diff_lacks_data(diff))
        return;
    note_regroupings(diff);
    note_moves(diff, find_shift(diff->locks, TL_GOOD_FALL), find_shift(diff->locks, TL_GOOD_RISE));
}
