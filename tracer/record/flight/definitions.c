#include "definitions.h"

#include "stored.h"
#include "tracer/shared/decode.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <unistd.h>

/* The recorder's own ids begin a little above this. */
#define MOST_PROGRAM_IDS 1000000000

enum reference {
    NO_REFERENCE,
    STACK_REFERENCE,
    OBJECT_REFERENCE,
    TEXT_REFERENCE,
};

/* The fields that hold the id of a definition. */
static const struct {
    const char *field;
    enum reference reference;
} referring_fields[] = {
    {"stack", STACK_REFERENCE},   {"taken_at", STACK_REFERENCE},  {"released_at", STACK_REFERENCE},
    {"made_at", STACK_REFERENCE}, {"routine", STACK_REFERENCE},   {"created_at", STACK_REFERENCE},
    {"object", OBJECT_REFERENCE}, {"listener", OBJECT_REFERENCE}, {"statement", TEXT_REFERENCE},
};

struct module {
    uint64_t start, end;
    uint64_t written_turn;
    struct tl_stored_record *record;
};

/* One program in one process. The recorder's own definitions have the negative of the pid. */
struct image {
    int32_t pid;
    struct image *parent;
    unsigned children;
    int64_t ended_ns; /* when it was found to be gone, or 0 */
    bool is_doomed;
    uint64_t turn;   /* changes whenever a reader no longer knows its modules */
    GArray *modules; /* struct module, as they came; a later one replaces those that it overlaps */
    GHashTable *by_descriptor; /* the id of the latest object that stands for each; or NULL */
};

struct definition {
    struct image *image;   /* NULL for a text, which all processes share */
    unsigned module_count; /* of its image, when it came */
    uint32_t written_part;
    int64_t used_ns;
    bool is_obsolete;
    struct tl_stored_record *record, *label;
};

struct tl_definitions {
    struct tl_ctf *ctf;
    GByteArray *references[TL_RECORD_TYPE_COUNT]; /* enum reference, up to the last that is one */
    GPtrArray *images;
    GHashTable *latest_images, *written_images; /* by pid; the second as a reader has them */
    GHashTable *stacks, *objects;               /* by id */
    GHashTable *texts;                          /* statements and frames, by their 64-bit hash */
    uint32_t part;
    uint64_t turn;
    bool is_exhausted;
};

static void destroy_image(void *pointer)
{
    struct image *image = pointer;

    for (unsigned i = 0; i < image->modules->len; i++)
        g_free(g_array_index(image->modules, struct module, i).record);
    g_array_unref(image->modules);
    g_clear_pointer(&image->by_descriptor, g_hash_table_unref);
    g_free(image);
}

static void destroy_definition(void *pointer)
{
    struct definition *definition = pointer;

    g_free(definition->record);
    g_free(definition->label);
    g_free(definition);
}

static GByteArray *list_references(const struct tl_record_class *class)
{
    GByteArray *references = g_byte_array_new();
    unsigned count = 0;

    for (size_t i = 0; i < class->field_count; i++) {
        uint8_t reference = NO_REFERENCE;

        for (size_t k = 0; k < G_N_ELEMENTS(referring_fields); k++) {
            if (g_str_equal(class->fields[i].name, referring_fields[k].field))
                reference = referring_fields[k].reference;
        }
        g_byte_array_append(references, &reference, 1);
        count = reference ? references->len : count;
    }
    return g_byte_array_set_size(references, count);
}

struct tl_definitions *tl_definitions_create(struct tl_ctf *ctf)
{
    struct tl_definitions *self = g_new(struct tl_definitions, 1);

    *self = (struct tl_definitions){
        .ctf = ctf,
        .images = g_ptr_array_new_with_free_func(destroy_image),
        .latest_images = g_hash_table_new(NULL, NULL),
        .written_images = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new_full(NULL, NULL, NULL, destroy_definition),
        .objects = g_hash_table_new_full(NULL, NULL, NULL, destroy_definition),
        .texts = g_hash_table_new_full(NULL, NULL, NULL, destroy_definition),
        .part = 1,
    };
    for (size_t i = 0; i < TL_RECORD_TYPE_COUNT; i++)
        self->references[i] = list_references(&tl_record_classes[i]);
    return self;
}

