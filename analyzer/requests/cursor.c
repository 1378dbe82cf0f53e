/* Finds the requests of a selection, and the waits that are no part of one. */
#include <threadlane/analyzer/requests.h>

#include <threadlane/analyzer/round_trips.h>

static bool admit(const struct tl_selection *selection, struct tl_selected_request *request)
{
    request->counts = request->end_ns <= selection->to_ns && !(request->flags & TL_TRIP_PARTIAL);
    return request->end_ns > selection->from_ns && request->begin_ns < selection->to_ns &&
           !tl_pauses_contain(request->thread->pauses, request->end_ns - 1);
}

static bool next_trip(struct tl_request_cursor *cursor, const struct tl_thread *thread,
                      struct tl_selected_request *request)
{
    int64_t last_end_ns = cursor->selection->to_ns + tl_thread_longest_round_trip_ns(thread);

    while (cursor->next_trip < tl_thread_round_trip_count(thread)) {
        struct tl_round_trip trip = tl_thread_round_trip(thread, cursor->next_trip++);
        const struct tl_family *listener = trip.listener->family;

        *request = (struct tl_selected_request){thread,        listener->name, listener,
                                                trip.begin_ns, trip.end_ns,    .flags = trip.flags};
        if (trip.end_ns > last_end_ns)
            cursor->next_trip = UINT32_MAX;
        else if (admit(cursor->selection, request))
            return true;
    }
    return false;
}

static bool is_outermost_of_its_name(struct tl_request_cursor *cursor,
                                     const struct tl_named_span *span)
{
    uint32_t depth = MIN(span->depth, TL_CURSOR_SPAN_DEPTH - 1);

    for (uint32_t i = 0; i <= depth; i++) {
        if (cursor->enclosing[i].name == span->name && cursor->enclosing[i].end_ns > span->begin_ns)
            return false;
    }
    cursor->enclosing[depth].name = span->name;
    cursor->enclosing[depth].end_ns = span->end_ns;
    return true;
}

static bool next_span(struct tl_request_cursor *cursor, const struct tl_thread *thread,
                      struct tl_selected_request *request)
{
    while (cursor->next_span < thread->span_count) {
        struct tl_named_span span = tl_thread_span(thread, cursor->next_span++);

        if (span.begin_ns >= cursor->selection->to_ns)
            return false;
        if (span.kind != TL_SPAN_MARK || span.end_ns == span.begin_ns ||
            !is_outermost_of_its_name(cursor, &span))
            continue;
        /* A span that was never ended lasts until its thread does. */
        *request = (struct tl_selected_request){
            thread,      span.name,
            NULL,        span.begin_ns,
            span.end_ns, .flags = span.end_ns == thread->end_ns ? TL_TRIP_PARTIAL : 0};
        if (admit(cursor->selection, request))
            return true;
    }
    return false;
}

bool tl_request_next(struct tl_request_cursor *cursor, struct tl_selected_request *request)
{
    const struct tl_selection *selection = cursor->selection;

    while (cursor->thread < selection->threads->len) {
        const struct tl_thread *thread = selection->threads->pdata[cursor->thread];

        if (!cursor->placed)
            cursor->next_trip = tl_thread_find_round_trip(thread, selection->from_ns);
        cursor->placed = true;
        if (next_trip(cursor, thread, request) || next_span(cursor, thread, request))
            return true;
        *cursor = (struct tl_request_cursor){selection, .thread = cursor->thread + 1};
    }
    return false;
}

static bool may_be_idle(const struct tl_wait *wait)
{
    enum tl_state state = tl_wait_kind_state(wait->kind);

    if (wait->kind == TL_WAIT_READ)
        return wait->object && wait->object->kind != TL_OBJECT_FILE;
    return state == TL_STATE_POLL || state == TL_STATE_SLEEP ||
           (state == TL_STATE_WAIT && wait->kind != TL_WAIT_BARRIER);
}

bool tl_wait_is_idle(const struct tl_thread *thread, const struct tl_wait *wait)
{
    if (!may_be_idle(wait))
        return false;

    uint32_t index = tl_thread_find_round_trip(thread, wait->begin_ns);

    if (index == tl_thread_round_trip_count(thread))
        return true;

    struct tl_round_trip trip = tl_thread_round_trip(thread, index);

    return trip.begin_ns > wait->begin_ns ||
           trip.flags & (TL_TRIP_SET_ASIDE | TL_TRIP_HANDED_OVER | TL_TRIP_UNPAIRED);
}
