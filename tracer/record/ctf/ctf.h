/*
 * Writes the recorder's CTF 1.8 trace.
 *
 * An event class is declared in the metadata when it is first used.
 * The files hold only whole declarations and whole packets, even after a failed write. From such a
 * failure on, that file's events are dropped.
 */
#pragma once

#include "tracer/shared/records.h"

#include <glib.h>

/* Streams from 0 up belong to the core of that number. */
enum {
    TL_STREAM_CLOSING =
        -4, /* what is unfinished at the end of a snapshot, and belongs to that alone */
    TL_STREAM_DEFINITIONS = -3,
    TL_STREAM_SHARED = -2, /* what was found in the memory shared with the wrappers */
    TL_STREAM_POLLED = -1, /* what the recorder read for itself, at the time of reading */
};

/* Where an event goes. A time before the stream's last one is moved up to it. */
struct tl_place {
    int stream;
    int64_t time_ns;
};

struct tl_ctf;

/* Makes `folder`. */
struct tl_ctf *tl_ctf_create(const char *folder, int cpu_count, GError **error);
/* Does not flush. */
void tl_ctf_destroy(struct tl_ctf *ctf);

#define TL_CTF_WRITE(ctf, place, name, ...) \
    tl_ctf_write_record(ctf, place, TL_RECORD_##name, &(struct tl_##name##_record){__VA_ARGS__})

/* An event from its `struct tl_NAME_record`, or already encoded. */
void tl_ctf_write_record(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                         const void *record);
void tl_ctf_write_encoded(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                          const uint8_t *payload, size_t size);

typedef void tl_ctf_interceptor(void *context, struct tl_place place, enum tl_record_type type,
                                const uint8_t *payload, size_t size);

/* Hands all events to a function from now on, unless it is NULL. That stores them with the next. */
void tl_ctf_intercept(struct tl_ctf *ctf, tl_ctf_interceptor *interceptor, void *context);
void tl_ctf_store(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                  const uint8_t *payload, size_t size);

/* Closes the streams' files, and returns their names and total size. Later events get new ones. */
GPtrArray *tl_ctf_end_part(struct tl_ctf *ctf, int64_t *bytes);
/* What has been written since, with the open packets. */
int64_t tl_ctf_part_bytes(const struct tl_ctf *ctf);
int64_t tl_ctf_latest_ns(const struct tl_ctf *ctf);
/* Makes a trace of the closed files in `folder`: adds the metadata and the last closing stream. */
bool tl_ctf_conclude(struct tl_ctf *ctf, const char *folder, GError **error);

/* Ends every open packet, so that it survives the recorder. */
void tl_ctf_flush(struct tl_ctf *ctf);
/* The errno of the first failed write, or 0. */
int tl_ctf_error(const struct tl_ctf *ctf);
/* The time of the first event that could not be written, or INT64_MAX. */
int64_t tl_ctf_whole_until_ns(const struct tl_ctf *ctf);
