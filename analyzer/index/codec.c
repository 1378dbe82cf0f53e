#include "codec.h"

#include "analyzer/model/hidden_locks.h"
#include "analyzer/model/storage.h"
#include "walk.h"

static const struct tl_data_layout run_layout =
    TL_LAYOUT(tl_run, TL_MEMBER(STRV, tl_run, command), TL_MEMBER(STRV, tl_run, outside_pipes),
              TL_MEMBER(OWN_TEXT, tl_run, host), TL_MEMBER(TEXT, tl_run, sampling.event),
              TL_MEMBER(TEXT, tl_run, sampling.note), TL_MEMBER(TEXT_LIST, tl_run, missing));
static const struct tl_data_layout frame_layout =
    TL_LAYOUT(tl_frame, TL_MEMBER(TEXT, tl_frame, function), TL_MEMBER(TEXT, tl_frame, file),
              TL_MEMBER(TEXT, tl_frame, module), TL_MEMBER(TEXT, tl_frame, build_id));
static const struct tl_data_layout context_layout =
    TL_LAYOUT(tl_context, TL_MEMBER(LINK, tl_context, thread), TL_MEMBER(LINK, tl_context, object),
              TL_MEMBER(LINK, tl_context, stack), TL_MEMBER(LINK, tl_context, released_at),
              TL_MEMBER(TEXT, tl_context, call));
static const struct tl_data_layout process_layout = TL_LAYOUT(
    tl_process, TL_MEMBER(TEXT, tl_process, name), TL_MEMBER(TEXT, tl_process, runtime.version),
    TL_MEMBER(TEXT, tl_process, runtime.obstacle));
static const struct tl_data_layout thread_layout = TL_LAYOUT(
    tl_stored_thread, TL_MEMBER(LINK, tl_stored_thread, base.process),
    TL_MEMBER(TEXT, tl_stored_thread, base.name), TL_MEMBER(TEXT, tl_stored_thread, base.role),
    TL_MEMBER(TEXT, tl_stored_thread, base.role_key),
    TL_MEMBER(LINK, tl_stored_thread, base.creator),
    TL_MEMBER(LINK, tl_stored_thread, base.created_at),
    TL_MEMBER(ARRAY, tl_stored_thread, base.pauses), TL_MEMBER(LINK, tl_stored_thread, contexts),
    TL_MEMBER(ROWS, tl_stored_thread, segments), TL_MEMBER(ROWS, tl_stored_thread, waits),
    TL_MEMBER(ROWS, tl_stored_thread, spans), TL_MEMBER(ROWS, tl_stored_thread, trips));
static const struct tl_data_layout object_layout = TL_LAYOUT(
    tl_stored_object, TL_MEMBER(TEXT, tl_stored_object, base.name),
    TL_MEMBER(LINK, tl_stored_object, base.family), TL_MEMBER(LINK, tl_stored_object, base.made_at),
    TL_MEMBER(LINK, tl_stored_object, contexts), TL_MEMBER(ROWS, tl_stored_object, holds));
static const struct tl_data_layout family_layout =
    TL_LAYOUT(tl_family, TL_MEMBER(TEXT, tl_family, name), TL_MEMBER(TEXT, tl_family, key));
static const struct tl_data_layout counter_layout =
    TL_LAYOUT(tl_counter, TL_MEMBER(TEXT, tl_counter, name), TL_MEMBER(LINK, tl_counter, thread),
              TL_MEMBER(ARRAY, tl_counter, readings));
static const struct tl_data_layout tally_layout =
    TL_LAYOUT(tl_tally, TL_MEMBER(LINK, tl_tally, thread), TL_MEMBER(LINK, tl_tally, stack),
              TL_MEMBER(LINK, tl_tally, object));
static const struct tl_data_layout total_layout =
    TL_LAYOUT(tl_total, TL_MEMBER(LINK, tl_total, thread), TL_MEMBER(LINK, tl_total, stack));
static const struct tl_data_layout transfer_layout =
    TL_LAYOUT(tl_transfer, TL_MEMBER(LINK, tl_transfer, thread),
              TL_MEMBER(LINK, tl_transfer, stack), TL_MEMBER(LINK, tl_transfer, object));
