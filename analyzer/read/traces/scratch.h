/* A temporary folder that goes when its owner is done with it, or dies in whatever way. */
#pragma once

#include <glib.h>
#include <sys/types.h>

struct tl_scratch {
    char *path;
    pid_t remover; /* a child that waits for `lifeline` to close */
    int lifeline;
};

struct tl_scratch *tl_scratch_create(GError **error);
void tl_scratch_destroy(struct tl_scratch *scratch);
