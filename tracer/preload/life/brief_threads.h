/*
 * Which places in the program keep starting threads that do next to nothing. Joining and leaving
 * LTTng costs such a thread more than all its events, so it uses the queue.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `created_at` is the stack that started the thread. */
void tl_brief_threads_note_end(uint32_t created_at, uint64_t cpu_ns);
bool tl_brief_threads_come_from(uint32_t created_at);
