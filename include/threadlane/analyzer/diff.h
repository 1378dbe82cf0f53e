/*
 * Compares two sets of runs. Each run is reduced to readings as it is added, so only one need be in
 * memory. A reading is the value of a measure, for a row of a section, in one run; rows are named
 * by subjects, and finishing sums those whose subjects turn out to be the same.
 */
#pragma once

#include <threadlane/analyzer/subjects.h>

#define TL_DIFF_MAX_NAMES 4

enum tl_unit {
    TL_UNIT_NS,
    TL_UNIT_COUNT,
    TL_UNIT_BYTES,
    TL_UNIT_SHARE,
    TL_UNIT_NUMBER
};

/* An amount grows with the run. The other two describe single waits or requests. */
enum tl_statistic {
    TL_STATISTIC_AMOUNT,
    TL_STATISTIC_PERCENTILE,
    TL_STATISTIC_MAXIMUM,
};

struct tl_diff_measure {
    const char *key, *title;
    enum tl_unit unit;
    enum tl_direction good;
    bool built_in; /* tl_diff_add_run reads it */
    bool detail;   /* for programs, not for people */
    enum tl_statistic statistic;
};

/* What names a row, outermost first: a lock, then a function that waited for it. */
struct tl_diff_names {
    struct tl_subject *subjects[TL_DIFF_MAX_NAMES]; /* the unused ones are NULL */
};

struct tl_diff_row {
    struct tl_diff_names names;
    GArray *readings;
    /* Once finished. */
    char *name;                /* as the earlier runs have it, if they do */
    char *label;               /* the same, with "old → new" where a name changed */
    unsigned runs[TL_SIDES];   /* that have the row */
    struct tl_change *changes; /* one for each measure */
};

struct tl_diff_section {
    const char *key, *title;
    GArray *measures; /* struct tl_diff_measure */
    unsigned lead;    /* the measure that orders the rows: the first time, if there is one */
    GPtrArray *rows;  /* struct tl_diff_row; once finished, the largest change first */
    GHashTable *rows_by_names;
    GArray *runs[TL_SIDES]; /* unsigned: the numbers of those that have the section */
    /* Or NULL. Where that section lacks a row's first name, the row is unmeasured, not 0. */
    const struct tl_diff_section *asked_for_in;
    /* Where its times are counts of light samples, the time that one stands for; else 0. */
    double sample_ns[TL_SIDES];
};

/* The measures of `totals`, which has one row. */
enum tl_diff_total {
    TL_TOTAL_DURATION,
    TL_TOTAL_LOCK_WAIT,
    TL_TOTAL_DEADLOCKS,
    TL_TOTAL_CPU,
    TL_TOTAL_LONGEST_WAIT
};
/* The first measures of `requests`. */
enum {
    TL_REQUESTS_P50,
    TL_REQUESTS_P90,
    TL_REQUESTS_P99,
    TL_REQUESTS_MAX,
    TL_REQUESTS_COUNT
};
/* The first measures of `locks` and of `threads`. */
enum {
    TL_MEASURE_TIME,
    TL_MEASURE_MEMBERS
};

struct tl_diff_run {
    char *path;
    struct tl_run *facts;
    int64_t duration_ns, paused_ns;
    char *counters;    /* their names, as a list for people */
    bool lost_events;  /* in some stretch, or from the death of the recorder on */
    int64_t others_ns; /* the core time of other work, or TL_UNMEASURED */
    double disturbance;
    unsigned deadlocks;
    bool hung;
    bool saw_locks;
    bool cut_short; /* by --to, so that its length is the user's choice */
};

