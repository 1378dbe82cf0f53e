/* Lists the subjects of one run, each with the traits by which another run can recognise it. */
#include "registry.h"

#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/requests.h>

#define OFFSET_MARK "+0x"

struct survey {
    struct tl_subjects *subjects;
    enum tl_side side;
    GHashTable *builds;                    /* "module+0x" to its build id */
    GHashTable *functions;                 /* struct tl_frame to its subject */
    GHashTable *uses;                      /* struct use: those that were noted */
    struct tl_subject **roles, **families; /* by the index of a thread, and of a family */
};

/* One way in which the run used something. Any member but `stack` and `action` may be NULL. */
struct use {
    const struct tl_stack *stack;
    const char *action;
    struct tl_subject *role, *family;
};

static guint hash_use(const void *pointer)
{
    const struct use *use = pointer;

    return (use->stack->index * 31 + g_direct_hash(use->role)) * 31 + g_direct_hash(use->family);
}

static gboolean equal_uses(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct use)) == 0;
}

static void note_builds(struct survey *survey, const struct tl_model *model)
{
    /* With no build id, nothing says that the two sides have the same build. */
    static const char *const unknown_builds[] = {"earlier", "later"};

    for (guint i = 0; i < model->stacks->len; i++) {
        const struct tl_stack *stack = model->stacks->pdata[i];

        for (uint32_t depth = 0; depth < stack->depth; depth++) {
            const struct tl_frame *frame = stack->frames[depth];

            if (frame->module)
                g_hash_table_insert(
                    survey->builds, g_strconcat(frame->module, OFFSET_MARK, NULL),
                    (void *)(frame->build_id ? frame->build_id : unknown_builds[survey->side]));
        }
    }
}

/* An offset in a stripped module means something else in each of its builds. */
static struct tl_subject *meet(struct survey *survey, enum tl_subject_kind kind, const char *name,
                               const char *key)
{
    g_autoptr(GList) modules =
        strstr(key, OFFSET_MARK) ? g_hash_table_get_keys(survey->builds) : NULL;
    g_autoptr(GString) build = g_string_new(NULL);

    modules = g_list_sort(modules, (GCompareFunc)strcmp);
    for (const GList *module = modules; module; module = module->next)
        if (strstr(key, module->data))
            g_string_append(build, g_hash_table_lookup(survey->builds, module->data));
    return tl_subjects_meet(survey->subjects, survey->side, kind, name, key, build->str);
}

static struct tl_subject *function_of(struct survey *survey, const struct tl_frame *frame)
{
    struct tl_subject *function = g_hash_table_lookup(survey->functions, frame);

    if (!function) {
        function = meet(survey, TL_SUBJECT_FUNCTION, frame->function, frame->function);
        g_hash_table_insert(survey->functions, (void *)frame, function);
    }
    return function;
}

G_GNUC_PRINTF(3, 4)
static void add_fact(struct survey *survey, struct tl_subject *subject, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *fact = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    tl_subject_add_trait(subject, survey->side, tl_subjects_text(survey->subjects, fact));
}

static bool is_lasting(const struct tl_subject *subject)
{
    return subject && !strstr(subject->name, OFFSET_MARK);
}

/* A function without a name is known by its place in stacks, and by the names around it. */
static void place_function(struct survey *survey, const struct use *use, uint32_t depth,
                           const char *thread_name)
{
    const struct tl_stack *stack = use->stack;
    struct tl_subject *function = function_of(survey, stack->frames[depth]);

    if (stack->frames[depth]->named)
        return;
    add_fact(survey, function, "%u above %s", depth, use->action);
    add_fact(survey, function, "%u from the start", stack->depth - depth);
    if (depth > 0 && stack->frames[depth - 1]->named)
        add_fact(survey, function, "calls %s", stack->frames[depth - 1]->function);
    if (depth + 1 < stack->depth && stack->frames[depth + 1]->named)
        add_fact(survey, function, "called by %s", stack->frames[depth + 1]->function);
    if (is_lasting(use->family) && use->family->kind != TL_SUBJECT_FILE)
        add_fact(survey, function, "uses %s", use->family->name);
    if (thread_name)
        add_fact(survey, function, "runs in %s", thread_name);
}

/* The name that the program gave a thread, without its number; NULL for an inherited one. */
static char *given_name(const struct tl_thread *thread)
{
    if (!thread || g_str_equal(thread->name, thread->process->name))
        return NULL;
    return g_strndup(thread->name, strcspn(thread->name, "0123456789"));
}

