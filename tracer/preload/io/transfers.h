/* Asynchronous I/O in flight. Any thread may see the end of what another one submitted. */
#pragma once

#include "tracer/preload/base/thread.h"

#include <threadlane/recording.h>

/* Call before the request is submitted. `key` is how its completion will be known, and is not 0. */
void tl_transfer_begin(struct tl_caller caller, uint64_t key, enum tl_transfer_interface interface,
                       enum tl_wait_kind kind, int fd);

/* These do nothing for a key that is not in flight. */
void tl_transfer_end(struct tl_caller caller, uint64_t key, int64_t bytes);
void tl_transfer_cancel(uint64_t key);
