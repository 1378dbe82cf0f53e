/*
 * Whether the calling thread is being collected.
 *
 * A paused thread still enters the tracer, and keeps its list of held locks and its wait up to
 * date, because either may last until collection resumes. It only stores nothing that lay wholly
 * within the pause. Each thread learns of a command at its next wrapped call, before it counts
 * that.
 */
#pragma once

#include "thread.h"

/* Under the guard, as is the next. Test it before storing or counting an instant's event. */
static inline bool tl_is_collecting(void)
{
    return tl_self.paused_since_ns == 0;
}

/* Whether a stretch that ends now lay wholly within a pause, and so need not be stored. */
static inline bool tl_is_paused_since(uint64_t begin_ns)
{
    return !tl_is_collecting() && begin_ns >= tl_self.paused_since_ns;
}
