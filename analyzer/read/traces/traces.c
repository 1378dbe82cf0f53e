#include "traces.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "packets.h"
#include "scratch.h"

/* LTTng's deepest layout, host/session/archives/chunk/ust/uid/N/64-bit, has eight levels. */
#define MAX_SEARCH_DEPTH 8
#define INDEX_HEADER_BYTES 16

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_folder(const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (name[0] != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static char *locate(const char *directory, const char *label)
{
    g_autofree char *path = g_build_filename(directory, label, NULL);

    return g_canonicalize_filename(path, NULL);
}

struct tl_trace *tl_traces_add(struct tl_traces *traces, const char *directory, const char *label)
{
    struct tl_trace trace = {locate(directory, label), g_strdup(label),
                             .original = traces->list->len};

    g_array_append_val(traces->list, trace);
    return tl_traces_at(traces, trace.original);
}

static void search(struct tl_traces *traces, const char *directory, const char *label, int depth)
{
    g_autofree char *path = locate(directory, label);
    g_autofree char *metadata = g_build_filename(path, "metadata", NULL);
    /* This marks a trace of one of our processes that has lost its metadata. */
    g_autofree char *index = g_build_filename(path, "index", TL_DEFINITIONS_CHANNEL "_0.idx", NULL);

    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR) || g_file_test(index, G_FILE_TEST_EXISTS)) {
        tl_traces_add(traces, directory, label);
        return;
    }

    g_autoptr(GPtrArray) names = list_folder(path);

    for (guint i = 0; i < names->len && depth < MAX_SEARCH_DEPTH; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], NULL);
        g_autofree char *child_label = g_build_filename(label, names->pdata[i], NULL);

        /* Links are followed at the top only, so that a loop of them ends at once. */
        if (g_file_test(child, G_FILE_TEST_IS_DIR) &&
            (depth == 0 || !g_file_test(child, G_FILE_TEST_IS_SYMLINK)))
            search(traces, directory, child_label, depth + 1);
    }
}

void tl_traces_search(struct tl_traces *traces, const char *directory, const char *label)
{
    search(traces, directory, label, 0);
}

struct tl_traces *tl_traces_create(void)
{
    struct tl_traces *traces = g_new0(struct tl_traces, 1);

    traces->list = g_array_new(false, false, sizeof(struct tl_trace));
    return traces;
}

struct tl_traces *tl_traces_find(const char *directory)
{
    struct tl_traces *traces = tl_traces_create();

    tl_traces_search(traces, directory, "");
    return traces;
}

void tl_traces_destroy(struct tl_traces *traces)
{
    if (!traces)
        return;
    for (guint i = 0; i < traces->list->len; i++) {
        g_free(tl_traces_at(traces, i)->path);
        g_free(tl_traces_at(traces, i)->label);
    }
    tl_scratch_destroy(traces->scratch);
    g_array_unref(traces->list);
    g_clear_pointer(&traces->sizes, g_hash_table_unref);
    g_free(traces);
}

