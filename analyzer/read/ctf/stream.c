#include "stream.h"

#define NS_PER_SECOND 1000000000

/* The record being written. The decoding process has one thread. */
static union {
    struct tl_record record;
    char room[TL_MAX_DECODED_BYTES];
} draft;

static void enqueue(struct tl_stream *stream)
{
    draft.record.time_ns = stream->time_ns;
    draft.record.trace = stream->place.trace;
    draft.record.stream = MIN(stream->place.stream, (1U << 12) - 1);
    draft.record.cpu = stream->cpu;
    g_byte_array_append(stream->queue, (const uint8_t *)&draft, draft.record.size);
}

/* The clock's own reading: each trace estimates its offset from the epoch a little differently. */
static int64_t to_ns(const struct tl_stream *stream, const bt_clock_snapshot *snapshot)
{
    uint64_t value = bt_clock_snapshot_get_value(snapshot);

    if (stream->frequency != NS_PER_SECOND)
        value = MIN((long double)value * NS_PER_SECOND / stream->frequency, INT64_MAX / 2);
    return MIN(value, INT64_MAX / 2);
}

static void put_environment(const bt_trace *trace, unsigned field, const char *key)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, key);
    const char *text = value && bt_value_is_string(value) ? bt_value_string_get(value) : "";

    tl_record_put_text(&draft.record, field, text, strlen(text));
}

/* Returns whether the stream is one of those wanted. */
static bool begin_stream(struct tl_stream *stream, const bt_stream *ctf)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(ctf);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(ctf));

    stream->name = g_path_get_basename(bt_stream_get_name(ctf) ? bt_stream_get_name(ctf) : "");
    if (!clock || !g_str_has_prefix(stream->name, stream->request->stream_prefix))
        return false;
    stream->frequency = bt_clock_class_get_frequency(clock);

    uint64_t clock_id = 0;

    if (bt_clock_class_get_uuid(clock))
        memcpy(&clock_id, bt_clock_class_get_uuid(clock), sizeof(clock_id));
    tl_record_start(&draft.record, TL_NOTICE_STREAM, 4);
    put_environment(trace, 0, "hostname");
    put_environment(trace, 1, "domain");
    put_environment(trace, 2, "kernel_release");
    tl_record_put_number(&draft.record, 3, clock_id);
    enqueue(stream);
    return true;
}

static void begin_packet(struct tl_stream *stream, const bt_packet *packet)
{
    const bt_field *context = bt_packet_borrow_context_field_const(packet);
    const bt_field *cpu =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;

    if (cpu &&
        bt_field_class_type_is(bt_field_get_class_type(cpu), BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        stream->cpu = MIN(bt_field_integer_unsigned_get_value(cpu), INT32_MAX);
}

static void end_packet(struct tl_stream *stream, const bt_message *message)
{
    const bt_stream *ctf =
        bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(message));

    if (bt_stream_class_packets_have_end_default_clock_snapshot(bt_stream_borrow_class_const(ctf)))
        stream->packet_end_ns =
            to_ns(stream, bt_message_packet_end_borrow_default_clock_snapshot_const(message));
}

static void add_event(struct tl_stream *stream, const bt_message *message)
{
    int64_t time_ns = to_ns(stream, bt_message_event_borrow_default_clock_snapshot_const(message));

    if (time_ns < stream->time_ns)
        stream->fault = TL_STREAM_DISORDERED;
    else
        stream->time_ns = time_ns;
    if (tl_flatten(bt_message_event_borrow_event_const(message), stream->request->rows,
                   stream->plans, &draft.record))
        enqueue(stream);
}

static void add_discarded(struct tl_stream *stream, const bt_clock_snapshot *begin,
                          const bt_clock_snapshot *end, uint64_t count)
{
    tl_record_start(&draft.record, TL_NOTICE_DISCARDED, 3);
    tl_record_put_number(&draft.record, 0, begin ? to_ns(stream, begin) : stream->time_ns);
    tl_record_put_number(&draft.record, 1, end ? to_ns(stream, end) : stream->time_ns);
    tl_record_put_number(&draft.record, 2, count);
    enqueue(stream);
}

static void add_discarded_events(struct tl_stream *stream, const bt_message *message)
{
    bool timed = bt_stream_class_discarded_events_have_default_clock_snapshots(
        bt_stream_borrow_class_const(bt_message_discarded_events_borrow_stream_const(message)));
    uint64_t count;

    if (bt_message_discarded_events_get_count(message, &count) !=
            BT_PROPERTY_AVAILABILITY_AVAILABLE ||
        count > INT64_MAX)
        count = 0;
    add_discarded(
        stream,
        timed ? bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message)
              : NULL,
        timed ? bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message) : NULL,
        count);
}

static void add_discarded_packets(struct tl_stream *stream, const bt_message *message)
{
    bool timed = bt_stream_class_discarded_packets_have_default_clock_snapshots(
        bt_stream_borrow_class_const(bt_message_discarded_packets_borrow_stream_const(message)));

    add_discarded(
        stream,
        timed ? bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message)
              : NULL,
        timed ? bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message)
              : NULL,
        0);
}

/* Returns whether to go on with the stream. */
static bool take_message(struct tl_stream *stream, const bt_message *message)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        add_event(stream, message);
        return true;
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return begin_stream(stream, bt_message_stream_beginning_borrow_stream_const(message));
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        begin_packet(stream, bt_message_packet_beginning_borrow_packet_const(message));
        return true;
    case BT_MESSAGE_TYPE_PACKET_END:
        end_packet(stream, message);
        return true;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        add_discarded_events(stream, message);
        return true;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        add_discarded_packets(stream, message);
        return true;
    default:
        return true;
    }
}

static void end_stream(struct tl_stream *stream)
{
    const char *name = stream->name ? stream->name : "";

    tl_record_start(&draft.record, TL_NOTICE_STREAM_END, 3);
    tl_record_put_text(&draft.record, 0, name, strlen(name));
    tl_record_put_number(&draft.record, 1, stream->packet_end_ns);
    tl_record_put_number(&draft.record, 2, stream->fault);
    enqueue(stream);
}

/* Returns whether more may follow. */
static bool decode_batch(struct tl_stream *stream)
{
    bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR;
    bt_message_array_const messages;
    uint64_t count;
    bool wanted = true;

    stream->status->place = stream->place;
    stream->status->steps++;
    if (stream->iterator && stream->place.batch++ < stream->fatal_batch)
        status = bt_message_iterator_next(stream->iterator, &messages, &count);
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
        if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
            stream->fault = TL_STREAM_UNDECODABLE;
            stream->status->gave_up_stream = true;
        }
        bt_current_thread_clear_error();
        end_stream(stream);
        return false;
    }
    for (uint64_t i = 0; i < count; i++) {
        wanted = wanted && take_message(stream, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    return wanted;
}

void tl_stream_refill(struct tl_stream *stream, size_t bytes)
{
    g_byte_array_set_size(stream->queue, 0);
    stream->head = 0;
    while (stream->queue->len < bytes) {
        if (!decode_batch(stream)) {
            BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(stream->iterator);
            return;
        }
    }
}
