/* The CTF traces under a directory, and readable stand-ins for those that are damaged. */
#pragma once

#include <threadlane/analyzer/error.h>
#include <threadlane/analyzer/run.h>
#include <threadlane/recording.h>

struct tl_trace {
    char *path;  /* the folder that holds its metadata */
    char *label; /* the same, relative to the directory being read */
    /* A damaged trace is read through a stand-in for each of its streams. */
    uint32_t original; /* the index of the trace that this stands in for, or its own */
    bool skipped;      /* it cannot be opened */
    bool stream_lost;  /* of one of its streams, nothing can be read */
    bool resized;      /* one of its files has another size than the manifest lists */
    bool cut;          /* a stand-in that ends before its stream did */
};

struct tl_traces {
    GArray *list;               /* struct tl_trace, by path; stand-ins follow */
    struct tl_scratch *scratch; /* the temporary folder of the stand-ins, or NULL */
    bool of_recording;          /* so a file is a stream only if it is named like one of ours */
    GHashTable *sizes;          /* of the files that a manifest lists, by label; or NULL */
};
typedef struct tl_traces tl_traces;

struct tl_traces *tl_traces_create(void);
/* A new set of all that lie under it. */
struct tl_traces *tl_traces_find(const char *directory);
void tl_traces_destroy(struct tl_traces *traces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_traces, tl_traces_destroy)

/* Adds the trace in the folder `label` of `directory`; or all that lie under that folder. */
struct tl_trace *tl_traces_add(struct tl_traces *traces, const char *directory, const char *label);
void tl_traces_search(struct tl_traces *traces, const char *directory, const char *label);

static inline struct tl_trace *tl_traces_at(const struct tl_traces *traces, uint32_t index)
{
    return &g_array_index(traces->list, struct tl_trace, index);
}

/* Whether LTTng wrote it for one of the processes of a recording. */
static inline bool tl_trace_is_program(const struct tl_trace *trace)
{
    return g_str_has_prefix(trace->label, TL_PROGRAM_TRACES_DIR "/");
}

/*
 * Skips a trace that babeltrace refuses, adds stand-ins for what is whole in it, and tells `run`
 * what is lost. The trace's own files are only read.
 */
void tl_traces_salvage(struct tl_traces *traces, uint32_t index, struct tl_run *run);

/* Notes the streams that are gone, and salvages the traces that babeltrace would misread. */
void tl_traces_screen(struct tl_traces *traces, struct tl_run *run);
