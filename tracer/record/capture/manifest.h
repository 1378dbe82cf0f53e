/* Writes the facts of the run, as docs/recording-format.md lists them. */
#pragma once

#include "source.h"

/* It is `finished` once the capture has ended. A negative `exit_status` is unknown. */
bool tl_manifest_write(const struct tl_capture *capture, int exit_status, GError **error);
