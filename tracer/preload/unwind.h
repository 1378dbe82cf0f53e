/* Walks the calling thread's stack. It cannot fault, block or allocate, whatever it finds there. */
#pragma once

#include "thread.h"

#include <threadlane/recording.h>

/* Stores return addresses from the wrapper's caller outwards, and returns how many. */
unsigned tl_unwind(struct tl_caller caller, uint64_t addresses[static TL_MAX_STACK_DEPTH]);
