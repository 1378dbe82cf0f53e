#include <threadlane/render/report.h>

#include "views.h"

#include <threadlane/analyzer/findings.h>
#include <threadlane/render/csv.h>
#include <threadlane/render/json.h>

#define MIN_DEFAULT_TOP 8

struct section {
    const struct tl_view *view;
    struct tl_table *table;
};

const char **tl_view_names(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (const struct tl_view *const *view = tl_views; *view; view++)
        if (!g_ptr_array_find_with_equal_func(names, (*view)->name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)(*view)->name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, false);
}

static const char *find_conflict(const struct tl_report_options *options)
{
    bool for_people = options->format == TL_REPORT_TEXT || options->format == TL_REPORT_MARKDOWN;

    if (options->table && options->format != TL_REPORT_CSV)
        return "--table chooses what --format csv writes";
    if (options->format == TL_REPORT_CSV && options->views && options->views[1])
        return "CSV holds one table; give one --view";
    if (options->top && options->top != SIZE_MAX && !for_people)
        return "--top is for text and markdown; JSON and CSV always hold every row";
    if ((options->sort || (options->top && for_people)) && !options->views)
        return "--sort and --top need a --view";
    return NULL;
}

bool tl_report_check(const struct tl_report_options *options, GError **error)
{
    g_autofree const char **names = tl_view_names();
    const char *conflict = find_conflict(options);

    for (size_t i = 0; options->views && options->views[i]; i++) {
        if (!g_strv_contains(names, options->views[i])) {
            g_autofree char *list = g_strjoinv(", ", (char **)names);

            g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "unknown --view '%s'; choose from %s",
                        options->views[i], list);
            return false;
        }
    }
    if (conflict)
        g_set_error_literal(error, TL_ERROR, TL_ERROR_USAGE, conflict);
    return !conflict;
}

static void clear_section(void *section)
{
    tl_table_destroy(((struct section *)section)->table);
}

static void add_section(GArray *sections, const struct tl_view *view, struct tl_results *results)
{
    struct section section = {view, tl_view_build(view, results)};

    if (section.table)
        g_array_append_val(sections, section);
}

static bool add_named_sections(GArray *sections, const char *name, struct tl_results *results,
                               GError **error)
{
    size_t before = sections->len;
    const char *needs = NULL, *note = NULL;

    for (size_t i = 0; i < sections->len; i++)
        if (g_str_equal(g_array_index(sections, struct section, i).view->name, name))
            return true;
    for (const struct tl_view *const *view = tl_views; *view; view++) {
        if (g_str_equal((*view)->name, name)) {
            add_section(sections, *view, results);
            needs = needs ? needs : (*view)->needs;
            note = (*view)->sampled ? results->model->run->sampling.note : note;
        }
    }
    if (sections->len == before && note)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "this recording has no %s view. %s", name,
                    note);
    else if (sections->len == before)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "this recording has no %s view: %s", name,
                    needs ? needs : "it holds nothing of the kind");
    return sections->len > before;
}

static GArray *build_sections(struct tl_results *results, const struct tl_report_options *options,
                              GError **error)
{
    const char *const csv_default[] = {tl_saw_calls(results->model) ? "locks" : "threads", NULL};
    const char *const *names =
        !options->views && options->format == TL_REPORT_CSV ? csv_default : options->views;
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));

    g_array_set_clear_func(sections, clear_section);
    for (const struct tl_view *const *view = tl_views; !names && *view; view++)
        if (!(*view)->on_request)
            add_section(sections, *view, results);
    for (size_t i = 0; names && names[i]; i++)
        if (!add_named_sections(sections, names[i], results, error))
            return NULL;
    return g_steal_pointer(&sections);
}

/* The column of a record's first list that programs get, or -1. */
static int main_list(const struct section *section)
{
    const struct tl_column *columns = tl_table_columns(section->table);

    for (int i = 0; section->view->record && columns[i].key; i++)
        if (columns[i].type == TL_LIST && !(columns[i].flags & TL_PEOPLE_ONLY))
            return i;
    return -1;
}

static bool sort_section(const struct section *section, const char *key, GError **error)
{
    int list = main_list(section);
    struct tl_table *table = list < 0 ? NULL : tl_table_row(section->table, 0)[list].table;

    return tl_table_sort(table ? table : section->table, key, error);
}

static void write_json_section(FILE *out, struct tl_json *json, const struct section *section)
{
    fprintf(out, ",\n  \"%s\": ", section->view->key);
    (section->view->record ? tl_json_write_record : tl_json_write_list)(json, section->table);
}

