#include "dwarf_data.h"

#include <dwarf.h>
#include <stdbool.h>

struct descent {
    Dwarf_Die type;
    uint64_t offset;
    GString *name, *family;
};

/* Types whose members are a library's business, though their names do not say so. */
static bool is_opaque(Dwarf_Die *type)
{
    static const char *const globs[] = {"Mutex<*", "RwLock<*", "ReentrantMutex<*", "Condvar",
                                        "Once",    "Barrier",  "Atomic*"};
    const char *name = dwarf_diename(type);
    Dwarf_Die unit;

    if (!name || dwarf_srclang(dwarf_diecu(type, &unit, NULL, NULL)) != DW_LANG_Rust)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
        if (g_pattern_match_simple(globs[i], name))
            return true;
    return false;
}

/* Such names belong to the implementation: `_M_mutex` in std::mutex, `_M_elems` in std::array. */
static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute link;

    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &link), type) ||
        dwarf_peel_type(type, type) != 0)
        return false;
    return !dwarf_attr(type, DW_AT_signature, &link) || dwarf_formref_die(&link, type);
}

static bool enter_member(struct descent *descent)
{
    Dwarf_Die member, type;

    if (is_opaque(&descent->type) || dwarf_child(&descent->type, &member) != 0)
        return false;
    do {
        int tag = dwarf_tag(&member);
        Dwarf_Attribute location;
        Dwarf_Word start, size;

        /* An empty class has a size of 1, and may share its address with the real member. */
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &location), &start) !=
                0 ||
            !type_of(&member, &type) || dwarf_aggregate_size(&type, &size) != 0 || size <= 1 ||
            descent->offset < start || descent->offset - start >= size)
            continue;

        const char *name = tag == DW_TAG_member ? dwarf_diename(&member) : NULL;

        if (name && !is_reserved(name)) {
            g_string_append_printf(descent->name, ".%s", name);
            g_string_append_printf(descent->family, ".%s", name);
        }
        descent->type = type;
        descent->offset -= start;
        return true;
    } while (dwarf_siblingof(&member, &member) == 0);
    return false;
}

static Dwarf_Word length_of(Dwarf_Die *dimension)
{
    Dwarf_Attribute bound;
    Dwarf_Word value;

    if (dwarf_formudata(dwarf_attr(dimension, DW_AT_count, &bound), &value) == 0)
        return value;
    return dwarf_formudata(dwarf_attr(dimension, DW_AT_upper_bound, &bound), &value) == 0
               ? value + 1
               : 0;
}

static bool enter_element(struct descent *descent)
{
    Dwarf_Die dimension, element;
    Dwarf_Word stride, element_size;

    /* An array of bytes is storage for something else. */
    if (!type_of(&descent->type, &element) || dwarf_aggregate_size(&element, &element_size) != 0 ||
        element_size <= 1 || dwarf_aggregate_size(&descent->type, &stride) != 0 ||
        dwarf_child(&descent->type, &dimension) != 0)
        return false;
    do {
        Dwarf_Word length = length_of(&dimension);

        if (length == 0 || (stride /= length) == 0)
            return false;
        g_string_append_printf(descent->name, "[%" G_GUINT64_FORMAT "]", descent->offset / stride);
        g_string_append(descent->family, "[]");
        descent->offset %= stride;
    } while (dwarf_siblingof(&dimension, &dimension) == 0);
    descent->type = element;
    return true;
}

uint64_t tl_dwarf_append_members(Dwarf_Die *variable, uint64_t offset, GString *name,
                                 GString *family)
{
    struct descent descent = {.offset = offset, .name = name, .family = family};
    bool deeper = type_of(variable, &descent.type);

    /* The C library's locks are unions, so the descent ends at them. */
    for (int depth = 0; deeper && depth < TL_MAX_DWARF_DEPTH; depth++) {
        int tag = dwarf_tag(&descent.type);

        if (tag == DW_TAG_array_type)
            deeper = enter_element(&descent);
        else
            deeper = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                     enter_member(&descent);
    }
    return descent.offset;
}
