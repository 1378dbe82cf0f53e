/* Turns the comparable columns of the views into readings, so that a new view needs no code here.
 */
#include <threadlane/render/diff.h>

#include "render/table/fields.h"
#include "render/views/views.h"

#include <math.h>

#define NO_MEASURE UINT_MAX

/* How one list, or one record, is read. */
struct plan {
    GArray *fields;
    struct tl_diff_section *section; /* NULL where it has no measure of its own */
    unsigned *measures;              /* by field */
    struct plan **lists;             /* by field; NULL where nothing in it is compared */
    const char *key;                 /* of its own column or view */
};

static void destroy_plan(struct plan *plan)
{
    if (!plan)
        return;
    for (guint i = 0; i < plan->fields->len; i++)
        destroy_plan(plan->lists[i]);
    g_array_unref(plan->fields);
    g_free(plan->measures);
    g_free(plan->lists);
    g_free(plan);
}

static struct tl_diff_measure measure_for(const struct tl_field *field)
{
    static const enum tl_unit units[TL_CHILDREN + 1] = {[TL_COUNT] = TL_UNIT_COUNT,
                                                        [TL_DURATION] = TL_UNIT_NS,
                                                        [TL_BYTES] = TL_UNIT_BYTES,
                                                        [TL_SHARE] = TL_UNIT_SHARE,
                                                        [TL_NUMBER] = TL_UNIT_NUMBER};
    static const enum tl_direction directions[] = {[TL_LOWER_IS_BETTER] = TL_GOOD_FALL,
                                                   [TL_HIGHER_IS_BETTER] = TL_GOOD_RISE,
                                                   [TL_NO_DIRECTION] = TL_GOOD_NEITHER};
    const struct tl_column *column = field->column;

    return (struct tl_diff_measure){field->key, column->title, units[column->type],
                                    directions[column->compare],
                                    .detail = field->flags & TL_DATA_ONLY};
}

static unsigned count_names(const GArray *fields)
{
    unsigned count = 0;

    for (guint i = 0; i < fields->len; i++)
        count += tl_fields_at(fields, i)->column->compare == TL_NAMES_ROW;
    return count;
}

struct place {
    const char *path, *title; /* of the section */
    const char *key;
    unsigned names; /* that the rows around it take */
    bool record;
    bool undirected; /* it breaks down a time that has no good direction, so its parts have none */
};

/* NULL where the rows cannot be told apart from run to run, or hold nothing to compare. */
static struct plan *make_plan(struct tl_diff *diff, const struct tl_column *columns,
                              struct place place)
{
    g_autoptr(GArray) fields = tl_fields_create(columns, TL_PEOPLE_ONLY);
    unsigned names = count_names(fields);
    bool useful = false;

    if ((!names && !place.record) || place.names + names > TL_DIFF_MAX_NAMES ||
        tl_children_column(columns) >= 0)
        return NULL;

    struct plan *plan = g_new(struct plan, 1);

    *plan = (struct plan){g_array_ref(fields), NULL, g_new(unsigned, fields->len),
                          g_new0(struct plan *, fields->len), place.key};
    for (guint i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);

        plan->measures[i] = NO_MEASURE;
        if (field->column->compare > TL_NAMES_ROW) {
            struct tl_diff_measure measure = measure_for(field);

            measure.good = place.undirected ? TL_GOOD_NEITHER : measure.good;
            plan->section = tl_diff_section(diff, place.path, place.title);
            plan->measures[i] = tl_diff_measure(diff, plan->section, measure);
        } else if (field->column->type == TL_LIST) {
            g_autofree char *path = g_strconcat(place.path, ".", field->key, NULL);
            g_autofree char *title =
                g_strdup_printf("%s: %c%s", place.title, g_ascii_tolower(field->column->title[0]),
                                field->column->title + (field->column->title[0] != '\0'));
            bool undirected =
                !place.record && plan->section &&
                tl_diff_measure_at(plan->section, plan->section->lead)->good == TL_GOOD_NEITHER;

            plan->lists[i] = make_plan(diff, field->column->columns,
                                       (struct place){path, title, field->column->key,
                                                      place.names + names, false, undirected});
        }
        useful |= plan->section || plan->lists[i];
    }
    if (!useful)
        g_clear_pointer(&plan, destroy_plan);
    return plan;
}

/* What a name stands for follows from the key of its column, or else of its list. */
static const struct {
    const char *key;
    enum tl_subject_kind first, last;
} kinds_by_key[] = {
    {"function", TL_SUBJECT_FUNCTION, TL_SUBJECT_FUNCTION},
    {"functions", TL_SUBJECT_FUNCTION, TL_SUBJECT_FUNCTION},
    {"role", TL_SUBJECT_ROLE, TL_SUBJECT_ROLE},
    {"locks", TL_SUBJECT_LOCK, TL_SUBJECT_LOCK},
    {"lock", TL_SUBJECT_LOCK, TL_SUBJECT_LOCK},
    {"waits", TL_SUBJECT_SIGNAL, TL_SUBJECT_SIGNAL},
    {"files", TL_SUBJECT_FILE, TL_SUBJECT_FILE},
    {"subject", TL_SUBJECT_LOCK, TL_SUBJECT_FILE},
    {"subject", TL_SUBJECT_ROLE, TL_SUBJECT_ROLE},
};

