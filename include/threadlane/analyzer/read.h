/* Reads a recording, or a plain LTTng trace, as one stream of symbolized events. */
#pragma once

#include <threadlane/analyzer/error.h>
#include <threadlane/analyzer/event.h>
#include <threadlane/analyzer/run.h>

struct tl_read_options {
    const char *const *symbol_paths; /* folders with debug files; NULL-terminated, or NULL */
    int debuginfod_seconds; /* the time allowed for downloading debug files; 0 asks no server */
    /* Called now and then with the share of the work that is done, from 0 to 1, or with NAN where
     * the end is not known beforehand. May be NULL. */
    void (*progress)(double done, void *context);
    void *progress_context;
};

struct tl_recording;
typedef struct tl_recording tl_recording;

/* `options` must outlive the recording. */
struct tl_recording *tl_recording_open(const char *path, const struct tl_read_options *options,
                                       GError **error);
void tl_recording_close(struct tl_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_recording, tl_recording_close)

/*
 * Delivers every event, and returns the facts of the run, which the caller then owns. Damage that
 * leaves the rest readable is no error: it is listed in the run's `missing`.
 */
struct tl_run *tl_recording_read(struct tl_recording *recording, tl_event_handler *handler,
                                 void *context, GError **error);

/* Resolves every stack and variable, and stores the names so that no binary is needed again. */
bool tl_recording_store_symbols(struct tl_recording *recording, GError **error);

/* How well the recorded code addresses of one module are named. */
struct tl_module_coverage {
    const char *path;
    const char *build_id; /* or NULL */
    uint32_t addresses, named, with_lines;
    int download; /* -1 where no server was asked; else 0, or the errno of the failure */
};

/* After a read or a store: struct tl_module_coverage, by path. The text is the recording's. */
GArray *tl_recording_symbol_coverage(const struct tl_recording *recording);
