/* Sections: their readings as runs are added, and their changes in the end. */
#include "steps.h"

#include <math.h>

/* A profile has hundreds of rows, and chance moves one in 370 by this many standard deviations. */
#define CHANCE_DEVIATIONS 3
/* Recording itself adds about this much to a request. */
#define PERCENTILE_FLOOR_NS 1000
/* One preemption lengthens a maximum by some milliseconds, which only repeats can tell. */
#define MAXIMUM_FLOOR_NS 1000000
#define SINGLE_MAXIMUM_FLOOR_NS 10000000

static guint hash_names(const void *pointer)
{
    const struct tl_diff_names *names = pointer;
    guint hash = 0;

    for (int i = 0; i < TL_DIFF_MAX_NAMES && names->subjects[i]; i++)
        hash = hash * 8191 + names->subjects[i]->index;
    return hash;
}

static gboolean equal_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tl_diff_names)) == 0;
}

static void destroy_row(void *element)
{
    struct tl_diff_row *row = element;

    g_clear_pointer(&row->readings, g_array_unref);
    g_free(row->name);
    g_free(row->label);
    g_free(row->changes);
    g_free(row);
}

static struct tl_diff_section *create_section(struct tl_diff *diff, const char *key,
                                              const char *title)
{
    struct tl_diff_section *section = g_new(struct tl_diff_section, 1);

    *section = (struct tl_diff_section){
        .key = g_string_chunk_insert(diff->texts, key),
        .title = g_string_chunk_insert(diff->texts, title),
        .measures = g_array_new(false, false, sizeof(struct tl_diff_measure)),
        .rows = g_ptr_array_new_with_free_func(destroy_row),
        .rows_by_names = g_hash_table_new(hash_names, equal_names),
    };
    for (int side = 0; side < TL_SIDES; side++)
        section->runs[side] = g_array_new(false, false, sizeof(unsigned));
    g_ptr_array_add(diff->sections, section);
    return section;
}

void tl_diff_section_destroy(void *element)
{
    struct tl_diff_section *section = element;

    for (int side = 0; side < TL_SIDES; side++)
        g_array_unref(section->runs[side]);
    g_hash_table_unref(section->rows_by_names);
    g_ptr_array_unref(section->rows);
    g_array_unref(section->measures);
    g_free(section);
}

struct tl_diff_section *tl_diff_section(struct tl_diff *diff, const char *key, const char *title)
{
    struct tl_diff_section *section = NULL;

    for (guint i = 0; i < diff->sections->len && !section; i++)
        if (g_str_equal(((struct tl_diff_section *)diff->sections->pdata[i])->key, key))
            section = diff->sections->pdata[i];
    section = section ? section : create_section(diff, key, title);

    GArray *runs = section->runs[diff->side];
    unsigned count = diff->runs[diff->side]->len, latest = count - 1;

    if (count && (!runs->len || g_array_index(runs, unsigned, runs->len - 1) != latest))
        g_array_append_val(runs, latest);
    return section;
}

unsigned tl_diff_measure(struct tl_diff *diff, struct tl_diff_section *section,
                         struct tl_diff_measure measure)
{
    unsigned place = section->measures->len;

    for (unsigned i = 0; i < place; i++)
        if (g_str_equal(tl_diff_measure_at(section, i)->key, measure.key))
            return i;
    measure.key = g_string_chunk_insert(diff->texts, measure.key);
    measure.title = g_string_chunk_insert(diff->texts, measure.title);
    g_array_append_val(section->measures, measure);
    if (measure.unit == TL_UNIT_NS &&
        tl_diff_measure_at(section, section->lead)->unit != TL_UNIT_NS)
        section->lead = place;
    return place;
}

struct tl_diff_row *tl_diff_row(struct tl_diff_section *section, struct tl_diff_names names)
{
    struct tl_diff_row *row = g_hash_table_lookup(section->rows_by_names, &names);

    if (!row) {
        row = g_new0(struct tl_diff_row, 1);
        row->names = names;
        row->readings = g_array_new(false, false, sizeof(struct tl_diff_reading));
        g_ptr_array_add(section->rows, row);
        g_hash_table_insert(section->rows_by_names, &row->names, row);
    }
    return row;
}

void tl_diff_read_within(const struct tl_diff *diff, struct tl_diff_row *row, unsigned measure,
                         double value, double low, double high)
{
    struct tl_diff_reading reading = {
        diff->side, diff->runs[diff->side]->len - 1, measure, value, low, high};

    g_array_append_val(row->readings, reading);
}

void tl_diff_read(const struct tl_diff *diff, struct tl_diff_row *row, unsigned measure,
                  double value)
{
    tl_diff_read_within(diff, row, measure, value, value, value);
}

