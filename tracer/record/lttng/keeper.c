#include "keeper.h"

#include "isolation.h"
#include "session.h"
#include "tracer/record/failure.h"
#include "tracer/record/folder.h"
#include "tracer/record/preload_path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAEMON "lttng-sessiond"
/* The daemon's helpers close every possible descriptor, one call each. */
#define MAX_DAEMON_FILES 65536

static volatile sig_atomic_t daemon_pid, overdue;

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
    files.rlim_cur = files.rlim_max = MIN(files.rlim_max, MAX_DAEMON_FILES);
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

static void send_report(int socket, const GError *error)
{
    struct tl_keeper_report report = {""};

    if (error)
        g_strlcpy(report.failure, overdue ? DAEMON " did not answer in time" : error->message,
                  sizeof report.failure);
    send(socket, &report, sizeof report, MSG_NOSIGNAL);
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
static bool start_tracing(const struct tl_keeper_order *order, GError **error)
{

    return preload_adjustments(error) && tl_isolation_enter(order->home, error) &&
           start_daemon(error) &&
           tl_session_start("/proc/self/cwd", order->buffer_bytes, order->other_events, error);
}

void tl_keeper_main(int socket, void *context)
{
    const struct tl_keeper_order *order = context;
    g_autoptr(GError) error = NULL;

    bool in_output =
        chdir(order->output) == 0 || tl_fail_errno(&error, "cannot enter %s", order->output);

    detach();
    alarm(TL_KEEPER_DEADLINE_S);
    if (in_output && start_tracing(order, &error)) {
        alarm(0);
        send_report(socket, NULL);
        TEMP_FAILURE_RETRY(recv(socket, &(char){0}, 1, 0));
        alarm(TL_KEEPER_DEADLINE_S);
        tl_session_stop(&error);
    }
    end_daemon();
    if (tl_isolation_leave() && in_output)
        tl_folder_reclaim(".");
    tl_folder_remove(order->home);
    send_report(socket, error);
}
