#include "tags.h"

struct tl_tags tl_tags_create(void)
{
    return (struct tl_tags){g_hash_table_new(NULL, NULL),
                            g_array_new(false, false, sizeof(uint32_t)),
                            g_array_new(false, false, sizeof(struct tl_vote))};
}

void tl_tags_clear(struct tl_tags *tags)
{
    g_hash_table_unref(tags->numbers);
    g_array_unref(tags->roles);
    g_array_unref(tags->votes);
}

uint32_t tl_tags_find(struct tl_tags *tags, uint32_t role, enum tl_tag_place place, uint32_t stack)
{
    void *key =
        GSIZE_TO_POINTER(((gsize)stack * TL_MAX_THREADS + role) * TL_TAG_PLACE_COUNT + place);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tags->numbers, key));

    if (!number) {
        number = g_array_append_val(tags->roles, role)->len;
        g_hash_table_insert(tags->numbers, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

uint32_t tl_time_samples_find(const struct tl_model *model, const struct tl_thread *thread,
                              int64_t from_ns)
{
    const struct tl_run_sampling *sampling = &model->run->sampling;

    return sampling->is_clock || g_strcmp0(sampling->event, "cycles") == 0
               ? tl_samples_find(model, thread, from_ns)
               : model->samples->len;
}

struct tl_poll *tl_votes_count(const GArray *votes, const bool *stacks, uint32_t subjects)
{
    struct tl_poll *counts = g_new0(struct tl_poll, subjects + 1);

    for (guint i = 0; i < votes->len; i++) {
        const struct tl_vote *vote = &g_array_index(votes, struct tl_vote, i);

        counts[vote->subject].matching += stacks[vote->stack];
        counts[vote->subject].all++;
    }
    return counts;
}
