#include "views.h"

const struct tl_view *const tl_views[] = {
    &tl_recording_view,   &tl_findings_view,
    &tl_verdict_view,     &tl_threads_view,
    &tl_locks_view,       &tl_signals_view,
    &tl_blocked_view,     &tl_critical_path_view,
    &tl_cores_view,       &tl_placement_view,
    &tl_utilization_view, &tl_io_view,
    &tl_events_view,      NULL,
};
