#include "inventory.h"

#include <glib/gstdio.h>

/* Files with one kind of fault. */
struct faults {
    const char *first;
    unsigned count;
};

static void add_fault(struct faults *faults, const char *label)
{
    faults->first = faults->first ?: label;
    faults->count++;
}

static void report_faults(struct tl_run *run, struct faults faults, const char *fault)
{
    if (faults.count == 1)
        tl_run_add_missing(run, "%s was %s after recording.", faults.first, fault);
    else if (faults.count)
        tl_run_add_missing(run, "%s and %u more of its files were %s after recording.",
                           faults.first, faults.count - 1, fault);
}

static struct tl_trace *trace_of(struct tl_traces *traces, const char *directory, const char *file)
{
    g_autofree char *label = g_path_get_dirname(file);
    struct tl_trace *last = traces->list->len ? tl_traces_at(traces, traces->list->len - 1) : NULL;

    return last && g_str_equal(last->label, label) ? last : tl_traces_add(traces, directory, label);
}

static void take_listed(struct tl_traces *traces, const char *directory, struct tl_run *run)
{
    g_autoptr(GList) labels =
        g_list_sort(g_hash_table_get_keys(traces->sizes), (GCompareFunc)strcmp);
    struct faults gone = {0}, resized = {0};

    for (const GList *item = labels; item; item = item->next) {
        const char *label = item->data;
        struct tl_trace *trace = trace_of(traces, directory, label);
        g_autofree char *path = g_build_filename(directory, label, NULL);
        GStatBuf status;
        size_t size = g_stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;

        if (size == GPOINTER_TO_SIZE(g_hash_table_lookup(traces->sizes, label)))
            continue;
        add_fault(size ? &resized : &gone, label);
        trace->resized |= size > 0;
        trace->stream_lost |= size == 0;
        trace->skipped |= size == 0 && g_str_has_suffix(label, "/metadata");
    }
    report_faults(run, gone, "deleted or emptied");
    report_faults(run, resized, "cut or changed");
}

static void expect_folder(struct tl_traces *traces, const char *directory, const char *label,
                          const char *witness, struct tl_run *run)
{
    g_autofree char *path = g_build_filename(directory, witness, NULL);

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return;

    struct tl_trace *trace = tl_traces_add(traces, directory, label);

    trace->skipped = trace->stream_lost = true;
    tl_run_add_missing(run, "%s is missing, and with it %s.", witness,
                       tl_trace_is_program(trace)
                           ? "the wrappers' events"
                           : "the scheduler's data and the counts of acquisitions");
}

/* Version 0.1.0 and a killed recorder leave no list, so only the two folders can be missed. */
static void take_unlisted(struct tl_traces *traces, const char *directory, struct tl_run *run)
{
    static const char metadata[] = TL_RECORDER_TRACE_DIR "/metadata";

    tl_traces_search(traces, directory, TL_PROGRAM_TRACES_DIR);
    if (run->contention && !run->attached)
        expect_folder(traces, directory, TL_PROGRAM_TRACES_DIR "/", TL_PROGRAM_TRACES_DIR "/", run);
    tl_traces_search(traces, directory, TL_RECORDER_TRACE_DIR);
    expect_folder(traces, directory, TL_RECORDER_TRACE_DIR, metadata, run);
}

struct tl_traces *tl_inventory_find_traces(const char *directory, GHashTable *sizes,
                                           struct tl_run *run)
{
    struct tl_traces *traces = tl_traces_create();

    traces->of_recording = true;
    traces->sizes = sizes;
    if (sizes)
        take_listed(traces, directory, run);
    else
        take_unlisted(traces, directory, run);
    return traces;
}
