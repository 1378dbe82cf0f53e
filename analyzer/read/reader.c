#include "reader.h"

#include <math.h>

#include "ctf/decode.h"

#define RECORDS_PER_PROGRESS 65536

static void store_number(void *member, size_t size, uint64_t value)
{
    if (size == sizeof(uint64_t))
        *(uint64_t *)member = value;
    else if (size == sizeof(uint32_t))
        *(uint32_t *)member = value;
    else
        *(bool *)member = value != 0;
}

static void fill_event(const struct tl_decoding_row *row, const struct tl_record *record,
                       struct tl_event *event)
{
    for (unsigned i = 0; i < TL_MAX_FIELDS && row->fields[i].name; i++) {
        const struct tl_decoded_field *field = &row->fields[i];
        void *member = (char *)event + field->offset;

        if (field->size == 0)
            continue;
        if (field->type == TL_FIELD_TEXT)
            *(const char **)member = tl_record_text(record, i);
        else
            store_number(member, field->size, record->values[i]);
    }
}

static void note_fault(struct tl_reader *reader, const struct tl_record *record)
{
    const struct tl_trace *trace = tl_traces_at(reader->traces, record->trace);
    g_autofree char *label = g_build_filename(tl_traces_at(reader->traces, trace->original)->label,
                                              tl_record_text(record, 0), NULL);

    if (record->values[2] == TL_STREAM_DISORDERED)
        tl_run_add_missing(reader->run,
                           "Time runs backwards in %s, so some of its events are placed late.",
                           label);
    else if (record->values[2] == TL_STREAM_UNDECODABLE)
        tl_run_add_missing(
            reader->run,
            "%s is damaged, or its metadata is: it was read only up to the first fault.",
            *label ? label : "A stream");
}

static void take_notice(struct tl_reader *reader, const struct tl_record *record)
{
    if (record->row == TL_NOTICE_DISCARDED) {
        struct tl_event loss = {
            .type = TL_EVENT_LOSS,
            .time_ns = reader->time_ns,
            .cpu = record->cpu,
            .loss = {.begin_ns = record->values[0],
                     .end_ns = MAX(record->values[0], record->values[1]),
                     .count = record->values[2]},
        };

        reader->dialect->attribute_loss(reader, record->trace, &loss);
        tl_reader_emit(reader, &loss);
        return;
    }
    if (record->row == TL_NOTICE_STREAM_END)
        note_fault(reader, record);
    reader->dialect->notice(reader, record);
}

static void show_progress(const struct tl_reader *reader)
{
    const struct tl_run *run = reader->run;
    double done =
        run->end_ns > run->start_ns
            ? CLAMP((double)(reader->time_ns - run->start_ns) / (run->end_ns - run->start_ns), 0, 1)
            : NAN;

    if (reader->options->progress)
        reader->options->progress(done, reader->options->progress_context);
}

static bool take_record(const struct tl_record *record, void *context)
{
    struct tl_reader *reader = context;

    if (record->row >= TL_NOTICE_STREAM) {
        take_notice(reader, record);
        return !reader->stop;
    }

    /* A recorder that was killed may have left a part that it had dropped. */
    if ((reader->restated_ns && record->time_ns == reader->restated_ns) ||
        (reader->run->is_window && record->time_ns < reader->run->start_ns))
        return true;

    const struct tl_decoding_row *row = &reader->dialect->rows[record->row];
    struct tl_event event;

    memset(&event, 0, sizeof(event));
    event.type = row->type;
    event.time_ns = reader->time_ns = record->time_ns;
    event.cpu = record->cpu;
    fill_event(row, record, &event);
    if (row->translate)
        row->translate(reader, record, &event);
    else
        tl_reader_emit(reader, &event);
    if (++reader->records % RECORDS_PER_PROGRESS == 0)
        show_progress(reader);
    return !reader->stop;
}

bool tl_reader_run(struct tl_reader *reader, const char *stream_prefix, GError **error)
{
    struct tl_decode_request request = {reader->traces, reader->dialect->rows, stream_prefix,
                                        take_record, reader};

    reader->time_ns = reader->run->start_ns;
    reader->restated_ns = 0;
    reader->records = 0;
    reader->stop = false;
    return tl_decode(&request, reader->run, error);
}

void tl_ignore_event(const struct tl_event *event G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}