/* Every JSON report says what it is a report of. */
static void write_json(FILE *out, struct tl_results *results, const GArray *sections)
{
    g_autoptr(tl_json) json = tl_json_create(out);
    g_autoptr(tl_table) recording = tl_recording_view.build(results);

    fprintf(out, "{\n  \"schema\": %d", TL_JSON_SCHEMA);
    write_json_section(out, json, &(struct section){&tl_recording_view, recording});
    for (size_t i = 0; i < sections->len; i++)
        if (g_array_index(sections, struct section, i).view != &tl_recording_view)
            write_json_section(out, json, &g_array_index(sections, struct section, i));
    fputs("\n}\n", out);
}

static bool write_csv(FILE *out, const GArray *sections, const char *key, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);

    for (size_t i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        const struct tl_column *columns = tl_table_columns(section->table);

        if (key ? g_str_equal(key, section->view->key) : main_list(section) < 0) {
            tl_csv_write(out, section->table);
            return true;
        }
        g_string_append_printf(keys, keys->len ? ", %s" : "%s", section->view->key);
        for (unsigned j = 0; columns[j].key; j++) {
            if (columns[j].type != TL_LIST || columns[j].flags & TL_PEOPLE_ONLY)
                continue;
            if (!key || g_str_equal(key, columns[j].key)) {
                tl_csv_write_nested(out, section->table, j);
                return true;
            }
            g_string_append_printf(keys, ", %s", columns[j].key);
        }
    }
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "unknown --table '%s'; choose from %s", key,
                keys->str);
    return false;
}

static size_t default_top(const struct tl_view *view, struct tl_results *results)
{
    size_t telling = view->telling_rows ? view->telling_rows(results) : TL_DEFAULT_TOP;

    return CLAMP(telling, MIN_DEFAULT_TOP, TL_DEFAULT_TOP);
}

static void write_views(struct tl_page *page, struct tl_results *results, const GArray *sections,
                        size_t top)
{
    if (g_array_index(sections, struct section, 0).view != &tl_recording_view)
        tl_recording_view.summarize(page, results);
    for (size_t i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);

        tl_page_heading(page, "%s", section->view->title);
        (section->view->record ? tl_page_record : tl_page_list)(
            page, section->table, top ? top : default_top(section->view, results));
    }
    tl_page_footnotes(page);
}

/* The summary has done most of these analyses already, but not those of the samples. */
static bool has_rows(const struct tl_view *view, struct tl_results *results)
{
    if (view->sampled)
        return results->model->samples->len > 0;

    g_autoptr(tl_table) table = view->needs ? view->build(results) : NULL;

    return !view->needs || (table && tl_table_row_count(table) > 0);
}

static char *list_useful_views(struct tl_results *results)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct tl_view *const *view = tl_views; *view; view++)
        if (!g_ptr_array_find_with_equal_func(names, (*view)->name, g_str_equal, NULL) &&
            has_rows(*view, results))
            g_ptr_array_add(names, (void *)(*view)->name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static void write_summary(struct tl_page *page, struct tl_results *results)
{
    /* First, since it runs other analyses on a second thread. */
    tl_findings_of(results);

    g_autofree char *list = list_useful_views(results);

    page->wide_tables = false;
    for (const struct tl_view *const *view = tl_views; *view; view++)
        if ((*view)->summarize)
            (*view)->summarize(page, results);
    tl_page_gap(page);
    tl_page_text(page, "More: --view %s", list);
}

bool tl_report_write(struct tl_page *page, struct tl_results *results,
                     const struct tl_report_options *options, GError **error)
{
    bool for_people = options->format == TL_REPORT_TEXT || options->format == TL_REPORT_MARKDOWN;

    if (!tl_report_check(options, error))
        return false;
    if (options->format == TL_REPORT_MARKDOWN) {
        page->markup = TL_MARKUP_MARKDOWN;
        page->styled = false;
    }
    if (for_people && !options->views) {
        write_summary(page, results);
        return true;
    }

    g_autoptr(GArray) sections = build_sections(results, options, error);

    if (!sections || (options->sort && !sort_section(&g_array_index(sections, struct section, 0),
                                                     options->sort, error)))
        return false;
    if (options->format == TL_REPORT_CSV)
        return write_csv(page->out, sections, options->table, error);
    if (options->format == TL_REPORT_JSON)
        write_json(page->out, results, sections);
    else
        write_views(page, results, sections, options->top);
    return true;
}