static void join_rows(struct tl_diff_section *section)
{
    g_autoptr(GPtrArray) unjoined = section->rows;

    section->rows = g_ptr_array_new_with_free_func(destroy_row);
    g_hash_table_remove_all(section->rows_by_names);
    for (guint i = 0; i < unjoined->len; i++) {
        const struct tl_diff_row *row = unjoined->pdata[i];
        struct tl_diff_names heads = {0};

        for (int k = 0; k < TL_DIFF_MAX_NAMES && row->names.subjects[k]; k++)
            heads.subjects[k] = tl_subject_head(row->names.subjects[k]);
        g_array_append_vals(tl_diff_row(section, heads)->readings, row->readings->data,
                            row->readings->len);
    }
}

static void name_row(struct tl_diff_row *row)
{
    GString *name = g_string_new(NULL), *label = g_string_new(NULL);

    for (int i = 0; i < TL_DIFF_MAX_NAMES && row->names.subjects[i]; i++) {
        const struct tl_subject *head = row->names.subjects[i];
        const GPtrArray *earlier = head->names[TL_BEFORE];
        g_autofree char *described = tl_subject_describe(head);

        g_string_append_printf(name, "%s%s", i ? ": " : "",
                               earlier->len ? (const char *)earlier->pdata[0] : head->name);
        g_string_append_printf(label, "%s%s", i ? ": " : "", described);
    }
    row->name = g_string_free(name, false);
    row->label = g_string_free(label, false);
}

struct sum {
    double value;
    unsigned readings, measured;
};

static bool is_amount(const struct tl_diff_section *section, unsigned measure)
{
    return tl_diff_measure_at(section, measure)->statistic == TL_STATISTIC_AMOUNT;
}

/* One value for each run that measured it. Shares cannot be summed, so they are averaged. */
static GArray *values_of(const struct tl_diff_section *section, enum tl_side side,
                         const struct sum *sums, unsigned measure)
{
    GArray *values = g_array_new(false, false, sizeof(double));
    bool averaged = tl_diff_measure_at(section, measure)->unit == TL_UNIT_SHARE;

    for (guint i = 0; i < section->runs[side]->len; i++) {
        unsigned run = g_array_index(section->runs[side], unsigned, i);
        struct sum sum = sums[run * section->measures->len + measure];
        double value = averaged ? sum.value / MAX(sum.measured, 1) : sum.value;

        if (sum.measured || (!sum.readings && is_amount(section, measure)))
            g_array_append_val(values, value);
    }
    return values;
}

/* By run and then by measure. Also counts the runs that have the row. */
static struct sum *sum_readings(const struct tl_diff *diff, const struct tl_diff_section *section,
                                struct tl_diff_row *row, enum tl_side side)
{
    struct sum *sums = g_new0(struct sum, (size_t)diff->runs[side]->len * section->measures->len);
    g_autofree bool *present = g_new0(bool, diff->runs[side]->len);

    for (guint i = 0; i < row->readings->len; i++) {
        struct tl_diff_reading reading = g_array_index(row->readings, struct tl_diff_reading, i);

        if (reading.side != side)
            continue;

        struct sum *sum = &sums[reading.run * section->measures->len + reading.measure];

        sum->readings++;
        sum->measured += !isnan(reading.value);
        if (is_amount(section, reading.measure))
            sum->value += isnan(reading.value) ? 0 : reading.value;
        else
            sum->value = fmax(sum->value, reading.value);
        row->runs[side] += !present[reading.run];
        present[reading.run] = true;
    }
    return sums;
}

/* The section that tells comes before those nested in it, so its rows are compared already. */
static bool was_measured(const struct tl_diff_section *section, const struct tl_diff_row *row,
                         enum tl_side side)
{
    struct tl_diff_names first = {{row->names.subjects[0]}};
    const struct tl_diff_row *asked =
        section->asked_for_in ? g_hash_table_lookup(section->asked_for_in->rows_by_names, &first)
                              : NULL;

    return section->runs[side]->len && (!asked || asked->runs[side]);
}

/* How far two sampled times may differ by chance. The variance of a count is at most its mean. */
static double chance_ns(const struct tl_diff_section *section, GArray *const values[TL_SIDES])
{
    double variance = 0;

    for (int side = 0; side < TL_SIDES; side++) {
        double runs = values[side]->len;

        for (guint i = 0; i < values[side]->len; i++)
            variance +=
                g_array_index(values[side], double, i) * section->sample_ns[side] / (runs * runs);
    }
    return CHANCE_DEVIATIONS * sqrt(variance);
}

