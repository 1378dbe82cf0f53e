/* Catches what a writer prints. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* A stream for one writer. Only one is open at a time. */
FILE *capture_begin(void);
/* Closes it, and returns its text, which lasts until the next capture begins. */
const char *capture_end(void);
