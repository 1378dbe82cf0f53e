#include "names.h"

#define MOST_LISTED 5

/* A name may have a `*` of its own, so it matches itself too. */
static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || g_pattern_match_simple(glob, name);
}

static bool *keep_if(bool any, bool *flags)
{
    if (any)
        return flags;
    g_free(flags);
    return NULL;
}

static bool names_family(const char *glob, const struct tl_family *family)
{
    guint64 id;
    bool found = matches(glob, family->name) ||
                 g_ascii_string_to_unsigned(glob, 10, family->index, family->index, &id, NULL);

    for (guint i = 0; i < family->objects->len && !found; i++)
        found = matches(glob, ((const struct tl_object *)family->objects->pdata[i])->name);
    return found;
}

bool *tl_match_locks(const struct tl_replay *replay, const char *glob, bool or_signal,
                     GHashTable *known)
{
    const GPtrArray *families = replay->population->model->families;
    bool *flags = g_new0(bool, families->len), any = false;

    for (guint i = 0; i < families->len; i++) {
        const struct tl_family *family = families->pdata[i];

        if (family->class != TL_FAMILY_LOCK)
            continue;
        any |= flags[i] = names_family(glob, family);
        g_hash_table_add(known, (void *)family->name);
    }
    /* A condition or semaphore can act as a lock, but it takes its exact name to say so. */
    for (guint i = 0; i < families->len && or_signal && !any; i++) {
        const struct tl_family *family = families->pdata[i];

        any = flags[i] = family->class == TL_FAMILY_SIGNAL && family->kind != TL_OBJECT_BARRIER &&
                         family->kind != TL_OBJECT_THREAD && strcmp(glob, family->name) == 0;
    }
    return keep_if(any, flags);
}

bool *tl_match_roles(const struct tl_replay *replay, const char *glob, GHashTable *known)
{
    const struct tl_population *population = replay->population;
    bool *flags = g_new0(bool, population->roles->len), any = false;

    for (guint i = 0; i < population->roles->len; i++) {
        any |= flags[i] = matches(glob, tl_population_role(population, i)->name);
        g_hash_table_add(known, (void *)tl_population_role(population, i)->name);
    }
    if (any)
        return flags;
    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];

        if (matches(glob, thread->name))
            any = flags[population->participants[thread->index].role] = true;
    }
    return keep_if(any, flags);
}

bool *tl_match_functions(const struct tl_replay *replay, const char *glob, GHashTable *known)
{
    const GPtrArray *stacks = replay->population->model->stacks;
    const GArray *votes = replay->tags.votes;
    g_autofree bool *is_sampled = g_new0(bool, stacks->len);
    bool *flags = g_new0(bool, stacks->len), any = false;

    for (guint i = 0; i < votes->len; i++)
        is_sampled[g_array_index(votes, struct tl_vote, i).stack] = true;
    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_stack *stack = stacks->pdata[i];

        for (uint32_t depth = 0; depth < stack->depth; depth++) {
            flags[i] |= matches(glob, stack->frames[depth]->function);
            if (is_sampled[i] && stack->frames[depth]->named)
                g_hash_table_add(known, (void *)stack->frames[depth]->function);
        }
        any |= flags[i] && is_sampled[i];
    }
    return keep_if(any, flags);
}

/* The share of their pairs of neighbouring letters that the two have in common. */
static double likeness(const char *name, const char *glob)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    size_t common = 0;

    for (const char *letter = glob; letter[0] && letter[1]; letter++)
        common += strstr(lower, (char[]){g_ascii_tolower(letter[0]), g_ascii_tolower(letter[1]),
                                         0}) != NULL;
    return (double)common / (double)(strlen(name) + strlen(glob) + 1);
}

static int compare_likeness(const void *left, const void *right, void *glob)
{
    return -TL_COMPARE(likeness(left, glob), likeness(right, glob)) ?: strcmp(left, right);
}

char *tl_nearest_names(GHashTable *known, const char *glob)
{
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(known), compare_likeness, (void *)glob);
    GString *text = g_string_new(NULL);
    const GList *name = names;

    for (int i = 0; name && i < MOST_LISTED; i++, name = name->next)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)name->data);
    return g_string_free(text, false);
}
