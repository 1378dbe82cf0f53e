#pragma once

#include <threadlane/analyzer/units.h>
#include <threadlane/render/chart_view.h>
#include <threadlane/render/swimlanes.h>

extern const struct tl_chart_view tl_threads_chart, tl_locks_chart, tl_cores_chart,
    tl_utilization_chart, tl_io_chart, tl_requests_chart;

/* A duration, or a dash where it was not measured. */
static inline struct tl_figure tl_chart_duration(int64_t duration_ns)
{
    return duration_ns == TL_UNMEASURED ? (struct tl_figure){"–"} : tl_figure_duration(duration_ns);
}

static inline struct tl_figure tl_chart_share(int64_t part, int64_t whole)
{
    return tl_figure_percent(whole > 0 ? (double)part / (double)whole : 0);
}
