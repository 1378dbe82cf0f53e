#include <threadlane/analyzer/critical_path.h>

#include "analyzer/model/layout.h"
#include "analyzer/model/rows.h"
#include "inferred_wakers.h"
#include "path_ends.h"

/* Where waits of different classes nest, the first of these has the time. */
static const enum tl_family_class precedence[] = {TL_FAMILY_LOCK, TL_FAMILY_FILE, TL_FAMILY_SIGNAL};
#define CLASS_COUNT G_N_ELEMENTS(precedence)

/* In the order of the walk: the latest first. */
struct TL_PACKED(4) stored_stretch {
    int64_t start_ns : 48;
    int64_t end_ns : 48;
    uint32_t thread;
};

/* A wait that the walk is inside. It leaves it on passing `begin_ns`. */
struct window {
    int64_t begin_ns;
    const struct tl_family *family;
};

struct walk {
    const struct tl_selection *selection;
    struct tl_critical_path *path;
    bool follows_holders;
    const struct tl_thread *thread;
    int64_t now_ns;
    /* The walk goes back no further. During a shutdown, it then returns to `joiner`. */
    int64_t limit_ns;
    const struct tl_thread *joiner;
    GArray *windows[CLASS_COUNT];    /* by class; the innermost is last, and begins last */
    int64_t *thread_ns, *arrival_ns; /* by thread */
    struct tl_path_object **objects; /* by family */
    const struct tl_waker_clues *clues;
};

/* The innermost window that is still open, of the class that takes precedence; or NULL. */
static const struct window *current_window(struct walk *walk)
{
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        GArray *windows = walk->windows[precedence[i]];

        for (; windows->len > 0; g_array_set_size(windows, windows->len - 1)) {
            const struct window *window = &g_array_index(windows, struct window, windows->len - 1);

            if (window->begin_ns < walk->now_ns)
                return window;
        }
    }
    return NULL;
}

static void open_window(struct walk *walk, const struct tl_wait *wait)
{
    /* A join spans the whole life of its thread, and explains none of it. */
    if (!wait->object || wait->kind == TL_WAIT_JOIN || wait->kind == TL_WAIT_POLL ||
        wait->kind == TL_WAIT_PEER ||
        !tl_selection_admits(walk->selection, wait->object, wait->stack))
        return;

    struct window window = {MAX(wait->begin_ns, walk->limit_ns), wait->object->family};
    GArray *windows = walk->windows[window.family->class];
    guint kept = windows->len;

    while (kept > 0 && g_array_index(windows, struct window, kept - 1).begin_ns >= window.begin_ns)
        kept--;
    g_array_set_size(windows, kept);
    g_array_append_val(windows, window);
}

static struct tl_path_object *object_of(struct walk *walk, const struct tl_family *family)
{
    struct tl_path_object **object = &walk->objects[family->index];

    if (!*object) {
        *object = g_new0(struct tl_path_object, 1);
        (*object)->family = family;
    }
    return *object;
}

static void extend_stretch(struct walk *walk, int64_t start_ns)
{
    struct tl_rows *stretches = walk->path->stretches;
    struct stored_stretch stretch = {start_ns, walk->now_ns, walk->thread->index};
    struct stored_stretch *later =
        stretches->len ? &TL_ROW(stretches, struct stored_stretch, stretches->len - 1) : NULL;

    if (later && later->thread == stretch.thread && later->start_ns == walk->now_ns)
        later->start_ns = start_ns;
    else
        tl_rows_append(stretches, &stretch, 1);
    walk->thread_ns[walk->thread->index] += walk->now_ns - start_ns;
    walk->path->length_ns += walk->now_ns - start_ns;
}

/* Follows the current thread back to an instant. */
static void retreat(struct walk *walk, int64_t until_ns)
{
    if (until_ns >= walk->now_ns)
        return;
    extend_stretch(walk, until_ns);
    while (walk->now_ns > until_ns) {
        const struct window *window = current_window(walk);
        int64_t from_ns = window ? MAX(window->begin_ns, until_ns) : until_ns;
        int64_t *state_ns =
            window ? object_of(walk, window->family)->state_ns : walk->path->state_ns;

        tl_thread_add_state_times(walk->thread, from_ns, walk->now_ns, state_ns);
        walk->now_ns = from_ns;
    }
}

