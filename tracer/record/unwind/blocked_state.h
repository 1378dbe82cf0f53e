/* A blocked thread's system call and stack pointer, from /proc. It may wake at any moment. */
#pragma once

#include "snapshot.h"

#define TL_NO_SYSTEM_CALL (-1)

struct tl_blocked_state {
    int64_t call; /* a system call's number, or TL_NO_SYSTEM_CALL */
    uint64_t arguments[6];
    uint64_t stack_pointer, instruction;
};

/* False if the thread is runnable, or gone. */
bool tl_blocked_state_read(pid_t pid, pid_t tid, struct tl_blocked_state *blocked);

/* Copies the top of its stack to `room`. Of the registers, only two are known. */
struct tl_snapshot tl_blocked_state_snapshot(const struct tl_blocked_state *blocked, pid_t tid,
                                             uint8_t *room, size_t room_bytes);
