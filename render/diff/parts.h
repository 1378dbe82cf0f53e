/* What the formats of a comparison share. */
#pragma once

#include <threadlane/render/diff.h>

/* struct tl_diff_section, in the order of a report. */
GPtrArray *tl_diff_ordered_sections(const struct tl_diff *diff);

/* How changes are judged, in a sentence or two. */
char *tl_diff_describe_method(const struct tl_diff *diff);
/* "before.threadlane, the median of 5 runs". */
char *tl_diff_describe_side(const struct tl_diff *diff, enum tl_side side);

/* Whether a row has a time that is large enough to change noticeably. */
bool tl_diff_is_large(const struct tl_diff *diff, const struct tl_change *change);

void tl_diff_write_json(FILE *out, const struct tl_diff *diff);
void tl_diff_write_csv(FILE *out, const struct tl_diff *diff);

/* A lane for each thread, or each role, of the two runs, with like lanes next to each other. */
void tl_diff_draw_lanes(struct tl_chart *chart, const struct tl_diff *diff,
                        struct tl_results *const runs[TL_SIDES], unsigned max_lanes);

extern const char *const tl_diff_side_names[TL_SIDES];
/* The part of the picture that gives each lock's wait, by itself. NULL if no lock has any. */
struct tl_chart *tl_diff_draw_locks(const struct tl_diff *diff, int width);
