#include "flatten.h"

#include "field_text.h"

#define RECENT_PLANS 64

enum scope {
    SCOPE_PAYLOAD,
    SCOPE_OWN_CONTEXT,
    SCOPE_COMMON_CONTEXT,
    SCOPE_COUNT
};

enum field_kind {
    KIND_ABSENT,
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_STRING,
    KIND_HEX_BYTES,
    KIND_NUMBERS,
    KIND_EVENT_NAME,
    KIND_ALL_FIELDS,
};

struct source {
    enum field_kind kind;
    enum scope scope;
    uint32_t index;
};

struct plan {
    const bt_event_class *class;
    int row; /* or -1 */
    unsigned field_count;
    bool uses_context;
    struct source sources[TL_MAX_FIELDS];
};

struct tl_plans {
    GHashTable *by_class;
    const struct plan *recent[RECENT_PLANS]; /* by the low bits of the class's id */
};

void tl_record_start(struct tl_record *record, uint16_t row, unsigned field_count)
{
    record->size = sizeof(*record) + field_count * sizeof(uint64_t);
    record->row = row;
    record->present = 0;
}

void tl_record_put_number(struct tl_record *record, unsigned field, uint64_t value)
{
    record->values[field] = value;
    record->present |= 1U << field;
}

static void *extend(struct tl_record *record, unsigned field, size_t bytes)
{
    char *room = (char *)record + record->size;

    tl_record_put_number(record, field, record->size);
    record->size += (bytes + 7) & ~(size_t)7;
    return room;
}

void tl_record_put_text(struct tl_record *record, unsigned field, const char *text, size_t length)
{
    length = MIN(length, TL_MAX_DECODED_TEXT);

    char *room = extend(record, field, length + 1);

    *(char *)mempcpy(room, text, length) = '\0';
}

static uint64_t element(const bt_field *array, uint64_t index)
{
    return bt_field_integer_unsigned_get_value(
        bt_field_array_borrow_element_field_by_index_const(array, index));
}

static void put_hex_bytes(struct tl_record *record, unsigned field, const bt_field *array)
{
    size_t length = MIN(bt_field_array_get_length(array), TL_MAX_DECODED_TEXT / 2);
    char *room = extend(record, field, 2 * length + 1);

    room[0] = '\0';
    for (size_t i = 0; i < length; i++)
        g_snprintf(room + 2 * i, 3, "%02x", (uint8_t)element(array, i));
}

static void put_numbers(struct tl_record *record, unsigned field, const bt_field *array)
{
    uint64_t length = MIN(bt_field_array_get_length(array), TL_MAX_LIST_LENGTH);
    uint64_t *room = extend(record, field, length * sizeof(*room));

    record->values[field] |= length << 32;
    for (uint64_t i = 0; i < length; i++)
        room[i] = element(array, i);
}

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

