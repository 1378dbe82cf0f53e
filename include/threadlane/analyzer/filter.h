/*
 * The part of a model that a report covers. Filters apply after blame and wake links, so a thread
 * that is left out can still be a holder. Durations are clipped to the range, and a wait counts
 * where it starts.
 */
#pragma once

#include <threadlane/analyzer/model.h>

/* As the user typed it. Any member may be NULL; lists are NULL-terminated ids or globs. */
struct tl_filter {
    const char *from, *to;
    const char *const *threads;   /* tid, id, name or role */
    const char *const *processes; /* pid or name */
    const char *const *locks;     /* id or name of a family, or the name of an instance */
    const char *const *modules;   /* keeps the waits whose stack passes through one */
    const char *const *functions; /* likewise; both also choose samples */
    const char *min_percent;
};

struct tl_selection {
    const struct tl_model *model;
    int64_t from_ns, to_ns;
    GArray *pauses;       /* struct tl_pause: when no chosen thread was collected; or NULL */
    int64_t collected_ns; /* the range less those: what shares and rates are of */
    bool timed;           /* the range is less than the whole run */
    GPtrArray *threads; /* struct tl_thread: those chosen and alive in the range, in model order */
    bool *has_thread;   /* by index */
    bool *has_object;   /* by index; NULL where no lock was named */
    bool *has_stack;    /* by index; NULL where no module or function was named */
    GStrv functions;    /* as named, or NULL */
    double min_share;   /* from 0 to 1: rows of a smaller share are noise */
};
typedef struct tl_selection tl_selection;

/* A NULL filter selects everything. A pattern that matches nothing is an error. */
struct tl_selection *tl_selection_create(const struct tl_model *model,
                                         const struct tl_filter *filter, GError **error);
void tl_selection_destroy(struct tl_selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_selection, tl_selection_destroy)

/* Whether it leaves nothing out. */
bool tl_selection_is_whole(const struct tl_selection *selection);

/* Whether the lock and module filters admit a call. `object` may be NULL. */
bool tl_selection_admits(const struct tl_selection *selection, const struct tl_object *object,
                         const struct tl_stack *stack);

/* Whether the function filter names it, or there is none. */
bool tl_selection_names_function(const struct tl_selection *selection, const char *function);

struct tl_selected_wait {
    const struct tl_thread *thread;
    uint32_t index; /* among the thread's waits */
    struct tl_wait wait;
    int64_t from_ns, to_ns; /* the wait, clipped to the range */
    bool starts_inside;
};

/* Walks the selected waits, thread by thread. Start with `{.selection = selection}`. */
struct tl_wait_cursor {
    const struct tl_selection *selection;
    uint32_t kinds; /* a set to keep to, or 0 */
    uint32_t thread, next;
    bool placed;
};

bool tl_wait_next(struct tl_wait_cursor *cursor, struct tl_selected_wait *selected);

/* Reads a time with its unit: "1.5s", "200ms", "30us", "7ns" or "2m". */
bool tl_parse_duration(const char *text, int64_t *duration_ns, GError **error);