/* Missing data make an amount smaller. Other figures keep their size, but are no gain either. */
static void discount_missing_data(const struct tl_diff *diff, struct tl_change *change,
                                  bool shrinks)
{
    bool explains =
        shrinks && diff->lacks_data[tl_change_amount(change) > 0 ? TL_BEFORE : TL_AFTER];

    if (change->verdict != TL_VERDICT_SAME &&
        (explains || (change->verdict == TL_VERDICT_BETTER && tl_diff_lacks_data(diff)))) {
        change->verdict = TL_VERDICT_INCONCLUSIVE;
        change->counts = false;
    }
}

static double floor_of(const struct tl_diff *diff, const struct tl_diff_measure *measure)
{
    if (measure->statistic == TL_STATISTIC_PERCENTILE)
        return PERCENTILE_FLOOR_NS;
    if (measure->statistic == TL_STATISTIC_MAXIMUM)
        return isnan(diff->confidence) ? SINGLE_MAXIMUM_FLOOR_NS : MAXIMUM_FLOOR_NS;
    /* One deadlock is enough, as is one more thread or lock. */
    if (measure->built_in && measure->unit == TL_UNIT_COUNT)
        return 1;
    return tl_diff_floor(diff, measure->unit);
}

/* Without repeats, a percentile still has the interval that the number of its requests gives it. */
static void bound_percentile(struct tl_diff_row *row, unsigned measure, double floor)
{
    double low[] = {NAN, NAN}, high[] = {NAN, NAN};

    for (guint i = 0; i < row->readings->len; i++) {
        struct tl_diff_reading reading = g_array_index(row->readings, struct tl_diff_reading, i);

        if (reading.measure == measure) {
            low[reading.side] = fmin(low[reading.side], reading.low);
            high[reading.side] = fmax(high[reading.side], reading.high);
        }
    }
    tl_change_bound(&row->changes[measure], low[TL_AFTER] - high[TL_BEFORE],
                    high[TL_AFTER] - low[TL_BEFORE], TL_GOOD_FALL, floor);
}

static void compare_row(const struct tl_diff *diff, const struct tl_diff_section *section,
                        struct tl_diff_row *row)
{
    g_autofree struct sum *before_sums = sum_readings(diff, section, row, TL_BEFORE);
    g_autofree struct sum *after_sums = sum_readings(diff, section, row, TL_AFTER);
    bool measured[] = {was_measured(section, row, TL_BEFORE), was_measured(section, row, TL_AFTER)};
    bool comparable = measured[TL_BEFORE] && measured[TL_AFTER];

    row->changes = g_new(struct tl_change, section->measures->len);
    for (unsigned i = 0; i < section->measures->len; i++) {
        const struct tl_diff_measure *measure = tl_diff_measure_at(section, i);
        g_autoptr(GArray) before = values_of(section, TL_BEFORE, before_sums, i);
        g_autoptr(GArray) after = values_of(section, TL_AFTER, after_sums, i);

        g_array_set_size(before, measured[TL_BEFORE] ? before->len : 0);
        g_array_set_size(after, measured[TL_AFTER] ? after->len : 0);

        GArray *values[] = {before, after};
        double least = floor_of(diff, measure);

        if (measure->unit == TL_UNIT_NS)
            least = fmax(least, chance_ns(section, values));
        row->changes[i] = tl_change_of(values, measure->good, least);
        if (measure->statistic == TL_STATISTIC_PERCENTILE && isnan(row->changes[i].low))
            bound_percentile(row, i, least);
        if (comparable && !(row->runs[TL_BEFORE] && row->runs[TL_AFTER]))
            row->changes[i].verdict = row->runs[TL_AFTER] ? TL_VERDICT_NEW : TL_VERDICT_GONE;
        discount_missing_data(diff, &row->changes[i],
                              is_amount(section, i) &&
                                  !(section == diff->totals && i == TL_TOTAL_DURATION));
    }
    g_clear_pointer(&row->readings, g_array_unref);
}

static int largest_change_first(const void *left, const void *right, void *section)
{
    unsigned lead = ((const struct tl_diff_section *)section)->lead;
    const struct tl_diff_row *a = *(void *const *)left, *b = *(void *const *)right;
    /* fmax passes over what was not measured. */
    double a_size = fmax(fabs(tl_change_amount(&a->changes[lead])), 0);
    double b_size = fmax(fabs(tl_change_amount(&b->changes[lead])), 0);

    return a_size != b_size ? TL_COMPARE(b_size, a_size) : strcmp(a->name, b->name);
}

void tl_diff_compare_section(const struct tl_diff *diff, struct tl_diff_section *section)
{
    join_rows(section);
    for (guint i = 0; i < section->rows->len; i++) {
        name_row(section->rows->pdata[i]);
        compare_row(diff, section, section->rows->pdata[i]);
    }
    g_ptr_array_sort_with_data(section->rows, largest_change_first, section);
}
