/* A process of the recorder's own, which it talks to over a socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct tl_helper {
    pid_t pid; /* 0 for none */
    int socket;
};

typedef void tl_helper_main(int socket, void *context);

/*
 * Forks. The helper keeps none of the recorder's descriptors, so it holds no pipe open, and its
 * socket reads as closed when the recorder dies. `name` is what ps(1) shows. Sets errno on failure.
 */
bool tl_helper_start(struct tl_helper *helper, const char *name, tl_helper_main *run,
                     void *context);
/* Whether a message of that size came in time. */
bool tl_helper_receive(const struct tl_helper *helper, void *message, size_t size, int timeout_ms);
/* Kills and reaps it. */
void tl_helper_end(struct tl_helper *helper);
