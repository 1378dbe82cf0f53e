#include <threadlane/analyzer/filter.h>

#include <threadlane/analyzer/marks.h>
#include <threadlane/analyzer/time_of_day.h>

#include <math.h>
#include <string.h>

bool tl_parse_duration(const char *text, int64_t *duration_ns, GError **error)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},
                 {"s", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}};
    size_t digits = strspn(text, "0123456789.");
    g_autofree char *number = g_strndup(text, digits);
    const char *unit = text + digits + strspn(text + digits, " ");
    char *rest;
    double value = g_ascii_strtod(number, &rest);

    for (size_t i = 0; digits && !*rest && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(unit, units[i].name) != 0 && (*unit || value != 0))
            continue;
        if (value * units[i].ns > (double)TL_MAX_DURATION_NS) {
            g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "'%s' is beyond the limit of %.0f hours",
                        text, (double)TL_MAX_DURATION_NS / 3.6e12);
            return false;
        }
        *duration_ns = llround(value * units[i].ns);
        return true;
    }
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "'%s' is not a time; give a number and a unit, such as 1.5s or 200ms", text);
    return false;
}

/* A range may reach beyond the recording at either end, but must meet it. */
static bool read_time_of_day(const struct tl_model *model, const char *text, enum tl_mark_edge edge,
                             int64_t after_ns, int64_t *time_ns, GError **error)
{
    if (!tl_run_parse_time_of_day(model->run, text, MAX(after_ns, 0), model->duration_ns, time_ns,
                                  error))
        return false;
    if (edge == TL_MARK_BEGINNING ? *time_ns < model->duration_ns : *time_ns > 0) {
        *time_ns = MAX(*time_ns, 0);
        return true;
    }

    g_autofree char *dates = tl_run_describe_dates(model->run, 0, model->duration_ns);

    g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "%s is %s the recording, which is of %s", text,
                edge == TL_MARK_BEGINNING ? "after" : "before", dates);
    return false;
}

static bool read_edge(const struct tl_model *model, const char *text, enum tl_mark_edge edge,
                      int64_t after_ns, int64_t *time_ns, GError **error)
{
    if (g_str_has_prefix(text, TL_MARK_PREFIX))
        return tl_marks_find(model, text + strlen(TL_MARK_PREFIX), edge, after_ns, time_ns, error);
    if (strchr(text, ':'))
        return read_time_of_day(model, text, edge, after_ns, time_ns, error);
    return tl_parse_duration(text, time_ns, error);
}

static bool select_range(struct tl_selection *selection, const struct tl_filter *filter,
                         GError **error)
{
    int64_t duration_ns = selection->model->duration_ns;

    selection->to_ns = duration_ns;
    if ((filter->from && !read_edge(selection->model, filter->from, TL_MARK_BEGINNING, -1,
                                    &selection->from_ns, error)) ||
        (filter->to && !read_edge(selection->model, filter->to, TL_MARK_END, selection->from_ns,
                                  &selection->to_ns, error)))
        return false;
    if (filter->to && selection->from_ns >= selection->to_ns) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--to %s is not after --from %s", filter->to,
                    filter->from ? filter->from : "0s");
        return false;
    }
    if (selection->from_ns && selection->from_ns >= duration_ns) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "--from %s is after the recording's end, at %.6gs", filter->from,
                    (double)duration_ns / 1e9);
        return false;
    }
    selection->to_ns = MIN(selection->to_ns, duration_ns);
    selection->timed = selection->from_ns > 0 || selection->to_ns < duration_ns;
    return true;
}

struct pattern {
    GPatternSpec *glob;
    int64_t number; /* or -1 */
};

static bool names(const struct pattern *pattern, const char *name)
{
    return g_pattern_spec_match_string(pattern->glob, name);
}

typedef bool matcher(const struct pattern *pattern, const void *item);

static bool is_thread(const struct pattern *pattern, const void *item)
{
    const struct tl_thread *thread = item;

    return thread->tid == pattern->number || names(pattern, thread->name) ||
           names(pattern, thread->role);
}

