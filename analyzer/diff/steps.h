/* The steps of tl_diff_finish, and the readings that they start from. */
#pragma once

#include <threadlane/analyzer/diff.h>

struct tl_diff_reading {
    enum tl_side side;
    unsigned run, measure;
    double value;
    double low, high; /* of a percentile, its interval within the run; else `value` */
};

/* tl_diff_read, for a figure with an interval. */
void tl_diff_read_within(const struct tl_diff *diff, struct tl_diff_row *row, unsigned measure,
                         double value, double low, double high);

void tl_diff_section_destroy(void *section);

/* Joins the rows of matched subjects, works out their changes, and orders them. */
void tl_diff_compare_section(const struct tl_diff *diff, struct tl_diff_section *section);
/* Of the rows that people get, the one that changed most in that way; or no figure. */
struct tl_diff_figure tl_diff_find_extreme(const struct tl_diff *diff, enum tl_verdict way);
/* Sets the verdict, its sentence and the notes. */
void tl_diff_conclude(struct tl_diff *diff);
void tl_diff_warn(struct tl_diff *diff);
/* Whether it lost events, or misses something that another run of the comparison has. */
bool tl_diff_run_lacks_data(const struct tl_diff *diff, const struct tl_diff_run *run);
