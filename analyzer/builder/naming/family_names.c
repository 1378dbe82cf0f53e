#include "family_names.h"

#include <string.h>

/* A longer list would be cut off in a table. */
#define MOST_LISTED_BYTES 48

/* Where the last "::" outside any brackets stands, or 0. */
static size_t scope_length(const char *function, size_t length)
{
    size_t found = 0;
    int nesting = 0;

    for (size_t i = 0; i + 1 < length; i++) {
        nesting += (strchr("<({", function[i]) != NULL) - (strchr(">)}", function[i]) != NULL);
        if (nesting == 0 && function[i] == ':' && function[i + 1] == ':')
            found = i++;
    }
    return found;
}

/* The last name of a scope: "Cache<int>" in "db::Cache<int>". */
static const char *last_name(const char *function, size_t scope)
{
    size_t outer = scope_length(function, scope);

    return function + (outer ? outer + strlen("::") : 0);
}

const char *tl_maker_name(struct tl_builder *builder, const char *function)
{
    size_t scope = scope_length(function, strlen(function));
    const char *class = last_name(function, scope);
    size_t length = strcspn(class, "<:");

    if (!scope || strlen(function + scope) != length + strlen("::") ||
        strncmp(function + scope + strlen("::"), class, length) != 0)
        return function;

    g_autofree char *name = g_strndup(function, scope);

    return tl_builder_text(builder, name);
}

/* A symbol does not tell a class from a namespace, but its capital letter mostly does. */
static char *shared_class(const GPtrArray *users)
{
    const char *first = users->pdata[0];
    size_t scope = scope_length(first, strlen(first));

    for (guint i = 1; i < users->len && scope; i++) {
        if (strncmp(users->pdata[i], first, scope + strlen("::")) != 0)
            return NULL;
    }
    return scope && g_ascii_isupper(*last_name(first, scope)) ? g_strndup(first, scope) : NULL;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void name_after(struct tl_builder *builder, struct tl_family *family, GHashTable *functions)
{
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    GHashTableIter each;

    g_hash_table_iter_init(&each, functions);
    for (void *function; g_hash_table_iter_next(&each, &function, NULL);)
        g_ptr_array_add(users, function);
    if (users->len < 2)
        return;
    g_ptr_array_sort(users, compare_texts);

    g_autofree char *class = shared_class(users);

    g_ptr_array_add(users, NULL);

    g_autofree char *list = g_strjoinv("/", (char **)users->pdata);

    if (class || (strlen(list) <= MOST_LISTED_BYTES && !strstr(list, "+0x")))
        family->name = tl_builder_text(builder, class ?: list);
}

void tl_families_name_by_users(struct tl_builder *builder)
{
    const GPtrArray *contexts = builder->model->contexts;
    g_autoptr(GHashTable) by_family =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    GHashTableIter each;

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];
        const struct tl_family *family = context->object ? context->object->base.family : NULL;
        /* A futex's holder shows only where it releases. */
        const struct tl_frame *user = context->stack->caller ?: context->released_at->caller;

        if (!family || !family->named_by_code || family->class != TL_FAMILY_LOCK || !user ||
            context->object->base.made_at->caller || context->key.kind == TL_WAIT_OTHER)
            continue;
        if (!g_hash_table_contains(by_family, family))
            g_hash_table_insert(by_family, (void *)family, g_hash_table_new(NULL, NULL));
        g_hash_table_add(g_hash_table_lookup(by_family, family), (void *)user->function);
    }
    g_hash_table_iter_init(&each, by_family);
    for (void *family, *functions; g_hash_table_iter_next(&each, &family, &functions);)
        name_after(builder, family, functions);
}
