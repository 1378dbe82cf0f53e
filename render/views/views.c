#include "views.h"

const struct tl_view *const tl_views[] = {
    &tl_recording_view, &tl_threads_view, &tl_locks_view, &tl_signals_view, &tl_events_view, NULL,
};
