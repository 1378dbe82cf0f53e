/* A thread's clocks at its end. /proc forgets them before the recorder can look again. */
#pragma once

#include "tracer/preload/base/thread.h"

void tl_last_clocks_record(const struct tl_thread_slot *slot, uint64_t cpu_ns);
