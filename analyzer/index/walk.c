#include "walk.h"

#include <string.h>

#include "analyzer/model/rows.h"

#define ROW_ALIGNMENT 8
#define NO_NUMBER UINT32_MAX

void tl_walk_bytes(struct tl_walk *walk, void *bytes, size_t size)
{
    if (size && walk->stream) {
        fwrite_unlocked(bytes, 1, size, walk->stream);
        XXH3_64bits_update(walk->checksum, bytes, size);
    } else if (size) {
        memcpy(bytes, g_mapped_file_get_contents(walk->file) + walk->offset, size);
    }
    walk->offset += size;
}

uint32_t tl_walk_number(struct tl_walk *walk, size_t number)
{
    uint32_t passed = (uint32_t)number;

    tl_walk_bytes(walk, &passed, sizeof passed);
    return passed;
}

void *tl_walk_block(struct tl_walk *walk, const void *block, size_t size)
{
    size = tl_walk_number(walk, size);

    void *passed = walk->stream ? (void *)block : g_malloc(size);

    tl_walk_bytes(walk, passed, size);
    return passed;
}

void tl_walk_begin_writing(struct tl_walk *walk, const char *stamp)
{
    walk->checksum = XXH3_createState();
    XXH3_64bits_reset(walk->checksum);
    tl_walk_bytes(walk, (void *)stamp, strlen(stamp) + 1);
}

bool tl_walk_end_writing(struct tl_walk *walk, uint64_t *checksum)
{
    *checksum = XXH3_64bits_digest(walk->checksum);
    XXH3_freeState(walk->checksum);
    fwrite(checksum, sizeof *checksum, 1, walk->stream);
    return fflush(walk->stream) == 0 && !ferror(walk->stream) && !walk->met_stranger;
}

bool tl_walk_begin_reading(struct tl_walk *walk, const char *stamp, uint64_t *checksum)
{
    const char *bytes = g_mapped_file_get_contents(walk->file);
    size_t size = g_mapped_file_get_length(walk->file);

    walk->offset = strlen(stamp) + 1;
    if (size < walk->offset + sizeof *checksum || memcmp(bytes, stamp, walk->offset) != 0)
        return false;
    size -= sizeof *checksum;
    memcpy(checksum, bytes + size, sizeof *checksum);
    return *checksum == XXH3_64bits(bytes, size);
}

void tl_walk_enrol(struct tl_walk *walk, const void *address)
{
    if (walk->stream)
        g_hash_table_insert(walk->numbers, (void *)address, GUINT_TO_POINTER(walk->numbered->len));
    g_ptr_array_add(walk->numbered, (void *)address);
}

bool tl_walk_known(struct tl_walk *walk, const void *member)
{
    void **pointer = (void **)member;
    uint32_t number = 0;

    if (walk->stream && *pointer)
        number = GPOINTER_TO_UINT(g_hash_table_lookup(walk->numbers, *pointer)) ?: NO_NUMBER;
    number = tl_walk_number(walk, number);
    if (!walk->stream && number != NO_NUMBER)
        *pointer = walk->numbered->pdata[number];
    return number != NO_NUMBER;
}

void tl_walk_link(struct tl_walk *walk, const void *member)
{
    walk->met_stranger |= !tl_walk_known(walk, member);
}

/* Writing leaves the structure alone, since another thread may be reading it. */
static void set(const struct tl_walk *walk, void *member, const void *pointer)
{
    if (!walk->stream)
        *(const void **)member = pointer;
}

static char *walk_own_text(struct tl_walk *walk, const char *text)
{
    return tl_walk_block(walk, text, walk->stream ? strlen(text) + 1 : 0);
}

/* Equal texts come back as one, which analyses compare by address. */
static void walk_text(struct tl_walk *walk, const char **text)
{
    if (tl_walk_known(walk, text))
        return;

    char *passed = walk_own_text(walk, *text);

    if (!walk->stream) {
        *text = walk->texts ? g_string_chunk_insert_const(walk->texts, passed)
                            : g_intern_string(passed);
        g_free(passed);
    }
    if (walk->numbers_texts)
        tl_walk_enrol(walk, *text);
}

