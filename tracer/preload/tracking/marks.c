#include "marks.h"

#include "objects.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/base/real.h"
#include "tracer/preload/output/emit.h"

#define THREADLANE_DISABLE /* only its numbers are wanted here */
#include <threadlane/threadlane.h>

#include <string.h>

#define MAX_UNWRITTEN_SPANS 16

struct unwritten_span {
    uint64_t begin_ns;
    char name[TL_MAX_TEXT_BYTES + 1];
};

/* The innermost open spans, where they began in this pause. One that also ends in it is dropped. */
static __thread struct unwritten_span *unwritten;
static __thread unsigned unwritten_count;

static void write_span(const char *name, uint64_t begin_ns, uint64_t end_ns)
{
    TL_EMIT(span, .tid = tl_self.tid, .begin_ns = begin_ns, .end_ns = end_ns, .kind = TL_SPAN_MARK,
            .name = name);
}

void tl_marks_write_open_spans(void)
{
    for (unsigned i = 0; i < unwritten_count; i++)
        write_span(unwritten[i].name, unwritten[i].begin_ns, 0);
    unwritten_count = 0;
}

void tl_marks_forget(void)
{
    if (unwritten)
        tl_arena_give_back(unwritten, MAX_UNWRITTEN_SPANS * sizeof *unwritten);
    unwritten = NULL;
    unwritten_count = 0;
}

static void mark(const char *name)
{
    uint64_t now_ns = tl_now_ns();
    if (tl_is_collecting())
        write_span(name, now_ns, now_ns);
}

static void begin_span(const char *name)
{
    if (!tl_is_collecting() && !unwritten)
        unwritten = tl_arena_borrow(MAX_UNWRITTEN_SPANS * sizeof *unwritten);
    if (tl_is_collecting() || !unwritten) {
        write_span(name, tl_now_ns(), 0);
        return;
    }
    if (unwritten_count == MAX_UNWRITTEN_SPANS)
        tl_marks_write_open_spans();
    struct unwritten_span *span = &unwritten[unwritten_count++];
    *(char *)mempcpy(span->name, name, strnlen(name, TL_MAX_TEXT_BYTES)) = '\0';
    span->begin_ns = tl_now_ns();
}

static void end_span(void)
{
    if (unwritten_count > 0)
        unwritten_count--;
    else
        TL_EMIT(span_end, .tid = tl_self.tid, .end_ns = tl_now_ns(), .kind = TL_SPAN_MARK);
}

/* A request that a later header added is ignored. */
TL_EXPORT void threadlane_request(int request, const volatile void *lock, const char *text)
{
    if (!tl_enter(TL_CALLER))
        return;
    text = text ? text : "";
    tl_self.has_span_edge = true;
    switch (request) {
    case THREADLANE_MARK_:
        mark(text);
        break;
    case THREADLANE_SPAN_BEGIN_:
        begin_span(text);
        break;
    case THREADLANE_SPAN_END_:
        end_span();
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
