/*
 * Where a structure has pointers, and what lies behind them. That is enough to free it, to write it
 * to an index and to read it back. Every pointer must be listed, unless it is always NULL by then.
 */
#pragma once

#include <stddef.h>

enum tl_member_kind {
    TL_MEMBER_END,
    TL_MEMBER_LINK,   /* to a thread, stack, frame, object or family of the model, or the model */
    TL_MEMBER_TEXT,   /* that is the model's, interned or static */
    TL_MEMBER_INSIDE, /* no pointer, but a structure within this one */
    /* The rest are owned. Any may be NULL. */
    TL_MEMBER_OWN_TEXT,
    TL_MEMBER_TEXT_LIST, /* a GPtrArray that frees its texts */
    TL_MEMBER_STRV,
    TL_MEMBER_BLOCK, /* one structure */
    TL_MEMBER_ARRAY, /* a GArray; without a layout, its elements have no pointers */
    TL_MEMBER_ROWS,  /* struct tl_rows, with links at most; those with none stay in the index */
};

struct tl_member {
    enum tl_member_kind kind;
    size_t offset;
    const struct tl_data_layout *layout;
};

struct tl_data_layout {
    size_t size;
    const struct tl_member *members;
};

/* These are for initialisers at file scope. */
#define TL_LAYOUT(tag, ...)                            \
    {                                                  \
        sizeof(struct tag), (const struct tl_member[]) \
        {                                              \
            __VA_ARGS__ __VA_OPT__(, )                 \
            {                                          \
                0                                      \
            }                                          \
        }                                              \
    }
#define TL_MEMBER(sort, tag, member, ...)                                   \
    {                                                                       \
        .kind = TL_MEMBER_##sort, offsetof(struct tag, member), __VA_ARGS__ \
    }

/* Frees what a structure owns, and leaves those pointers NULL. */
void tl_layout_clear(const struct tl_data_layout *layout, void *structure);
