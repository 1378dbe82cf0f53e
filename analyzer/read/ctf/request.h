/* What the decoding process is asked to read, and what it tells of its progress. */
#pragma once

#include "analyzer/read/traces/traces.h"
#include "record.h"

struct tl_decode_request {
    struct tl_traces *traces;
    const struct tl_decoding_row *rows;
    const char *stream_prefix; /* only stream files whose name starts with this are read */
    bool (*handler)(const struct tl_record *record, void *context); /* false ends the reading */
    void *context;
};

#define TL_WHOLE_TRACE UINT32_MAX

/* A call into babeltrace. */
struct tl_stream_place {
    uint32_t trace;
    uint32_t stream; /* TL_WHOLE_TRACE while the trace is being opened */
    uint64_t batch;
};

/* Shared with the parent, which reads it once the decoder has ended or gone silent. */
struct tl_merge_status {
    volatile struct tl_stream_place place;
    volatile uint64_t steps; /* grows for as long as the decoder gets on */
    volatile bool finished;
    volatile bool no_plugin;
    volatile bool gave_up_stream;
    volatile bool refused[]; /* by trace; no record is written if any is */
};
