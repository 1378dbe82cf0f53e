#include "counts.h"

static void destroy_node(void *pointer)
{
    struct tl_call_node *node = pointer;

    g_ptr_array_unref(node->children);
    g_free(node);
}

static struct tl_call_node *create_node(const struct tl_frame *frame)
{
    struct tl_call_node *node = g_new(struct tl_call_node, 1);

    *node = (struct tl_call_node){frame, .children = g_ptr_array_new_with_free_func(destroy_node)};
    return node;
}

static struct tl_call_node *child_for(struct tl_call_node *parent, const struct tl_frame *frame)
{
    for (guint i = 0; i < parent->children->len; i++) {
        struct tl_call_node *child = parent->children->pdata[i];

        if (tl_function_equal(child->frame, frame))
            return child;
    }
    g_ptr_array_add(parent->children, create_node(frame));
    return parent->children->pdata[parent->children->len - 1];
}

static int compare_nodes(const void *left, const void *right)
{
    const struct tl_call_node *a = *(void *const *)left, *b = *(void *const *)right;

    return TL_COMPARE(b->inclusive, a->inclusive) ?: tl_function_compare(a->frame, b->frame);
}

static void order(struct tl_call_node *node, bool hot)
{
    node->hot = hot;
    g_ptr_array_sort(node->children, compare_nodes);
    for (guint i = 0; i < node->children->len; i++) {
        struct tl_call_node *child = node->children->pdata[i];

        order(child, hot && i == 0 && child->inclusive > node->exclusive);
    }
}

static void *analyze(struct tl_results *results)
{
    g_autoptr(GHashTable) counts = tl_counts_of_selection(results->selection);
    struct tl_call_node *root = create_node(NULL);
    GHashTableIter each;

    g_hash_table_iter_init(&each, counts);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
        const struct tl_stack *stack = key;
        int64_t samples = (int64_t)GPOINTER_TO_SIZE(value);
        struct tl_call_node *node = root;

        root->inclusive += samples;
        for (uint32_t depth = stack->depth; depth-- > 0;) {
            node = child_for(node, stack->frames[depth]);
            node->inclusive += samples;
        }
        node->exclusive += samples;
    }
    order(root, true);
    return root;
}

const struct tl_call_node *tl_call_tree_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy_node};

    return results->model->run->sampling.event ? tl_results_get(results, &analysis) : NULL;
}
