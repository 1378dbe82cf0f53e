#include "views.h"

#include <threadlane/analyzer/blocked.h>

/* Of a chain of calls that only pass the time on, people see the first and this many at its end. */
#define CHAIN_END 2

// clang-format off
#define TIME_COLUMNS                                                         \
    {"inclusive_ns", "Inclusive", TL_DURATION},                              \
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},                            \
    {"exclusive_ns", "Exclusive", TL_DURATION, .compare = TL_NO_DIRECTION},  \
    {"inclusive_count", "Waits", TL_COUNT},                                  \
    {"exclusive_count", "Own waits", TL_COUNT, TL_OPTIONAL}
// clang-format on
#define TIME_CELLS(node, total_ns)                                              \
    tl_integer((node)->inclusive_ns), tl_share((node)->inclusive_ns, total_ns), \
        tl_integer((node)->exclusive_ns), tl_integer((node)->inclusive_count),  \
        tl_integer((node)->exclusive_count)

/* Programs get a flat list, since many JSON parsers refuse nesting as deep as a stack. */
static const struct tl_column node_columns[] = {
    {"depth", "Depth", TL_ID},
    {"level", "Level", TL_TEXT},
    {"state", "State", TL_TEXT, .compare = TL_NAMES_ROW},
    {"name", "Name", TL_TEXT, .compare = TL_NAMES_ROW},
    {"module", "Module", TL_TEXT},
    TIME_COLUMNS,
    {0},
};

static const struct tl_column tree_columns[] = {
    {"name", "State, object and calls", TL_TEXT},
    TIME_COLUMNS,
    {"children", "", TL_CHILDREN},
    {0},
};

static const struct tl_column columns[] = {
    {"total_ns", "Summed over threads", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"nodes", "Nodes", TL_LIST, TL_DATA_ONLY, .columns = node_columns},
    {"tree", "Call tree", TL_LIST, TL_PEOPLE_ONLY, .columns = tree_columns},
    {0},
};

/* There are several nodes for each distinct stack, so their rows are made on demand. */
struct rows {
    struct tl_results *results;
    GPtrArray *nodes; /* struct tl_blocked_node */
};

static void destroy_rows(void *rows)
{
    g_ptr_array_unref(((struct rows *)rows)->nodes);
    g_free(rows);
}

/* The nodes from `first` on that are at least `depth` deep and at most `deepest`, less the noise.
 */
static struct tl_row_source rows_from(struct tl_results *results, guint first, uint32_t depth,
                                      uint32_t deepest,
                                      void (*add_row)(struct tl_table *, size_t, void *))
{
    const struct tl_blocked *blocked = tl_blocked_of(results);
    struct tl_blocked_node *nodes = (void *)blocked->nodes->data;
    struct rows *rows = g_new(struct rows, 1);

    *rows = (struct rows){results, g_ptr_array_new()};
    for (guint i = first; i < blocked->nodes->len && nodes[i].depth >= depth; i++)
        if (nodes[i].depth <= deepest &&
            (double)nodes[i].inclusive_ns / (double)blocked->total_ns >=
                results->selection->min_share)
            g_ptr_array_add(rows->nodes, &nodes[i]);
    return (struct tl_row_source){rows->nodes->len, add_row, .context = rows,
                                  .destroy = destroy_rows};
}

static void add_node(struct tl_table *table, size_t index, void *context)
{
    static const char *const level_names[] = {
        [TL_BLOCKED_STATE] = "state",
        [TL_BLOCKED_OBJECT] = "object",
        [TL_BLOCKED_FUNCTION] = "function",
    };
    const struct rows *rows = context;
    const struct tl_blocked_node *node = rows->nodes->pdata[index];

    TL_TABLE_ADD(table, tl_integer(node->depth), tl_text(level_names[node->level]),
                 tl_text(tl_state_name(node->state)), tl_text(node->name), tl_text(node->module),
                 TIME_CELLS(node, tl_blocked_of(rows->results)->total_ns));
}

/* How many of the calls beneath a node to fold into its row. */
static guint foldable_calls(const struct tl_blocked_node *node, const struct tl_blocked_node *end)
{
    guint chain = 0;

    for (const struct tl_blocked_node *last = node;
         last->level == TL_BLOCKED_FUNCTION && last + 1 < end && last[1].depth > last->depth &&
         last[1].inclusive_ns == node->inclusive_ns;
         last++)
        chain++;
    return chain > CHAIN_END + 1 ? chain - CHAIN_END : 0;
}

static void add_branch(struct tl_table *table, size_t index, void *context)
{
    const struct rows *rows = context;
    const struct tl_blocked *blocked = tl_blocked_of(rows->results);
    const struct tl_blocked_node *nodes = (const void *)blocked->nodes->data;
    const struct tl_blocked_node *node = rows->nodes->pdata[index];
    guint folded = foldable_calls(node, nodes + blocked->nodes->len);
    uint32_t depth = node->depth + 1 + folded;
    struct tl_row_source children =
        rows_from(rows->results, (guint)(node - nodes) + 1 + folded, depth, depth, add_branch);

    TL_TABLE_ADD(table,
                 folded ? tl_table_printf(table, "%s, then %u calls", node->name, folded)
                        : tl_text(node->name),
                 TIME_CELLS(node, blocked->total_ns),
                 tl_nested(tl_table_create_lazy(tree_columns, children)));
}

static struct tl_table *build(struct tl_results *results)
{
    struct tl_table *table = tl_table_create(columns);
    struct tl_row_source nodes = rows_from(results, 0, 0, UINT32_MAX, add_node);
    struct tl_row_source states = rows_from(results, 0, 0, 0, add_branch);

    TL_TABLE_ADD(table, tl_integer(tl_blocked_of(results)->total_ns),
                 tl_nested(tl_table_create_lazy(node_columns, nodes)),
                 tl_nested(tl_table_create_lazy(tree_columns, states)));
    return table;
}

const struct tl_view tl_blocked_view = {
    .name = "waits",
    .key = "wait_tree",
    .title = "Blocked time",
    .record = true,
    .build = build,
};
