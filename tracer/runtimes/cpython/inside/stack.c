#include "stack.h"

#include "tracer/preload/tracking/stacks.h"

#include <pthread.h>
#include <string.h>

#define PAGE_BYTES 4096
#define KNOWN_PAGES 1024
#define KNOWN_PLACES 4096
#define CODE_GENERATIONS 16384
/* Frames that are left out count too. */
#define MAX_STEPS (2 * TL_MAX_STACK_DEPTH)
/* As many as lie between a call of logging.info() and its handler's lock. */
#define MAX_STANDARD_CALLS 8

struct place {
    uintptr_t instruction;
    uint64_t id; /* 0 for a frame that is left out */
    uint32_t generation;
    enum tl_python_function function : 8;
    bool is_standard;
};

__thread bool tl_python_has_gil;

/* The GIL guards these two. */
static uintptr_t readable_pages[KNOWN_PAGES];
static struct place places[KNOWN_PLACES];

/* By a code object's address: how often one was freed, so that another may lie there now. */
static _Atomic uint32_t generations[CODE_GENERATIONS];
static void (*real_free_code)(void *code);

static inline _Atomic uint32_t *generation_of(uintptr_t code)
{
    return &generations[code / 16 % CODE_GENERATIONS];
}

static void free_code(void *code)
{
    ++*generation_of((uintptr_t)code);
    real_free_code(code);
}

void tl_python_stack_set_up(void)
{
    void (**slot)(void *) = (void *)(PyCode_Type + TL_CPYTHON_TYPE_DEALLOCATE);
    real_free_code = *slot;
    *slot = free_code;
}

static inline bool is_readable(uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES, *known = &readable_pages[page % KNOWN_PAGES];
    if (TL_LIKELY(*known == page + 1))
        return true;
    if (page == 0 || !tl_page_is_readable(page * PAGE_BYTES))
        return false;
    *known = page + 1;
    return true;
}

/*
 * Under the GIL, all that a thread's frames point to is alive. The test of the page is for a build
 * whose structures are not what its version says. An aligned value lies within one page.
 */
static inline bool read_own(void *context, uintptr_t address, void *bytes, size_t size)
{
    (void)context;
    if (address & (size - 1) || !is_readable(address))
        return false;
    memcpy(bytes, (const void *)address, size);
    return true;
}

struct tl_cpython_reader tl_python_reader(void)
{
    return (struct tl_cpython_reader){tl_python.layout, (uintptr_t)PyCode_Type, read_own, NULL};
}

/* Finalisation frees the states of daemon threads, which can still take the GIL for a moment. */
struct tl_cpython_walk tl_python_walk_begin(const struct tl_cpython_reader *reader)
{
    uintptr_t state =
        tl_python_has_gil && Py_IsInitialized() ? (uintptr_t)PyGILState_GetThisThreadState() : 0;
    if (!state || tl_cpython_word(reader, state + reader->layout->thread.pthread) != pthread_self())
        return (struct tl_cpython_walk){0};
    return tl_cpython_walk_begin(reader, state);
}

static enum tl_python_function recognise(const struct tl_frame_record *frame)
{
    static const struct {
        const char *name;
        enum tl_python_function function;
    } rows[] = {
        {"Condition.wait", TL_PYTHON_CONDITION_WAIT},
        {"Condition._is_owned", TL_PYTHON_OWNER_TEST},
        {"Thread._set_native_id", TL_PYTHON_THREAD_BEGIN_OR_END},
        {"Thread._delete", TL_PYTHON_THREAD_BEGIN_OR_END},
        {"Thread._wait_for_tstate_lock", TL_PYTHON_JOIN},
        {"Thread.join", TL_PYTHON_JOIN},
    };
    const char *slash = strrchr(frame->file, '/');
    if (frame->origin != TL_ORIGIN_RUNTIME || !slash || strcmp(slash, "/threading.py") != 0)
        return TL_PYTHON_OTHER;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(frame->function, rows[i].name) == 0)
            return rows[i].function;
    return TL_PYTHON_OTHER;
}

__attribute__((noinline)) static void learn(struct tl_cpython_frame frame, struct place *place)
{
    static struct tl_cpython_place described;
    const struct tl_cpython_reader reader = tl_python_reader();
    *place = (struct place){frame.instruction, .generation = *generation_of(frame.code)};
    if (!tl_cpython_describe(&reader, &frame, &described))
        return;
    place->id = tl_frame_define(described.record);
    place->is_standard = described.record.origin == TL_ORIGIN_RUNTIME;
    place->function = recognise(&described.record);
}

static inline const struct place *find_place(const struct tl_cpython_frame *frame)
{
    struct place *place = &places[tl_hash_mix(0, frame->instruction) % KNOWN_PLACES];
    if (TL_UNLIKELY(place->instruction != frame->instruction ||
                    place->generation != *generation_of(frame->code)))
        learn(*frame, place);
    return place;
}

__attribute__((flatten)) static void read_frames(struct tl_language_stack *stack)
{
    const struct tl_cpython_reader reader = tl_python_reader();
    struct tl_cpython_walk walk = tl_python_walk_begin(&reader);
    struct tl_cpython_frame frame;
    unsigned depth = 0, anchored = 0;

    for (unsigned step = 0; step < MAX_STEPS && depth < TL_MAX_STACK_DEPTH &&
                            tl_cpython_walk_next(&reader, &walk, &frame);
         step++) {
        uint64_t id = find_place(&frame)->id;
        if (id != 0)
            stack->frames[depth++] = (struct tl_language_frame){id, 0};
        for (; frame.entry && anchored < depth; anchored++)
            stack->frames[anchored].anchor = frame.entry;
    }
    /* The walk ended short of their entry, which lies further out than the last one. */
    for (unsigned i = anchored; i < depth; i++)
        stack->frames[i].anchor = anchored > 0 ? stack->frames[anchored - 1].anchor : 0;
    stack->depth = depth;
}

void tl_python_stack_follow(void)
{
    struct tl_language_stack *stack = tl_language_stack();
    if (!stack)
        return;
    stack->hidden = tl_python.module;
    stack->refresh = read_frames;
}

void tl_python_stack_freeze(void)
{
    struct tl_language_stack *stack = tl_language_stack();
    if (!stack)
        return;
    stack->refresh = NULL;
    read_frames(stack);
}

__attribute__((flatten)) static struct tl_python_caller read_caller(void)
{
    const struct tl_cpython_reader reader = tl_python_reader();
    struct tl_cpython_walk walk = tl_python_walk_begin(&reader);
    struct tl_cpython_frame frame;
    if (!tl_cpython_walk_next(&reader, &walk, &frame))
        return (struct tl_python_caller){0};
    const struct place *place = find_place(&frame);
    uintptr_t self = place->function == TL_PYTHON_OTHER
                         ? 0
                         : tl_cpython_word(&reader, frame.address + TL_CPYTHON_FRAME_LOCALS);
    struct tl_python_caller caller = {place->id, place->function, (void *)self};
    for (unsigned step = 0; place->is_standard && step < MAX_STANDARD_CALLS &&
                            tl_cpython_walk_next(&reader, &walk, &frame);
         step++) {
        place = find_place(&frame);
        caller.site = tl_hash_mix(caller.site, place->id) | TL_FRAME_ID_BIT;
    }
    return caller;
}

struct tl_python_caller tl_python_find_caller(struct tl_caller caller)
{
    struct tl_python_caller found = {0};
    if (tl_python_has_gil && tl_enter(caller)) {
        found = read_caller();
        tl_leave();
    }
    return found;
}
