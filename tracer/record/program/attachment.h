/* A process that was running before the recorder. It is only watched: never signalled or stopped.
 */
#pragma once

#include "signals.h"

#include <stdint.h>

struct tl_attachment {
    pid_t pid;
    int pid_fd;
    GStrv command;       /* NULL where the recorder is not attached */
    int64_t deadline_ns; /* 0 for none */
};

/* Fails, with the reason, unless the process exists and this user may look into it. */
bool tl_attachment_open(struct tl_attachment *attachment, pid_t pid, GError **error);
void tl_attachment_clear(struct tl_attachment *attachment);

/* False once the process has ended, the deadline has come, or the recorder was told to end. */
bool tl_attachment_lasts(const struct tl_attachment *attachment, struct tl_signal_catcher *signals);
