/* How runtimes sleep on futexes, a row for each convention. */
#include "conventions.h"

#include "locks.h"

#include <string.h>

#define FRAMES_READ 12

/*
 * The first row applies whose `runtime` and `function` are both among the runtime's frames at the
 * inner end of the stack. Each is part of a function's name, or the start of a module's.
 */
static const struct convention {
    const char *runtime, *function;
    struct tl_sleep sleep;
} conventions[] = {
    /* The queues of parking_lot have locks of their own. Other crates build theirs on its core. */
    {"parking_lot_core::", "::WordLock::", {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},
    {"parking_lot_core::", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_THREAD}},
    {"parking_lot::", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_THREAD}},

    /* Abseil's conditions are part of its mutex. LockWhen() sleeps outside the loop for the lock.
     */
    {"AbslInternalSpinLockDelay", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_OBJECT}},
    {"absl::", "::CondVar::", {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},
    {"absl::", "::Mutex::Await", {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},
    {"absl::", "::Mutex::LockSlowLoop", {TL_SLEEP_LOCK, TL_WORD_OF_THREAD}},
    {"absl::", "::Mutex::LockSlowWithDeadline", {TL_SLEEP_GUARD, TL_WORD_OF_THREAD}},
    {"absl::", "::synchronization_internal::", {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},

    /* Only TBB's mutexes wait on an address. Any other sleep in it is for work, or for its end. */
    {"tbb::", "::wait_on_address", {TL_SLEEP_LOCK, TL_WORD_OF_THREAD}},
    {"libtbb", NULL, {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},
    {"tbb::detail::r1::", NULL, {TL_SLEEP_SIGNAL, TL_WORD_OF_THREAD}},

    {"std::sys::", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_OBJECT}},
    {"pthread_", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_OBJECT}},
    {"lll_lock", NULL, {TL_SLEEP_UNTOLD, TL_WORD_OF_OBJECT}},
};

/* Where no convention gives the meaning, the innermost of these names does. */
static const struct {
    const char *part; /* of a function's name, in lower case */
    enum tl_sleep_meaning meaning;
} telling_names[] = {
    {"condvar", TL_SLEEP_SIGNAL},        {"cond_", TL_SLEEP_SIGNAL},
    {"condition", TL_SLEEP_SIGNAL},      {"atomic_wait", TL_SLEEP_SIGNAL},
    {"barrier", TL_SLEEP_SIGNAL},        {"semaphore", TL_SLEEP_SIGNAL},
    {"mpmc", TL_SLEEP_SIGNAL},           {"::await", TL_SLEEP_SIGNAL},
    {"::thread::park", TL_SLEEP_SIGNAL}, {"mutex", TL_SLEEP_LOCK},
    {"rwlock", TL_SLEEP_LOCK},           {"lll_lock", TL_SLEEP_LOCK},
    {"spinlock", TL_SLEEP_LOCK},         {"lock_contended", TL_SLEEP_LOCK},
};

static bool passes_through(const struct tl_stack *stack, const char *part)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const struct tl_frame *frame = stack->frames[depth];

        if (!tl_frame_is_runtime(frame))
            break;
        if (strstr(frame->function, part) ||
            (frame->module && g_str_has_prefix(frame->module, part)))
            return true;
    }
    return false;
}

static enum tl_sleep_meaning meaning_by_name(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < MIN(stack->depth, FRAMES_READ); depth++) {
        if (!stack->frames[depth]->named)
            continue;
        g_autofree char *name = g_ascii_strdown(stack->frames[depth]->function, -1);

        for (size_t i = 0; i < G_N_ELEMENTS(telling_names); i++) {
            if (strstr(name, telling_names[i].part))
                return telling_names[i].meaning;
        }
        /* Further out, names say what the program is about, not what it sleeps on. */
        if (!tl_frame_is_runtime(stack->frames[depth]) && !strstr(name, "futex"))
            break;
    }
    return TL_SLEEP_UNTOLD;
}

struct tl_sleep tl_conventions_read(const struct tl_stack *stack)
{
    struct tl_sleep sleep = {TL_SLEEP_UNTOLD, TL_WORD_UNTOLD};

    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        const struct convention *row = &conventions[i];

        if (passes_through(stack, row->runtime) &&
            (!row->function || passes_through(stack, row->function))) {
            sleep = row->sleep;
            break;
        }
    }
    if (sleep.meaning == TL_SLEEP_UNTOLD)
        sleep.meaning = meaning_by_name(stack);
    return sleep;
}
