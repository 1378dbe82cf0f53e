/*
 * The Java frames of a sample, or of a blocked thread. The recorder walks its copy of the stack,
 * and reads from outside what the JVM knows of the code. So the JVM gets no signal and no
 * safepoint.
 */
#pragma once

#include "tracer/record/unwind/unwind.h"
#include "tracer/shared/records.h"

struct tl_jvms;

/* Returns the frame's id. */
typedef uint64_t tl_frame_definer(void *context, struct tl_frame_record frame);

#ifdef THREADLANE_JAVA
/* If a JVM generated the code in `unwound`, puts Java's frames in its place. `*state` is NULL at
 * first. */
void tl_jvms_name_frames(struct tl_jvms **state, struct tl_space *space,
                         const struct tl_snapshot *snapshot, struct tl_unwound *unwound,
                         tl_frame_definer *define, void *context);
void tl_jvms_destroy(struct tl_jvms *jvms);
#else
#define tl_jvms_name_frames(state, space, snapshot, unwound, define, ...) ((void)(define))
#define tl_jvms_destroy(jvms) ((void)(jvms))
#endif
