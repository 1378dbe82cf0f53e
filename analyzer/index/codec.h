/*
 * A model or a result as bytes. Structures are copied as they lie in memory and their pointers
 * renumbered, so only the executable that wrote an index can read it. The rows are used where they
 * are mapped.
 */
#pragma once

#include <stdio.h>

#include <threadlane/analyzer/model.h>

#include "analyzer/model/layout.h"

/* `stamp` says what the model was made from. Returns false if the stream could not be written. */
bool tl_index_write(struct tl_model *model, const char *stamp, FILE *stream);

/* NULL if the file is cut or damaged, or has another stamp. */
struct tl_model *tl_index_read(GMappedFile *file, const char *stamp);

/* The same for a result, which links into the model's index and is stale with any other. */
bool tl_index_write_result(const struct tl_model *model, const struct tl_data_layout *layout,
                           const void *result, FILE *stream);
void *tl_index_read_result(const struct tl_model *model, const struct tl_data_layout *layout,
                           GMappedFile *file);
