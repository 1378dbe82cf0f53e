/* The samples by who called whom: as a tree from the threads' starts, and around each function. */
#include "profile_cells.h"
#include "views.h"

/* People see no calls below this share, and the longer chains that only pass time on are folded. */
#define LEAST_SHARE 0.005
#define CHAIN_END 2

// clang-format off
#define NODE_COLUMNS                                                \
    {"module", "Module", TL_TEXT, .flags = TL_OPTIONAL},            \
    {"inclusive_samples", "With callees", TL_COUNT},                \
    {"share", "Share", TL_SHARE, .flags = TL_PEOPLE_ONLY},          \
    {"exclusive_samples", "Own samples", TL_COUNT}
// clang-format on
#define NODE_CELLS(node, total)                                    \
    tl_text((node)->frame->module), tl_integer((node)->inclusive), \
        tl_share((node)->inclusive, total), tl_integer((node)->exclusive)

/* Programs get a flat list, since many JSON parsers refuse nesting as deep as a stack. */
static const struct tl_column node_columns[] = {
    {"depth", "Depth", TL_ID},
    {"name", "Function", TL_TEXT},
    NODE_COLUMNS,
    {"hot", "Hot", TL_BOOLEAN},
    {0},
};

static const struct tl_column path_columns[] = {{"name", "Function", TL_TEXT}, NODE_COLUMNS, {0}};

static const struct tl_column tree_columns[] = {
    {"name", "Function", TL_TEXT},
    NODE_COLUMNS,
    {"children", "", TL_CHILDREN},
    {0},
};

static const struct tl_column columns[] = {
    {"samples", "Samples", TL_COUNT},
    {"nodes", "Nodes", TL_LIST, TL_DATA_ONLY, .columns = node_columns},
    {"hot_path", "Hot path", TL_LIST, .columns = path_columns},
    {"tree", "Calls; * marks the hot path", TL_LIST, TL_PEOPLE_ONLY, .columns = tree_columns},
    {0},
};

static void add_nodes(struct tl_table *table, const struct tl_call_node *parent, uint32_t depth,
                      int64_t total)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const struct tl_call_node *node = parent->children->pdata[i];

        TL_TABLE_ADD(table, tl_integer(depth), tl_text(node->frame->function),
                     NODE_CELLS(node, total), tl_integer(node->hot));
        add_nodes(table, node, depth + 1, total);
    }
}

static const struct tl_call_node *heaviest_call(const struct tl_call_node *node)
{
    return node->children->len ? node->children->pdata[0] : NULL;
}

static struct tl_table *hot_path_table(const struct tl_call_node *root)
{
    struct tl_table *table = tl_table_create(path_columns);

    for (const struct tl_call_node *node = root; (node = heaviest_call(node)) && node->hot;)
        TL_TABLE_ADD(table, tl_text(node->frame->function), NODE_CELLS(node, root->inclusive));
    return table;
}

static unsigned foldable_calls(const struct tl_call_node *node)
{
    unsigned chain = 0;

    for (const struct tl_call_node *call = node;
         (call = heaviest_call(call)) && call->inclusive == node->inclusive;)
        chain++;
    return chain > CHAIN_END + 1 ? chain - CHAIN_END : 0;
}

static struct tl_table *calls_table(const struct tl_call_node *parent, int64_t total,
                                    double least_share)
{
    struct tl_table *table = tl_table_create(tree_columns);

    for (guint i = 0; i < parent->children->len; i++) {
        const struct tl_call_node *node = parent->children->pdata[i], *last = node;
        const char *mark = node->hot ? "* " : "", *name = node->frame->function;
        unsigned folded = foldable_calls(node);

        if ((double)node->inclusive < least_share * (double)total)
            break;
        for (unsigned step = 0; step < folded; step++)
            last = last->children->pdata[0];
        TL_TABLE_ADD(table,
                     folded ? tl_table_printf(table, "%s%s, then %u calls", mark, name, folded)
                            : tl_table_printf(table, "%s%s", mark, name),
                     NODE_CELLS(node, total), tl_nested(calls_table(last, total, least_share)));
    }
    return table;
}

static struct tl_table *build_tree(struct tl_results *results)
{
    const struct tl_call_node *root = tl_call_tree_of(results);
    double least_share = results->selection->min_share ?: LEAST_SHARE;

    if (!root)
        return NULL;

    struct tl_table *table = tl_table_create(columns), *nodes = tl_table_create(node_columns);

    add_nodes(nodes, root, 0, root->inclusive);
    TL_TABLE_ADD(table, tl_integer(root->inclusive), tl_nested(nodes),
                 tl_nested(hot_path_table(root)),
                 tl_nested(calls_table(root, root->inclusive, least_share)));
    return table;
}

const struct tl_view tl_call_tree_view = {
    .name = "call-tree",
    .key = "call_tree",
    .title = "Call tree",
    .summary = "samples from each thread's start down, with the hot path",
    .record = true,
    .sampled = true,
    .build = build_tree,
    .needs = TL_NEEDS_SAMPLES,
};

static const struct tl_column call_columns[] = {
    {"name", "Function", TL_TEXT},
    {"module", "Module", TL_TEXT, TL_OPTIONAL},
    {"samples", "Samples", TL_COUNT},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY | TL_BAR},
    {0},
};

static const struct tl_column caller_columns[] = {
    {"name", "Function", TL_TEXT},
    NODE_COLUMNS,
    {"callers", "Called from", TL_LIST, .columns = call_columns},
    {"callees", "Calls", TL_LIST, .columns = call_columns},
    {0},
};

static struct tl_cell calls_cell(const GArray *calls, int64_t total)
{
    struct tl_table *table = tl_table_create(call_columns);

    for (guint i = 0; i < calls->len; i++) {
        const struct tl_profile_call *call = &g_array_index(calls, struct tl_profile_call, i);

        TL_TABLE_ADD(table, tl_text(call->other->frame->function),
                     tl_text(call->other->frame->module), tl_integer(call->samples),
                     tl_share(call->samples, total));
    }
    return tl_nested(table);
}

static struct tl_table *build_callers(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);
    struct tl_table *table = profile ? tl_table_create(caller_columns) : NULL;

    for (guint i = 0; profile && i < profile->functions->len; i++) {
        const struct tl_profile_entry *function = profile->functions->pdata[i];

        if (tl_selection_names_function(results->selection, function->frame->function))
            TL_TABLE_ADD(table, tl_text(function->frame->function),
                         NODE_CELLS(function, profile->samples),
                         calls_cell(function->callers, function->inclusive),
                         calls_cell(function->callees, function->inclusive));
    }
    return table;
}

static size_t telling_callers(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);

    return tl_count_telling_entries(profile->functions, profile->samples);
}

const struct tl_view tl_callers_view = {
    .name = "callers",
    .key = "callers",
    .title = "Callers and callees",
    .summary = "the sampled callers and callees of the busiest functions, or of --function",
    .sampled = true,
    .build = build_callers,
    .telling_rows = telling_callers,
    .needs = TL_NEEDS_SAMPLES,
};
