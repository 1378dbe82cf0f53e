/*
 * Runs a program and writes its recording.
 *
 * The recorder is one thread, but for two small ones of --keep. It forks the program and holds it
 * before its exec, starts every source of data (sources/), lets it go, and polls the sources until
 * it ends.
 */
#pragma once

#include "tracer/record/capture/options.h"
#include "tracer/record/perf/event_names.h"
#include "tracer/record/system/failure.h"

typedef struct tl_record_result {
    char *path;
    enum tl_scheduler_source scheduler;
    int exit_status;  /* as a shell gives it */
    bool timed_out;   /* the duration ran out, and the recorder ended the program */
    bool interrupted; /* the recorder was told to end, and passed that on */
    int64_t duration_ns;
    int64_t kept_ns; /* the end of that which the recording holds, or 0 for all of it */
    unsigned processes;
    bool samples_kernel;
    char *sampling_note;                           /* as in struct tl_sampling */
    uint64_t buffer_bytes, scheduler_buffer_bytes; /* as obtained, or 0 */
    /* Open files of the code in the recorder's stacks, whose paths may by now lead elsewhere. */
    GArray *binary_fds;
    bool never_resumed;
    GStrv missing; /* a sentence for each thing that the recording lacks */
    GStrv warnings;
} tl_record_result;

/* On failure the program has not run, and no recording is left. */
struct tl_record_result *tl_record(const struct tl_record_options *options, char *const *command,
                                   GError **error);
void tl_record_result_destroy(struct tl_record_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_record_result, tl_record_result_destroy)
