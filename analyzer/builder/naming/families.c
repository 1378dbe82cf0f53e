/*
 * Groups objects by the code that made them: by variable, else by the functions of the initialising
 * stack, else by the alphabetically first function that used them. No address or line is involved,
 * so a family has the same name in every run and after a rebuild.
 */
#include "family_names.h"

#include <string.h>

#define SEPARATOR " < "

static enum tl_family_class class_of(const struct tl_stored_object *object)
{
    if (object->draft->is_lock)
        return TL_FAMILY_LOCK;
    return tl_object_kind_has(object->base.kind, TL_TRAIT_FILE) ? TL_FAMILY_FILE : TL_FAMILY_SIGNAL;
}

/* By object: the alphabetically first caller that waited for it or took it. */
static const char **find_first_users(const struct tl_builder *builder)
{
    const GPtrArray *contexts = builder->model->contexts;
    const char **users = g_new0(const char *, builder->model->base.objects->len + 1);

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (!context->object || !context->stack->caller || context->key.kind == TL_WAIT_OTHER)
            continue;
        const char **user = &users[context->object->base.index];

        if (!*user || strcmp(context->stack->caller->function, *user) < 0)
            *user = context->stack->caller->function;
    }
    return users;
}

/* Each function once, so that the depth of a recursion makes no difference. */
static const char *functions_of(struct tl_builder *builder, const struct tl_stack *stack)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();

    for (uint32_t depth = stack->caller_depth; depth < stack->depth; depth++) {
        const struct tl_frame *frame = stack->frames[depth];

        if ((frame == stack->caller || !tl_frame_is_runtime(frame)) &&
            !g_ptr_array_find(functions, frame->function, NULL))
            g_ptr_array_add(functions, (void *)frame->function);
    }
    g_ptr_array_add(functions, NULL);
    g_autofree char *joined = g_strjoinv(SEPARATOR, (char **)functions->pdata);

    return tl_builder_text(builder, joined);
}

/* The family that an object belongs in, with its name still to be made unique. */
static struct tl_family describe(struct tl_builder *builder, const struct tl_stored_object *object,
                                 const char *first_user, const char **keys_by_stack)
{
    const struct tl_stack *made_at = object->base.made_at;
    struct tl_family family = {.kind = object->base.kind, .class = class_of(object)};

    family.key = object->draft->variable ? object->draft->variable : object->base.name;
    family.named_by_code = !family.key && family.class != TL_FAMILY_FILE;
    if (family.named_by_code && made_at->caller) {
        if (!keys_by_stack[made_at->index])
            keys_by_stack[made_at->index] = functions_of(builder, made_at);
        family.key = keys_by_stack[made_at->index];
        family.name = tl_maker_name(builder, made_at->caller->function);
        return family;
    }
    if (family.named_by_code)
        family.key = first_user;
    family.name = family.key = family.key ? family.key : tl_builder_text(builder, "unnamed");
    return family;
}

static guint hash_family(const void *pointer)
{
    return g_direct_hash(((const struct tl_family *)pointer)->key);
}

static gboolean equal_families(const void *left, const void *right)
{
    const struct tl_family *a = left, *b = right;

    return a->key == b->key && a->kind == b->kind && a->class == b->class;
}

static int compare_families(const void *left, const void *right)
{
    const struct tl_family *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->class != b->class)
        return TL_COMPARE(a->class, b->class);
    if (a->name != b->name)
        return strcmp(a->name, b->name);
    return a->key != b->key ? strcmp(a->key, b->key) : TL_COMPARE(a->kind, b->kind);
}

static guint common_length(char **a, const char *key)
{
    g_auto(GStrv) b = g_strsplit(key, SEPARATOR, -1);
    guint length = 0;

    while (a[length] && g_strcmp0(a[length], b[length]) == 0)
        length++;
    return length;
}