/* A field of another type than the row expects counts as absent. */
static enum field_kind kind_of(const bt_field_class *class, enum tl_field_type wanted)
{
    if (wanted == TL_FIELD_NUMBER) {
        if (is_a(class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
            return KIND_UNSIGNED;
        return is_a(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) ? KIND_SIGNED : KIND_ABSENT;
    }
    if (is_a(class, BT_FIELD_CLASS_TYPE_ARRAY) &&
        is_a(bt_field_class_array_borrow_element_field_class_const(class),
             BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return wanted == TL_FIELD_LIST ? KIND_NUMBERS : KIND_HEX_BYTES;
    return wanted == TL_FIELD_TEXT && is_a(class, BT_FIELD_CLASS_TYPE_STRING) ? KIND_STRING
                                                                              : KIND_ABSENT;
}

static struct source find_field(const bt_event_class *class, const struct tl_decoded_field *field)
{
    const bt_field_class *scopes[SCOPE_COUNT] = {
        bt_event_class_borrow_payload_field_class_const(class),
        bt_event_class_borrow_specific_context_field_class_const(class),
        bt_stream_class_borrow_event_common_context_field_class_const(
            bt_event_class_borrow_stream_class_const(class)),
    };

    if (g_str_equal(field->name, TL_EVENT_NAME_FIELD))
        return (struct source){.kind = KIND_EVENT_NAME};
    if (g_str_equal(field->name, TL_ALL_FIELDS))
        return (struct source){.kind = KIND_ALL_FIELDS};
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        uint64_t count =
            scopes[scope] ? bt_field_class_structure_get_member_count(scopes[scope]) : 0;

        for (uint32_t i = 0; i < count; i++) {
            const bt_field_class_structure_member *member =
                bt_field_class_structure_borrow_member_by_index_const(scopes[scope], i);

            if (g_str_equal(bt_field_class_structure_member_get_name(member), field->name))
                return (struct source){
                    kind_of(bt_field_class_structure_member_borrow_field_class_const(member),
                            field->type),
                    scope, i};
        }
    }
    return (struct source){.kind = KIND_ABSENT};
}

static struct plan *make_plan(const bt_event_class *class, const struct tl_decoding_row *rows)
{
    const char *name = bt_event_class_get_name(class);
    struct plan *plan = g_new0(struct plan, 1);
    const struct tl_decoding_row *row = rows;

    while (row->name && !g_pattern_match_simple(row->name, name ? name : ""))
        row++;
    plan->class = class;
    plan->row = row->name ? row - rows : -1;
    for (unsigned i = 0; i < TL_MAX_FIELDS && row->fields[i].name; i++) {
        plan->sources[plan->field_count++] = find_field(class, &row->fields[i]);
        plan->uses_context |= plan->sources[i].scope != SCOPE_PAYLOAD;
    }
    return plan;
}

struct tl_plans *tl_plans_create(void)
{
    struct tl_plans *plans = g_new0(struct tl_plans, 1);

    plans->by_class = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return plans;
}

void tl_plans_destroy(struct tl_plans *plans)
{
    g_hash_table_unref(plans->by_class);
    g_free(plans);
}

static const struct plan *find_plan(struct tl_plans *plans, const bt_event_class *class,
                                    const struct tl_decoding_row *rows)
{
    const struct plan **recent = &plans->recent[bt_event_class_get_id(class) % RECENT_PLANS];

    if (*recent && (*recent)->class == class)
        return *recent;

    struct plan *plan = g_hash_table_lookup(plans->by_class, class);

    if (!plan)
        g_hash_table_insert(plans->by_class, (void *)class, plan = make_plan(class, rows));
    return *recent = plan;
}

static void put_field(struct tl_record *record, unsigned i, enum field_kind kind,
                      const bt_field *field)
{
    if (kind == KIND_UNSIGNED)
        tl_record_put_number(record, i, bt_field_integer_unsigned_get_value(field));
    else if (kind == KIND_SIGNED)
        tl_record_put_number(record, i, bt_field_integer_signed_get_value(field));
    else if (kind == KIND_STRING) /* babeltrace 2.0.4 leaves old text in an empty string */
        tl_record_put_text(record, i, bt_field_string_get_value(field),
                           bt_field_string_get_length(field));
    else if (kind == KIND_HEX_BYTES)
        put_hex_bytes(record, i, field);
    else
        put_numbers(record, i, field);
}

bool tl_flatten(const bt_event *event, const struct tl_decoding_row *rows, struct tl_plans *plans,
                struct tl_record *record)
{
    const bt_event_class *class = bt_event_borrow_class_const(event);
    const struct plan *plan = find_plan(plans, class, rows);

    if (plan->row < 0)
        return false;

    const bt_field *scopes[SCOPE_COUNT] = {bt_event_borrow_payload_field_const(event)};

    if (plan->uses_context) {
        scopes[SCOPE_OWN_CONTEXT] = bt_event_borrow_specific_context_field_const(event);
        scopes[SCOPE_COMMON_CONTEXT] = bt_event_borrow_common_context_field_const(event);
    }
    tl_record_start(record, plan->row, plan->field_count);
    for (unsigned i = 0; i < plan->field_count; i++) {
        const struct source *source = &plan->sources[i];

        if (source->kind == KIND_ABSENT) {
            record->values[i] = 0;
        } else if (source->kind == KIND_EVENT_NAME) {
            const char *name = bt_event_class_get_name(class);

            tl_record_put_text(record, i, name, strlen(name));
        } else if (source->kind == KIND_ALL_FIELDS) {
            g_autoptr(GString) text = g_string_new(NULL);

            tl_append_fields(text, scopes[SCOPE_PAYLOAD]);
            tl_record_put_text(record, i, text->str, text->len);
        } else {
            put_field(record, i, source->kind,
                      bt_field_structure_borrow_member_field_by_index_const(scopes[source->scope],
                                                                            source->index));
        }
    }
    return true;
}
