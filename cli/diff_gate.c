#include "diff_gate.h"

#include "commands.h"
#include "usage.h"

#include <math.h>
#include <threadlane/analyzer/units.h>

#define EXIT_REGRESSION 3

struct limit {
    const struct tl_diff_criterion *criterion;
    double share;
    bool is_named; /* by --fail-on, so that it is an error if it cannot be tested */
};

/* NAN for anything but a percentage. */
static double parse_share(const char *text)
{
    char *end = NULL;
    double share = g_ascii_strtod(text, &end) / 100;

    return end != text && (!*end || g_str_equal(end, "%")) && isfinite(share) && share >= 0 ? share
                                                                                            : NAN;
}

static bool add_limit(GArray *limits, const char *name, struct limit limit, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct tl_diff_criterion *each = tl_diff_criteria; each->name; each++)
        g_ptr_array_add(names, (void *)each->name);
    g_ptr_array_add(names, NULL);

    int place = tl_cli_choose("--fail-on measure", name, (const char *const *)names->pdata, error);

    if (place < 0)
        return false;
    limit.criterion = &tl_diff_criteria[place];
    g_array_append_val(limits, limit);
    return true;
}

GArray *tl_gate_parse(const char *fail_above, char *const *fail_on, GError **error)
{
    g_autoptr(GArray) limits = g_array_new(false, false, sizeof(struct limit));

    if (fail_above) {
        struct limit limit = {.share = parse_share(fail_above)};

        if (isnan(limit.share)) {
            g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                        "--fail-above takes a percentage, such as 10, not '%s'", fail_above);
            return NULL;
        }
        add_limit(limits, "wall", limit, NULL);
        add_limit(limits, "lock-wait", limit, NULL);
    }
    for (char *const *text = fail_on; text && *text; text++) {
        g_auto(GStrv) parts = g_strsplit(*text, "=", 2);
        struct limit limit = {.share = parts[0] && parts[1] ? parse_share(parts[1]) : NAN,
                              .is_named = true};

        if (isnan(limit.share)) {
            g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                        "--fail-on takes a measure and a percentage, such as request-p99=20, "
                        "not '%s'",
                        *text);
            return NULL;
        }
        if (!add_limit(limits, parts[0], limit, error))
            return NULL;
    }
    return g_steal_pointer(&limits);
}

static bool is_wall_time(const struct limit *limit)
{
    return !limit->criterion->of_requests && limit->criterion->measure == TL_TOTAL_DURATION;
}

static bool has_regressed(const struct tl_diff *diff, const struct limit *limit,
                          struct tl_diff_figure figure)
{
    const struct tl_change *change = tl_diff_change(figure);
    bool is_slight = change->verdict == TL_VERDICT_SAME;

    if (!tl_change_rose_by(change, limit->share) || (is_slight && !limit->is_named))
        return false;

    g_autofree char *name = tl_diff_figure_name(diff, figure);

    tl_cli_warn("%s rose from %s to %s, by more than %g%%%s", name,
                tl_figure_duration(llround(change->median[TL_BEFORE])).text,
                tl_figure_duration(llround(change->median[TL_AFTER])).text, 100 * limit->share,
                change->counts ? ""
                : is_slight    ? ", but by less than a change that counts, so it passes"
                : diff->lacks_data[TL_BEFORE] && !is_wall_time(limit) &&
                        !limit->criterion->of_requests
                    ? ", but data are missing before, so it passes"
                    : ", but within the noise, so it passes; record more runs");
    return change->counts;
}

static int apply_limit(const struct tl_diff *diff, const struct limit *limit)
{
    g_autoptr(GArray) figures = tl_diff_figures_of(diff, limit->criterion);
    const char *option = limit->is_named ? "--fail-on" : "--fail-above";
    int status = TL_EXIT_OK;

    if (!figures->len) {
        tl_cli_warn("%s cannot test %s: %s", option, limit->criterion->name,
                    limit->criterion->of_requests
                        ? "no requests have that figure on both sides; see 'report --view requests'"
                        : "it was not recorded on both sides");
        return limit->is_named ? TL_EXIT_ERROR : TL_EXIT_OK;
    }
    if (diff->lacks_data[TL_AFTER] && !is_wall_time(limit))
        tl_cli_warn("%s may miss a rise of %s, since data are missing", option,
                    limit->criterion->name);
    for (guint i = 0; i < figures->len; i++) {
        if (has_regressed(diff, limit, g_array_index(figures, struct tl_diff_figure, i)))
            status = EXIT_REGRESSION;
    }
    return status;
}

int tl_gate_apply(const GArray *limits, const struct tl_diff *diff)
{
    int status = TL_EXIT_OK;

    if (limits->len && diff->breakage) {
        tl_cli_warn("%s", diff->breakage);
        status = EXIT_REGRESSION;
    }
    for (guint i = 0; i < limits->len; i++) {
        int own = apply_limit(diff, &g_array_index(limits, struct limit, i));

        status = MAX(status, own);
    }
    return status;
}
