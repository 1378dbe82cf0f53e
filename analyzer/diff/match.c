/* Joins subjects that are the same thing under different keys. Equal keys are one from the start.
 */
#include "registry.h"

/* The share of their traits that two subjects must have in common. */
#define MIN_LIKENESS 0.5
/* Matching by use compares every pair, so it is left undone for a larger crowd. */
#define MAX_PAIRS 4000000

struct candidate {
    struct tl_subject *subject;
    GHashTable *traits[TL_SIDES + 1]; /* heads, on each side and then on either */
    uint64_t offset;                  /* in a stripped module, or 0 */
    bool lasting;                     /* both sides have it under one name */
};

struct pair {
    double likeness;
    unsigned first, second;
};

static bool on_both_sides(const struct tl_subject *subject)
{
    return subject->runs[TL_BEFORE] && subject->runs[TL_AFTER];
}

static bool ever_together(const struct tl_subject *a, const struct tl_subject *b)
{
    return a->runs[TL_BEFORE] & b->runs[TL_BEFORE] || a->runs[TL_AFTER] & b->runs[TL_AFTER];
}

/* A name less the number, as in "Shard (2)", that tells it from its namesakes. */
static char *unnumbered(const char *name)
{
    const char *mark = strrchr(name, '(');

    return mark && mark > name && g_ascii_isdigit(mark[1]) ? g_strndup(name, mark - name - 1)
                                                           : g_strdup(name);
}

static GHashTable *find_numbered(const struct tl_subjects *subjects)
{
    GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < subjects->all->len; i++) {
        const char *name = ((const struct tl_subject *)subjects->all->pdata[i])->name;
        g_autofree char *stem = unnumbered(name);

        if (!g_str_equal(stem, name))
            g_hash_table_add(stems, g_steal_pointer(&stem));
    }
    return stems;
}

/* A mutex that became a read-write lock, or a lock whose maker is now called from elsewhere. */
static void match_by_name(struct tl_subjects *subjects, enum tl_subject_kind kind)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) numbered = find_numbered(subjects);

    for (guint i = 0; i < subjects->all->len; i++) {
        struct tl_subject *subject = subjects->all->pdata[i];

        if (subject->kind != kind)
            continue;

        /* An offset, or a number that stands for one, holds for one build only. */
        g_autofree char *stem = unnumbered(subject->name);
        bool is_of_build = strstr(stem, "+0x") || g_hash_table_contains(numbered, stem);
        g_autofree char *name = g_strconcat(is_of_build ? subject->build : "", subject->name, NULL);
        struct tl_subject *first = g_hash_table_lookup(firsts, name);

        if (!first)
            g_hash_table_insert(firsts, g_steal_pointer(&name), subject);
        else if (!ever_together(first, subject))
            tl_subject_join(first, subject);
    }
}

static void clear_candidate(void *element)
{
    for (int i = 0; i <= TL_SIDES; i++)
        g_hash_table_unref(((struct candidate *)element)->traits[i]);
}

static struct candidate candidate_for(struct tl_subject *subject)
{
    const char *mark = subject->build[0] ? g_strrstr(subject->name, "+0x") : NULL;
    struct candidate candidate = {subject,
                                  .offset = mark ? g_ascii_strtoull(mark + 1, NULL, 16) : 0,
                                  .lasting = on_both_sides(subject)};

    for (int i = 0; i <= TL_SIDES; i++)
        candidate.traits[i] = g_hash_table_new(NULL, NULL);
    for (int side = 0; side < TL_SIDES; side++) {
        g_autoptr(GList) traits =
            subject->traits[side] ? g_hash_table_get_keys(subject->traits[side]) : NULL;

        for (const GList *trait = traits; trait; trait = trait->next) {
            g_hash_table_add(candidate.traits[side], tl_subject_head(trait->data));
            g_hash_table_add(candidate.traits[TL_SIDES], tl_subject_head(trait->data));
        }
    }
    return candidate;
}

static int by_offset(const void *a, const void *b)
{
    return TL_COMPARE(((const struct candidate *)a)->offset, ((const struct candidate *)b)->offset);
}

/* A rebuild moves code and data but mostly keeps their order, which so decides between equals. */
static GArray *list_candidates(const struct tl_subjects *subjects, enum tl_subject_kind kind)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));

    g_array_set_clear_func(candidates, clear_candidate);
    for (guint i = 0; i < subjects->all->len; i++) {
        struct tl_subject *subject = subjects->all->pdata[i];

        if (subject->kind == kind && !subject->joined &&
            (subject->traits[TL_BEFORE] || subject->traits[TL_AFTER])) {
            struct candidate candidate = candidate_for(subject);

            g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, by_offset);
    return candidates;
}