static bool has_thread_id(const struct pattern *pattern, const void *item)
{
    return ((const struct tl_thread *)item)->index == pattern->number;
}

static bool is_in_process(const struct pattern *pattern, const void *item)
{
    const struct tl_process *process = ((const struct tl_thread *)item)->process;

    return process->pid == pattern->number || names(pattern, process->name);
}

static bool is_object(const struct pattern *pattern, const void *item)
{
    const struct tl_object *object = item;

    return object->family->index == pattern->number || names(pattern, object->family->name) ||
           names(pattern, object->name);
}

static bool passes_module(const struct pattern *pattern, const void *item)
{
    const struct tl_stack *stack = item;

    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (names(pattern, stack->frames[depth]->module))
            return true;
    }
    return false;
}

static bool passes_function(const struct pattern *pattern, const void *item)
{
    const struct tl_stack *stack = item;
    uint32_t depth = 0;

    while (depth < stack->depth && !names(pattern, stack->frames[depth]->function))
        depth++;
    return depth < stack->depth;
}

bool tl_selection_names_function(const struct tl_selection *selection, const char *function)
{
    for (char **glob = selection->functions; glob && *glob; glob++) {
        if (g_pattern_match_simple(*glob, function))
            return true;
    }
    return !selection->functions;
}

static bool select_share(struct tl_selection *selection, const char *percent, GError **error)
{
    char *rest;

    if (!percent)
        return true;
    selection->min_share = g_ascii_strtod(percent, &rest) / 100;
    if (rest != percent && (!*rest || g_str_equal(rest, "%")) && selection->min_share >= 0 &&
        selection->min_share <= 1)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--min-percent takes 0 to 100, not '%s'", percent);
    return false;
}

struct criterion {
    const char *noun;
    const char *const *patterns;
    const GPtrArray *items;
    matcher *matchers[2]; /* the second is tried where the first finds nothing */
    bool **chosen;        /* by index; NULL stands for all */
};

static bool mark_matches(const struct criterion *criterion, const char *text, bool *matched)
{
    guint64 number;
    bool numeric = g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GPatternSpec) glob = g_pattern_spec_new(valid);
    struct pattern pattern = {glob, numeric ? (int64_t)number : -1};
    bool found = false;

    for (size_t m = 0; m < G_N_ELEMENTS(criterion->matchers) && criterion->matchers[m] && !found;
         m++) {
        for (guint i = 0; i < criterion->items->len; i++) {
            if (criterion->matchers[m](&pattern, criterion->items->pdata[i]))
                found = matched[i] = true;
        }
    }
    return found;
}

/* Keeps the items that one of the patterns matches, of those that are chosen so far. */
static bool narrow(const struct criterion *criterion, GError **error)
{
    if (!criterion->patterns || !*criterion->patterns)
        return true;
    g_autofree bool *matched = g_new0(bool, criterion->items->len + 1);

    for (const char *const *text = criterion->patterns; *text; text++) {
        if (!mark_matches(criterion, *text, matched)) {
            g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "no %s in the recording matches '%s'",
                        criterion->noun, *text);
            return false;
        }
    }
    for (guint i = 0; *criterion->chosen && i < criterion->items->len; i++)
        matched[i] &= (*criterion->chosen)[i];
    g_free(*criterion->chosen);
    *criterion->chosen = g_steal_pointer(&matched);
    return true;
}

static bool overlaps(const struct tl_selection *selection, int64_t begin_ns, int64_t end_ns)
{
    bool reaches_end = selection->to_ns == selection->model->duration_ns;

    return (begin_ns < selection->to_ns || reaches_end) &&
           (end_ns > selection->from_ns || begin_ns >= selection->from_ns);
}

