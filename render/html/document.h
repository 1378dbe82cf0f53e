/* What the parts of a document share. The script reads its data from blocks of JSON. */
#pragma once

#include "pool.h"

#include <threadlane/render/html.h>

/* The rows of a list, or of a whole tree, that a page holds. */
#define TL_HTML_MAX_ROWS 10000

struct tl_html {
    FILE *out;
    const char *entry; /* the module under page/ that runs when the file has loaded */
    struct tl_page_pool stacks;
};

/* Copies a file under page/ into the document. */
void tl_html_asset(struct tl_html *html, const char *name);
/* Writes a block for the script to find under `name`, and frees `data`. */
void tl_html_data(struct tl_html *html, const char *name, json_object *data);

/* A table as page/tables/data.js reads it, with at most `max_rows` of its rows. */
json_object *tl_html_describe_table(struct tl_html *html, struct tl_table *table, bool record,
                                    size_t max_rows);
/* Empties `html->stacks`. */
json_object *tl_html_describe_stacks(struct tl_html *html);
