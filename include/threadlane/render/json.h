/* Tables as JSON, written as they are walked, so that a lazy table's length costs no memory. */
#pragma once

#include <stdio.h>

#include <threadlane/render/table.h>

struct tl_json;
typedef struct tl_json tl_json;

struct tl_json *tl_json_create(FILE *out);
void tl_json_destroy(struct tl_json *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_json, tl_json_destroy)

/* Any bytes as a JSON string, or NULL as null. */
void tl_json_write_text(struct tl_json *json, const char *text);
/* An array with an object for each row. */
void tl_json_write_list(struct tl_json *json, struct tl_table *list);
void tl_json_write_record(struct tl_json *json, struct tl_table *record);
