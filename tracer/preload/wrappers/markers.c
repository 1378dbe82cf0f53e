/* The entry point of the marker API in threadlane/threadlane.h. */
#include "tracer/preload/base/real.h"
#include "tracer/preload/life/pausing.h"
#include "tracer/preload/tracking/marks.h"
#include "tracer/preload/tracking/objects.h"

#define THREADLANE_DISABLE /* only its numbers are wanted here */
#include <threadlane/threadlane.h>

/* A request that a later header added is ignored. */
TL_EXPORT void threadlane_request(int request, const volatile void *lock, const char *text)
{
    if (!tl_enter(TL_CALLER))
        return;
    text = text ? text : "";
    tl_self.has_span_edge = true;
    switch (request) {
    case THREADLANE_MARK_:
        tl_marks_add(text);
        break;
    case THREADLANE_SPAN_BEGIN_:
        tl_marks_begin_span(text);
        break;
    case THREADLANE_SPAN_END_:
        tl_marks_end_span();
        break;
    case THREADLANE_PAUSE_:
    case THREADLANE_RESUME_:
        tl_pause_process(request == THREADLANE_PAUSE_);
        break;
    case THREADLANE_PAUSE_THREAD_:
    case THREADLANE_RESUME_THREAD_:
        tl_pause_thread(request == THREADLANE_PAUSE_THREAD_);
        break;
    case THREADLANE_NAME_LOCK_:
        if (lock && *text)
            tl_object_label(lock, text);
        break;
    default:
        break;
    }
    tl_leave();
}
