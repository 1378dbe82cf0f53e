/* Where a command's result goes: standard output, or a file that appears whole or not at all. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Need not check its writes, since the stream is checked afterwards. */
typedef bool tl_output_writer(FILE *out, void *context, GError **error);

/* A `path` of NULL or "-" is standard output. A device or a pipe is written in place. */
bool tl_cli_write(const char *path, tl_output_writer *writer, void *context, GError **error);
