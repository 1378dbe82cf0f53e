/* One walk over the model serves both ways, so each pointer is listed once. */
#include "codec.h"

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

#include "analyzer/model/hidden_locks.h"
#include "analyzer/model/storage.h"

#define ROW_ALIGNMENT 8

struct codec {
    size_t offset;

    FILE *stream; /* NULL when reading */
    XXH3_state_t *checksum;
    GHashTable *numbers; /* by address, from 1 */

    const char *bytes;
    GPtrArray *addresses; /* by number */
    GHashTable *frames;   /* which own what was read */
};

static void pass_bytes(struct codec *codec, void *bytes, size_t size)
{
    if (size && codec->stream) {
        fwrite_unlocked(bytes, 1, size, codec->stream);
        XXH3_64bits_update(codec->checksum, bytes, size);
    } else if (size) {
        memcpy(bytes, codec->bytes + codec->offset, size);
    }
    codec->offset += size;
}

/* Writes the number, or ignores it and returns the one that was written. */
static uint32_t pass_number(struct codec *codec, size_t number)
{
    uint32_t passed = (uint32_t)number;

    pass_bytes(codec, &passed, sizeof passed);
    return passed;
}

/* A copy of a block of memory, when reading; else the block. */
static void *pass_block(struct codec *codec, const void *block, size_t size)
{
    size = pass_number(codec, size);

    void *passed = codec->stream ? (void *)block : g_malloc(size);

    pass_bytes(codec, passed, size);
    return passed;
}

/* From now on, pointers to it can be passed. */
static void enrol(struct codec *codec, const void *address)
{
    if (codec->stream)
        g_hash_table_insert(codec->numbers, (void *)address,
                            GUINT_TO_POINTER(g_hash_table_size(codec->numbers) + 1));
    else
        g_ptr_array_add(codec->addresses, (void *)address);
}

/* `member` is the address of any pointer. Returns false if what it points at is not enrolled. */
static bool pass_known(struct codec *codec, const void *member)
{
    void **pointer = (void **)member;
    uint32_t number = 0;

    if (codec->stream && *pointer)
        number = GPOINTER_TO_UINT(g_hash_table_lookup(codec->numbers, *pointer)) ?: UINT32_MAX;
    number = pass_number(codec, number);
    if (!codec->stream && number != UINT32_MAX)
        *pointer = codec->addresses->pdata[number];
    return number != UINT32_MAX;
}

static void pass_link(struct codec *codec, const void *member)
{
    if (!pass_known(codec, member))
        g_error("the model points at something that it does not list");
}

/* Text that its structure owns. */
static char *pass_own_text(struct codec *codec, const char *text)
{
    return pass_block(codec, text, codec->stream && text ? strlen(text) + 1 : 0);
}

/* Equal texts come back as one, which analyses compare by address. */
static void pass_text(struct codec *codec, const char **text)
{
    if (pass_known(codec, text))
        return;

    char *passed = pass_own_text(codec, *text);

    if (!codec->stream) {
        *text = g_intern_string(passed);
        g_free(passed);
    }
    enrol(codec, *text);
}

static void pass_frame(struct codec *codec, const struct tl_frame **member)
{
    if (pass_known(codec, member))
        return;

    struct tl_frame *frame = pass_block(codec, *member, sizeof *frame);

    enrol(codec, *member = frame);
    if (!codec->stream)
        g_hash_table_add(codec->frames, frame);
    pass_text(codec, &frame->function);
    pass_text(codec, &frame->file);
    pass_text(codec, &frame->module);
    pass_text(codec, &frame->build_id);
}

/* Returns its length. The array may be NULL. */
static guint pass_array(struct codec *codec, GArray **array)
{
    guint size = pass_number(codec, codec->stream && *array ? g_array_get_element_size(*array) : 0);
    guint len = size ? pass_number(codec, codec->stream ? (*array)->len : 0) : 0;

    if (!codec->stream)
        *array = size ? g_array_set_size(g_array_sized_new(false, false, size, len), len) : NULL;
    if (size)
        pass_bytes(codec, (*array)->data, (size_t)len * size);
    return len;
}

static void pass_rows(struct codec *codec, struct tl_rows **rows)
{
    char padding[ROW_ALIGNMENT] = {0};

    *rows = pass_block(codec, *rows, *rows ? sizeof **rows : 0);
    if (!*rows)
        return;
    pass_bytes(codec, padding, -codec->offset % ROW_ALIGNMENT);

    size_t size = (size_t)(*rows)->len * (*rows)->row_size;

    if (codec->stream) {
        pass_bytes(codec, (*rows)->data, size);
        return;
    }
    (*rows)->home = TL_ROWS_BORROWED;
    (*rows)->data = (char *)codec->bytes + codec->offset;
    codec->offset += size;
}

