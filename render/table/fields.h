/* A table's columns as flat formats see them: each record is spread over fields of its own. */
#pragma once

#include <threadlane/render/table.h>

#define TL_MAX_RECORD_DEPTH 4

struct tl_field {
    const struct tl_column *column;
    char *key;      /* with those of its records: "states.lock" */
    unsigned flags; /* with those of its records */
    unsigned depth;
    unsigned path[TL_MAX_RECORD_DEPTH]; /* its column's place in the row, and in each record */
};

/* An array of struct tl_field, without those that have one of `unwanted_flags`. */
GArray *tl_fields_create(const struct tl_column *columns, unsigned unwanted_flags);

const struct tl_field *tl_fields_at(const GArray *fields, size_t index);

struct tl_cell tl_field_cell(const struct tl_field *field, const struct tl_cell *row);

/* Whether its cells hold a list or the children of a tree. */
bool tl_field_is_nested(const struct tl_field *field);

/* The place of the TL_CHILDREN column, or -1 for a table that is no tree. */
int tl_children_column(const struct tl_column *columns);