/* When the path leaves a wait for its waker, or -1 where it stays. */
static int64_t jump_ns(const struct walk *walk, const struct tl_wait *wait)
{
    const struct tl_thread *waker = wait->waker;

    if (!waker || waker == walk->thread ||
        (wait->outcome == TL_OUTCOME_TIMEOUT && !wait->follows_try) ||
        (wait->object && wait->object->kind == TL_OBJECT_FILE))
        return -1;
    if (!walk->follows_holders && tl_wait_kind_state(wait->kind) == TL_STATE_LOCK)
        return -1;
    /* A thread that woke another from inside a wait was not yet waiting for anybody. */
    if (wait->wake_ns > walk->now_ns && walk->now_ns < walk->selection->to_ns)
        return -1;

    int64_t at_ns = MIN(wait->wake_ns, walk->now_ns);

    at_ns = MIN(at_ns, waker->end_ns);
    if (tl_pauses_contain(waker->pauses, at_ns - 1))
        return -1;
    /* Arriving at each thread only once an instant ends the walk, whatever the links say. */
    return at_ns > wait->begin_ns && walk->arrival_ns[waker->index] != at_ns ? at_ns : -1;
}

/* A thread that was told to stop delays the run from then on, and not all its life. */
static void limit_shutdown(struct walk *walk, uint32_t wait_index)
{
    int64_t shutdown_ns =
        walk->joiner ? TL_UNMEASURED : tl_path_shutdown_ns(walk->thread, wait_index);

    if (shutdown_ns > walk->limit_ns) {
        walk->limit_ns = shutdown_ns;
        walk->joiner = walk->thread;
    }
}

/* Walks the current thread until the path leaves it, and gives the thread that it goes to. */
static const struct tl_thread *walk_thread(struct walk *walk)
{
    const struct tl_thread *thread = walk->thread;
    int64_t resumed_ns = tl_pauses_last_end_ns(thread->pauses, walk->now_ns);
    int64_t floor_ns = MAX(MAX(thread->start_ns, resumed_ns), walk->limit_ns);
    uint32_t index = MIN(tl_thread_find_wait(thread, walk->now_ns - 1) + 1, thread->wait_count);

    for (; index > 0 && walk->now_ns > floor_ns; index--) {
        struct tl_wait wait = tl_thread_wait(thread, index - 1);

        if (wait.begin_ns >= walk->now_ns)
            continue;
        if (wait.end_ns <= floor_ns)
            break;
        tl_infer_waker(walk->clues, thread, &wait);
        tl_infer_awaited_child(walk->clues, thread, &wait);

        int64_t at_ns = jump_ns(walk, &wait);

        retreat(walk, wait.end_ns);
        open_window(walk, &wait);
        if (at_ns > floor_ns) {
            retreat(walk, at_ns);
            limit_shutdown(walk, index - 1);
            return wait.waker;
        }
    }
    retreat(walk, floor_ns);
    return floor_ns == resumed_ns ? thread : thread->creator;
}

/* Nothing leads across a pause, so the walk starts afresh before it, as at the end of the range. */
static void start_walk(struct walk *walk)
{
    struct tl_selection before = *walk->selection;
    int64_t collected_until_ns = before.from_ns;
    bool paused = false;

    for (guint i = 0; i < before.threads->len; i++) {
        const struct tl_thread *thread = before.threads->pdata[i];
        int64_t end_ns = MIN(thread->end_ns, walk->now_ns);
        int64_t until_ns = MIN(end_ns, tl_pauses_next(thread->pauses, end_ns - 1).begin_ns);

        paused |= until_ns < end_ns;
        if (until_ns > thread->start_ns)
            collected_until_ns = MAX(collected_until_ns, until_ns);
    }
    before.to_ns = walk->now_ns = paused ? collected_until_ns : walk->now_ns;
    walk->limit_ns = before.from_ns;
    walk->joiner = NULL;
    walk->thread = before.to_ns > before.from_ns ? tl_path_last_thread(&before) : NULL;
}

static void walk_back(struct walk *walk)
{
    walk->now_ns = walk->selection->to_ns;
    start_walk(walk);
    while (walk->thread && walk->now_ns > walk->selection->from_ns) {
        walk->now_ns = MIN(walk->now_ns, walk->thread->end_ns);
        if (walk->arrival_ns[walk->thread->index] == walk->now_ns)
            break;
        walk->arrival_ns[walk->thread->index] = walk->now_ns;
        walk->thread = walk_thread(walk);
        if (walk->joiner && (walk->now_ns <= walk->limit_ns || !walk->thread)) {
            walk->thread = g_steal_pointer(&walk->joiner);
            walk->limit_ns = walk->selection->from_ns;
        }
        if (walk->thread &&
            tl_pauses_contain(walk->thread->pauses, MIN(walk->now_ns, walk->thread->end_ns) - 1))
            start_walk(walk);
    }
}

