#include "views.h"

const struct tl_view *const tl_views[] = {
    NULL,
};

const struct tl_view *tl_view_find(const char *name)
{
    for (const struct tl_view *const *view = tl_views; *view; view++)
        if (g_str_equal((*view)->name, name))
            return *view;
    return NULL;
}
