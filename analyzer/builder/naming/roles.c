/* Gives threads that run the same code one role, under a name that is the same in every run. */
#include "naming.h"

#include <string.h>

/* "worker-12" and "worker-3" are both "worker". */
static const char *stem_of(struct tl_builder *builder, const char *name)
{
    size_t length = strlen(name);

    while (length && g_ascii_isdigit(name[length - 1]))
        length--;
    while (length && name[length] && strchr("-_#:/. ", name[length - 1]))
        length--;
    g_autofree char *stem = g_strndup(name, length);

    return tl_builder_text(builder, length ? stem : name);
}

/* In a static program, no library's name gives these away. */
static bool starts_threads(const struct tl_frame *frame)
{
    static const char *const names[] = {"clone",        "clone3",       "__clone", "__clone3",
                                        "thread_start", "start_thread", NULL};

    return g_strv_contains(names, frame->function);
}

static const char *outermost_own_function(const struct tl_stack *stack)
{
    /* A stack that fills the tracer's buffer has lost its outer frames. */
    uint32_t addresses = 0;

    if (stack->depth && tl_frame_marks_incomplete(stack->frames[stack->depth - 1]))
        return NULL;
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        addresses += !stack->frames[depth]->inlined;
    for (uint32_t depth = stack->depth; addresses < TL_MAX_STACK_DEPTH && depth-- > 0;) {
        if (!tl_frame_is_runtime(stack->frames[depth]) &&
            !(stack->depth > 1 && starts_threads(stack->frames[depth])) &&
            !tl_frame_is_stand_in(stack->frames[depth]))
            return stack->frames[depth]->function;
    }
    return NULL;
}

static void note_entry(const char **entries, const struct tl_stored_thread *thread,
                       const struct tl_stack *stack)
{
    if (!entries[thread->base.index])
        entries[thread->base.index] = outermost_own_function(stack);
}

/* By thread: the outermost function of the program's own that it was seen in, or NULL. */
static const char **find_entries(const struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads, *contexts = builder->model->contexts;
    const char **entries = g_new0(const char *, threads->len + 1);

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];
        const struct tl_stack *routine = tl_stacks_find(builder, thread->draft->routine);

        if (routine->depth && !tl_frame_is_runtime(routine->frames[routine->depth - 1]))
            note_entry(entries, thread, routine);
        for (guint j = 0; j < thread->waits->len && !entries[i]; j++)
            note_entry(entries, thread,
                       tl_context_at(contexts, tl_stored_wait_at(thread, j)->context)->stack);
    }
    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        /* Light samples miss some threads of a pool, and only the wrappers tell which are alike. */
        if (context->thread &&
            (context->thread->base.process->wrapped || !builder->model->base.run->sampling.light))
            note_entry(entries, context->thread, context->stack);
    }
    return entries;
}

/* std::thread and its like start every thread in one routine. Those made together run alike. */
static void share_entries(const GPtrArray *threads, const char **entries)
{
    g_autoptr(GHashTable) by_origin = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        if (entries[i] && thread->created_at->depth)
            g_hash_table_insert(by_origin, (void *)thread->created_at, (void *)entries[i]);
    }
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        if (!entries[i])
            entries[i] = g_hash_table_lookup(by_origin, thread->created_at);
    }
}

static bool is_told_by_looks(const struct tl_stored_thread *thread)
{
    const struct tl_process *process = thread->base.process;

    return !process->wrapped && thread->base.tid != process->pid &&
           g_strcmp0(thread->base.name, process->name) == 0;
}

/*
 * Looks miss a thread that hardly blocks. Where all that they met in a process is one routine,
 * nothing shows that the others differ, so all go by their name.
 */
static void drop_lone_entries(const GPtrArray *threads, const char **entries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mixed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) missed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];
        void *process = (void *)thread->base.process;
        const char *known = g_hash_table_lookup(seen, process);

        if (!is_told_by_looks(thread))
            continue;
        if (!entries[i])
            g_hash_table_add(missed, process);
        else if (!known)
            g_hash_table_insert(seen, process, (void *)entries[i]);
        else if (!g_str_equal(known, entries[i]))
            g_hash_table_add(mixed, process);
    }
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];

        if (is_told_by_looks(thread) && g_hash_table_contains(missed, thread->base.process) &&
            !g_hash_table_contains(mixed, thread->base.process))
            entries[i] = NULL;
    }
}

/* The end of "serve::{lambda}::operator()" would crowd out the start in a narrow column. */
static const char *without_call_operator(struct tl_builder *builder, const char *function)
{
    if (!g_str_has_suffix(function, "}::operator()"))
        return function;
    g_autofree char *closure = g_strndup(function, strlen(function) - strlen("::operator()"));

    return tl_builder_text(builder, closure);
}