void tl_definitions_destroy(struct tl_definitions *self)
{
    for (size_t i = 0; i < TL_RECORD_TYPE_COUNT; i++)
        g_byte_array_unref(self->references[i]);
    g_hash_table_unref(self->texts);
    g_hash_table_unref(self->objects);
    g_hash_table_unref(self->stacks);
    g_hash_table_unref(self->written_images);
    g_hash_table_unref(self->latest_images);
    g_ptr_array_unref(self->images);
    g_free(self);
}

static uint64_t load_u64(const void *bytes)
{
    uint64_t value;

    memcpy(&value, bytes, sizeof value);
    return value;
}

static uint32_t load_u32(const void *bytes)
{
    uint32_t value;

    memcpy(&value, bytes, sizeof value);
    return value;
}

static struct image *find_image(const struct tl_definitions *self, int32_t pid)
{
    return g_hash_table_lookup(self->latest_images, GINT_TO_POINTER(pid));
}

static struct image *begin_image(struct tl_definitions *self, int32_t pid)
{
    struct image *image = g_new(struct image, 1);

    *image = (struct image){pid, .modules = g_array_new(false, false, sizeof(struct module))};
    g_ptr_array_add(self->images, image);
    g_hash_table_insert(self->latest_images, GINT_TO_POINTER(pid), image);
    return image;
}

static struct image *require_image(struct tl_definitions *self, int32_t pid)
{
    return find_image(self, pid) ?: begin_image(self, pid);
}

static struct definition *hold(GHashTable *table, uint64_t id, struct image *image, int64_t now_ns,
                               struct tl_stored_record *record)
{
    struct definition *definition = g_new(struct definition, 1);

    *definition = (struct definition){image, image ? image->modules->len : 0, .used_ns = now_ns,
                                      .record = record};
    g_hash_table_insert(table, GSIZE_TO_POINTER(id), definition);
    return definition;
}

static void write_stored(const struct tl_definitions *self, struct tl_place place,
                         const struct tl_stored_record *record)
{
    tl_ctf_store(self->ctf, place, record->type, record->payload, record->size);
}

static struct tl_place among_definitions(struct tl_place place)
{
    return (struct tl_place){TL_STREAM_DEFINITIONS, place.time_ns};
}

/* A file's address, if it has one, tells which descriptor it stands for. */
static void hold_object(struct tl_definitions *self, int64_t now_ns,
                        struct tl_stored_record *record)
{
    struct tl_object_record object = TL_DECODE(object, record->payload);
    struct image *image = require_image(self, object.pid);

    if (*object.name && object.address) {
        image->by_descriptor = image->by_descriptor ?: g_hash_table_new(NULL, NULL);

        void *descriptor = GSIZE_TO_POINTER(object.address);
        struct definition *earlier = g_hash_table_lookup(
            self->objects, g_hash_table_lookup(image->by_descriptor, descriptor));

        if (earlier) {
            earlier->is_obsolete = true;
            earlier->used_ns = now_ns;
        }
        g_hash_table_insert(image->by_descriptor, descriptor, GUINT_TO_POINTER(object.id));
    }
    self->is_exhausted |=
        object.pid > 0 && !(*object.name && object.address) && object.id > MOST_PROGRAM_IDS;
    hold(self->objects, object.id, image, now_ns, record);
}

static void hold_label(struct tl_definitions *self, struct tl_place place,
                       struct tl_stored_record *label)
{
    uint32_t id = TL_DECODE(object_label, label->payload).id;
    struct definition *object = g_hash_table_lookup(self->objects, GUINT_TO_POINTER(id));

    if (object && object->written_part == self->part)
        write_stored(self, among_definitions(place), label);
    g_free(object ? object->label : label);
    if (object)
        object->label = label;
}

/* A text begins with its hash. The remaining definitions describe threads, and are the opening's.
 */
static bool is_held(enum tl_record_type type)
{
    const struct tl_record_class *class = &tl_record_classes[type];

    return class->is_definition &&
           (type == TL_RECORD_process || type == TL_RECORD_module || type == TL_RECORD_stack ||
            type == TL_RECORD_object || type == TL_RECORD_object_label ||
            class->fields[0].type == TL_RECORD_FIELD_U64);
}