struct tl_diff {
    char *paths[TL_SIDES];
    GArray *runs[TL_SIDES]; /* struct tl_diff_run */
    enum tl_side side;      /* of the latest run */
    struct tl_subjects *subjects;
    GStringChunk *texts;
    GPtrArray *sections; /* struct tl_diff_section, beginning with these five */
    struct tl_diff_section *totals, *requests, *states, *locks, *threads;
    /* The caller may set these before finishing. */
    const char *filter; /* in `texts`: the options that chose what is compared, as typed; or NULL */
    bool timed;         /* they limit the range */
    /* Once finished. */
    bool lacks_data[TL_SIDES]; /* beyond the limits that all runs share, such as being attached */
    enum tl_verdict verdict;
    char *message;       /* the verdict in one sentence, and the worst row in another */
    char *breakage;      /* "the program now fails"; or NULL */
    GPtrArray *notes;    /* char *: locks that were split or merged, and waiting that moved */
    GPtrArray *warnings; /* char *: reasons to doubt the comparison */
    double confidence;   /* of the intervals; NAN for single runs */
    double min_share;    /* of the duration: the filter's, which can raise the next */
    double floor_ns;     /* the least change of a time that counts */
};
typedef struct tl_diff tl_diff;

struct tl_diff *tl_diff_create(const char *before_path, const char *after_path);
void tl_diff_destroy(struct tl_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_diff, tl_diff_destroy)

/* Reads the built-in sections. The next five calls add more about the same run. */
void tl_diff_add_run(struct tl_diff *diff, enum tl_side side, const char *path,
                     struct tl_results *results);

/* Finds or makes a section, and notes that the run has it: a row that it lacks then reads 0. */
struct tl_diff_section *tl_diff_section(struct tl_diff *diff, const char *key, const char *title);
/* Finds a measure by its key or adds it, and returns its place. */
unsigned tl_diff_measure(struct tl_diff *diff, struct tl_diff_section *section,
                         struct tl_diff_measure measure);
/* The subject of that kind which the run calls `name`; or NULL. */
struct tl_subject *tl_diff_subject(struct tl_diff *diff, enum tl_subject_kind kind,
                                   const char *name);
struct tl_diff_row *tl_diff_row(struct tl_diff_section *section, struct tl_diff_names names);
/* NAN is a value that was not measured. A run's readings of one row and measure are summed. */
void tl_diff_read(const struct tl_diff *diff, struct tl_diff_row *row, unsigned measure,
                  double value);

/* Matches, compares and concludes. Each side must have a run. */
void tl_diff_finish(struct tl_diff *diff);

const struct tl_change *tl_diff_total(const struct tl_diff *diff, enum tl_diff_total total);
/* The least change of that unit that counts, whatever its share of the earlier value. */
double tl_diff_floor(const struct tl_diff *diff, enum tl_unit unit);
/* The number of a side's run of median duration. */
unsigned tl_diff_typical_run(const struct tl_diff *diff, enum tl_side side);

/* One measure of one row. */
struct tl_diff_figure {
    const struct tl_diff_section *section;
    const struct tl_diff_row *row; /* NULL for no figure */
    unsigned measure;
};

/* "wall time", or "p99 of requests to tcp at 0.0.0.0:80". */
char *tl_diff_figure_name(const struct tl_diff *diff, struct tl_diff_figure figure);
/* Whether people get it by default if its change counts. The others repeat what those say. */
bool tl_diff_figure_is_shown(const struct tl_diff *diff, struct tl_diff_figure figure);

static inline const struct tl_change *tl_diff_change(struct tl_diff_figure figure)
{
    return &figure.row->changes[figure.measure];
}

/* A measure that can decide the verdict, and that a gate can test. */
struct tl_diff_criterion {
    const char *name; /* after --fail-on */
    bool of_requests; /* else of the totals */
    unsigned measure;
};

/* In the order in which they decide; the last has no name. */
extern const struct tl_diff_criterion tl_diff_criteria[];

/* An array of struct tl_diff_figure: one for each row in which both sides measured it. */
GArray *tl_diff_figures_of(const struct tl_diff *diff, const struct tl_diff_criterion *criterion);

static inline bool tl_diff_lacks_data(const struct tl_diff *diff)
{
    return diff->lacks_data[TL_BEFORE] || diff->lacks_data[TL_AFTER];
}

static inline const struct tl_diff_run *tl_diff_run_at(const struct tl_diff *diff,
                                                       enum tl_side side, unsigned number)
{
    return &g_array_index(diff->runs[side], struct tl_diff_run, number);
}

static inline const struct tl_diff_measure *
tl_diff_measure_at(const struct tl_diff_section *section, unsigned index)
{
    return &g_array_index(section->measures, struct tl_diff_measure, index);
}
