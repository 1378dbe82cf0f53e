#include "keeper.h"

#include "isolation.h"
#include "session.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "tracer/record/system/preload_path.h"
#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAEMON "lttng-sessiond"
#define CONSUMER "lttng-consumerd"
#define CONSUMER_SEARCH_STEP_US 5000

static _Atomic pid_t daemon_pid;
static _Atomic bool overdue, started;
static _Atomic int64_t consumer_death_ns;

static void kill_daemon(void)
{
    if (daemon_pid > 0)
        kill(-daemon_pid, SIGKILL);
}

static void handle_deadline(int number G_GNUC_UNUSED)
{
    overdue = true;
    kill_daemon();
}

/* Any of the daemon's threads may have started it. Returns 0 if none has. */
static pid_t find_consumer(void)
{
    g_autoptr(GArray) threads = tl_procfs_list_threads(daemon_pid);

    for (guint i = 0; i < threads->len; i++) {
        g_autoptr(GArray) children =
            tl_procfs_list_children(daemon_pid, g_array_index(threads, pid_t, i));

        for (guint k = 0; k < children->len; k++) {
            pid_t child = g_array_index(children, pid_t, k);
            g_autofree char *name = tl_procfs_read(child, child, "comm");

            if (g_strcmp0(name, CONSUMER "\n") == 0)
                return child;
        }
    }
    return 0;
}

/*
 * The daemon outlives its consumer and reports no fault, while the events go nowhere. Once it is
 * dead too, calls to it fail at once and LTTng-UST turns its tracepoints off, for the queue.
 */
static void *watch_consumer(void *unused)
{
    pid_t consumer = 0;

    for (bool last = false; !consumer && !last; g_usleep(consumer ? 0 : CONSUMER_SEARCH_STEP_US)) {
        last = started;
        consumer = find_consumer();
    }

    struct pollfd end = {(int)syscall(SYS_pidfd_open, consumer, 0), POLLIN, 0};

    if (end.fd >= 0 && TEMP_FAILURE_RETRY(poll(&end, 1, -1)) > 0) {
        consumer_death_ns = tl_now_ns();
        kill_daemon();
    }
    return unused;
}

static void set_up_daemon(void *unused G_GNUC_UNUSED)
{
    struct rlimit files;
    sigset_t blocked;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A file size limit then fails one write, and does not kill the consumer. */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max = MIN(files.rlim_max, TL_KEEPER_MOST_FILES);
    setrlimit(RLIMIT_NOFILE, &files);
}

/* By a descriptor, since the user that the daemon runs as may not be able to follow the path. */
static bool preload_adjustments(GError **error)
{
    g_autofree char *path = tl_library_path("libthreadlane-daemon.so", error);
    int fd = path ? open(path, O_RDONLY) : -1;
    g_autofree char *by_descriptor = g_strdup_printf("/proc/self/fd/%d", fd);

    return path && g_setenv("LD_PRELOAD", by_descriptor, true);
}

static bool start_daemon(GError **error)
{
    /*
     * Loading from the folder for the traces, which is empty, keeps saved sessions out. No group
     * has that name: root's daemon would give its sockets to `tracing`, or die where that is not
     * mapped.
     */
    char *argv[] = {DAEMON,      "--no-kernel", "--sig-parent", "--quiet", "--load=/proc/self/cwd",
                    "--group=:", NULL};
    g_autofree char *path = g_find_program_in_path(DAEMON);
    g_autoptr(GError) cause = NULL;
    sigset_t outcomes;
    GPid pid;

    if (!path)
        return tl_fail(error, DAEMON " is not installed; it is in the package lttng-tools");
    argv[0] = path;
    /* From 2.15 on the default is CTF 2, which the reader and the audit do not know. */
    g_setenv("LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT", "ctf-1.8", true);

    if (!g_spawn_async(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                       set_up_daemon, NULL, &pid, &cause))
        return tl_fail(error, "%s", cause->message);
    daemon_pid = pid;

    sigemptyset(&outcomes);
    sigaddset(&outcomes, SIGUSR1);
    sigaddset(&outcomes, SIGCHLD);
    return TEMP_FAILURE_RETRY(sigwaitinfo(&outcomes, NULL)) == SIGUSR1 ||
           tl_fail(error, DAEMON " ended as it started");
}

/* A graceful end takes half a second of fixed sleeps, and has nothing left to write. */
static void end_daemon(void)
{
    alarm(0);
    kill_daemon();
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
}

static struct tl_keeper_report describe_outcome(const GError *error)
{
    struct tl_keeper_report report = {.death_ns = consumer_death_ns};

    g_strlcpy(report.failure,
              error && overdue  ? DAEMON " did not answer in time"
              : report.death_ns ? CONSUMER " was killed"
              : error           ? error->message
                                : "",
              sizeof report.failure);
    return report;
}

/* No signal but the deadline has any effect, and the terminal's do not arrive. */
static void detach(void)
{
    sigset_t blocked;

    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, true);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_deadline}, NULL);
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/*
 * The daemon reaches the output through its working directory. So the path may have any length and
 * characters, may be renamed meanwhile, and need not be open to the user that the daemon runs as.
 */
static bool start_tracing(const struct tl_keeper_options *settings, GError **error)
{
    pthread_t watcher;

    if (!preload_adjustments(error) || !tl_isolation_enter(settings->home, error) ||
        !start_daemon(error))
        return false;
    errno = pthread_create(&watcher, NULL, watch_consumer, NULL);
    if (errno)
        return tl_fail_errno(error, "cannot start a thread");
    started =
        tl_session_start("/proc/self/cwd", settings->buffer_bytes, settings->other_events, error);
    return started;
}

void tl_keeper_main(int socket, void *context)
{
    const struct tl_keeper_options *settings = context;
    g_autoptr(GError) error = NULL;

    bool in_output =
        chdir(settings->output) == 0 || tl_fail_errno(&error, "cannot enter %s", settings->output);

    detach();
    alarm(TL_KEEPER_DEADLINE_S);
    if (in_output && start_tracing(settings, &error)) {
        alarm(0);
        send(socket, &(struct tl_keeper_report){0}, sizeof(struct tl_keeper_report), MSG_NOSIGNAL);
        TEMP_FAILURE_RETRY(recv(socket, &(char){0}, 1, 0));
        alarm(TL_KEEPER_DEADLINE_S);
        tl_session_stop(&error);
    }

    struct tl_keeper_report report = describe_outcome(error);

    end_daemon();
    if (tl_isolation_leave() && in_output)
        tl_folder_reclaim(".");
    tl_folder_remove(settings->home);
    send(socket, &report, sizeof report, MSG_NOSIGNAL);
}
