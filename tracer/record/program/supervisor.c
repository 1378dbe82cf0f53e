#include "supervisor.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* From SIGTERM to SIGKILL, once the duration has run out. */
#define GRACE_NS (2 * TL_SECOND_NS)

static GArray *list_children(void)
{
    return tl_procfs_is_ours() ? tl_procfs_list_children(getpid(), getpid())
                               : g_array_new(false, false, sizeof(pid_t));
}

static bool has_pid(const GArray *pids, pid_t pid)
{
    for (unsigned i = 0; pids && i < pids->len; i++) {
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    }
    return false;
}

/* Only when it has to, since an orphan can tell by its parent's id. */
static void set_adopting(struct tl_supervisor *supervisor, bool adopting)
{
    supervisor->adopting = adopting;
    prctl(PR_SET_CHILD_SUBREAPER, adopting);
}

void tl_supervisor_init(struct tl_supervisor *supervisor, const struct tl_record_options *options,
                        struct tl_signal_catcher *signals, pid_t pid)
{
    *supervisor = (struct tl_supervisor){
        .options = options,
        .signals = signals,
        .pid = pid,
        .charges = g_array_new(false, false, sizeof(pid_t)),
        .strangers = list_children(),
        .deadline_ns = options->duration_ns ? tl_now_ns() + options->duration_ns : 0,
        .exit_status = -1,
    };
    g_array_append_val(supervisor->charges, pid);
    set_adopting(supervisor, options->wait_descendants);
}

void tl_supervisor_clear(struct tl_supervisor *supervisor)
{
    waitpid(supervisor->pid, NULL, WNOHANG);
    set_adopting(supervisor, false);
    g_array_unref(supervisor->charges);
    g_array_unref(supervisor->strangers);
}

static void signal_charges(struct tl_supervisor *supervisor, int number)
{
    for (unsigned i = 0; i < supervisor->charges->len; i++)
        kill(g_array_index(supervisor->charges, pid_t, i), number);
}

static bool is_job_control_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void pass_on(struct tl_supervisor *supervisor, const struct tl_caught_signal *signal)
{
    supervisor->interrupted |= tl_signal_asks_to_end(signal->number);
    if (is_job_control_stop(signal->number) || signal->number == SIGCONT)
        supervisor->asked_to_stop = signal->number != SIGCONT;
    for (unsigned i = 0; i < supervisor->charges->len; i++) {
        pid_t pid = g_array_index(supervisor->charges, pid_t, i);
        pid_t group = getpgid(pid);

        /* An orphan gets what is sent to the recorder only once the program cannot. */
        if (pid == signal->sender || (pid != supervisor->pid && supervisor->exit_status < 0))
            continue;
        if (!signal->reached_group)
            kill(pid, signal->number);
        else if (group != getpgrp())
            kill(group == pid ? -pid : pid, signal->number);
    }
}

static bool is_in_foreground(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    bool in_foreground = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();

    close(terminal);
    return in_foreground;
}

/*
 * A shell watches the recorder, which therefore stops when job control has stopped the program.
 * Whoever stops the program alone, as a debugger does, will not think of continuing the recorder.
 */
static void follow_stop(struct tl_supervisor *supervisor)
{
    siginfo_t info = {0};

    if (waitid(P_PID, supervisor->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) != 0 || !info.si_pid)
        return;
    if (supervisor->asked_to_stop || (is_job_control_stop(info.si_status) && is_in_foreground())) {
        waitid(P_PID, supervisor->pid, &(siginfo_t){0}, WSTOPPED | WNOHANG);
        supervisor->asked_to_stop = false;
        tl_signals_stop_self(is_job_control_stop(info.si_status) ? info.si_status : SIGTSTP);
    }
}

static void drop_ended_charges(struct tl_supervisor *supervisor)
{
    for (unsigned i = supervisor->charges->len; i-- > 0;) {
        pid_t pid = g_array_index(supervisor->charges, pid_t, i);
        int keep = supervisor->adopting ? 0 : WNOWAIT;
        siginfo_t info = {0};

        if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | keep) == 0 && !info.si_pid)
            continue;
        g_array_remove_index(supervisor->charges, i);
        if (pid == supervisor->pid && supervisor->exit_status < 0)
            supervisor->exit_status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
    }
}

static void adopt_orphans(struct tl_supervisor *supervisor)
{
    g_autoptr(GArray) children = list_children();

    for (unsigned i = 0; i < children->len; i++) {
        pid_t pid = g_array_index(children, pid_t, i);

        if (has_pid(supervisor->strangers, pid) || has_pid(supervisor->helpers, pid) ||
            has_pid(supervisor->charges, pid))
            continue;
        g_array_append_val(supervisor->charges, pid);
        if (supervisor->timed_out)
            kill(pid, SIGTERM);
    }
}

/* Each parent gets the chance to end its own children before they are signalled. */
static void enforce_duration(struct tl_supervisor *supervisor)
{
    if (!supervisor->deadline_ns || !supervisor->charges->len ||
        tl_now_ns() < supervisor->deadline_ns + supervisor->startup_ns)
        return;
    if (supervisor->timed_out) {
        signal_charges(supervisor, SIGKILL);
        return;
    }
    supervisor->timed_out = true;
    supervisor->handled_signals =
        tl_procfs_handles_signals(g_array_index(supervisor->charges, pid_t, 0));
    supervisor->deadline_ns = tl_now_ns() + GRACE_NS;
    set_adopting(supervisor, true);
    signal_charges(supervisor, SIGTERM);
}

bool tl_supervisor_step(struct tl_supervisor *supervisor)
{
    struct tl_caught_signal signal;

    while (tl_signals_next(supervisor->signals, &signal))
        pass_on(supervisor, &signal);
    follow_stop(supervisor);
    drop_ended_charges(supervisor);
    if (supervisor->adopting)
        adopt_orphans(supervisor);
    enforce_duration(supervisor);
    return supervisor->charges->len > 0;
}