static GPtrArray *walk_text_list(struct tl_walk *walk, GPtrArray *list)
{
    guint count = tl_walk_number(walk, walk->stream ? list->len : 0);

    if (!walk->stream)
        list = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        char *text = walk_own_text(walk, walk->stream ? list->pdata[i] : NULL);

        if (!walk->stream)
            g_ptr_array_add(list, text);
    }
    return list;
}

static GStrv walk_strv(struct tl_walk *walk, GStrv strings)
{
    guint count = tl_walk_number(walk, walk->stream ? g_strv_length(strings) : 0);

    if (!walk->stream)
        strings = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        set(walk, &strings[i], walk_own_text(walk, strings[i]));
    return strings;
}

static GArray *walk_array(struct tl_walk *walk, GArray *array, const struct tl_data_layout *layout)
{
    size_t size = tl_walk_number(walk, walk->stream ? g_array_get_element_size(array) : 0);
    guint len = tl_walk_number(walk, walk->stream ? array->len : 0);

    if (!walk->stream)
        array = g_array_set_size(g_array_sized_new(false, false, size, len), len);
    tl_walk_bytes(walk, array->data, len * size);
    for (guint i = 0; layout && i < len; i++)
        tl_walk_members(walk, layout, array->data + i * size);
    return array;
}

static struct tl_rows *walk_rows(struct tl_walk *walk, struct tl_rows *rows)
{
    char padding[ROW_ALIGNMENT] = {0};

    rows = tl_walk_block(walk, rows, sizeof *rows);
    tl_walk_bytes(walk, padding, -walk->offset % ROW_ALIGNMENT);

    size_t size = (size_t)rows->len * rows->row_size;

    if (walk->stream) {
        tl_walk_bytes(walk, rows->data, size);
        return rows;
    }
    rows->home = TL_ROWS_BORROWED;
    rows->lender = g_mapped_file_ref(walk->file);
    rows->data = g_mapped_file_get_contents(walk->file) + walk->offset;
    walk->offset += size;
    return rows;
}

static struct tl_rows *walk_linked_rows(struct tl_walk *walk, struct tl_rows *rows,
                                        const struct tl_data_layout *layout)
{
    uint32_t len = tl_walk_number(walk, walk->stream ? rows->len : 0);

    if (!walk->stream)
        tl_rows_resize(rows = tl_rows_create(layout->size), len);
    tl_walk_bytes(walk, rows->data, len * layout->size);
    for (uint32_t i = 0; i < len; i++)
        tl_walk_members(walk, layout, rows->data + i * layout->size);
    return rows;
}

/* When reading, `owned` is the writer's pointer, which only tells that there was one. */
static void *walk_owned(struct tl_walk *walk, const struct tl_member *member, void *owned)
{
    switch (member->kind) {
    case TL_MEMBER_OWN_TEXT:
        return walk_own_text(walk, owned);
    case TL_MEMBER_TEXT_LIST:
        return walk_text_list(walk, owned);
    case TL_MEMBER_STRV:
        return walk_strv(walk, owned);
    case TL_MEMBER_ARRAY:
        return walk_array(walk, owned, member->layout);
    case TL_MEMBER_ROWS:
        return member->layout ? walk_linked_rows(walk, owned, member->layout)
                              : walk_rows(walk, owned);
    default:
        owned = tl_walk_block(walk, owned, member->layout->size);
        tl_walk_members(walk, member->layout, owned);
        return owned;
    }
}

void tl_walk_members(struct tl_walk *walk, const struct tl_data_layout *layout, void *structure)
{
    for (const struct tl_member *member = layout->members; member->kind; member++) {
        void **place = (void **)((char *)structure + member->offset);

        if (member->kind == TL_MEMBER_LINK)
            tl_walk_link(walk, place);
        else if (member->kind == TL_MEMBER_TEXT)
            walk_text(walk, (const char **)place);
        else if (member->kind == TL_MEMBER_INSIDE)
            tl_walk_members(walk, member->layout, place);
        else if (*place)
            set(walk, place, walk_owned(walk, member, *place));
    }
}
