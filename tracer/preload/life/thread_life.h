/* A thread's part in the recording: its start and its end. */
#pragma once

#include "tracer/preload/base/thread.h"

/* Who started a thread, as far as that is known. */
struct tl_thread_origin {
    int32_t creator_tid;
    uint32_t routine, created_at;
    uint64_t created_ns; /* or 0 */
    bool may_use_lttng;
};

bool tl_thread_set_up(void);

/* The first thing that a thread started through the wrappers does. */
void tl_thread_begin(const struct tl_thread_origin *origin, struct tl_caller caller);

/* Drops what the thread has cached, and gives a new one its slot. False if there is none. */
bool tl_thread_enter_epoch(uint32_t epoch);

void tl_thread_record_name(bool is_new_program);
void tl_thread_record_end(struct tl_thread_slot *slot);
