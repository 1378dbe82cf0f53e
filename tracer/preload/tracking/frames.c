#include "frames.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/output/emit.h"

#include "tracer/shared/frame_id.h"

#define BUCKET_COUNT 16384
#define MAX_FRAMES 1000000

struct known_frame {
    struct known_frame *next;
    uint64_t id;
};

/* It is borrowed, because a caller's stack may have little room. */
struct own_stack {
    struct tl_language_stack language;
    struct tl_native_frames native;
};

static struct known_frame *_Atomic buckets[BUCKET_COUNT];
static _Atomic uint32_t frame_count;
static __thread struct own_stack *own;

/* Two threads that meet a new frame together both write it, which does no harm. */
uint64_t tl_frame_define(struct tl_frame_record frame)
{
    frame.id = tl_frame_id(&frame);
    struct known_frame *_Atomic *bucket = &buckets[frame.id % BUCKET_COUNT];
    for (const struct known_frame *known = *bucket; known; known = known->next)
        if (known->id == frame.id)
            return frame.id;

    struct known_frame *known = frame_count < MAX_FRAMES ? tl_arena_allocate(sizeof *known) : NULL;
    if (!known) {
        tl_process_count_shortfall(TL_SHORT_OF_STACKS);
        return 0;
    }
    frame_count++;
    known->id = frame.id;
    tl_emit(TL_RECORD_frame, &frame);
    while (!atomic_compare_exchange_weak(bucket, &known->next, known))
        continue;
    return frame.id;
}

struct tl_language_stack *tl_language_stack(void)
{
    if (TL_UNLIKELY(!own))
        own = tl_arena_borrow(sizeof *own);
    return own ? &own->language : NULL;
}

void tl_language_stack_release(void)
{
    if (own)
        tl_arena_give_back(own, sizeof *own);
    own = NULL;
}

unsigned tl_unwind_with_language(struct tl_caller caller,
                                 uint64_t addresses[static TL_MAX_STACK_DEPTH])
{
    if (TL_LIKELY(!own) || (own->language.depth == 0 && !own->language.refresh))
        return 0;
    struct tl_language_stack *language = &own->language;
    const struct tl_native_frames *native = &own->native;
    tl_unwind_around(caller, language->hidden, language->generated, &own->native);
    language->entry = native->entry;
    if (language->refresh && !native->is_uninterrupted)
        return 0;
    if (language->refresh)
        language->refresh(language);
    if (language->depth == 0)
        return 0;

    unsigned depth = 0, next_native = 0, next_language = 0;
    while (depth < TL_MAX_STACK_DEPTH) {
        bool has_native = next_native < native->depth;
        if (next_language < language->depth &&
            (!has_native || language->frames[next_language].anchor < native->starts[next_native]))
            addresses[depth++] = language->frames[next_language++].id;
        else if (has_native)
            addresses[depth++] = native->addresses[next_native++];
        else
            break;
    }
    return depth;
}