static bool write_file(const char *folder, const char *name, const char *bytes, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* babeltrace takes every file beside the metadata for a stream, and so would read a copy twice. */
static bool is_stray(const struct tl_traces *traces, const struct tl_trace *trace, const char *name)
{
    g_autofree char *label = g_build_filename(trace->label, name, NULL);
    const char *number = strrchr(name, '_');

    if (!traces->of_recording || g_str_equal(name, "metadata") || g_str_equal(name, "index"))
        return false;
    if (traces->sizes)
        return !g_hash_table_contains(traces->sizes, label);
    return !number || !g_ascii_string_to_unsigned(number + 1, 10, 0, UINT32_MAX, NULL, NULL);
}

static bool has_strays(const struct tl_traces *traces, const struct tl_trace *trace)
{
    g_autoptr(GPtrArray) names = list_folder(trace->path);

    for (guint i = 0; i < names->len; i++)
        if (is_stray(traces, trace, names->pdata[i]))
            return true;
    return false;
}

/* The stand-in leaves LTTng's index behind, since that may be the damaged part. */
static bool add_stand_in(struct tl_traces *traces, uint32_t index, const char *name,
                         const GString *metadata, struct tl_run *run, GError **error)
{
    struct tl_trace *trace = tl_traces_at(traces, index);
    g_autofree char *source = g_build_filename(trace->path, name, NULL);
    g_autofree char *label = g_build_filename(trace->label, name, NULL);

    if (g_str_equal(name, "metadata") || !g_file_test(source, G_FILE_TEST_IS_REGULAR) ||
        is_stray(traces, trace, name))
        return true;

    g_autoptr(GMappedFile) stream = g_mapped_file_new(source, false, error);

    if (!stream || (!traces->scratch && !(traces->scratch = tl_scratch_create(error))))
        return false;

    const char *bytes = g_mapped_file_get_contents(stream);
    size_t size = g_mapped_file_get_length(stream);
    size_t written =
        traces->sizes ? GPOINTER_TO_SIZE(g_hash_table_lookup(traces->sizes, label)) : size;
    struct tl_packet_layout layout = tl_packet_layout_read(metadata->str);
    size_t whole = tl_whole_packets_size(&layout, (const uint8_t *)bytes, MIN(size, written));

    if (whole < size) {
        trace->stream_lost |= whole == 0;
        tl_run_add_missing(run,
                           "%s is cut short or damaged: only the whole packets in the first "
                           "%zu of its %zu bytes were read.",
                           label, whole, size);
    }
    if (whole == 0)
        return true;

    g_autofree char *folder = g_strdup_printf("%s/%u", traces->scratch->path, traces->list->len);
    g_autofree char *link = g_build_filename(folder, name, NULL);

    g_mkdir(folder, 0700);
    if (!write_file(folder, "metadata", metadata->str, metadata->len, error))
        return false;
    if ((whole < size || symlink(source, link) != 0) &&
        !write_file(folder, name, bytes, whole, error))
        return false;

    struct tl_trace stand_in = {g_steal_pointer(&folder), g_steal_pointer(&label),
                                .original = index, .cut = whole < written};

    g_array_append_val(traces->list, stand_in);
    return true;
}

/* Its metadata are JSON objects, each after a record separator, and the first is of this type. */
static bool is_ctf_2(GMappedFile *metadata)
{
    const char *bytes = g_mapped_file_get_contents(metadata);
    size_t size = g_mapped_file_get_length(metadata);

    return size && memmem(bytes, size, "\x1e{", 2) &&
           memmem(bytes, size, "\"preamble\"", strlen("\"preamble\""));
}

static bool add_stand_ins(struct tl_traces *traces, uint32_t index, struct tl_run *run,
                          GError **error)
{
    const struct tl_trace *trace = tl_traces_at(traces, index);
    g_autofree char *path = g_build_filename(trace->path, "metadata", NULL);
    g_autofree char *label = g_build_filename(trace->label, "metadata", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    bool cut;

    if (!file)
        return false;

    if (is_ctf_2(file)) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "it is CTF 2; start lttng-sessiond with "
                    "LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT=ctf-1.8");
        return false;
    }

    g_autoptr(GString) metadata = tl_whole_metadata(
        (const uint8_t *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file), &cut);
    g_autoptr(GPtrArray) names = list_folder(trace->path);

    if (!strstr(metadata->str, "packet.context")) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "it is cut short, or is no CTF 1.8 metadata");
        return false;
    }
    if (cut)
        tl_run_add_missing(
            run, "%s is cut short or damaged: only its whole declarations were read.", label);
    for (guint i = 0; i < names->len; i++)
        if (!add_stand_in(traces, index, names->pdata[i], metadata, run, error))
            return false;
    return true;
}

void tl_traces_salvage(struct tl_traces *traces, uint32_t index, struct tl_run *run)
{
    struct tl_trace *trace = tl_traces_at(traces, index);
    g_autoptr(GError) error = NULL;

    trace->skipped = true;
    if (trace->original != index) {
        tl_traces_at(traces, trace->original)->stream_lost = true;
        tl_run_add_missing(run, "%s was left out: it or its metadata is damaged.", trace->label);
    } else if (!add_stand_ins(traces, index, run, &error)) {
        trace = tl_traces_at(traces, index);
        trace->stream_lost = true;

        g_autofree char *label = g_build_filename(trace->label, "metadata", NULL);

        tl_run_add_missing(run, "The trace of %s cannot be read: %s.", label, error->message);
    }
}

static off_t file_size(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;

    return g_stat(path, &status) == 0 ? status.st_size : 0;
}

/* babeltrace passes over an empty stream, and cannot know of an absent one. LTTng's index does. */
static void check_indexed_streams(struct tl_trace *trace, struct tl_run *run)
{
    g_autofree char *folder = g_build_filename(trace->path, "index", NULL);
    g_autoptr(GPtrArray) names = list_folder(folder);

    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];

        if (!g_str_has_suffix(name, ".idx") || file_size(folder, name) <= INDEX_HEADER_BYTES)
            continue;
        *strrchr(name, '.') = '\0';

        g_autofree char *label = g_build_filename(trace->label, name, NULL);

        if (file_size(trace->path, name) == 0) {
            trace->stream_lost = true;
            tl_run_add_missing(run, "%s is empty or absent, though it was written.", label);
        }
    }
}

void tl_traces_screen(struct tl_traces *traces, struct tl_run *run)
{
    for (guint i = 0, count = traces->list->len; i < count; i++) {
        struct tl_trace *trace = tl_traces_at(traces, i);
        g_autofree char *path = g_build_filename(trace->path, "metadata", NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

        if (!traces->sizes)
            check_indexed_streams(trace, run);
        if (file && !trace->skipped &&
            (trace->resized || has_strays(traces, trace) ||
             !tl_metadata_packets_are_whole((const uint8_t *)g_mapped_file_get_contents(file),
                                            g_mapped_file_get_length(file))))
            tl_traces_salvage(traces, i, run);
    }
}
