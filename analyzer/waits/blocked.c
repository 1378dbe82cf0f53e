#include <threadlane/analyzer/blocked.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/layout.h"

/* A node of the growing tree. Its parent, name and module identify it. */
struct branch {
    struct tl_blocked_node node;
    struct branch *parent;
    GSList *children;
};

/* The time of one state, object and stack, so that each stack is walked once. */
struct sum {
    enum tl_state state;
    const char *object;
    const struct tl_stack *stack;
    int64_t ns;
    uint64_t count;
};

struct tree {
    GHashTable *branches;
    struct branch root;
};

static guint hash_sum(const void *key)
{
    const struct sum *sum = key;

    return (g_direct_hash(sum->object) * 31 + sum->stack->index) * 31 + sum->state;
}

static gboolean equal_sums(const void *left, const void *right)
{
    const struct sum *first = left, *second = right;

    return first->state == second->state && first->object == second->object &&
           first->stack == second->stack;
}

static const char *object_label(const struct tl_wait *wait)
{
    if (wait->object)
        return wait->object->family->name;
    if (wait->call)
        return wait->call;
    return wait->kind == TL_WAIT_OTHER ? "(unknown)" : tl_wait_kind_name(wait->kind);
}

static void sum_thread(GHashTable *sums, const struct tl_selection *selection,
                       const struct tl_thread *thread)
{
    const struct tl_stack *unknown = selection->model->stacks->pdata[0];
    struct tl_segment_cursor cursor = tl_segments_in(thread, selection->from_ns, selection->to_ns);
    struct tl_segment segment;
    uint32_t counted = TL_NO_WAIT;

    while (tl_segment_next(&cursor, &segment)) {
        if (!tl_state_blocks(segment.state))
            continue;

        bool explained = segment.wait != TL_NO_WAIT;
        struct tl_wait wait = explained ? tl_thread_wait(thread, segment.wait)
                                        : (struct tl_wait){segment.start_ns, .stack = unknown};

        if (!tl_selection_admits(selection, wait.object, wait.stack))
            continue;

        struct sum key = {segment.state, object_label(&wait), .stack = wait.stack};
        struct sum *sum = g_hash_table_lookup(sums, &key);

        if (!sum) {
            sum = g_memdup2(&key, sizeof key);
            g_hash_table_add(sums, sum);
        }
        sum->ns += segment.end_ns - segment.start_ns;
        sum->count += (!explained || segment.wait != counted) &&
                      wait.begin_ns >= selection->from_ns && !wait.continued;
        counted = segment.wait;
    }
}

static guint hash_branch(const void *key)
{
    const struct branch *branch = key;

    return g_direct_hash(branch->parent) * 31 + g_str_hash(branch->node.name);
}

static int compare_names(const struct tl_blocked_node *first, const struct tl_blocked_node *second)
{
    return strcmp(first->name, second->name) ?: g_strcmp0(first->module, second->module);
}

static gboolean equal_branches(const void *left, const void *right)
{
    const struct branch *first = left, *second = right;

    return first->parent == second->parent && compare_names(&first->node, &second->node) == 0;
}

static void free_branch(void *branch)
{
    g_slist_free(((struct branch *)branch)->children);
    g_free(branch);
}

static struct branch *descend(struct tree *tree, struct branch *parent, const struct sum *sum,
                              const char *name, const char *module)
{
    uint32_t depth = parent == &tree->root ? 0 : parent->node.depth + 1;
    struct branch key = {
        {MIN(depth, TL_BLOCKED_FUNCTION), depth, sum->state, name, .module = module},
        .parent = parent,
    };
    struct branch *branch = g_hash_table_lookup(tree->branches, &key);

    if (!branch) {
        branch = g_memdup2(&key, sizeof key);
        g_hash_table_add(tree->branches, branch);
        parent->children = g_slist_prepend(parent->children, branch);
    }
    branch->node.inclusive_ns += sum->ns;
    branch->node.inclusive_count += sum->count;
    return branch;
}

/* The C library's frames that start every thread say nothing. */
static bool starts_thread(const struct tl_frame *frame)
{
    return g_str_equal(frame->function, "_start") ||
           (frame->module && g_str_has_prefix(frame->module, "libc.so"));
}

static void graft(void *key, void *value G_GNUC_UNUSED, void *context)
{
    const struct sum *sum = key;
    const struct tl_frame **frames = sum->stack->frames;
    uint32_t depth = sum->stack->depth;
    struct tree *tree = context;
    struct branch *branch = descend(tree, &tree->root, sum, tl_state_name(sum->state), NULL);

    branch = descend(tree, branch, sum, sum->object, NULL);
    while (depth > 1 && starts_thread(frames[depth - 1]))
        depth--;
    for (; depth > 0; depth--)
        branch = descend(tree, branch, sum, frames[depth - 1]->function, frames[depth - 1]->module);
    branch->node.exclusive_ns += sum->ns;
    branch->node.exclusive_count += sum->count;
    tree->root.node.inclusive_ns += sum->ns;
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *first = left, *second = right;

    return -TL_COMPARE(first->node.inclusive_ns, second->node.inclusive_ns)
               ?: compare_names(&first->node, &second->node);
}

static void list_children(struct branch *parent, GArray *nodes)
{
    parent->children = g_slist_sort(parent->children, compare_branches);
    for (const GSList *link = parent->children; link; link = link->next) {
        struct branch *child = link->data;

        g_array_append_val(nodes, child->node);
        list_children(child, nodes);
    }
}

static void *analyze(struct tl_results *results)
{
    const struct tl_selection *selection = results->selection;
    struct tl_blocked *blocked = g_new0(struct tl_blocked, 1);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(hash_sum, equal_sums, g_free, NULL);
    g_autoptr(GHashTable) branches =
        g_hash_table_new_full(hash_branch, equal_branches, free_branch, NULL);
    struct tree tree = {.branches = branches};

    for (guint i = 0; i < selection->threads->len; i++)
        sum_thread(sums, selection, selection->threads->pdata[i]);
    g_hash_table_foreach(sums, graft, &tree);

    blocked->nodes = g_array_new(false, false, sizeof(struct tl_blocked_node));
    blocked->total_ns = tree.root.node.inclusive_ns;
    list_children(&tree.root, blocked->nodes);
    g_slist_free(tree.root.children);
    return blocked;
}

static const struct tl_data_layout node_layout =
    TL_LAYOUT(tl_blocked_node, TL_MEMBER(TEXT, tl_blocked_node, name),
              TL_MEMBER(TEXT, tl_blocked_node, module));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_blocked, TL_MEMBER(ARRAY, tl_blocked, nodes, &node_layout));

const struct tl_blocked *tl_blocked_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"blocked", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
