/* Counts the events that found LTTng's buffers full. */
#pragma once

#include <stdint.h>

/* Of all traces under `folder`, once their daemon has ended. */
uint64_t tl_discards_count(const char *folder);
