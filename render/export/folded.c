#include <threadlane/render/export.h>

#include <inttypes.h>
#include <string.h>
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/profile.h>
#include <threadlane/render/text.h>

struct line {
    const char *root;
    const struct tl_stack *stack;
    const char *leaf;
    int64_t weight;
};

/* Lines are summed by their pointers first, so that text is made once for millions of waits. */
struct tl_folded {
    GHashTable *lines; /* a set of struct line */
};

static guint hash_line(const void *key)
{
    const struct line *line = key;

    return g_direct_hash(line->root) * 31 + g_direct_hash(line->stack) * 7 +
           g_direct_hash(line->leaf);
}

static gboolean equal_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    return a->root == b->root && a->stack == b->stack && a->leaf == b->leaf;
}

void tl_folded_add(struct tl_folded *folded, const char *root, const struct tl_stack *stack,
                   const char *leaf, int64_t weight)
{
    const struct line added = {root, stack, leaf, weight};
    struct line *line = g_hash_table_lookup(folded->lines, &added);

    if (line)
        line->weight += weight;
    else if (weight > 0)
        g_hash_table_add(folded->lines, g_memdup2(&added, sizeof added));
}

static void collect_waiters(struct tl_folded *folded, struct tl_results *results)
{
    const GArray *locks = tl_locks_of(results)->rows;

    for (size_t i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        for (size_t j = 0; j < lock->waiters.by_stack->len; j++) {
            const struct tl_site *site = &g_array_index(lock->waiters.by_stack, struct tl_site, j);

            tl_folded_add(folded, lock->family->name, site->stack, NULL, site->wait_ns);
        }
    }
}

static void collect_holders(struct tl_folded *folded, struct tl_results *results)
{
    const GArray *locks = tl_locks_of(results)->rows;

    for (size_t i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);
        const char *name = lock->family->name;

        for (size_t j = 0; j < lock->holders.by_stack->len; j++) {
            const struct tl_site *site = &g_array_index(lock->holders.by_stack, struct tl_site, j);

            for (enum tl_state state = 0; state < TL_STATE_COUNT; state++)
                tl_folded_add(folded, name, site->stack, tl_state_name(state),
                              site->state_ns[state]);
        }
        tl_folded_add(folded, name, NULL, "hand-off", lock->handoff_ns);
        tl_folded_add(folded, name, NULL, "unattributed", lock->unattributed_ns);
    }
}

static void collect_waits(struct tl_folded *folded, struct tl_results *results)
{
    struct tl_wait_cursor cursor = {.selection = results->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_wait *wait = &selected.wait;
        const char *leaf = wait->object ? wait->object->family->name
                           : wait->call ? wait->call
                                        : tl_wait_kind_name(wait->kind);

        tl_folded_add(folded, selected.thread->role, wait->stack, leaf,
                      selected.to_ns - selected.from_ns);
    }
}

static void collect_samples(struct tl_folded *folded, struct tl_results *results)
{
    struct tl_sample_cursor cursor = {.selection = results->selection};

    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor));)
        tl_folded_add(folded, sample->thread->role, sample->stack, NULL,
                      results->model->run->sampling.period);
}

const struct tl_stack_kind tl_stack_kinds[] = {
    {"waiters", "who waited for each lock", collect_waiters},
    {"holders", "who held each lock while others waited, and in what state", collect_holders},
    {"waits", "every wait of any kind, by thread role", collect_waits},
    {"cpu", "the sampled stacks, by thread role; other events weigh their number", collect_samples},
    {0},
};

/* The format has no quoting, so a name's own semicolons must go. */
static void append_name(GString *text, const char *before, const char *name, const char *after)
{
    g_autofree char *printable = tl_text_printable(name);

    g_string_append_printf(text, "%s%s%s", before, g_strdelimit(printable, ";", ':'), after);
}

static char *line_text(const struct line *line)
{
    GString *text = g_string_new(NULL);

    append_name(text, "", line->root, "");
    for (uint32_t i = line->stack ? line->stack->depth : 0; i-- > 0;)
        append_name(text, ";", line->stack->frames[i]->function, "");
    if (line->leaf)
        append_name(text, ";[", line->leaf, "]");
    return g_string_free(text, false);
}

static int compare_texts(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

struct output {
    FILE *out;
    double least_weight;
    size_t lines;
};

static gboolean write_line(void *text, void *line, void *context)
{
    struct output *output = context;
    int64_t weight = ((const struct line *)line)->weight;

    if ((double)weight >= output->least_weight) {
        fprintf(output->out, "%s %" PRId64 "\n", (const char *)text, weight);
        output->lines++;
    }
    return false;
}

size_t tl_export_folded(FILE *out, struct tl_results *results, const struct tl_stack_kind *kind)
{
    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, equal_lines, g_free, NULL);
    g_autoptr(GTree) by_text = g_tree_new_full(compare_texts, NULL, g_free, NULL);
    GHashTableIter iterator;
    struct line *line;
    struct output output = {.out = out};

    kind->collect(&(struct tl_folded){lines}, results);

    /* Stacks that differ only in their line numbers read the same. */
    g_hash_table_iter_init(&iterator, lines);
    while (g_hash_table_iter_next(&iterator, (void **)&line, NULL)) {
        char *text = line_text(line);
        const struct line *same = g_tree_lookup(by_text, text);

        output.least_weight += results->selection->min_share * (double)line->weight;
        line->weight += same ? same->weight : 0;
        g_tree_insert(by_text, text, line);
    }
    g_tree_foreach(by_text, write_line, &output);
    return output.lines;
}
