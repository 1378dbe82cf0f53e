/*
 * The stacks that the recorder unwinds, and the definitions that they need in the recording.
 *
 * The wrappers describe the same processes at their own pace, so the recorder keeps apart from
 * them: its definitions carry the negative of the pid, and its ids start where theirs cannot reach.
 */
#pragma once

#include "tracer/record/unwind/snapshot.h"
#include "tracer/record/unwind/unwind.h"

#include "tracer/record/ctf/ctf.h"

struct tl_stacks {
    struct tl_ctf *ctf;
    struct tl_spaces *spaces;
    struct tl_jvms *jvms;
    uint32_t last_stack_id, last_object_id;
    struct tl_unwound unwound; /* the last stack */
    bool outgrew_copy; /* the last stack is incomplete, and a larger copy would have shown more */
};

struct tl_stacks *tl_stacks_create(struct tl_ctf *ctf, GArray *binary_fds);
void tl_stacks_destroy(struct tl_stacks *stacks);

/* The id of the snapshot's stack. `in_kernel` adds an innermost "[kernel]". */
uint32_t tl_stacks_capture(struct tl_stacks *stacks, pid_t pid, int64_t time_ns,
                           const struct tl_snapshot *snapshot, bool in_kernel);
/* Defines a futex, and returns its id. */
uint32_t tl_stacks_define_futex(struct tl_stacks *stacks, pid_t pid, int64_t time_ns,
                                uint64_t address);

/* Defines a frame of another language, and returns its id. */
uint64_t tl_stacks_define_frame(struct tl_stacks *stacks, int64_t time_ns,
                                struct tl_frame_record frame);
/* Tells where a thread was in its language, by up to TL_MAX_UNWOUND_DEPTH such ids. */
void tl_stacks_write_position(struct tl_stacks *stacks, pid_t pid, pid_t tid, int64_t at_ns,
                              struct tl_record_addresses ids, bool is_whole);
