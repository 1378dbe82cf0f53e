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

static struct tl_table *nodes_table(const struct tl_blocked *blocked)
{
    static const char *const level_names[] = {
        [TL_BLOCKED_STATE] = "state",
        [TL_BLOCKED_OBJECT] = "object",
        [TL_BLOCKED_FUNCTION] = "function",
    };
    struct tl_table *table = tl_table_create(node_columns);

    for (guint i = 0; i < blocked->nodes->len; i++) {
        const struct tl_blocked_node *node =
            &g_array_index(blocked->nodes, struct tl_blocked_node, i);

        TL_TABLE_ADD(table, tl_integer(node->depth), tl_text(level_names[node->level]),
                     tl_text(tl_state_name(node->state)), tl_text(node->name),
                     tl_text(node->module), TIME_CELLS(node, blocked->total_ns));
    }
    return table;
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

/* The siblings from `*next` on, which moves past them and their descendants. */
static struct tl_table *siblings_table(const struct tl_blocked *blocked, uint32_t depth,
                                       guint *next)
{
    const struct tl_blocked_node *nodes = (const void *)blocked->nodes->data;
    struct tl_table *table = tl_table_create(tree_columns);

    while (*next < blocked->nodes->len && nodes[*next].depth == depth) {
        const struct tl_blocked_node *node = &nodes[*next];
        guint folded = foldable_calls(node, nodes + blocked->nodes->len);

        *next += 1 + folded;
        TL_TABLE_ADD(table,
                     folded ? tl_table_printf(table, "%s, then %u calls", node->name, folded)
                            : tl_text(node->name),
                     TIME_CELLS(node, blocked->total_ns),
                     tl_nested(siblings_table(blocked, depth + 1 + folded, next)));
    }
    return table;
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_blocked *blocked = tl_blocked_of(results);
    struct tl_table *table = tl_table_create(columns);

    TL_TABLE_ADD(table, tl_integer(blocked->total_ns), tl_nested(nodes_table(blocked)),
                 tl_nested(siblings_table(blocked, 0, &(guint){0})));
    return table;
}

const struct tl_view tl_blocked_view = {
    .name = "waits",
    .key = "wait_tree",
    .title = "Blocked time",
    .record = true,
    .build = build,
};
