#include "views.h"

const struct tl_chart_view *const tl_chart_views[] = {
    &tl_threads_chart,
    &tl_locks_chart,
    &tl_cores_chart,
    &tl_utilization_chart,
    &tl_io_chart,
    &tl_requests_chart,
    NULL,
};

static bool check_range(const char *option, int value, int least, int most, GError **error)
{
    if (value >= least && value <= most)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "%s must be from %d to %d, not %d", option, least,
                most, value);
    return false;
}

bool tl_chart_options_check(const struct tl_chart_options *options, GError **error)
{
    return check_range("--width", options->width, TL_CHART_MIN_WIDTH, TL_CHART_MAX_WIDTH, error) &&
           check_range("--lanes", options->max_lanes, 1, TL_CHART_MAX_LANES, error);
}

struct tl_chart *tl_chart_view_draw(const struct tl_chart_view *view, struct tl_results *results,
                                    const struct tl_chart_options *options, GError **error)
{
    const struct tl_run *run = results->model->run;

    if ((view->needs_scheduler && run->scheduler == TL_SCHEDULER_NONE) ||
        (view->needs_switches && !tl_run_saw_switches(run))) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "the %s view needs scheduler data, and this recording has none; "
                    "'threadlane doctor' tells how to get it",
                    view->name);
        return NULL;
    }

    struct tl_chart *chart = tl_chart_create(options->width);

    tl_chart_heading(chart, results->selection, view->subject);
    view->conclude(chart, results);
    tl_chart_warnings(chart, results->model);
    view->draw(chart, results, options);
    tl_chart_finish(chart);
    return chart;
}
