/*
 * The colours of every picture. A state has one colour everywhere. States differ in lightness as
 * well as in hue, so that they stay apart under each kind of colour blindness. Idle ones are pale,
 * and time that nothing was recorded for is hatched.
 */
#pragma once

#include <threadlane/analyzer/model.h>

typedef uint32_t tl_color; /* 0xRRGGBB */

enum {
    TL_COLOR_PAPER = 0xffffff,
    TL_COLOR_TRACK = 0xf6f7f9, /* a row where nothing happens */
    TL_COLOR_RULE = 0xdde1e6,
    TL_COLOR_NEUTRAL = 0xc3c8cf, /* data that is not the subject: other programs, a rest */
    TL_COLOR_MUTED = 0x636c78,
    TL_COLOR_INK = 0x1b2028,
    TL_COLOR_WAKE = 0x123f9c,
    TL_COLOR_FINDING = 0x00707d,
    TL_COLOR_LOCK_WAIT = 0x7d0f2a, /* the whole of one, in whatever state */
    TL_COLOR_WARNING = 0x9a5700,
};

struct tl_paint {
    tl_color color;
    bool hatched;
};

struct tl_paint tl_state_paint(enum tl_state state);

/* All states as they are stacked and listed: work first, then what holds it up, then idleness. */
extern const enum tl_state tl_state_order[TL_STATE_COUNT];

/* For things that are no states, such as threads on a core. The first ones differ the most. */
#define TL_CATEGORY_COLORS 16
tl_color tl_category_color(uint32_t index);

/* For spans. They are pale beside the states, and a name has the same one in every picture. */
#define TL_SPAN_COLORS 7
tl_color tl_span_color(uint32_t index);
uint32_t tl_span_color_index(const char *name);

/* Ink or paper, whichever reads better on `background`. */
tl_color tl_color_for_text(tl_color background);