static int compare_threads(const void *left, const void *right)
{
    return -TL_COMPARE(((const struct tl_path_thread *)left)->ns,
                       ((const struct tl_path_thread *)right)->ns);
}

static int compare_objects(const void *left, const void *right)
{
    return -TL_COMPARE(((const struct tl_path_object *)left)->ns,
                       ((const struct tl_path_object *)right)->ns);
}

static void list_results(const struct walk *walk, const struct tl_model *model)
{
    struct tl_critical_path *path = walk->path;
    GArray *lists[] = {[TL_FAMILY_LOCK] = path->locks,
                       [TL_FAMILY_SIGNAL] = path->signals,
                       [TL_FAMILY_FILE] = path->files};

    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_path_thread row = {model->threads->pdata[i], walk->thread_ns[i]};

        if (row.ns > 0)
            g_array_append_val(path->threads, row);
    }
    g_array_sort(path->threads, compare_threads);
    for (guint i = 0; i < model->families->len; i++) {
        g_autofree struct tl_path_object *object = walk->objects[i];

        for (int state = 0; object && state < TL_STATE_COUNT; state++) {
            object->ns += object->state_ns[state];
            path->state_ns[state] += object->state_ns[state];
        }
        if (object)
            g_array_append_vals(lists[object->family->class], object, 1);
    }
    for (size_t i = 0; i < CLASS_COUNT; i++)
        g_array_sort(lists[i], compare_objects);
}

static struct tl_critical_path *trace_path(struct tl_results *results, bool follows_holders)
{
    const struct tl_model *model = results->model;
    struct tl_critical_path *path = g_new0(struct tl_critical_path, 1);
    g_autofree int64_t *thread_ns = g_new0(int64_t, model->threads->len);
    g_autofree int64_t *arrival_ns = g_new0(int64_t, model->threads->len);
    g_autofree struct tl_path_object **objects =
        g_new0(struct tl_path_object *, model->families->len);
    struct walk walk = {results->selection,
                        path,
                        follows_holders,
                        .thread_ns = thread_ns,
                        .arrival_ns = arrival_ns,
                        .objects = objects,
                        .clues = tl_waker_clues_of(results)};

    path->model = model;
    path->stretches = tl_rows_create(sizeof(struct stored_stretch));
    path->threads = g_array_new(false, false, sizeof(struct tl_path_thread));
    path->locks = g_array_new(false, false, sizeof(struct tl_path_object));
    path->files = g_array_new(false, false, sizeof(struct tl_path_object));
    path->signals = g_array_new(false, false, sizeof(struct tl_path_object));
    for (size_t i = 0; i < CLASS_COUNT; i++)
        walk.windows[i] = g_array_new(false, false, sizeof(struct window));

    walk_back(&walk);
    path->stretch_count = path->stretches->len;
    list_results(&walk, model);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        g_array_unref(walk.windows[i]);
    return path;
}

static void *analyze(struct tl_results *results)
{
    return trace_path(results, true);
}

static void *analyze_waiters(struct tl_results *results)
{
    return trace_path(results, false);
}

static const struct tl_data_layout thread_layout =
    TL_LAYOUT(tl_path_thread, TL_MEMBER(LINK, tl_path_thread, thread));
static const struct tl_data_layout object_layout =
    TL_LAYOUT(tl_path_object, TL_MEMBER(LINK, tl_path_object, family));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_critical_path, TL_MEMBER(LINK, tl_critical_path, model),
              TL_MEMBER(ROWS, tl_critical_path, stretches),
              TL_MEMBER(ARRAY, tl_critical_path, threads, &thread_layout),
              TL_MEMBER(ARRAY, tl_critical_path, locks, &object_layout),
              TL_MEMBER(ARRAY, tl_critical_path, files, &object_layout),
              TL_MEMBER(ARRAY, tl_critical_path, signals, &object_layout));

const struct tl_critical_path *tl_critical_path_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"path", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}

const struct tl_critical_path *tl_waiters_path_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"waiters", analyze_waiters,
                                                       .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}

struct tl_path_stretch tl_path_stretch(const struct tl_critical_path *path, uint32_t index)
{
    const struct stored_stretch *stretch =
        &TL_ROW(path->stretches, struct stored_stretch, path->stretch_count - 1 - index);

    return (struct tl_path_stretch){stretch->start_ns, stretch->end_ns,
                                    path->model->threads->pdata[stretch->thread]};
}
