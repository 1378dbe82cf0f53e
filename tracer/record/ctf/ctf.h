/*
 * Writes the recorder's CTF 1.8 trace.
 *
 * An event class is declared in the metadata when it is first used, so each source keeps its own.
 * The files hold only whole declarations and whole packets, even after a failed write. From such a
 * failure on, that file's events are dropped.
 */
#pragma once

#include "tracer/shared/records.h"

#include <glib.h>

/* Streams from 0 up belong to the core of that number. */
enum {
    TL_STREAM_DEFINITIONS = -3,
    TL_STREAM_SHARED = -2, /* what was found in the memory shared with the wrappers */
    TL_STREAM_POLLED = -1, /* what the recorder read for itself, at the time of reading */
};

/* Where an event goes. A time before the stream's last one is moved up to it. */
struct tl_place {
    int stream;
    int64_t time_ns;
};

struct tl_ctf_class {
    const char *name;
    const struct tl_record_field *fields;
    size_t field_count;
};

#define TL_CTF_FIELD(type, name) {#name, TL_RECORD_FIELD_##type},
/* Defines `variable` from a list in the manner of TL_FIELDS_wait. */
#define TL_CTF_CLASS(variable, event_name, FIELDS)                                    \
    static const struct tl_record_field variable##_fields[] = {FIELDS(TL_CTF_FIELD)}; \
    static const struct tl_ctf_class variable = {event_name, variable##_fields,       \
                                                 G_N_ELEMENTS(variable##_fields)}

union tl_ctf_value {
    int64_t number;
    const char *text;
};

#define TL_CTF_VALUES(...) ((const union tl_ctf_value[]){__VA_ARGS__})

struct tl_ctf;

/* Makes `folder`. */
struct tl_ctf *tl_ctf_create(const char *folder, int cpu_count, GError **error);
/* Does not flush. */
void tl_ctf_destroy(struct tl_ctf *ctf);

/* One value for each field, all of which are numbers or text. */
void tl_ctf_write(struct tl_ctf *ctf, struct tl_place place, const struct tl_ctf_class *class,
                  const union tl_ctf_value *values);
/* An event that the wrappers also write, from its `struct tl_NAME_record`, or already encoded. */
void tl_ctf_write_record(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                         const void *record);
void tl_ctf_write_encoded(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                          const uint8_t *payload, size_t size);

/* Ends every open packet, so that it survives the recorder. */
void tl_ctf_flush(struct tl_ctf *ctf);
/* The errno of the first failed write, or 0. */
int tl_ctf_error(const struct tl_ctf *ctf);
/* The time of the first event that could not be written, or INT64_MAX. */
int64_t tl_ctf_whole_until_ns(const struct tl_ctf *ctf);
