/*
 * The recorder stands where the program would, so it takes the signals meant for the program.
 *
 * One that was sent to the whole process group, as by a terminal, has reached the program already.
 * Nothing in a signal tells that, so a witness in the same group is asked whether it got one too.
 */
#pragma once

#include "tracer/record/system/helper.h"

#include <glib.h>
#include <signal.h>

struct tl_signal_catcher {
    int fd; /* readable when a signal has come, or a child has changed */
    struct tl_helper witness;
    sigset_t former_mask;
    struct sigaction former_child_action;
};

struct tl_caught_signal {
    int number;
    pid_t sender;
    bool reached_group;
};

bool tl_signals_take(struct tl_signal_catcher *signals, GError **error);
/* Drops those that are pending. */
void tl_signals_restore(struct tl_signal_catcher *signals);

/* The next signal meant for the program, if there is one. */
bool tl_signals_next(struct tl_signal_catcher *signals, struct tl_caught_signal *signal);

static inline bool tl_signal_asks_to_end(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* Stops the recorder as that signal would, and returns when it is continued. */
void tl_signals_stop_self(int number);
