/* Records a thread's clocks at its end, because they vanish from /proc with the thread. */
#pragma once

#include "tracer/preload/base/thread.h"

void tl_last_clocks_record(const struct tl_thread_slot *slot, uint64_t cpu_ns);