static const struct tl_data_layout sample_layout =
    TL_LAYOUT(tl_sample, TL_MEMBER(LINK, tl_sample, thread), TL_MEMBER(LINK, tl_sample, stack),
              TL_MEMBER(LINK, tl_sample, lock));
static const struct tl_data_layout hold_sample_layout =
    TL_LAYOUT(tl_hold_sample, TL_MEMBER(LINK, tl_hold_sample, thread),
              TL_MEMBER(LINK, tl_hold_sample, stack), TL_MEMBER(LINK, tl_hold_sample, object));
static const struct tl_data_layout span_layout =
    TL_LAYOUT(tl_named_span, TL_MEMBER(LINK, tl_named_span, stack),
              TL_MEMBER(TEXT, tl_named_span, name), TL_MEMBER(TEXT, tl_named_span, fields));

/* All but its lists, which walk_model passes first. */
static const struct tl_data_layout model_layout =
    TL_LAYOUT(tl_stored_model, TL_MEMBER(BLOCK, tl_stored_model, base.run, &run_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.tallies, &tally_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.sums, &total_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.transfers, &transfer_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.samples, &sample_layout),
              TL_MEMBER(ROWS, tl_stored_model, base.hold_samples, &hold_sample_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.marks, &span_layout),
              TL_MEMBER(ARRAY, tl_stored_model, base.pauses),
              TL_MEMBER(ARRAY, tl_stored_model, base.step_downs),
              TL_MEMBER(ARRAY, tl_stored_model, base.losses),
              TL_MEMBER(ARRAY, tl_stored_model, spare_before_ns));
_Static_assert(sizeof(struct tl_stored_model) == 29 * sizeof(void *), "list the new member");

static void walk_stack(struct tl_walk *walk, struct tl_stack *stack, GHashTable *frames)
{
    if (!walk->stream)
        stack->frames = (void *)(stack + 1);
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (tl_walk_known(walk, &stack->frames[depth]))
            continue;

        struct tl_frame *frame = tl_walk_block(walk, stack->frames[depth], sizeof *frame);

        if (!walk->stream)
            g_hash_table_add(frames, (void *)(stack->frames[depth] = frame));
        tl_walk_enrol(walk, frame);
        tl_walk_members(walk, &frame_layout, frame);
    }
    tl_walk_link(walk, &stack->caller);
}

/* The catalogue lies elsewhere in each process. */
static void walk_hidden_lock(struct tl_walk *walk, const struct tl_hidden_lock **row)
{
    const struct tl_hidden_lock *any = tl_catalogue_mmap_lock();

    if (*row)
        *row = any + (int32_t)tl_walk_number(walk, walk->stream ? *row - any : 0);
}

static void walk_family_objects(struct tl_walk *walk, struct tl_family *family)
{
    if (!walk->stream)
        family->objects = g_ptr_array_new();
    g_ptr_array_set_size(family->objects, (int)tl_walk_number(walk, family->objects->len));
    for (guint i = 0; i < family->objects->len; i++)
        tl_walk_link(walk, &family->objects->pdata[i]);
}

/* Copies and numbers a list's members, whose pointers are still to be passed. */
static void walk_list(struct tl_walk *walk, GPtrArray *list, const struct tl_data_layout *layout)
{
    g_ptr_array_set_size(list, (int)tl_walk_number(walk, list->len));
    for (guint i = 0; i < list->len; i++) {
        const struct tl_stack *stack = layout ? NULL : list->pdata[i];
        size_t stack_size = stack ? sizeof *stack + stack->depth * sizeof(struct tl_frame *) : 0;

        list->pdata[i] = tl_walk_block(walk, list->pdata[i], layout ? layout->size : stack_size);
        tl_walk_enrol(walk, list->pdata[i]);
    }
}

static void walk_lists(struct tl_walk *walk, struct tl_stored_model *stored)
{
    struct tl_model *model = &stored->base;
    const struct {
        GPtrArray *list;
        const struct tl_data_layout *layout;
    } lists[] = {{stored->contexts, &context_layout}, {model->processes, &process_layout},
                 {model->threads, &thread_layout},    {model->objects, &object_layout},
                 {model->families, &family_layout},   {model->counters, &counter_layout}};

    walk_list(walk, model->stacks, NULL);
    for (guint i = 0; i < model->stacks->len; i++)
        walk_stack(walk, model->stacks->pdata[i], stored->frames);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        walk_list(walk, lists[i].list, lists[i].layout);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i].list->len; j++)
            tl_walk_members(walk, lists[i].layout, lists[i].list->pdata[j]);
    }
    for (guint i = 0; i < model->objects->len; i++)
        walk_hidden_lock(walk, &((struct tl_object *)model->objects->pdata[i])->hidden);
    for (guint i = 0; i < model->families->len; i++)
        walk_family_objects(walk, model->families->pdata[i]);
}