static struct tl_subject *subject_for(struct tl_diff *diff, const struct plan *plan,
                                      const struct tl_column *column, struct tl_cell cell)
{
    const char *key = g_str_equal(column->key, "name") ? plan->key : column->key;
    g_autofree char *name =
        !cell.present ? g_strdup("(unknown)")
        : column->type == TL_TEXT
            ? g_strdup(cell.text)
            : g_strdup_printf("%s: %" G_GINT64_FORMAT, column->title, cell.integer);
    struct tl_subject *subject = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(kinds_by_key); i++)
        for (enum tl_subject_kind kind = kinds_by_key[i].first;
             !subject && kind <= kinds_by_key[i].last && g_str_equal(kinds_by_key[i].key, key);
             kind++)
            subject = tl_diff_subject(diff, kind, name);
    return subject ? subject : tl_diff_subject(diff, TL_SUBJECT_TEXT, name);
}

static double value_of(enum tl_column_type type, struct tl_cell cell)
{
    if (!cell.present)
        return NAN;
    return type == TL_SHARE || type == TL_NUMBER ? cell.real : (double)cell.integer;
}

static void read_table(struct tl_diff *diff, const struct plan *plan, struct tl_table *table,
                       struct tl_diff_names outer);

static void read_row(struct tl_diff *diff, const struct plan *plan, const struct tl_cell *cells,
                     struct tl_diff_names names)
{
    unsigned count = 0;

    while (names.subjects[count] && count + 1 < TL_DIFF_MAX_NAMES)
        count++;
    for (guint i = 0; i < plan->fields->len; i++) {
        const struct tl_field *field = tl_fields_at(plan->fields, i);

        if (field->column->compare == TL_NAMES_ROW)
            names.subjects[count++] =
                subject_for(diff, plan, field->column, tl_field_cell(field, cells));
    }

    struct tl_diff_row *row = plan->section ? tl_diff_row(plan->section, names) : NULL;

    for (guint i = 0; i < plan->fields->len; i++) {
        const struct tl_field *field = tl_fields_at(plan->fields, i);
        struct tl_cell cell = tl_field_cell(field, cells);
        unsigned measure = plan->measures[i];

        if (plan->lists[i] && cell.present)
            read_table(diff, plan->lists[i], cell.table, names);
        else if (measure != NO_MEASURE && !tl_diff_measure_at(plan->section, measure)->built_in)
            tl_diff_read(diff, row, measure, value_of(field->column->type, cell));
    }
}

static void read_table(struct tl_diff *diff, const struct plan *plan, struct tl_table *table,
                       struct tl_diff_names outer)
{
    for (size_t i = 0; i < tl_table_row_count(table); i++)
        read_row(diff, plan, tl_table_row(table, i), outer);
}

/* A report's heading may tell its order, which a comparison does not keep. */
static char *title_of(const struct tl_view *view)
{
    const char *order = g_str_has_suffix(view->title, " first") ? strrchr(view->title, ',') : NULL;

    return order ? g_strndup(view->title, order - view->title) : g_strdup(view->title);
}

static void mark_asked_for(const struct plan *plan, const struct tl_diff_section *outermost)
{
    if (plan->section)
        plan->section->asked_for_in = outermost;
    for (guint i = 0; i < plan->fields->len; i++)
        if (plan->lists[i])
            mark_asked_for(plan->lists[i], outermost);
}

static void mark_sampled(const struct plan *plan, enum tl_side side, double sample_ns)
{
    if (plan->section)
        plan->section->sample_ns[side] = sample_ns;
    for (guint i = 0; i < plan->fields->len; i++)
        if (plan->lists[i])
            mark_sampled(plan->lists[i], side, sample_ns);
}

/* Samples of different events say nothing about each other, so the first event alone is read. */
static bool is_sampled_alike(const struct tl_diff *diff, const struct tl_run *run)
{
    for (int side = 0; side < TL_SIDES; side++) {
        for (guint i = 0; i < diff->runs[side]->len; i++) {
            const char *event = tl_diff_run_at(diff, side, i)->facts->sampling.event;

            if (event)
                return g_strcmp0(event, run->sampling.event) == 0;
        }
    }
    return false;
}

void tl_diff_add_views(struct tl_diff *diff, enum tl_side side, const char *path,
                       struct tl_results *results)
{
    const struct tl_run_sampling *sampling = &results->model->run->sampling;

    tl_diff_add_run(diff, side, path, results);
    for (const struct tl_view *const *entry = tl_views; *entry; entry++) {
        const struct tl_view *view = *entry;
        bool left_out = view->on_request || view == &tl_recording_view ||
                        (view->sampled && !is_sampled_alike(diff, results->model->run));
        g_autoptr(tl_table) table = left_out ? NULL : view->build(results);

        if (!table)
            continue;

        g_autofree char *title = title_of(view);
        struct plan *plan = make_plan(diff, tl_table_columns(table),
                                      (struct place){view->key, title, view->key, 0, view->record});

        if (plan && view->rows_asked_for)
            mark_asked_for(plan, plan->section);
        if (plan && view->sampled && sampling->light)
            mark_sampled(plan, side, (double)sampling->period);
        if (plan)
            read_table(diff, plan, table, (struct tl_diff_names){0});
        destroy_plan(plan);
    }
}
