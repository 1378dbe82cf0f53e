/* Picks out single figures of a finished comparison, and names them. */
#include "steps.h"

#include <float.h>
#include <math.h>

const struct tl_diff_criterion tl_diff_criteria[] = {
    {"wall", false, TL_TOTAL_DURATION},
    {"request-p99", true, TL_REQUESTS_P99},
    {"request-p50", true, TL_REQUESTS_P50},
    {"request-max", true, TL_REQUESTS_MAX},
    {"lock-wait", false, TL_TOTAL_LOCK_WAIT},
    {"longest-wait", false, TL_TOTAL_LONGEST_WAIT},
    {"cpu", false, TL_TOTAL_CPU},
    {0},
};

GArray *tl_diff_figures_of(const struct tl_diff *diff, const struct tl_diff_criterion *criterion)
{
    const struct tl_diff_section *section = criterion->of_requests ? diff->requests : diff->totals;
    GArray *figures = g_array_new(false, false, sizeof(struct tl_diff_figure));

    for (guint i = 0; i < section->rows->len; i++) {
        struct tl_diff_figure figure = {section, section->rows->pdata[i], criterion->measure};

        if (!isnan(tl_change_amount(tl_diff_change(figure))))
            g_array_append_val(figures, figure);
    }
    return figures;
}

/* A title as it stands inside a sentence. An abbreviation keeps its capitals. */
static char *in_lower_case(const char *title)
{
    char *text = g_strdup(title);

    if (text[0] && g_ascii_islower(text[1]))
        text[0] = g_ascii_tolower(text[0]);
    return text;
}

char *tl_diff_figure_name(const struct tl_diff *diff, struct tl_diff_figure figure)
{
    const struct tl_subject *subject = figure.row->names.subjects[0];
    g_autofree char *measure =
        in_lower_case(tl_diff_measure_at(figure.section, figure.measure)->title);

    if (figure.section == diff->totals)
        return g_steal_pointer(&measure);
    if (figure.section == diff->requests) {
        bool is_one = figure.measure == TL_REQUESTS_MAX, is_span = subject->kind != TL_SUBJECT_FILE;

        return g_strdup_printf("the %s %s%s%s %s %s", measure, is_one ? "" : "of ",
                               is_span ? "span" : "request", is_one ? "" : "s",
                               is_span ? "named" : "to", figure.row->label);
    }
    return g_strdup_printf("%s%s%s under \"%s\"", measure, subject ? " of " : "", figure.row->label,
                           figure.section->title);
}

bool tl_diff_figure_is_shown(const struct tl_diff *diff, struct tl_diff_figure figure)
{
    const struct tl_diff_section *section = figure.section;
    const struct tl_diff_measure *measure = tl_diff_measure_at(section, figure.measure);
    struct tl_subject *const *names = figure.row->names.subjects;

    /* Of a lock, its wait tells enough. */
    if (measure->detail || (section == diff->locks && figure.measure != TL_MEASURE_TIME))
        return false;
    /* Where rows differ in their units, as counters do, some have no figure in the leading one. */
    if (names[0] && section != diff->requests &&
        measure->unit != tl_diff_measure_at(section, section->lead)->unit &&
        !isnan(tl_change_amount(&figure.row->changes[section->lead])))
        return false;
    return !names[1] || measure->good != TL_GOOD_NEITHER;
}

/* The larger value over the smaller, if the figure went that way; else 0. */
static double factor_of(const struct tl_diff *diff, struct tl_diff_figure figure,
                        enum tl_verdict way)
{
    const struct tl_diff_measure *measure = tl_diff_measure_at(figure.section, figure.measure);
    const struct tl_change *change = tl_diff_change(figure);
    double gain = tl_change_amount(change) * measure->good;
    double least = fmin(change->median[TL_BEFORE], change->median[TL_AFTER]);

    if (!change->counts || !(way == TL_VERDICT_BETTER ? gain > 0 : gain < 0) ||
        !tl_diff_figure_is_shown(diff, figure))
        return 0;
    /* From nothing, any change is by an endless factor. */
    if (measure->statistic == TL_STATISTIC_AMOUNT)
        least = fmax(least, tl_diff_floor(diff, measure->unit));
    return 1 + fabs(gain) / fmax(least, DBL_MIN);
}

struct tl_diff_figure tl_diff_find_extreme(const struct tl_diff *diff, enum tl_verdict way)
{
    /* A time says more than a count does. */
    struct tl_diff_figure found[2] = {0};
    double largest[2] = {0};

    for (guint i = 0; i < diff->sections->len; i++) {
        const struct tl_diff_section *section = diff->sections->pdata[i];

        for (guint k = 0; k < section->rows->len; k++) {
            for (unsigned measure = 0; measure < section->measures->len; measure++) {
                struct tl_diff_figure figure = {section, section->rows->pdata[k], measure};
                bool is_time = tl_diff_measure_at(section, measure)->unit == TL_UNIT_NS;
                double factor = factor_of(diff, figure, way);

                if (factor > largest[is_time]) {
                    largest[is_time] = factor;
                    found[is_time] = figure;
                }
            }
        }
    }
    return found[found[true].row != NULL];
}
