#include "dwarf_index.h"

#include <dwarf.h>

#include "ranges.h"

struct unit {
    Dwarf_Die lines; /* the skeleton, where the rest is in a .dwo file */

    GArray *functions; /* ranges of indexes in `entries`; NULL until it is walked */
};

struct tl_dwarf_index {
    Dwarf *dwarf;
    GArray *units;         /* struct unit */
    GArray *unit_ranges;   /* of indexes in `units` */
    GArray *entries;       /* Dwarf_Die */
    GHashTable *variables; /* address to an index in `entries`, plus one */
    guint next_unit;       /* those before it were all walked */
};

static void add_ranges(GArray *ranges, Dwarf_Die *entry, uint64_t value)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        tl_ranges_add(ranges, start, end, value);
}

struct tl_dwarf_index *tl_dwarf_index_create(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    struct unit unit = {0};
    uint8_t type;

    if (!dwarf)
        return NULL;

    struct tl_dwarf_index *index = g_new0(struct tl_dwarf_index, 1);

    index->dwarf = dwarf;
    index->units = g_array_new(FALSE, FALSE, sizeof(struct unit));
    index->unit_ranges = tl_ranges_create();
    index->entries = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    index->variables = g_hash_table_new(NULL, NULL);
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit.lines, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        add_ranges(index->unit_ranges, &unit.lines, index->units->len);
        g_array_append_val(index->units, unit);
    }
    tl_ranges_sort(index->unit_ranges);
    return index;
}

void tl_dwarf_index_destroy(struct tl_dwarf_index *index)
{
    if (!index)
        return;
    for (guint i = 0; i < index->units->len; i++)
        g_clear_pointer(&g_array_index(index->units, struct unit, i).functions, g_array_unref);
    g_array_unref(index->units);
    g_array_unref(index->unit_ranges);
    g_array_unref(index->entries);
    g_hash_table_unref(index->variables);
    dwarf_end(index->dwarf);
    g_free(index);
}

/* 0 unless the variable has one fixed address. */
static Dwarf_Addr static_address(Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Block block;
    Dwarf_Addr address = 0;
    Dwarf_Op *steps;
    size_t count;

    /* A look at the first byte spares libdw from decoding, and keeping, every local's location. */
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_formblock(&location, &block) != 0 || block.length == 0 ||
        (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx &&
         block.data[0] != DW_OP_GNU_addr_index) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return 0;
    if (steps->atom == DW_OP_addr)
        return steps->number;
    if (dwarf_getlocation_attr(&location, steps, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    return address;
}

static void walk(struct tl_dwarf_index *index, struct unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;

    if (depth > TL_MAX_DWARF_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        Dwarf_Addr address = tag == DW_TAG_variable ? static_address(&entry) : 0;
        guint known = unit->functions->len;

        if (tag == DW_TAG_subprogram && dwarf_hasattr(&entry, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            add_ranges(unit->functions, &entry, index->entries->len);
        if (address || unit->functions->len > known)
            g_array_append_val(index->entries, entry);
        if (address)
            g_hash_table_insert(index->variables, GSIZE_TO_POINTER(address),
                                GUINT_TO_POINTER(index->entries->len));
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
            tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type)
            walk(index, unit, &entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static struct unit *walked_unit(struct tl_dwarf_index *index, guint number)
{
    struct unit *unit = &g_array_index(index->units, struct unit, number);

    if (!unit->functions) {
        Dwarf_Die root;

        if (dwarf_cu_info(unit->lines.cu, NULL, NULL, NULL, &root, NULL, NULL, NULL) != 0 ||
            !root.addr)
            root = unit->lines;
        unit->functions = tl_ranges_create();
        walk(index, unit, &root, 0);
        tl_ranges_sort(unit->functions);
    }
    return unit;
}

Dwarf_Die *tl_dwarf_find_code(struct tl_dwarf_index *index, uint64_t address, Dwarf_Die **function)
{
    const struct tl_range *range = tl_ranges_find(index->unit_ranges, address);
    struct unit *unit = range ? walked_unit(index, range->value) : NULL;

    range = unit ? tl_ranges_find(unit->functions, address) : NULL;
    *function = range ? &g_array_index(index->entries, Dwarf_Die, range->value) : NULL;
    return unit ? &unit->lines : NULL;
}

Dwarf_Die *tl_dwarf_find_variable(struct tl_dwarf_index *index, uint64_t address)
{
    void *key = GSIZE_TO_POINTER(address);

    while (!g_hash_table_contains(index->variables, key) && index->next_unit < index->units->len)
        walked_unit(index, index->next_unit++);

    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(index->variables, key));

    return number ? &g_array_index(index->entries, Dwarf_Die, number - 1) : NULL;
}
