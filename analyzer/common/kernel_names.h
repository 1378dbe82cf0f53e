/* What the kernel's names and numbers mean. */
#pragma once

#include <threadlane/analyzer/event.h>

/* For a system call's name, or "page_fault". TL_WAIT_OTHER where the name does not tell. */
enum tl_wait_kind tl_wait_kind_of_call(const char *name);

/*
 * Whether `prev_state` of sched_switch leaves the thread runnable. The sleep states are the low
 * eight bits; the bit that marks a preemption lies above them, and has moved between releases.
 */
static inline bool tl_task_state_is_runnable(uint64_t state)
{
    return (state & 0xff) == 0;
}
