#include "views.h"

#include <threadlane/analyzer/blocked.h>

static const struct tl_column columns[] = {
    {"name", "State, object and calls", TL_TEXT, .compare = TL_NAMES_ROW},
    {"level", "Level", TL_TEXT, TL_DATA_ONLY},
    {"module", "Module", TL_TEXT, TL_DATA_ONLY},
    {"inclusive_ns", "Inclusive", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},
    {"exclusive_ns", "Exclusive", TL_DURATION},
    {"inclusive_count", "Waits", TL_COUNT},
    {"exclusive_count", "Own waits", TL_COUNT, TL_OPTIONAL},
    {"children", "", TL_CHILDREN},
    {0},
};

static const char *const level_names[] = {
    [TL_BLOCKED_STATE] = "state",
    [TL_BLOCKED_OBJECT] = "object",
    [TL_BLOCKED_FUNCTION] = "function",
};

/* The siblings from `*next` on, which moves past them and their descendants. */
static struct tl_table *siblings_table(const struct tl_blocked *blocked, uint32_t depth,
                                       guint *next)
{
    const struct tl_blocked_node *nodes = (const void *)blocked->nodes->data;
    struct tl_table *table = tl_table_create(columns);

    while (*next < blocked->nodes->len && nodes[*next].depth == depth) {
        const struct tl_blocked_node *node = &nodes[(*next)++];

        TL_TABLE_ADD(
            table, tl_text(node->name), tl_text(level_names[node->level]), tl_text(node->module),
            tl_integer(node->inclusive_ns), tl_share(node->inclusive_ns, blocked->total_ns),
            tl_integer(node->exclusive_ns), tl_integer(node->inclusive_count),
            tl_integer(node->exclusive_count), tl_nested(siblings_table(blocked, depth + 1, next)));
    }
    return table;
}

static struct tl_table *build(struct tl_results *results)
{
    return siblings_table(tl_blocked_of(results), 0, &(guint){0});
}

const struct tl_view tl_blocked_view = {
    .name = "waits",
    .key = "wait_tree",
    .title = "Blocked time",
    .build = build,
};
