#include "layout.h"

#include "rows.h"

static void free_owned(const struct tl_member *member, void *owned)
{
    GArray *array = owned;

    switch (member->kind) {
    case TL_MEMBER_TEXT_LIST:
        g_ptr_array_unref(owned);
        break;
    case TL_MEMBER_STRV:
        g_strfreev(owned);
        break;
    case TL_MEMBER_ARRAY:
        for (guint i = 0; member->layout && i < array->len; i++)
            tl_layout_clear(member->layout, array->data + i * member->layout->size);
        g_array_unref(array);
        break;
    case TL_MEMBER_ROWS:
        tl_rows_destroy(owned);
        break;
    default:
        if (member->layout)
            tl_layout_clear(member->layout, owned);
        g_free(owned);
    }
}

void tl_layout_clear(const struct tl_data_layout *layout, void *structure)
{
    for (const struct tl_member *member = layout->members; member->kind; member++) {
        void **place = (void **)((char *)structure + member->offset);

        if (member->kind == TL_MEMBER_INSIDE)
            tl_layout_clear(member->layout, place);
        else if (member->kind >= TL_MEMBER_OWN_TEXT && *place)
            free_owned(member, g_steal_pointer(place));
    }
}