/* Copies a list's members, whose pointers are still to be passed. A `size` of 0 is for stacks. */
static void pass_members(struct codec *codec, GPtrArray *list, size_t size)
{
    g_ptr_array_set_size(list, (int)pass_number(codec, list->len));
    for (guint i = 0; i < list->len; i++) {
        const struct tl_stack *stack = list->pdata[i];

        list->pdata[i] = pass_block(
            codec, list->pdata[i],
            size || !stack ? size : sizeof *stack + stack->depth * sizeof(struct tl_frame *));
        enrol(codec, list->pdata[i]);
    }
}

static void pass_stack(struct codec *codec, struct tl_stack *stack)
{
    stack->frames = (void *)(stack + 1);
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        pass_frame(codec, &stack->frames[depth]);
    pass_frame(codec, &stack->caller);
}

static void pass_context(struct codec *codec, struct tl_context *context)
{
    pass_link(codec, &context->thread);
    pass_link(codec, &context->object);
    pass_link(codec, &context->stack);
    pass_link(codec, &context->released_at);
    pass_text(codec, &context->call);
}

static void pass_thread(struct codec *codec, struct tl_stored_thread *thread)
{
    pass_link(codec, &thread->base.process);
    pass_text(codec, &thread->base.name);
    pass_text(codec, &thread->base.role);
    pass_text(codec, &thread->base.role_key);
    pass_link(codec, &thread->base.creator);
    pass_link(codec, &thread->base.created_at);
    pass_array(codec, &thread->base.pauses);
    pass_link(codec, &thread->contexts);
    pass_rows(codec, &thread->segments);
    pass_rows(codec, &thread->waits);
    pass_rows(codec, &thread->spans);
}

static void pass_object(struct codec *codec, struct tl_stored_object *object)
{
    const struct tl_hidden_lock *any = tl_catalogue_mmap_lock();

    pass_text(codec, &object->base.name);
    pass_link(codec, &object->base.family);
    pass_link(codec, &object->base.made_at);
    if (object->base.hidden)
        object->base.hidden =
            any + (int32_t)pass_number(codec, codec->stream ? object->base.hidden - any : 0);
    pass_link(codec, &object->contexts);
    pass_rows(codec, &object->holds);
}

static void pass_family(struct codec *codec, struct tl_family *family)
{
    if (!codec->stream)
        family->objects = g_ptr_array_new();
    pass_text(codec, &family->name);
    pass_text(codec, &family->key);
    g_ptr_array_set_size(family->objects, (int)pass_number(codec, family->objects->len));
    for (guint i = 0; i < family->objects->len; i++)
        pass_link(codec, &family->objects->pdata[i]);
}

static void pass_counter(struct codec *codec, struct tl_counter *counter)
{
    pass_text(codec, &counter->name);
    pass_link(codec, &counter->thread);
    pass_array(codec, &counter->readings);
}

static void pass_strings(struct codec *codec, GStrv *strings)
{
    if (!*strings)
        return;

    guint count = pass_number(codec, codec->stream ? g_strv_length(*strings) : 0);

    if (!codec->stream)
        *strings = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        (*strings)[i] = pass_own_text(codec, (*strings)[i]);
}

static struct tl_run *pass_run(struct codec *codec, const struct tl_run *written)
{
    struct tl_run *run = pass_block(codec, written, sizeof *run);

    pass_strings(codec, &run->command);
    pass_strings(codec, &run->outside_pipes);
    run->host = pass_own_text(codec, run->host);
    pass_text(codec, &run->sampling.event);
    pass_text(codec, &run->sampling.note);
    if (!codec->stream)
        run->missing = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(run->missing, (int)pass_number(codec, run->missing->len));
    for (guint i = 0; i < run->missing->len; i++)
        run->missing->pdata[i] = pass_own_text(codec, run->missing->pdata[i]);
    return run;
}

