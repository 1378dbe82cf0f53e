/* What the stack of a thread that sleeps on a futex says about why it sleeps. */
#pragma once

#include <threadlane/analyzer/model.h>

enum tl_sleep_meaning {
    TL_SLEEP_UNTOLD,
    TL_SLEEP_LOCK,
    TL_SLEEP_SIGNAL,
    /* A signal, in a call that takes a lock too. All sleeps of that call are for the signal. */
    TL_SLEEP_GUARD,
};

struct tl_sleep {
    enum tl_sleep_meaning meaning;
    enum {
        TL_WORD_UNTOLD,
        TL_WORD_OF_OBJECT, /* the futex is the lock or the signal itself */
        TL_WORD_OF_THREAD, /* it is the thread's parking place, whatever it waits for */
    } word;
};

struct tl_sleep tl_conventions_read(const struct tl_stack *stack);
