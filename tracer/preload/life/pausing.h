/* Pauses and resumes collection for this process or thread. Call these under the guard. */
#pragma once

#include <stdbool.h>

void tl_pause_process(bool pauses);
void tl_pause_thread(bool pauses);

/* For a new thread, or the first of a forked child or a new program. */
void tl_pause_begin_life(void);
