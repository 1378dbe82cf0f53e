#include "marks.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"

#include <string.h>

#define MAX_UNWRITTEN_SPANS 16
#define MAX_TIMED_DEPTH 8

struct unwritten_span {
    uint64_t begin_ns;
    char name[TL_MAX_TEXT_BYTES + 1];
};

/* The innermost open spans, where they began in this pause. One that also ends in it is dropped. */
static __thread struct unwritten_span *unwritten;
static __thread unsigned unwritten_count;

/* When the outermost open spans began. A span is a request, whose length the recorder watches. */
static __thread uint64_t begins_ns[MAX_TIMED_DEPTH];
static __thread unsigned depth;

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

void tl_marks_add(const char *name)
{
    uint64_t now_ns = tl_now_ns();
    if (tl_is_collecting())
        write_span(name, now_ns, now_ns);
}

void tl_marks_begin_span(const char *name)
{
    uint64_t now_ns = tl_now_ns();
    if (depth++ < MAX_TIMED_DEPTH)
        begins_ns[depth - 1] = now_ns;
    if (!tl_is_collecting() && !unwritten)
        unwritten = tl_arena_borrow(MAX_UNWRITTEN_SPANS * sizeof *unwritten);
    if (tl_is_collecting() || !unwritten) {
        write_span(name, now_ns, 0);
        return;
    }
    if (unwritten_count == MAX_UNWRITTEN_SPANS)
        tl_marks_write_open_spans();
    struct unwritten_span *span = &unwritten[unwritten_count++];
    *(char *)mempcpy(span->name, name, strnlen(name, TL_MAX_TEXT_BYTES)) = '\0';
    span->begin_ns = now_ns;
}

void tl_marks_end_span(void)
{
    uint64_t now_ns = tl_now_ns();
    if (depth > 0 && --depth < MAX_TIMED_DEPTH && tl_is_collecting())
        tl_slot_requests_note_length(&tl_self.slot->requests, now_ns - begins_ns[depth]);
    if (unwritten_count > 0)
        unwritten_count--;
    else
        TL_EMIT(span_end, .tid = tl_self.tid, .end_ns = now_ns, .kind = TL_SPAN_MARK);
}
