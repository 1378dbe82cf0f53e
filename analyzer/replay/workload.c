#include "workload.h"

static void clear_script(void *script)
{
    g_array_unref(((struct tl_script *)script)->actions);
}

struct tl_workload *tl_workload_create(double grain_ns)
{
    struct tl_workload *workload = g_new(struct tl_workload, 1);

    *workload = (struct tl_workload){g_array_new(false, false, sizeof(struct tl_script)),
                                     g_array_new(false, false, sizeof(uint32_t)),
                                     .wake_ups_ns = g_array_new(false, false, sizeof(float)),
                                     .grain_ns = grain_ns};
    g_array_set_clear_func(workload->scripts, clear_script);
    return workload;
}

void tl_workload_destroy(struct tl_workload *workload)
{
    if (!workload)
        return;
    g_array_unref(workload->scripts);
    g_array_unref(workload->posts);
    g_array_unref(workload->wake_ups_ns);
    g_free(workload);
}

uint32_t tl_workload_add_event(struct tl_workload *workload, uint32_t posts)
{
    g_array_append_val(workload->posts, posts);
    return workload->posts->len - 1;
}

GArray *tl_workload_add_script(struct tl_workload *workload, struct tl_script script)
{
    script.actions = g_array_new(false, false, sizeof(struct tl_action));
    g_array_append_val(workload->scripts, script);
    return script.actions;
}

struct tl_terms *tl_terms_create(double cores, uint32_t family_count, uint32_t role_count,
                                 uint32_t tag_count)
{
    struct tl_terms *terms = g_new(struct tl_terms, 1);

    *terms = (struct tl_terms){.cores = cores,
                               .family_count = family_count,
                               .role_count = role_count,
                               .tag_count = tag_count,
                               .families = g_new(struct tl_family_terms, family_count),
                               .roles = g_new(struct tl_role_terms, role_count),
                               .paces = g_new(float, tag_count),
                               .waking = 1,
                               .skipped = TL_ACTION_TRACER,
                               .barrier = TL_NONE};
    for (uint32_t i = 0; i < family_count; i++)
        terms->families[i] =
            (struct tl_family_terms){.shards = 1, .held = 1, .used = 1, .lock_cost = 1};
    for (uint32_t i = 0; i < role_count; i++)
        terms->roles[i] = (struct tl_role_terms){.width = 1, .crowding = 1, .overhead = 1};
    for (uint32_t i = 0; i < tag_count; i++)
        terms->paces[i] = 1;
    return terms;
}

void tl_terms_destroy(struct tl_terms *terms)
{
    if (!terms)
        return;
    g_free(terms->families);
    g_free(terms->roles);
    g_free(terms->paces);
    g_free(terms);
}
