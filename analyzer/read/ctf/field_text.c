#include "field_text.h"

#include <inttypes.h>
#include <stdbool.h>

#define MAX_ELEMENTS 32

static void append_value(GString *text, const bt_field *field);

static bool is_a(const bt_field *field, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static const char *label_of(const bt_field *field)
{
    bt_field_class_enumeration_mapping_label_array labels = NULL;
    uint64_t count = 0;

    if (is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
        bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
    else if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
        bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
    return count ? labels[0] : NULL;
}

static void append_integer(GString *text, const bt_field *field)
{
    const char *label = label_of(field);

    if (label)
        g_string_append(text, label);
    else if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        g_string_append_printf(text, "%" PRId64, bt_field_integer_signed_get_value(field));
    else if (bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(
                 field)) == BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL)
        g_string_append_printf(text, "0x%" PRIx64, bt_field_integer_unsigned_get_value(field));
    else
        g_string_append_printf(text, "%" PRIu64, bt_field_integer_unsigned_get_value(field));
}

/* By its length, since babeltrace 2.0.4 leaves old text in an empty string. */
static void append_string(GString *text, const bt_field *field)
{
    const char *value = bt_field_string_get_value(field);
    uint64_t length = bt_field_string_get_length(field);

    g_string_append_c(text, '"');
    for (uint64_t i = 0; i < length && value[i]; i++) {
        if (value[i] == '"' || value[i] == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, value[i]);
    }
    g_string_append_c(text, '"');
}

static void append_array(GString *text, const bt_field *array)
{
    uint64_t length = bt_field_array_get_length(array);

    g_string_append_c(text, '[');
    for (uint64_t i = 0; i < MIN(length, MAX_ELEMENTS); i++) {
        g_string_append(text, i ? ", " : "");
        append_value(text, bt_field_array_borrow_element_field_by_index_const(array, i));
    }
    g_string_append(text, length > MAX_ELEMENTS ? ", …]" : "]");
}

static void append_value(GString *text, const bt_field *field)
{
    char real[G_ASCII_DTOSTR_BUF_SIZE];

    if (is_a(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
        append_integer(text, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRING)) {
        append_string(text, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
        g_string_append(text, g_ascii_formatd(real, sizeof real, "%.7g",
                                              bt_field_real_single_precision_get_value(field)));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
        g_string_append(text, g_ascii_formatd(real, sizeof real, "%.15g",
                                              bt_field_real_double_precision_get_value(field)));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
        append_array(text, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_VARIANT)) {
        append_value(text, bt_field_variant_borrow_selected_option_field_const(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        g_string_append_c(text, '{');
        tl_append_fields(text, field);
        g_string_append_c(text, '}');
    }
}

void tl_append_fields(GString *text, const bt_field *structure)
{
    const bt_field_class *class = structure ? bt_field_borrow_class_const(structure) : NULL;
    uint64_t count = class ? bt_field_class_structure_get_member_count(class) : 0;
    const char *separator = "";

    for (uint64_t i = 0; i < count; i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, i));

        /* LTTng adds one of these before each sequence. */
        if (*name == '_' && g_str_has_suffix(name, "_length"))
            continue;
        g_string_append_printf(text, "%s%s=", separator, name);
        append_value(text, bt_field_structure_borrow_member_field_by_index_const(structure, i));
        separator = " ";
    }
}