static void note_use(struct survey *survey, const struct tl_thread *thread, const char *action,
                     const struct tl_family *family, const struct tl_stack *stack)
{
    struct use use = {stack, action, thread ? survey->roles[thread->index] : NULL,
                      family ? survey->families[family->index] : NULL};

    if (!stack || !stack->caller || g_hash_table_contains(survey->uses, &use))
        return;
    g_hash_table_add(survey->uses, g_memdup2(&use, sizeof use));

    g_autofree char *thread_name = given_name(thread);
    struct tl_subject *caller = function_of(survey, stack->caller);

    for (uint32_t depth = 0; depth < stack->depth; depth++)
        place_function(survey, &use, depth, thread_name);
    if (use.role)
        tl_subject_add_trait(use.role, survey->side, caller);
    if (use.family)
        tl_subject_add_trait(use.family, survey->side, caller);
}

static void meet_families(struct survey *survey, const struct tl_model *model)
{
    static const enum tl_subject_kind kinds[] = {[TL_FAMILY_LOCK] = TL_SUBJECT_LOCK,
                                                 [TL_FAMILY_SIGNAL] = TL_SUBJECT_SIGNAL,
                                                 [TL_FAMILY_FILE] = TL_SUBJECT_FILE};

    for (guint i = 0; i < model->families->len; i++) {
        const struct tl_family *family = model->families->pdata[i];
        g_autofree char *key = g_strdup_printf("%d %s", family->kind, family->key);

        survey->families[i] = meet(survey, kinds[family->class], family->name, key);
    }
}

static void survey_thread(struct survey *survey, const struct tl_thread *thread)
{
    struct tl_subject *role = meet(survey, TL_SUBJECT_ROLE, thread->role, thread->role_key);
    g_autofree char *name = given_name(thread);

    survey->roles[thread->index] = role;
    if (name)
        add_fact(survey, role, "named %s", name);
    else if (strstr(thread->role_key, OFFSET_MARK) || thread->tid == thread->process->pid)
        add_fact(survey, role, thread->tid == thread->process->pid ? "a process" : "a thread");
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (wait.kind != TL_WAIT_OTHER)
            note_use(survey, thread, tl_wait_kind_name(wait.kind),
                     wait.object ? wait.object->family : NULL, wait.stack);
    }
}

/* A function that is only sampled on one side must be known there too, to match the other's. */
static void meet_functions(struct survey *survey, const struct tl_model *model)
{
    for (guint i = 0; i < model->stacks->len; i++) {
        const struct tl_stack *stack = model->stacks->pdata[i];

        for (uint32_t depth = 0; depth < stack->depth; depth++)
            function_of(survey, stack->frames[depth]);
    }
}

static void survey_holders(struct survey *survey, const struct tl_lock *lock)
{
    const GArray *holders = lock->holders.by_caller;

    for (guint i = 0; i < holders->len; i++)
        note_use(survey, NULL, tl_wait_kind_name(TL_WAIT_LOCK), lock->family,
                 g_array_index(holders, struct tl_site, i).stack);
}

/* One function may use both a listening socket and its connections, or neither within a window. */
static void survey_listeners(struct survey *survey, const GPtrArray *services)
{
    for (guint i = 0; i < services->len; i++) {
        const struct tl_family *listener =
            ((const struct tl_service *)services->pdata[i])->listener;

        if (listener)
            add_fact(survey, survey->families[listener->index], "takes requests");
    }
}

void tl_subjects_add_run(struct tl_subjects *subjects, enum tl_side side,
                         struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const GArray *locks = tl_locks_of(results)->rows;
    g_autoptr(GHashTable) builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(hash_use, equal_uses, g_free, NULL);
    g_autofree struct tl_subject **roles = g_new(struct tl_subject *, model->threads->len);
    g_autofree struct tl_subject **families = g_new(struct tl_subject *, model->families->len);
    struct survey survey = {subjects, side, builds, functions, uses, roles, families};

    g_ptr_array_add(subjects->by_name[side],
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    note_builds(&survey, model);
    meet_functions(&survey, model);
    meet_families(&survey, model);
    survey_listeners(&survey, tl_services_of(results));
    for (guint i = 0; i < model->threads->len; i++)
        survey_thread(&survey, model->threads->pdata[i]);
    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        note_use(&survey, tally->thread, tl_wait_kind_name(tally->kind),
                 tally->object ? tally->object->family : NULL, tally->stack);
    }
    for (guint i = 0; i < locks->len; i++)
        survey_holders(&survey, &g_array_index(locks, struct tl_lock, i));
}