static void walk_model(struct tl_walk *walk, struct tl_stored_model *stored)
{
    walk->numbers_texts = true;
    walk->numbered = stored->numbered = g_ptr_array_new();
    g_ptr_array_add(walk->numbered, NULL);
    tl_walk_enrol(walk, stored);
    tl_walk_enrol(walk, stored->contexts);
    walk->texts = stored->text;
    walk_lists(walk, stored);
    walk->texts = NULL; /* a copy of the run outlives the model */
    tl_walk_bytes(walk, &stored->base.duration_ns, sizeof stored->base.duration_ns);
    tl_walk_bytes(walk, &stored->base.lost_events, sizeof stored->base.lost_events);
    tl_walk_bytes(walk, &stored->slot_ns, sizeof stored->slot_ns);
    if (!walk->stream)
        tl_layout_clear(&model_layout, stored);
    for (const struct tl_member *member = model_layout.members; member->kind; member++)
        tl_walk_bytes(walk, (char *)stored + member->offset, sizeof(void *));
    tl_walk_members(walk, &model_layout, stored);
}

static void note_checksum(struct tl_stored_model *model, uint64_t checksum)
{
    model->index_stamp = g_strdup_printf("%" G_GINT64_MODIFIER "x", checksum);
}

bool tl_index_write(struct tl_model *model, const char *stamp, FILE *stream)
{
    struct tl_stored_model *stored = (struct tl_stored_model *)model;
    struct tl_walk walk = {.stream = stream};
    uint64_t checksum;

    walk.numbers = stored->numbers = g_hash_table_new(NULL, NULL);
    tl_walk_begin_writing(&walk, stamp);
    walk_model(&walk, stored);

    bool is_whole = tl_walk_end_writing(&walk, &checksum);

    note_checksum(stored, checksum);
    return is_whole;
}

struct tl_model *tl_index_read(GMappedFile *file, const char *stamp)
{
    struct tl_walk walk = {.file = file};
    uint64_t checksum;

    if (!tl_walk_begin_reading(&walk, stamp, &checksum))
        return NULL;

    struct tl_stored_model *model = tl_stored_model_create();

    model->frames = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    walk_model(&walk, model);
    note_checksum(model, checksum);
    return &model->base;
}

static GHashTable *number_addresses(const GPtrArray *numbered)
{
    GHashTable *numbers = g_hash_table_new(NULL, NULL);

    for (guint i = 1; i < numbered->len; i++)
        g_hash_table_insert(numbers, numbered->pdata[i], GUINT_TO_POINTER(i));
    return numbers;
}

bool tl_index_write_result(const struct tl_model *model, const struct tl_data_layout *layout,
                           const void *result, FILE *stream)
{
    const struct tl_stored_model *stored = (const struct tl_stored_model *)model;
    g_autoptr(GHashTable) numbers =
        stored->numbers ? g_hash_table_ref(stored->numbers) : number_addresses(stored->numbered);
    struct tl_walk walk = {.numbered = stored->numbered, .stream = stream, .numbers = numbers};
    uint64_t checksum;

    tl_walk_begin_writing(&walk, stored->index_stamp);
    tl_walk_members(&walk, layout, tl_walk_block(&walk, result, layout->size));
    return tl_walk_end_writing(&walk, &checksum);
}

void *tl_index_read_result(const struct tl_model *model, const struct tl_data_layout *layout,
                           GMappedFile *file)
{
    const struct tl_stored_model *stored = (const struct tl_stored_model *)model;
    struct tl_walk walk = {.numbered = stored->numbered, .file = file};
    uint64_t checksum;

    if (!tl_walk_begin_reading(&walk, stored->index_stamp, &checksum))
        return NULL;

    void *result = tl_walk_block(&walk, NULL, 0);

    tl_walk_members(&walk, layout, result);
    return result;
}
