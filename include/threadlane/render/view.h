/*
 * A view turns one analysis into one table. A file that defines a view, and its row in
 * render/views/views.c, give it `report --view` in every format and its section in the JSON.
 */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/render/page.h>

struct tl_view {
    const char *name;    /* after --view; views of one name appear together */
    const char *key;     /* of its section in JSON */
    const char *title;   /* its heading */
    const char *summary; /* its line in --help; NULL for a later view of the same name */
    bool record;         /* its table is one row, and its section an object */
    bool on_request;     /* too long for a report that does not name it */
    bool sampled;        /* it is made of the samples */
    bool untimed;        /* its figures have no instants, so --from and --to rule it out */
    bool rows_asked_for; /* a row that it lacks was not recorded, and so is not 0 */
    /* Lists come worst first. NULL where the recording cannot support the view. */
    struct tl_table *(*build)(struct tl_results *results);
    /* How many rows people get by default, where the rest say little. May be NULL. */
    size_t (*telling_rows)(struct tl_results *results);
    /* Why `build` may give NULL, and what to do about it: "it needs scheduler data". */
    const char *needs;
    /* Its few lines of the default report, heading included. May be NULL, or write nothing. */
    void (*summarize)(struct tl_page *page, struct tl_results *results);
};

/* Its table, without the rows that the selection takes for noise. */
struct tl_table *tl_view_build(const struct tl_view *view, struct tl_results *results);

/* In the order of a report; NULL-terminated. */
extern const struct tl_view *const tl_views[];
