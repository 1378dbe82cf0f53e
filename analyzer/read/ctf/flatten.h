/* Writes records: babeltrace's events by their table rows, and notices by hand. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "record.h"

/* No record is larger. */
#define TL_MAX_DECODED_BYTES (sizeof(struct tl_record) + TL_MAX_FIELDS * (TL_MAX_DECODED_TEXT + 16))

/* The record has room for TL_MAX_DECODED_BYTES. Its time, trace and core are left to the caller. */
void tl_record_start(struct tl_record *record, uint16_t row, unsigned field_count);
void tl_record_put_number(struct tl_record *record, unsigned field, uint64_t value);
void tl_record_put_text(struct tl_record *record, unsigned field, const char *text, size_t length);

/* Remembers, for each event class of one trace, its row and where the row's fields are. */
struct tl_plans *tl_plans_create(void);
void tl_plans_destroy(struct tl_plans *plans);

/* False for an event that no row names. */
bool tl_flatten(const bt_event *event, const struct tl_decoding_row *rows, struct tl_plans *plans,
                struct tl_record *record);
