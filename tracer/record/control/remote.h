/*
 * `threadlane control`: a socket in the recording's folder, with one request and one answer to each
 * connection. Only the user who records may use it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum tl_remote_verb {
    TL_REMOTE_PAUSE,
    TL_REMOTE_RESUME,
    TL_REMOTE_STOP,
    TL_REMOTE_MARK,
    TL_REMOTE_SNAPSHOT,
    TL_REMOTE_VERB_COUNT
};

/* Carries out a request, or sets `error`. Returns a text for the other side, or NULL. */
typedef char *tl_remote_handler(void *context, enum tl_remote_verb verb, const char *text,
                                GError **error);

struct tl_remote;

/* Without a socket there is still something to wait on, so this sets `error` and yet succeeds. */
struct tl_remote *tl_remote_create(const char *folder, int other_fd, GError **error);
void tl_remote_destroy(struct tl_remote *remote);

/* Readable when `other_fd` is, or when there is something to serve. */
int tl_remote_fd(const struct tl_remote *remote);
/* Does not block. */
void tl_remote_serve(struct tl_remote *remote, tl_remote_handler *handler, void *context);

/* The other side. Returns the handler's text or "" once the request has taken effect, or NULL. */
char *tl_remote_request(const char *folder, enum tl_remote_verb verb, const char *text,
                        GError **error);
