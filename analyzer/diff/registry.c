#include "registry.h"

#define MAX_LISTED_NAMES 3

static void destroy_subject(void *element)
{
    struct tl_subject *subject = element;

    for (int side = 0; side < TL_SIDES; side++) {
        g_ptr_array_unref(subject->names[side]);
        g_clear_pointer(&subject->traits[side], g_hash_table_unref);
    }
    g_free(subject->name);
    g_free(subject->build);
    g_free(subject);
}

struct tl_subjects *tl_subjects_create(void)
{
    struct tl_subjects *subjects = g_new(struct tl_subjects, 1);

    subjects->all = g_ptr_array_new_with_free_func(destroy_subject);
    subjects->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int side = 0; side < TL_SIDES; side++)
        subjects->by_name[side] =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    return subjects;
}

void tl_subjects_destroy(struct tl_subjects *subjects)
{
    if (!subjects)
        return;
    for (int side = 0; side < TL_SIDES; side++)
        g_ptr_array_unref(subjects->by_name[side]);
    g_hash_table_unref(subjects->by_identity);
    g_ptr_array_unref(subjects->all);
    g_free(subjects);
}

static struct tl_subject *intern(struct tl_subjects *subjects, enum tl_subject_kind kind,
                                 const char *name, const char *key, const char *build)
{
    g_autofree char *identity = g_strdup_printf("%d %s %s", kind, build, key);
    struct tl_subject *subject = g_hash_table_lookup(subjects->by_identity, identity);

    if (subject)
        return subject;
    subject = g_new(struct tl_subject, 1);
    *subject = (struct tl_subject){
        .kind = kind,
        .name = g_strdup(name),
        .build = g_strdup(build),
        .index = subjects->all->len,
        .names = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)},
    };
    g_ptr_array_add(subjects->all, subject);
    g_hash_table_insert(subjects->by_identity, g_steal_pointer(&identity), subject);
    return subject;
}

struct tl_subject *tl_subjects_text(struct tl_subjects *subjects, const char *text)
{
    return intern(subjects, TL_SUBJECT_TEXT, text, text, "");
}

static char *name_in_run(enum tl_subject_kind kind, const char *name)
{
    return g_strdup_printf("%d %s", kind, name);
}

struct tl_subject *tl_subjects_meet(struct tl_subjects *subjects, enum tl_side side,
                                    enum tl_subject_kind kind, const char *name, const char *key,
                                    const char *build)
{
    struct tl_subject *subject = intern(subjects, kind, name, key, build);
    unsigned number = subjects->by_name[side]->len - 1;

    if (!subject->runs[side])
        g_ptr_array_add(subject->names[side], g_strdup(name));
    subject->runs[side] |= UINT64_C(1) << number % 64;
    g_hash_table_insert(subjects->by_name[side]->pdata[number], name_in_run(kind, name), subject);
    return subject;
}

struct tl_subject *tl_subjects_find(const struct tl_subjects *subjects, enum tl_side side,
                                    unsigned number, enum tl_subject_kind kind, const char *name)
{
    g_autofree char *key = name_in_run(kind, name);

    return g_hash_table_lookup(subjects->by_name[side]->pdata[number], key);
}

void tl_subject_add_trait(struct tl_subject *subject, enum tl_side side, struct tl_subject *trait)
{
    if (!subject->traits[side])
        subject->traits[side] = g_hash_table_new(NULL, NULL);
    g_hash_table_add(subject->traits[side], trait);
}

void tl_subject_join(struct tl_subject *head, struct tl_subject *other)
{
    other->joined = head;
    for (int side = 0; side < TL_SIDES; side++) {
        g_autoptr(GList) traits =
            other->traits[side] ? g_hash_table_get_keys(other->traits[side]) : NULL;

        for (const GList *trait = traits; trait; trait = trait->next)
            tl_subject_add_trait(head, side, trait->data);
        /* What no run has together is one thing under changing names, and keeps the first. */
        if (!head->runs[side] || head->runs[side] & other->runs[side])
            g_ptr_array_extend(head->names[side], other->names[side], (GCopyFunc)(void *)g_strdup,
                               NULL);
        head->runs[side] |= other->runs[side];
    }
}

struct tl_subject *tl_subject_head(struct tl_subject *subject)
{
    while (subject->joined)
        subject = subject->joined;
    return subject;
}

char *tl_subject_names(const struct tl_subject *head, enum tl_side side)
{
    const GPtrArray *names = head->names[side];
    guint listed = names->len > MAX_LISTED_NAMES ? MAX_LISTED_NAMES - 1 : names->len;
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < listed; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (listed < names->len)
        g_string_append_printf(text, " and %u more", names->len - listed);
    return g_string_free(text, !names->len);
}

char *tl_subject_describe(const struct tl_subject *head)
{
    g_autofree char *before = tl_subject_names(head, TL_BEFORE);
    g_autofree char *after = tl_subject_names(head, TL_AFTER);

    if (before && after && !g_str_equal(before, after)) {
        size_t module = strcspn(before, "+");
        bool same_module = head->build[0] && strncmp(before, after, module + 1) == 0;

        return g_strdup_printf("%s → %s", before, same_module ? after + module : after);
    }
    return g_strdup(before ? before : after ? after : head->name);
}
