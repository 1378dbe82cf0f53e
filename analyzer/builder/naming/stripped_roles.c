/* Names a role that is only an offset in stripped code after the function that it mostly calls. */
#include "naming.h"

#include <string.h>

/* Fewer samples than this say little about what a role does. */
#define LEAST_SAMPLES 10

struct choice {
    GHashTable *samples; /* counts, by function */
    const char *callee;
    guint most;
};

static void destroy_choice(void *choice)
{
    g_hash_table_unref(((struct choice *)choice)->samples);
    g_free(choice);
}

static const char *outermost_name(const struct tl_stack *stack)
{
    for (uint32_t depth = stack->depth; depth-- > 0;) {
        const struct tl_frame *frame = stack->frames[depth];

        if (tl_frame_marks_incomplete(frame))
            break;
        if (frame->named && !tl_frame_is_runtime(frame) && !tl_frame_is_stand_in(frame))
            return frame->function;
    }
    return NULL;
}

static void count_sample(GHashTable *choices, const struct tl_sample *sample)
{
    struct choice *choice = g_hash_table_lookup(choices, sample->thread->role_key);
    const char *callee = choice ? outermost_name(sample->stack) : NULL;

    if (!callee)
        return;

    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(choice->samples, callee)) + 1;

    g_hash_table_insert(choice->samples, (void *)callee, GUINT_TO_POINTER(count));
    if (count > choice->most) {
        choice->most = count;
        choice->callee = callee;
    }
}

void tl_roles_name_stripped(struct tl_builder *builder)
{
    const struct tl_model *model = &builder->model->base;
    g_autoptr(GHashTable) choices = g_hash_table_new_full(NULL, NULL, NULL, destroy_choice);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL); /* role keys, by callee */

    for (guint i = 0; i < model->threads->len; i++) {
        const char *key = ((const struct tl_thread *)model->threads->pdata[i])->role_key;

        if (strstr(key, "+0x") && !g_hash_table_contains(choices, key))
            g_hash_table_insert(choices, (void *)key,
                                g_memdup2(&(struct choice){.samples = g_hash_table_new(NULL, NULL)},
                                          sizeof(struct choice)));
    }
    for (guint i = 0; g_hash_table_size(choices) && i < model->samples->len; i++)
        count_sample(choices, &g_array_index(model->samples, struct tl_sample, i));
    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_thread *thread = model->threads->pdata[i];
        const struct choice *choice = g_hash_table_lookup(choices, thread->role_key);

        if (!choice || choice->most < LEAST_SAMPLES)
            continue;
        if (!g_hash_table_contains(owners, choice->callee))
            g_hash_table_insert(owners, (void *)choice->callee, (void *)thread->role_key);

        g_autofree char *role =
            g_hash_table_lookup(owners, choice->callee) == thread->role_key
                ? g_strdup_printf("caller of %s", choice->callee)
                : g_strdup_printf("caller of %s (%s)", choice->callee, thread->role_key);

        thread->role = tl_builder_text(builder, role);
    }
}
