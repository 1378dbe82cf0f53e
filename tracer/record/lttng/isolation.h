/* Keeps a daemon and its controller apart from every other LTTng daemon on the machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Changes the calling process so that a daemon that it starts listens under `home`, and so that
 * liblttng-ctl connects there. Its working directory must be the folder for the traces.
 */
bool tl_isolation_enter(const char *home, GError **error);

/* Gives the caller back its identity. */
bool tl_isolation_leave(void);
