#include "snapshots.h"

#include "tracer/record/capture/manifest.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "tracer/record/system/helper.h"

#include <threadlane/recording.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNFINISHED_FOLDER ".snapshot"

enum {
    /* Reading debug information can take seconds, which the program must not notice. */
    HELPER_NICENESS = 10,
    HELPER_START_MS = 1000,
};

struct tl_snapshots {
    const struct tl_capture *capture;
    unsigned count, triggered_count;
    GQueue triggered; /* the paths of those that are kept, oldest first */
    GArray *helpers;  /* pid_t */
};

struct job {
    const struct tl_capture *capture;
    const char *path;
    const char *displaced; /* a snapshot to remove, or NULL */
};

struct tl_snapshots *tl_snapshots_create(const struct tl_capture *capture)
{
    struct tl_snapshots *self = g_new0(struct tl_snapshots, 1);

    self->capture = capture;
    self->helpers = g_array_new(false, false, sizeof(pid_t));
    return self;
}

static void reap(struct tl_snapshots *self, int options)
{
    for (unsigned i = self->helpers->len; i-- > 0;) {
        if (TEMP_FAILURE_RETRY(waitpid(g_array_index(self->helpers, pid_t, i), NULL, options)) != 0)
            g_array_remove_index_fast(self->helpers, i);
    }
}

void tl_snapshots_destroy(struct tl_snapshots *self)
{
    reap(self, 0);
    g_array_unref(self->helpers);
    g_queue_clear_full(&self->triggered, g_free);
    g_free(self);
}

const GArray *tl_snapshots_reap(struct tl_snapshots *self)
{
    reap(self, WNOHANG);
    return self->helpers;
}

static int lock_folder(const char *path)
{
    int fd = open(path, O_DIRECTORY | O_CLOEXEC);

    flock(fd, LOCK_EX);
    return fd;
}

static void run_helper(int socket, void *context)
{
    const struct job *job = context;
    const struct tl_capture *capture = job->capture;
    g_autoptr(GArray) binary_fds = g_array_new(false, false, sizeof(int));

    lock_folder(job->path);
    for (unsigned i = 0; i < capture->binary_fds->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getppid(),
                                                g_array_index(capture->binary_fds, int, i));
        int fd = open(path, O_PATH | O_CLOEXEC);

        g_array_append_val(binary_fds, fd);
    }
    send(socket, "", 1, MSG_NOSIGNAL);
    setsid();
    setpriority(PRIO_PROCESS, 0, capture->former_niceness + HELPER_NICENESS);
    capture->options->store_symbols(job->path, binary_fds, capture->options->symbols_context);
    if (job->displaced) {
        lock_folder(job->displaced);
        tl_folder_remove(job->displaced);
    }
}

/* Without a helper, the snapshot's names come from the binaries that are still in place. */
static void finish_apart(struct tl_snapshots *self, struct job job)
{
    struct tl_helper helper;

    if (tl_helper_start(&helper, "snapshot-helper", run_helper, &job)) {
        tl_helper_receive(&helper, &(char){0}, 1, HELPER_START_MS);
        close(helper.socket);
        g_array_append_val(self->helpers, helper.pid);
    } else if (job.displaced) {
        tl_folder_remove(job.displaced);
    }
}

static bool fill_folder(const struct tl_parts *parts, const struct tl_capture *facts,
                        GError **error)
{
    g_autofree char *trace = g_build_filename(facts->path, TL_RECORDER_TRACE_DIR, NULL);

    if (mkdir(facts->path, 0777) != 0 || mkdir(trace, 0777) != 0)
        return tl_fail_errno(error, "cannot create %s", trace);
    return tl_parts_link(parts, trace, error) && tl_ctf_conclude(facts->ctf, trace, error) &&
           tl_manifest_write(facts, -1, error);
}

char *tl_snapshots_save(struct tl_snapshots *self, struct tl_parts *parts, struct tl_capture facts,
                        bool is_triggered, GError **error)
{
    const struct tl_capture *capture = self->capture;
    g_autofree char *unfinished = g_build_filename(capture->path, UNFINISHED_FOLDER, NULL);
    g_autofree char *name = g_strdup_printf("snapshot-%u.threadlane", ++self->count);
    g_autofree char *path = g_build_filename(capture->path, name, NULL);
    g_autofree char *displaced = NULL;

    facts.path = unfinished;
    if (!fill_folder(parts, &facts, error) ||
        (rename(unfinished, path) != 0 && !tl_fail_errno(error, "cannot create %s", path))) {
        tl_folder_remove(unfinished);
        return NULL;
    }
    if (is_triggered) {
        self->triggered_count++;
        g_queue_push_tail(&self->triggered, g_strdup(path));
    }
    if (self->triggered.length > (capture->options->max_snapshots ?: TL_DEFAULT_MAX_SNAPSHOTS))
        displaced = g_queue_pop_head(&self->triggered);
    /* A forked child has no other thread, and could find a lock that one held. */
    tl_parts_await_removal(parts);
    finish_apart(self, (struct job){capture, path, displaced});
    return g_steal_pointer(&name);
}

char *tl_snapshots_summarize(const struct tl_snapshots *self)
{
    unsigned kept = self->triggered.length;

    if (!kept)
        return NULL;

    const char *newest = self->triggered.tail->data;

    if (self->triggered_count == 1)
        return g_strdup_printf("A stall was saved as %s.", newest);
    if (kept == self->triggered_count)
        return g_strdup_printf("Stalls were saved in %u snapshots, of which the newest is %s.",
                               kept, newest);
    return g_strdup_printf(
        "Stalls were saved in %u snapshots, and --max-snapshots kept %u, up to %s.",
        self->triggered_count, kept, newest);
}
