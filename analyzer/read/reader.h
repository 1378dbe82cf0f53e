/* One pass over the traces: records in, events out. A dialect says what the records mean. */
#pragma once

#include <threadlane/analyzer/read.h>

#include "analyzer/read/ctf/record.h"
#include "analyzer/read/traces/traces.h"
#include "analyzer/symbols/symbols.h"

struct tl_dialect {
    const struct tl_decoding_row *rows;
    /* Gets each enum tl_notice but for discarded events, which are the same everywhere. */
    void (*notice)(struct tl_reader *reader, const struct tl_record *record);
    /* The loss that discarded events of a trace stand for: sets its `source` and `pid`. */
    void (*attribute_loss)(struct tl_reader *reader, uint32_t trace, struct tl_event *loss);
};

struct tl_reader {
    struct tl_traces *traces;
    struct tl_run *run;
    struct tl_symbols *symbols;
    const struct tl_read_options *options;
    tl_event_handler *handler;
    void *context;

    const struct tl_dialect *dialect;
    void *state;         /* the dialect's */
    int64_t time_ns;     /* of the latest record */
    int64_t restated_ns; /* the records of this instant repeat what is known; 0 for none */
    uint64_t records;
    bool stop; /* set by the dialect to end the pass early */
};

/* Reads the stream files whose names start with a prefix. */
bool tl_reader_run(struct tl_reader *reader, const char *stream_prefix, GError **error);

static inline void tl_reader_emit(const struct tl_reader *reader, const struct tl_event *event)
{
    reader->handler(event, reader->context);
}

tl_event_handler tl_ignore_event;

/* The events of our own recordings, and of anybody's LTTng session. */
bool tl_read_recorded(struct tl_reader *reader, GError **error);
bool tl_read_foreign(struct tl_reader *reader, GError **error);

/* Resolves every address of a recording, and delivers nothing. */
bool tl_resolve_recorded(struct tl_reader *reader, GError **error);
