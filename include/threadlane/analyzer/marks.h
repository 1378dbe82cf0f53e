/* The marks and spans of the marker API and of `threadlane control`. */
#pragma once

#include <threadlane/analyzer/results.h>

/* What `--from` and `--to` write before a mark's name. */
#define TL_MARK_PREFIX "mark:"

enum tl_mark_edge {
    TL_MARK_BEGINNING,
    TL_MARK_END,
};

/* That edge of the first mark or span of this name where it lies after `after_ns`. */
bool tl_marks_find(const struct tl_model *model, const char *name, enum tl_mark_edge edge,
                   int64_t after_ns, int64_t *time_ns, GError **error);

struct tl_placed_mark {
    const struct tl_thread *thread; /* NULL for one on the whole run */
    struct tl_named_span span;      /* clipped to the range */
};

/* The spans of one name. Paused time is left out, as is a span inside another of its name. */
struct tl_span_total {
    const char *name;
    int64_t count, time_ns, median_ns, max_ns;
    int64_t state_ns[TL_STATE_COUNT];
};

struct tl_marks {
    GArray *rows;   /* struct tl_placed_mark: those of the selection, in order of beginning */
    GArray *totals; /* struct tl_span_total, longest first */
};

const struct tl_marks *tl_marks_of(struct tl_results *results);

/* Whether a span or a mark of any kind shows in the selection's range. */
bool tl_span_is_in_range(const struct tl_named_span *span, const struct tl_selection *selection);
