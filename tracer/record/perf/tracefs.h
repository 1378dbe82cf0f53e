/* The ids and layouts of kernel tracepoints, which differ from kernel to kernel. */
#pragma once

#include "perf.h"

#define TL_TRACEPOINT_MAX_FIELDS 8

/* In a hit's `common_flags`: a hard, soft or non-maskable one. */
#define TL_TRACEPOINT_IN_INTERRUPT 0x58
#define TL_TRACEFS_NEEDS \
    "kernel tracepoints need root (use sudo, with --user) and /sys/kernel/tracing"

struct tep_handle;

/* Where tracefs can be read, or NULL. */
const char *tl_tracefs_root(void);
/* Adds the format of a tracepoint, named as below, to those of libtraceevent's `formats`. */
struct tep_event *tl_tracepoint_parse(struct tep_handle *formats, const char *name, GError **error);

struct tl_tracepoint {
    uint16_t id;
    struct {
        unsigned offset, size;
    } fields[TL_TRACEPOINT_MAX_FIELDS];
};

/*
 * `name` is such as "sched/sched_switch", and `fields` is NULL-terminated. Where tracefs is not
 * mounted, it is read through a mount that is attached nowhere.
 */
bool tl_tracepoint_find(const char *name, const char *const *fields,
                        struct tl_tracepoint *tracepoint, GError **error);

/* The attributes that ask for each of its hits with their fields. */
struct perf_event_attr tl_tracepoint_attributes(const struct tl_tracepoint *tracepoint);

/* Opens it with those attributes, on the whole machine. */
bool tl_tracepoint_open(struct tl_perf *perf, const struct tl_tracepoint *tracepoint,
                        tl_perf_handler *handler, void *state, GError **error);

/* The fields in a sample with those attributes, or NULL if the record is anything else. */
const uint8_t *tl_tracepoint_match(const struct tl_tracepoint *tracepoint,
                                   const struct tl_perf_record *record);
/* `field` is a place in the list given to tl_tracepoint_find(). */
int64_t tl_tracepoint_number(const struct tl_tracepoint *tracepoint, const uint8_t *hit, int field);
const char *tl_tracepoint_text(const struct tl_tracepoint *tracepoint, const uint8_t *hit,
                               int field);
