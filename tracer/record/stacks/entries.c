#include "entries.h"

#include "tracer/record/unwind/calls.h"

/* In the library's own addresses, which are the same in every process; or 0. */
static uint64_t find_entry(struct tl_space *space, const struct tl_code_region *caller,
                           const struct tl_code_region *library, uint64_t return_address)
{
    void *site = GSIZE_TO_POINTER(return_address - caller->bias), *known;
    uint64_t target;

    if (g_hash_table_lookup_extended(caller->image->entries, site, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    if (!tl_call_read_target(space->pid, return_address, &target))
        return 0;
    target = tl_space_find_code(space, target) == library ? target - library->bias : 0;
    g_hash_table_insert(caller->image->entries, site, GSIZE_TO_POINTER(target));
    return target;
}

uint64_t tl_entry_find_missing(struct tl_space *space, uint64_t inner, uint64_t outer)
{
    const struct tl_code_region *library = tl_space_find_code(space, inner - 1);

    if (!library || !library->image || !library->image->exports)
        return 0;

    const struct tl_code_region *caller = tl_space_find_code(space, outer - 1);

    if (!caller || !caller->image || caller->image == library->image)
        return 0;

    uint64_t entry = find_entry(space, caller, library, outer);
    uint64_t size =
        GPOINTER_TO_SIZE(g_hash_table_lookup(library->image->exports, GSIZE_TO_POINTER(entry)));

    return size && inner - 1 - library->bias - entry >= size ? entry + library->bias : 0;
}