bool tl_definitions_take(struct tl_definitions *self, struct tl_place place,
                         enum tl_record_type type, const uint8_t *payload, size_t size)
{
    if (!is_held(type))
        return false;

    struct tl_stored_record *record = tl_stored_record_create(type, payload, size);

    if (type == TL_RECORD_module) {
        struct tl_module_record module = TL_DECODE(module, payload);

        g_array_append_vals(require_image(self, module.pid)->modules,
                            &(struct module){module.start, module.end, .record = record}, 1);
    } else if (type == TL_RECORD_stack) {
        struct tl_stack_record stack = TL_DECODE(stack, payload);

        self->is_exhausted |= stack.pid > 0 && stack.id > MOST_PROGRAM_IDS;
        /* The recorder's own ids are not used again after the next checkpoint. */
        hold(self->stacks, stack.id, require_image(self, stack.pid), place.time_ns, record)
            ->is_obsolete = stack.pid < 0;
    } else if (type == TL_RECORD_object) {
        hold_object(self, place.time_ns, record);
    } else if (type == TL_RECORD_object_label) {
        hold_label(self, place, record);
    } else if (type == TL_RECORD_process) {
        begin_image(self, TL_DECODE(process, payload).pid);
        g_free(record);
    } else {
        hold(self->texts, load_u64(payload), NULL, place.time_ns, record);
    }
    return true;
}

void tl_definitions_inherit(struct tl_definitions *self, int32_t pid, int32_t parent_pid)
{
    struct image *image = find_image(self, pid), *parent = find_image(self, parent_pid);

    /* One that is a parent already could close a circle. */
    if (!image || !parent || image == parent || image->parent || image->children)
        return;
    image->parent = parent;
    parent->children++;
}

/* Makes the image the one that its pid stands for. */
static void write_image(struct tl_definitions *self, struct tl_place place, struct image *image)
{
    uint8_t payload[TL_MAX_RECORD_BYTES];

    if (g_hash_table_lookup(self->written_images, GINT_TO_POINTER(image->pid)) == image)
        return;
    g_hash_table_insert(self->written_images, GINT_TO_POINTER(image->pid), image);
    image->turn = ++self->turn;
    tl_ctf_store(
        self->ctf, place, TL_RECORD_process, payload,
        tl_record_encode(TL_RECORD_process, &(struct tl_process_record){image->pid}, payload));
}

/* The one that held the address when the definition came. */
static void write_module(struct tl_definitions *self, struct tl_place place,
                         const struct definition *definition, uint64_t address)
{
    const struct image *image = definition->image;
    struct module *modules = (struct module *)image->modules->data, *found = NULL;

    for (unsigned i = definition->module_count; !found && i-- > 0;)
        found = address >= modules[i].start && address < modules[i].end ? &modules[i] : NULL;
    if (!found || found->written_turn == image->turn)
        return;
    for (unsigned i = 0; i < image->modules->len; i++) {
        if (modules[i].start < found->end && modules[i].end > found->start)
            modules[i].written_turn = 0;
    }
    found->written_turn = image->turn;
    write_stored(self, place, found->record);
}

/* Returns the definition if the present part still lacks it. */
static struct definition *use(const struct tl_definitions *self, GHashTable *table, uint64_t id,
                              int64_t now_ns)
{
    struct definition *definition = id ? g_hash_table_lookup(table, GSIZE_TO_POINTER(id)) : NULL;

    if (!definition)
        return NULL;
    definition->used_ns = now_ns;
    if (definition->written_part == self->part)
        return NULL;
    definition->written_part = self->part;
    return definition;
}

/* A reader needs a text before its use, so it goes to the stream of that. */
static void supply_text(struct tl_definitions *self, struct tl_place place, uint64_t id)
{
    const struct definition *text = use(self, self->texts, id, place.time_ns);

    if (text)
        write_stored(self, place, text->record);
}