/* Namesakes, in the order of their keys, are told apart by the first function that differs. */
static char *distinct_name(struct tl_family *const *namesakes, guint count, guint index)
{
    const struct tl_family *family = namesakes[index];
    g_auto(GStrv) functions = g_strsplit(family->key, SEPARATOR, -1);
    guint depth = 1;
    bool same_key = false, other_kind = false;

    for (guint other = index ? index - 1 : 1; other <= index + 1 && other < count; other += 2) {
        other_kind |= namesakes[other]->kind != family->kind;
        if (namesakes[other]->key == family->key)
            same_key = true;
        else
            depth = MAX(depth, common_length(functions, namesakes[other]->key));
    }
    GString *name = g_string_new(family->name);

    /* An offset would tell the reader no more than a number does. */
    while (depth < g_strv_length(functions) && strstr(functions[depth], "+0x") &&
           !strstr(family->name, "+0x"))
        depth++;
    if (namesakes[0]->key != namesakes[count - 1]->key && depth < g_strv_length(functions))
        g_string_append_printf(name, " via %s", functions[depth]);
    if (same_key || (other_kind && name->len == strlen(family->name)))
        g_string_append_printf(name, " (%s)", tl_object_kind_name(family->kind));
    return g_string_free(name, false);
}

static void rename_namesakes(struct tl_builder *builder, struct tl_family *const *namesakes,
                             guint count)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < count; i++) {
        g_autofree char *distinct = distinct_name(namesakes, count, i);
        const char *name = tl_builder_text(builder, distinct);
        guint use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) + 1;
        g_autofree char *numbered = g_strdup_printf("%s (%u)", name, use);

        g_hash_table_insert(uses, (void *)name, GUINT_TO_POINTER(use));
        namesakes[i]->name = use == 1 ? name : tl_builder_text(builder, numbered);
    }
}

static void name_families(struct tl_builder *builder)
{
    GPtrArray *list = builder->model->base.families;

    for (guint i = 0; i < list->len; i++) {
        struct tl_family *family = list->pdata[i];
        const struct tl_object *first = family->objects->pdata[0];

        /* The only lock in `pool` goes by `pool+0x40`, and a join by its thread's role. */
        if (family->objects->len == 1 && first->name &&
            (g_str_has_prefix(first->name, family->key) || family->kind == TL_OBJECT_THREAD))
            family->name = first->name;
    }
    g_ptr_array_sort(list, compare_families);
    struct tl_family **families = (struct tl_family **)list->pdata;

    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && families[end]->name == families[first]->name &&
               families[end]->class == families[first]->class)
            end++;
        if (end - first > 1)
            rename_namesakes(builder, families + first, end - first);
    }
}

static void name_objects(struct tl_builder *builder, const struct tl_family *family)
{
    for (guint i = 0; i < family->objects->len; i++) {
        struct tl_object *object = family->objects->pdata[i];

        if (object->name)
            continue;
        g_autofree char *numbered = g_strdup_printf("%s #%u", family->name, i + 1);

        object->name = family->objects->len > 1 ? tl_builder_text(builder, numbered) : family->name;
    }
}

void tl_families_form(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autofree const char **first_users = find_first_users(builder);
    g_autofree const char **keys_by_stack = g_new0(const char *, model->stacks->len);
    g_autoptr(GHashTable) families = g_hash_table_new(hash_family, equal_families);

    for (guint i = 0; i < model->objects->len; i++) {
        struct tl_stored_object *object = model->objects->pdata[i];
        struct tl_family wanted = describe(builder, object, first_users[i], keys_by_stack);
        struct tl_family *family = g_hash_table_lookup(families, &wanted);

        if (!family) {
            family = g_memdup2(&wanted, sizeof wanted);
            family->objects = g_ptr_array_new();
            g_hash_table_add(families, family);
            g_ptr_array_add(model->families, family);
        }
        g_ptr_array_add(family->objects, object);
        object->base.family = family;
    }
    tl_families_name_by_users(builder);
    name_families(builder);
    for (guint i = 0; i < model->families->len; i++) {
        struct tl_family *family = model->families->pdata[i];

        family->index = i;
        name_objects(builder, family);
    }
}
