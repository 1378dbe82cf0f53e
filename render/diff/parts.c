#include "parts.h"

#include <math.h>
#include <threadlane/analyzer/units.h>

#define AMPLE_CONFIDENCE 0.95

const char *const tl_diff_side_names[TL_SIDES] = {"before", "after"};

/* Sections that are not listed follow these. A list within a view stays with that view. */
static unsigned rank_of(const struct tl_diff_section *section)
{
    static const char *const order[] = {"totals", "requests",      "states",
                                        "locks",  "threads",       "placement",
                                        "io",     "critical_path", "findings"};
    g_autofree char *view = g_strndup(section->key, strcspn(section->key, "."));
    unsigned rank = 0;

    while (rank < G_N_ELEMENTS(order) && !g_str_equal(order[rank], view))
        rank++;
    return rank;
}

static int by_rank(const void *a, const void *b)
{
    return (int)rank_of(*(void *const *)a) - (int)rank_of(*(void *const *)b);
}

GPtrArray *tl_diff_ordered_sections(const struct tl_diff *diff)
{
    GPtrArray *sections = g_ptr_array_new();

    g_ptr_array_extend(sections, diff->sections, NULL, NULL);
    g_ptr_array_sort(sections, by_rank);
    return sections;
}

char *tl_diff_describe_method(const struct tl_diff *diff)
{
    g_autofree char *floors = g_strdup_printf(
        "%.0f%% of itself and, for a summed time, %g%% of the earlier duration (%s)",
        100 * TL_CHANGE_OWN_SHARE, 100 * MAX(TL_CHANGE_RUN_SHARE, diff->min_share),
        tl_figure_duration(llround(diff->floor_ns)).text);

    if (isnan(diff->confidence))
        return g_strdup_printf("A single run cannot tell a change from noise, so thresholds apply: "
                               "a change counts from %s. 'threadlane record --repeat 5' gives "
                               "confidence intervals.%s",
                               floors,
                               diff->requests->rows->len
                                   ? " Those of the percentiles here come from the number of "
                                     "requests, and leave out how runs differ."
                                   : "");
    return g_strdup_printf(
        "Each change lies in its interval with about %.0f%% confidence%s. A change counts "
        "when all of its interval is at least %s.",
        100 * diff->confidence,
        diff->confidence < AMPLE_CONFIDENCE ? " only; record 5 runs a side for more" : "", floors);
}

char *tl_diff_describe_side(const struct tl_diff *diff, enum tl_side side)
{
    if (diff->runs[side]->len == 1)
        return g_strdup_printf("%s, a single run", diff->paths[side]);
    return g_strdup_printf("%s, the medians of %u runs", diff->paths[side], diff->runs[side]->len);
}

bool tl_diff_is_large(const struct tl_diff *diff, const struct tl_change *change)
{
    return fmax(change->median[TL_BEFORE], change->median[TL_AFTER]) >= fmax(diff->floor_ns, 1);
}