static void supply_stack(struct tl_definitions *self, struct tl_place place, uint32_t id)
{
    const struct definition *stack = use(self, self->stacks, id, place.time_ns);

    if (!stack)
        return;

    struct tl_record_addresses addresses = TL_DECODE(stack, stack->record->payload).addresses;

    write_image(self, place, stack->image);
    for (unsigned i = 0; i < addresses.count; i++) {
        uint64_t address = load_u64((const uint8_t *)addresses.items + i * sizeof address);

        supply_text(self, place, address);
        write_module(self, place, stack, address - 1);
    }
    write_stored(self, place, stack->record);
}

static void supply_object(struct tl_definitions *self, struct tl_place place, uint32_t id)
{
    const struct definition *object = use(self, self->objects, id, place.time_ns);

    if (!object)
        return;

    struct tl_object_record fields = TL_DECODE(object, object->record->payload);

    supply_stack(self, place, fields.made_at);
    write_image(self, place, object->image);
    if (!*fields.name)
        write_module(self, place, object, fields.address);
    write_stored(self, place, object->record);
    if (object->label)
        write_stored(self, place, object->label);
}

void tl_definitions_supply(struct tl_definitions *self, struct tl_place place,
                           enum tl_record_type type, const uint8_t *payload)
{
    const GByteArray *references = self->references[type];
    const uint8_t *field = payload;

    for (unsigned i = 0; i < references->len; i++) {
        if (references->data[i] == STACK_REFERENCE)
            supply_stack(self, among_definitions(place), load_u32(field));
        else if (references->data[i] == OBJECT_REFERENCE)
            supply_object(self, among_definitions(place), load_u32(field));
        else if (references->data[i] == TEXT_REFERENCE)
            supply_text(self, place, load_u64(field));
        field += tl_field_size(tl_record_classes[type].fields[i].type, field);
    }
    if (type == TL_RECORD_wait) {
        struct tl_wait_record wait = TL_DECODE(wait, payload);

        if (wait.kind == TL_WAIT_CONDITION)
            supply_object(self, among_definitions(place), (uint32_t)wait.value);
    }
}

void tl_definitions_keep_stack(struct tl_definitions *self, uint32_t id, int64_t now_ns)
{
    struct definition *stack = g_hash_table_lookup(self->stacks, GUINT_TO_POINTER(id));

    if (stack)
        stack->used_ns = now_ns;
}

bool tl_definitions_are_exhausted(const struct tl_definitions *self)
{
    return self->is_exhausted;
}

void tl_definitions_begin_part(struct tl_definitions *self)
{
    self->part++;
    g_hash_table_remove_all(self->written_images);
}

static gboolean is_forgotten(void *id G_GNUC_UNUSED, void *value, void *now_ns)
{
    const struct definition *definition = value;

    return definition->image->is_doomed ||
           (definition->is_obsolete &&
            *(const int64_t *)now_ns - definition->used_ns > TL_OBSOLETE_FOR_NS);
}

static gboolean is_doomed(void *pid G_GNUC_UNUSED, void *image, void *unused G_GNUC_UNUSED)
{
    return ((const struct image *)image)->is_doomed;
}

void tl_definitions_sweep(struct tl_definitions *self, int64_t now_ns)
{
    for (unsigned i = 0; i < self->images->len; i++) {
        struct image *image = self->images->pdata[i];

        if (!image->ended_ns && (find_image(self, image->pid) != image ||
                                 (getpgid((pid_t)labs(image->pid)) < 0 && errno == ESRCH)))
            image->ended_ns = now_ns;
        image->is_doomed =
            image->ended_ns && now_ns - image->ended_ns > TL_OBSOLETE_FOR_NS && !image->children;
        if (image->is_doomed && image->parent)
            image->parent->children--;
    }
    g_hash_table_foreach_remove(self->stacks, is_forgotten, &now_ns);
    g_hash_table_foreach_remove(self->objects, is_forgotten, &now_ns);
    g_hash_table_foreach_remove(self->latest_images, is_doomed, NULL);
    g_hash_table_foreach_remove(self->written_images, is_doomed, NULL);
    for (unsigned i = self->images->len; i-- > 0;) {
        if (((const struct image *)self->images->pdata[i])->is_doomed)
            g_ptr_array_remove_index_fast(self->images, i);
    }
}
