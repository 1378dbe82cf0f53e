#include <threadlane/render/palette.h>

static const struct tl_paint state_paints[TL_STATE_COUNT] = {
    [TL_STATE_RUNNING] = {.color = 0x43ad78}, [TL_STATE_PREEMPTED] = {.color = 0xf7dc4a},
    [TL_STATE_READY] = {.color = 0xee9420},   [TL_STATE_LOCK] = {.color = 0xc4202b},
    [TL_STATE_WAIT] = {.color = 0xebe3d1},    [TL_STATE_IO] = {.color = 0x6f42b0},
    [TL_STATE_POLL] = {.color = 0xcfdff3},    [TL_STATE_SLEEP] = {.color = 0x7fb0f7},
    [TL_STATE_MEMORY] = {.color = 0xcb6bb8},  [TL_STATE_BLOCKED] = {.color = 0x68717d},
    [TL_STATE_TRACER] = {.color = 0x17454a},  [TL_STATE_PAUSED] = {0xffffff, true},
    [TL_STATE_UNKNOWN] = {0xc3c8cf, true},    [TL_STATE_ACTIVE] = {.color = 0x92d3a2},
};

const enum tl_state tl_state_order[TL_STATE_COUNT] = {
    TL_STATE_RUNNING, TL_STATE_ACTIVE, TL_STATE_PREEMPTED, TL_STATE_READY,  TL_STATE_LOCK,
    TL_STATE_IO,      TL_STATE_MEMORY, TL_STATE_BLOCKED,   TL_STATE_TRACER, TL_STATE_SLEEP,
    TL_STATE_POLL,    TL_STATE_WAIT,   TL_STATE_UNKNOWN,   TL_STATE_PAUSED,
};

struct tl_paint tl_state_paint(enum tl_state state)
{
    return state_paints[state];
}

tl_color tl_category_color(uint32_t index)
{
    static const tl_color colors[TL_CATEGORY_COLORS] = {
        0x2a6fb0, 0xf0a63c, 0x7fcfd6, 0x8c2f63, 0x1d7a6c, 0xf2b3c6, 0x23305e, 0xb9c24f,
        0xa8622a, 0xa9a3e8, 0x4d4a22, 0xf5e3a1, 0xd9699b, 0x39a9e0, 0x7d6b91, 0xb5e3c0,
    };

    return colors[index % TL_CATEGORY_COLORS];
}

tl_color tl_span_color(uint32_t index)
{
    static const tl_color colors[TL_SPAN_COLORS] = {0x9fd3d9, 0xf3c79a, 0xc3bdf0, 0xcdd68c,
                                                    0xf2bfcf, 0xb4c3d6, 0xd9bfa8};

    return colors[index % TL_SPAN_COLORS];
}

uint32_t tl_span_color_index(const char *name)
{
    return g_str_hash(name) % TL_SPAN_COLORS;
}

tl_color tl_color_for_text(tl_color background)
{
    double luma =
        0.299 * (background >> 16) + 0.587 * (background >> 8 & 0xff) + 0.114 * (background & 0xff);

    return luma > 128 ? TL_COLOR_INK : TL_COLOR_PAPER;
}
