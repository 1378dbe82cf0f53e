/*
 * Up to millions of rows of integers, for page/sheets.js. Each column is stored by itself, as
 * zigzag varints, deflated, in base64.
 */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

/* An array of columns ends with one that has no name. */
struct tl_sheet_column {
    const char *name;
    bool delta; /* stored as the change from the row before */
};

struct tl_sheet;

struct tl_sheet *tl_sheet_create(const struct tl_sheet_column *columns);
/* Frees the sheet. */
json_object *tl_sheet_finish(struct tl_sheet *sheet);

#define TL_SHEET_ADD(sheet, ...)                          \
    tl_sheet_add((sheet), (const int64_t[]){__VA_ARGS__}, \
                 sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
void tl_sheet_add(struct tl_sheet *sheet, const int64_t *values, size_t count);

/*
 * A sheet of stretches of time, less the shortest ones if there are more than `max_rows`. Its
 * `shortestNs` is the least length that was kept, or 0 where all were. `fill` is called twice, and
 * adds a row only after tl_sheet_admits has said yes to it.
 */
typedef void tl_sheet_filler(struct tl_sheet *sheet, void *context);
json_object *tl_sheet_of_longest(const struct tl_sheet_column *columns, size_t max_rows,
                                 tl_sheet_filler *fill, void *context);
bool tl_sheet_admits(struct tl_sheet *sheet, int64_t length_ns);

/* The least of 1, 2, 5, 10, 20… that is at least `ns`. */
int64_t tl_round_up_ns(int64_t ns);
