/*
 * A stretch of the recording on its way to becoming a play. First every instant at which a thread
 * meets another becomes a cue; then the writer fills in the time between a thread's cues.
 */
#pragma once

#include "cast.h"

/* Of cues at one instant, an earlier kind comes first. */
enum tl_cue_kind {
    TL_CUE_RELEASE,
    TL_CUE_POST,
    TL_CUE_AWAIT,
    TL_CUE_LOOP,     /* a follower starts to repeat, until the event `subject` */
    TL_CUE_LOOP_END, /* likewise */
    TL_CUE_TAKE,
    TL_CUE_SPREAD, /* `count` brief holds, `ns` in all, from here to `until_ns` */
    TL_CUE_TOLL,   /* `ns` of the coming computation is spent on releasing a contended lock */
    TL_CUE_KIND_COUNT
};

struct tl_cue {
    int64_t at_ns, until_ns;
    uint32_t thread;
    uint32_t subject; /* an event or a lock */
    uint32_t family;  /* or TL_NONE */
    uint32_t stack;   /* of a hold, or of the call that posts; or TL_NONE */
    float ns, count;
    uint8_t kind; /* enum tl_cue_kind */
    bool shared;
};

struct tl_scene {
    const struct tl_cast *cast;
    int64_t from_ns, to_ns;
    GPtrArray *threads; /* struct tl_thread: those alive in it */
    struct tl_play *play;
    GArray *cues;       /* struct tl_cue */
    bool is_timed;      /* so threads that await input might get it sooner if they were faster */
    bool is_disturbed;  /* other programs took a notable share of the cores */
    double other_cores; /* that they kept busy */
};

static inline bool tl_scene_contains(const struct tl_scene *scene, int64_t at_ns)
{
    return at_ns >= scene->from_ns && at_ns <= scene->to_ns;
}

static inline bool tl_scene_has(const struct tl_scene *scene, const struct tl_thread *thread)
{
    return thread->start_ns < scene->to_ns && thread->end_ns > scene->from_ns;
}

static inline void tl_scene_cue(struct tl_scene *scene, struct tl_cue cue)
{
    g_array_append_val(scene->cues, cue);
}