static unsigned count_common(GHashTable *a, GHashTable *b)
{
    GHashTableIter iterator;
    void *trait;
    unsigned common = 0;

    g_hash_table_iter_init(&iterator, a);
    while (g_hash_table_iter_next(&iterator, &trait, NULL))
        common += g_hash_table_contains(b, trait);
    return common;
}

static double likeness_of(GHashTable *a, GHashTable *b)
{
    double common = count_common(a, b);

    return common / (g_hash_table_size(a) + g_hash_table_size(b) - common);
}

static int likest_first(const void *a, const void *b)
{
    return TL_COMPARE(((const struct pair *)b)->likeness, ((const struct pair *)a)->likeness);
}

/* Two functions of one build are two functions, however alike. */
static bool may_be_one(const struct tl_subject *a, const struct tl_subject *b)
{
    return !ever_together(a, b) &&
           (a->kind != TL_SUBJECT_FUNCTION || !g_str_equal(a->build, b->build));
}

/* This also joins the names that one lock has in repeated runs, when a rare user gives it one. */
static void match_by_use(const GArray *list)
{
    const struct candidate *candidates = (const struct candidate *)list->data;
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct pair));

    for (unsigned i = 0; i < list->len; i++) {
        for (unsigned j = i + 1; j < list->len; j++) {
            if (!may_be_one(candidates[i].subject, candidates[j].subject))
                continue;

            struct pair pair = {
                likeness_of(candidates[i].traits[TL_SIDES], candidates[j].traits[TL_SIDES]), i, j};

            if (pair.likeness >= MIN_LIKENESS)
                g_array_append_val(pairs, pair);
        }
    }
    g_array_sort(pairs, likest_first);
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair *pair = &g_array_index(pairs, struct pair, i);
        struct tl_subject *a = tl_subject_head(candidates[pair->first].subject);
        struct tl_subject *b = tl_subject_head(candidates[pair->second].subject);

        if (ever_together(a, b) || (a->kind == TL_SUBJECT_FUNCTION && (a->by_use || b->by_use)))
            continue;
        a->by_use |= b->by_use || (!on_both_sides(a) && !on_both_sides(b) &&
                                   !a->runs[TL_BEFORE] != !b->runs[TL_BEFORE]);
        tl_subject_join(a, b);
    }
}

/*
 * The lock that the users of `part` took on the other side, and take no longer. Of several, the one
 * that most of them took.
 */
static const struct candidate *find_whole(const GArray *list, const struct candidate *part,
                                          enum tl_side side)
{
    const struct candidate *best = NULL;
    unsigned most = (g_hash_table_size(part->traits[side]) - 1) / 2;

    for (guint i = 0; i < list->len; i++) {
        const struct candidate *whole = &g_array_index(list, struct candidate, i);
        unsigned common = count_common(part->traits[side], whole->traits[!side]);

        if (common > most &&
            !(whole->lasting && count_common(part->traits[side], whole->traits[side]))) {
            best = whole;
            most = common;
        }
    }
    return best;
}

/* A lock that `side` alone has may be one of many that stand for a single one on the other side. */
static void match_parts(const GArray *list, enum tl_side side)
{
    for (guint i = 0; i < list->len; i++) {
        const struct candidate *part = &g_array_index(list, struct candidate, i);

        if (part->subject->joined || part->subject->runs[!side])
            continue;

        const struct candidate *whole = find_whole(list, part, side);

        if (whole && whole->lasting) {
            part->subject->relative = whole->subject;
        } else if (whole) {
            tl_subject_join(tl_subject_head(whole->subject), part->subject);
            tl_subject_head(whole->subject)->by_use = true;
        }
    }
}

void tl_subjects_match(struct tl_subjects *subjects)
{
    for (enum tl_subject_kind kind = TL_SUBJECT_FUNCTION; kind < TL_SUBJECT_KINDS; kind++) {
        match_by_name(subjects, kind);

        g_autoptr(GArray) candidates = list_candidates(subjects, kind);

        if ((uint64_t)candidates->len * candidates->len / 2 > MAX_PAIRS)
            continue;
        match_by_use(candidates);
        if (kind == TL_SUBJECT_LOCK) {
            match_parts(candidates, TL_AFTER);
            match_parts(candidates, TL_BEFORE);
        }
    }
}