/* The model's own arrays, and where their elements have pointers. No element begins with text. */
#define OF_THREAD(type) offsetof(struct type, thread), offsetof(struct type, stack)
static const struct table {
    size_t member, link_count, links[3], texts[2];
} tables[] = {
#define AT(name) offsetof(struct tl_stored_model, name)
    {AT(base.tallies), 3, {OF_THREAD(tl_tally), offsetof(struct tl_tally, object)}, {0}},
    {AT(base.sums), 2, {OF_THREAD(tl_total)}, {0}},
    {AT(base.transfers), 3, {OF_THREAD(tl_transfer), offsetof(struct tl_transfer, object)}, {0}},
    {AT(base.samples), 3, {OF_THREAD(tl_sample), offsetof(struct tl_sample, lock)}, {0}},
    {AT(base.hold_samples),
     3,
     {OF_THREAD(tl_hold_sample), offsetof(struct tl_hold_sample, object)},
     {0}},
    {AT(base.marks),
     1,
     {offsetof(struct tl_named_span, stack)},
     {offsetof(struct tl_named_span, name), offsetof(struct tl_named_span, fields)}},
    {.member = AT(base.pauses)},
    {.member = AT(base.step_downs)},
    {.member = AT(base.losses)},
    {.member = AT(spare_before_ns)},
};

static void pass_table(struct codec *codec, struct tl_stored_model *model,
                       const struct table *table)
{
    GArray **array = (GArray **)((char *)model + table->member);

    if (!codec->stream)
        g_clear_pointer(array, g_array_unref);
    for (guint i = 0, len = pass_array(codec, array); table->link_count && i < len; i++) {
        char *element = (*array)->data + (size_t)i * g_array_get_element_size(*array);

        for (size_t j = 0; j < table->link_count; j++)
            pass_link(codec, element + table->links[j]);
        for (size_t j = 0; j < G_N_ELEMENTS(table->texts) && table->texts[j]; j++)
            pass_text(codec, (const char **)(element + table->texts[j]));
    }
}

_Static_assert(sizeof(struct tl_stored_model) == 24 * sizeof(void *), "pass the new member");

static void pass_model(struct codec *codec, struct tl_stored_model *stored)
{
    struct tl_model *model = &stored->base;

    model->run = pass_run(codec, model->run);
    pass_bytes(codec, &model->duration_ns, sizeof model->duration_ns);
    pass_bytes(codec, &model->lost_events, sizeof model->lost_events);
    pass_bytes(codec, &stored->slot_ns, sizeof stored->slot_ns);
    enrol(codec, stored->contexts);
    pass_members(codec, stored->contexts, sizeof(struct tl_context));
    pass_members(codec, model->processes, sizeof(struct tl_process));
    pass_members(codec, model->threads, sizeof(struct tl_stored_thread));
    pass_members(codec, model->stacks, 0);
    pass_members(codec, model->objects, sizeof(struct tl_stored_object));
    pass_members(codec, model->families, sizeof(struct tl_family));
    pass_members(codec, model->counters, sizeof(struct tl_counter));
    for (guint i = 0; i < stored->contexts->len; i++)
        pass_context(codec, stored->contexts->pdata[i]);
    for (guint i = 0; i < model->processes->len; i++)
        pass_text(codec, &((struct tl_process *)model->processes->pdata[i])->name);
    for (guint i = 0; i < model->threads->len; i++)
        pass_thread(codec, model->threads->pdata[i]);
    for (guint i = 0; i < model->stacks->len; i++)
        pass_stack(codec, model->stacks->pdata[i]);
    for (guint i = 0; i < model->objects->len; i++)
        pass_object(codec, model->objects->pdata[i]);
    for (guint i = 0; i < model->families->len; i++)
        pass_family(codec, model->families->pdata[i]);
    for (guint i = 0; i < model->counters->len; i++)
        pass_counter(codec, model->counters->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        pass_table(codec, stored, &tables[i]);
}

bool tl_index_write(const struct tl_model *model, const char *stamp, FILE *stream)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    struct codec codec = {.stream = stream, .checksum = XXH3_createState(), .numbers = numbers};

    XXH3_64bits_reset(codec.checksum);
    pass_bytes(&codec, (void *)stamp, strlen(stamp) + 1);
    pass_model(&codec, (struct tl_stored_model *)model);

    uint64_t checksum = XXH3_64bits_digest(codec.checksum);

    XXH3_freeState(codec.checksum);
    fwrite(&checksum, sizeof checksum, 1, stream);
    return fflush(stream) == 0 && !ferror(stream);
}

struct tl_model *tl_index_read(GMappedFile *file, const char *stamp)
{
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file), stamp_size = strlen(stamp) + 1;
    uint64_t checksum;

    if (size < stamp_size + sizeof checksum || memcmp(bytes, stamp, stamp_size) != 0)
        return NULL;
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    if (checksum != XXH3_64bits(bytes, size - sizeof checksum))
        return NULL;

    struct tl_stored_model *model = tl_stored_model_create();
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();

    model->frames = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    model->index = g_mapped_file_ref(file);
    g_ptr_array_add(addresses, NULL);
    pass_model(&(struct codec){stamp_size, .bytes = bytes, addresses, model->frames}, model);
    return &model->base;
}
