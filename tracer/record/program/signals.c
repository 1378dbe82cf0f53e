#include "signals.h"

#include "tracer/record/system/failure.h"

#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define WITNESS_TIMEOUT_MS 1000

/* These are about the recorder itself. All others are meant for the program. */
static const int kept[] = {SIGCHLD, SIGPIPE, SIGXFSZ, SIGXCPU};

static sigset_t only(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* The kernel signals a group's newest member first, so ours is pending before we are asked. */
static void bear_witness(int socket, void *context G_GNUC_UNUSED)
{
    struct tl_caught_signal signal;

    while (recv(socket, &signal, sizeof signal, 0) == sizeof signal) {
        sigset_t set = only(signal.number);
        siginfo_t info;

        signal.reached_group =
            sigtimedwait(&set, &info, &(struct timespec){0}) > 0 && info.si_pid == signal.sender;
        send(socket, &signal, sizeof signal, MSG_NOSIGNAL);
    }
}

bool tl_signals_take(struct tl_signal_catcher *signals, GError **error)
{
    sigset_t set;

    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, &signals->former_mask);
    /* Were it ignored, the kernel would discard the program's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->former_child_action);

    signals->fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals->fd < 0 ||
        !tl_helper_start(&signals->witness, "signal-witness", bear_witness, NULL))
        return tl_fail_errno(error, "cannot watch for signals");
    return true;
}

void tl_signals_restore(struct tl_signal_catcher *signals)
{
    struct signalfd_siginfo dropped;

    tl_helper_end(&signals->witness);
    while (read(signals->fd, &dropped, sizeof dropped) > 0)
        continue;
    close(signals->fd);
    sigaction(SIGCHLD, &signals->former_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->former_mask, NULL);
}

static bool is_kept(int number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        if (kept[i] == number)
            return true;
    }
    return false;
}

bool tl_signals_next(struct tl_signal_catcher *signals, struct tl_caught_signal *signal)
{
    struct signalfd_siginfo info;

    do {
        if (read(signals->fd, &info, sizeof info) != sizeof info)
            return false;
    } while (is_kept((int)info.ssi_signo));

    *signal = (struct tl_caught_signal){(int)info.ssi_signo, (pid_t)info.ssi_pid, false};
    if (!signals->witness.pid)
        return true;
    send(signals->witness.socket, signal, sizeof *signal, MSG_NOSIGNAL);
    /* A late answer would be taken for the next one. */
    if (!tl_helper_receive(&signals->witness, signal, sizeof *signal, WITNESS_TIMEOUT_MS))
        tl_helper_end(&signals->witness);
    return true;
}

void tl_signals_stop_self(int number)
{
    sigset_t set = only(number);

    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}
