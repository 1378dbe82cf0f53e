#include "manifest.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"

#include <threadlane/recording.h>

#include <json.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

static json_object *text(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);

    return json_object_new_string(valid);
}

static json_object *text_list(char *const *items, size_t count)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, text(items[i]));
    return list;
}

static json_object *number_if(bool known, int64_t number)
{
    return known ? json_object_new_int64(number) : NULL;
}

static json_object *describe_sampling(const struct tl_sampling *sampling,
                                      const struct tl_window *window)
{
    json_object *object = sampling->event ? json_object_new_object() : NULL;

    if (!object)
        return NULL;
    json_object_object_add(object, "event", text(sampling->event->name));
    json_object_object_add(object, "period", json_object_new_uint64(sampling->period));
    json_object_object_add(object, "kernel", json_object_new_boolean(sampling->kernel));
    json_object_object_add(object, "light", json_object_new_boolean(sampling->light));
    json_object_object_add(object, "lost",
                           json_object_new_uint64(sampling->lost - window->lost_samples));
    json_object_object_add(object, "too_deep",
                           json_object_new_uint64(sampling->too_deep - window->too_deep_samples));
    return object;
}

/* LTTng's indexes hold no events. It names a folder after a process, so with any bytes. */
static void add_files(json_object *files, const char *recording, const char *label)
{
    g_autofree char *path = g_build_filename(recording, label, NULL);
    g_autofree char *escaped = g_uri_escape_string(label, "/", false);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    struct stat status;

    if (lstat(path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode) && !g_str_has_suffix(label, ".idx"))
        json_object_object_add(files, escaped, json_object_new_int64(status.st_size));
    for (const char *name; S_ISDIR(status.st_mode) && folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(label, name, NULL);

        add_files(files, recording, inner);
    }
}

static json_object *list_files(const char *recording)
{
    json_object *files = json_object_new_object();

    add_files(files, recording, TL_PROGRAM_TRACES_DIR);
    add_files(files, recording, TL_RECORDER_TRACE_DIR);
    return files;
}

/* The pipes that a launched program inherits. Their other ends are not in the recording. */
static json_object *list_outside_pipes(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    json_object *list = descriptors ? json_object_new_array() : NULL;

    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename("/proc/self/fd", number, NULL);
        g_autofree char *name = g_file_read_link(link, NULL);

        if (name && g_str_has_prefix(name, "pipe:"))
            json_object_array_add(list, text(name));
    }
    return list;
}

static json_object *describe_instant(int64_t time_ns)
{
    int64_t since_epoch_us = g_get_real_time() - (tl_now_ns() - time_ns) / 1000;
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(since_epoch_us / G_USEC_PER_SEC);
    g_autoptr(GDateTime) date = g_date_time_add(second, since_epoch_us % G_USEC_PER_SEC);
    g_autofree char *spelled = g_date_time_format(date, "%FT%T.%f%:z");

    return text(spelled);
}

static json_object *describe(const struct tl_capture *capture, int exit_status)
{
    bool finished = capture->end_ns, has_startup = finished && capture->startup.end_ns;
    int64_t start_ns = capture->window.start_ns ?: capture->start_ns;
    double quota = capture->machine.cpu_quota;
    struct utsname system;

    uname(&system);

    const struct {
        const char *key;
        json_object *value;
    } members[] = {
        {"format", text("threadlane")},
        {"version", json_object_new_int(TL_FORMAT_VERSION)},
        {"command", text_list(capture->command, g_strv_length((char **)capture->command))},
        {"host", text(system.nodename)},
        {"kernel", text(system.release)},
        {"recorder", text(THREADLANE_VERSION)},
        {"cpus", json_object_new_int(capture->machine.allowed_count)},
        {"cpu_quota", quota > 0 ? json_object_new_double(quota) : NULL},
        {"scheduler", text(tl_scheduler_source_names[capture->scheduler])},
        {"thread_clocks", json_object_new_boolean(capture->reads_clocks)},
        {"contention", json_object_new_boolean(capture->has_wrappers)},
        {"sampling", describe_sampling(&capture->sampling, &capture->window)},
        {"sampling_note", capture->sampling.note ? text(capture->sampling.note) : NULL},
        {"attached", json_object_new_boolean(capture->options->pid != 0)},
        {"outside_pipes", capture->options->pid ? NULL : list_outside_pipes()},
        {"pid", json_object_new_int(capture->pid)},
        {"started_at", describe_instant(start_ns)},
        {"start_ns", json_object_new_int64(start_ns)},
        {"end_ns", number_if(finished, MAX(capture->end_ns, start_ns))},
        {"startup_begin_ns", number_if(has_startup, capture->startup.begin_ns)},
        {"startup_end_ns", number_if(has_startup, capture->startup.end_ns)},
        {"exit_status", number_if(exit_status >= 0, exit_status)},
        {"timed_out", json_object_new_boolean(capture->timed_out)},
        {"handled_signals", json_object_new_boolean(capture->handled_signals)},
        {"steal_ns",
         number_if(capture->steal_ns >= 0, capture->steal_ns - capture->window.steal_ns)},
        {"window", json_object_new_boolean(capture->window.start_ns != 0)},
        {"snapshot", json_object_new_boolean(capture->is_snapshot)},
        {"stall_begin_ns", number_if(capture->stall.end_ns, capture->stall.begin_ns)},
        {"stall_end_ns", number_if(capture->stall.end_ns, capture->stall.end_ns)},
        {"finished", json_object_new_boolean(finished)},
        {"complete", json_object_new_boolean(finished && capture->missing->len == 0)},
        {"missing", text_list((char **)capture->missing->pdata, capture->missing->len)},
        {"files", finished ? list_files(capture->path) : NULL},
    };
    json_object *manifest = json_object_new_object();

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_object_add(manifest, members[i].key, members[i].value);
    return manifest;
}

/* GLib's own way awaits the disk, which a recorder that is collecting has no time for. */
static bool replace_at_once(const char *path, const char *content, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    bool is_replaced =
        g_file_set_contents_full(draft, content, -1, G_FILE_SET_CONTENTS_NONE, 0666, error) &&
        (rename(draft, path) == 0 || tl_fail_errno(error, "cannot replace %s", path));

    if (!is_replaced)
        remove(draft);
    return is_replaced;
}

bool tl_manifest_write(const struct tl_capture *capture, int exit_status, GError **error)
{
    json_object *manifest = describe(capture, exit_status);
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    g_autofree char *content =
        g_strconcat(json_object_to_json_string_ext(manifest, style), "\n", NULL);
    g_autofree char *path = g_build_filename(capture->path, TL_MANIFEST_FILE, NULL);
    g_autoptr(GError) cause = NULL;

    json_object_put(manifest);
    return (tl_options_keep_window(capture->options)
                ? replace_at_once(path, content, &cause)
                : g_file_set_contents(path, content, -1, &cause)) ||
           tl_fail(error, "%s", cause->message);
}
