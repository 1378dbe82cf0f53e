#include <threadlane/analyzer/sites.h>

#include "analyzer/model/layout.h"

static const struct tl_data_layout site_layout =
    TL_LAYOUT(tl_site, TL_MEMBER(LINK, tl_site, stack));
const struct tl_data_layout tl_sites_layout =
    TL_LAYOUT(tl_sites, TL_MEMBER(ARRAY, tl_sites, by_caller, &site_layout),
              TL_MEMBER(ARRAY, tl_sites, by_stack, &site_layout));

static GArray *site_list(void)
{
    return g_array_new(false, false, sizeof(struct tl_site));
}

static struct tl_site *site_under(GArray *list, GHashTable *places, const void *key,
                                  const struct tl_stack *stack)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

    if (!place) {
        struct tl_site site = {.stack = stack};

        place = g_array_append_val(list, site)->len;
        g_hash_table_insert(places, (void *)key, GUINT_TO_POINTER(place));
    }
    return &g_array_index(list, struct tl_site, place - 1);
}

struct tl_site *tl_sites_charge(struct tl_sites *sites, const struct tl_stack *stack)
{
    if (!sites->by_stack) {
        sites->by_stack = site_list();
        sites->places = g_hash_table_new(NULL, NULL);
    }
    return site_under(sites->by_stack, sites->places, stack, stack);
}

static int compare_sites(const void *left, const void *right)
{
    const struct tl_site *a = left, *b = right;

    if (a->wait_ns != b->wait_ns)
        return TL_COMPARE(b->wait_ns, a->wait_ns);
    return a->count != b->count ? TL_COMPARE(b->count, a->count)
                                : TL_COMPARE(a->stack->index, b->stack->index);
}

static guint hash_caller(const void *pointer)
{
    const struct tl_frame *caller = pointer;

    return caller ? g_direct_hash(caller->function) + caller->line : 0;
}

static gboolean equal_callers(const void *left, const void *right)
{
    const struct tl_frame *a = left, *b = right;

    return a && b ? a->function == b->function && a->file == b->file && a->line == b->line : a == b;
}

void tl_sites_finish(struct tl_sites *sites)
{
    g_autoptr(GHashTable) places = g_hash_table_new(hash_caller, equal_callers);

    g_clear_pointer(&sites->places, g_hash_table_unref);
    sites->by_stack = sites->by_stack ? sites->by_stack : site_list();
    sites->by_caller = site_list();
    g_array_sort(sites->by_stack, compare_sites);
    for (guint i = 0; i < sites->by_stack->len; i++) {
        const struct tl_site *part = &g_array_index(sites->by_stack, struct tl_site, i);
        struct tl_site *sum =
            site_under(sites->by_caller, places, part->stack->caller, part->stack);

        sum->count += part->count;
        sum->wait_ns += part->wait_ns;
        sum->hold_ns += part->hold_ns;
        sum->weighted_hold_ns += part->weighted_hold_ns;
        for (int state = 0; state < TL_STATE_COUNT; state++)
            sum->state_ns[state] += part->state_ns[state];
    }
    g_array_sort(sites->by_caller, compare_sites);
}

void tl_sites_clear(struct tl_sites *sites)
{
    g_clear_pointer(&sites->by_caller, g_array_unref);
    g_clear_pointer(&sites->by_stack, g_array_unref);
    g_clear_pointer(&sites->places, g_hash_table_unref);
}