/*
 * Python and Java call a thread "Thread-7" if the program does not name it, and Python adds its
 * function, as in "Thread-7 (serve)". Returns NULL if the label tells nothing.
 */
static const char *role_in_label(struct tl_builder *builder, const char *label)
{
    if (!g_str_has_prefix(label, "Thread-") || !g_ascii_isdigit(label[strlen("Thread-")]))
        return stem_of(builder, label);
    const char *bracket = strchr(label, '(');

    if (!bracket || strchr("<)", bracket[1]))
        return NULL;
    g_autofree char *function = g_strndup(bracket + 1, strcspn(bracket + 1, ")"));

    return tl_builder_text(builder, function);
}

static const char *role_of(struct tl_builder *builder, const struct tl_stored_thread *thread,
                           const char *entry)
{
    const struct tl_thread *base = &thread->base;

    if (base->tid == base->process->pid)
        return base->tid == builder->model->base.run->pid ? "main" : base->process->name;
    /* The threads of a language's pool begin with whichever task comes first. */
    const char *labelled =
        thread->draft->label ? role_in_label(builder, thread->draft->label) : NULL;

    if (labelled)
        return labelled;
    /* A name that the program gave says more than the offset of a stripped routine. */
    if (entry && !(thread->draft->named && strstr(entry, "+0x")))
        return without_call_operator(builder, entry);
    if (base->serves_aio)
        return "POSIX AIO";
    if (thread->draft->named || !base->created_at->caller)
        return stem_of(builder, base->name);
    g_autofree char *role =
        g_strdup_printf("code started by %s", base->created_at->caller->function);

    return tl_builder_text(builder, role);
}

/* A runtime such as the JVM starts all kinds of threads in one routine, and names them. */
static void split_by_name(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;
    g_autoptr(GHashTable) stems = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mixed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];
        const char *known = g_hash_table_lookup(stems, thread->base.role);

        if (!thread->draft->named || thread->draft->label)
            continue;
        const char *stem = stem_of(builder, thread->base.name);

        if (known && known != stem)
            g_hash_table_add(mixed, (void *)thread->base.role);
        g_hash_table_insert(stems, (void *)thread->base.role, (void *)stem);
    }
    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        if (thread->draft->named && !thread->draft->label &&
            g_hash_table_contains(mixed, thread->base.role))
            thread->base.role = stem_of(builder, thread->base.name);
    }
}

static bool is_closure(const char *function)
{
    return strstr(function, "{{closure}}") || strstr(function, "{lambda}");
}

/* The line of the program's own that started the thread, or 0. */
static uint32_t spawning_line(const struct tl_thread *thread)
{
    return thread->created_at->caller ? thread->created_at->caller->line : 0;
}

static int compare_by_role_and_line(const void *left, const void *right)
{
    const struct tl_thread *a = *(void *const *)left, *b = *(void *const *)right;

    return a->role != b->role ? strcmp(a->role, b->role)
                              : TL_COMPARE(spawning_line(a), spawning_line(b));
}

/* A function's closures all have one name, so they are numbered as they stand in its source. */
static void split_closures(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;
    g_autoptr(GPtrArray) list = g_ptr_array_new();

    for (guint i = 0; i < threads->len; i++) {
        if (is_closure(((const struct tl_thread *)threads->pdata[i])->role))
            g_ptr_array_add(list, threads->pdata[i]);
    }
    g_ptr_array_sort(list, compare_by_role_and_line);
    struct tl_thread **closures = (struct tl_thread **)list->pdata;
    const char *role = NULL;

    for (guint i = 0, number = 1; i < list->len; i++) {
        if (closures[i]->role != role)
            number = 1;
        else
            number += spawning_line(closures[i]) != spawning_line(closures[i - 1]);
        role = closures[i]->role;
        g_autofree char *numbered = g_strdup_printf("%s #%u", role, number);

        closures[i]->role = number > 1 ? tl_builder_text(builder, numbered) : role;
    }
}

void tl_roles_assign(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;
    g_autofree const char **entries = find_entries(builder);

    share_entries(threads, entries);
    if (builder->model->base.run->scheduler == TL_SCHEDULER_CLOCKS)
        drop_lone_entries(threads, entries);
    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        thread->base.role = tl_builder_text(builder, role_of(builder, thread, entries[i]));
    }
    split_by_name(builder);
    split_closures(builder);
    for (guint i = 0; i < threads->len; i++) {
        struct tl_thread *thread = threads->pdata[i];

        thread->role_key = thread->role;
    }
}