struct tl_selection *tl_selection_create(const struct tl_model *model,
                                         const struct tl_filter *filter, GError **error)
{
    g_autoptr(tl_selection) selection = g_new0(struct tl_selection, 1);
    const struct tl_filter everything = {0};

    filter = filter ? filter : &everything;
    selection->model = model;
    selection->threads = g_ptr_array_new();
    selection->has_thread = g_new(bool, model->threads->len + 1);
    memset(selection->has_thread, true, model->threads->len + 1);
    const struct criterion criteria[] = {
        {"thread",
         filter->threads,
         model->threads,
         {is_thread, has_thread_id},
         &selection->has_thread},
        {"process", filter->processes, model->threads, {is_in_process}, &selection->has_thread},
        {"lock", filter->locks, model->objects, {is_object}, &selection->has_object},
        {"module", filter->modules, model->stacks, {passes_module}, &selection->has_stack},
        {"function", filter->functions, model->stacks, {passes_function}, &selection->has_stack},
    };

    selection->functions = g_strdupv((char **)filter->functions);
    if (!select_range(selection, filter, error) ||
        !select_share(selection, filter->min_percent, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(criteria); i++) {
        if (!narrow(&criteria[i], error))
            return NULL;
    }
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        selection->has_thread[i] &= overlaps(selection, thread->start_ns, thread->end_ns);
        if (selection->has_thread[i])
            g_ptr_array_add(selection->threads, (void *)thread);
    }
    selection->pauses = tl_pauses_shared_by(selection->threads, model->pauses);
    selection->collected_ns =
        tl_pauses_collected_ns(selection->pauses, selection->from_ns, selection->to_ns);
    return g_steal_pointer(&selection);
}

void tl_selection_destroy(struct tl_selection *selection)
{
    if (!selection)
        return;
    g_ptr_array_unref(selection->threads);
    g_clear_pointer(&selection->pauses, g_array_unref);
    g_free(selection->has_thread);
    g_free(selection->has_object);
    g_free(selection->has_stack);
    g_strfreev(selection->functions);
    g_free(selection);
}

bool tl_selection_is_whole(const struct tl_selection *selection)
{
    const struct tl_model *model = selection->model;

    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        if (!selection->has_thread[i] && overlaps(selection, thread->start_ns, thread->end_ns))
            return false;
    }
    return selection->from_ns == 0 && selection->to_ns == model->duration_ns &&
           !selection->has_object && !selection->has_stack && selection->min_share == 0;
}

bool tl_selection_admits(const struct tl_selection *selection, const struct tl_object *object,
                         const struct tl_stack *stack)
{
    return (!selection->has_object || (object && selection->has_object[object->index])) &&
           (!selection->has_stack || selection->has_stack[stack->index]);
}

bool tl_wait_next(struct tl_wait_cursor *cursor, struct tl_selected_wait *selected)
{
    const struct tl_selection *selection = cursor->selection;

    for (; cursor->thread < selection->threads->len; cursor->thread++, cursor->placed = false) {
        const struct tl_thread *thread = selection->threads->pdata[cursor->thread];

        /* From one instant earlier, for a wait of no length at the start of the range. */
        if (!cursor->placed)
            cursor->next = tl_thread_find_wait(thread, selection->from_ns - 1);
        cursor->placed = true;
        while (
            (cursor->next = tl_thread_skip_waits(thread, cursor->next, cursor->kinds ?: UINT32_MAX,
                                                 selection->to_ns)) != TL_NO_WAIT) {
            const struct tl_wait *wait = &selected->wait;

            tl_thread_read_wait(thread, cursor->next++, &selected->wait);
            if (!overlaps(selection, wait->begin_ns, wait->end_ns) ||
                !tl_selection_admits(selection, wait->object, wait->stack))
                continue;
            selected->thread = thread;
            selected->index = cursor->next - 1;
            selected->from_ns = MAX(wait->begin_ns, selection->from_ns);
            selected->to_ns = MIN(wait->end_ns, selection->to_ns);
            selected->starts_inside = wait->begin_ns >= selection->from_ns && !wait->continued;
            return true;
        }
    }
    return false;
}
