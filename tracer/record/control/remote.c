/*
 * A request is the verb's byte and its text. An answer is an error's text, or none, then a zero,
 * and the handler's text.
 */
#include "remote.h"

#include "tracer/record/system/failure.h"

#include "tracer/shared/records.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    /* Stopping waits up to 10 s for a frozen daemon. */
    ANSWER_SECONDS = 30,
    /* For a recorder that was started a moment ago to make its folder. */
    FOLDER_SECONDS = 2,
    LOOK_INTERVAL_US = 5000,
    MESSAGE_BYTES = TL_MAX_TEXT_BYTES + 2,
};

struct tl_remote {
    int folder_fd, listener, epoll;
    GSList *clients; /* descriptors */
};

/* An address holds 107 bytes, so a longer path is reached through its folder's descriptor. */
static struct sockaddr_un address_in(const char *folder, int folder_fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof address.sun_path;

    if (g_snprintf(address.sun_path, room, "%s/" TL_CONTROL_SOCKET, folder) >= room)
        g_snprintf(address.sun_path, room, "/proc/self/fd/%d/" TL_CONTROL_SOCKET, folder_fd);
    return address;
}

static void watch(const struct tl_remote *remote, int fd)
{
    epoll_ctl(remote->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

struct tl_remote *tl_remote_create(const char *folder, int other_fd, GError **error)
{
    struct tl_remote *remote = g_new0(struct tl_remote, 1);

    remote->epoll = epoll_create1(EPOLL_CLOEXEC);
    remote->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    remote->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    watch(remote, other_fd);

    struct sockaddr_un address = address_in(folder, remote->folder_fd);

    /* The file takes its mode from the socket. */
    if (fchmod(remote->listener, 0600) == 0 &&
        bind(remote->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(remote->listener, SOMAXCONN) == 0)
        watch(remote, remote->listener);
    else
        tl_fail_errno(error, "cannot make a socket in %s", folder);
    return remote;
}

static void close_client(void *client)
{
    close(GPOINTER_TO_INT(client));
}

void tl_remote_destroy(struct tl_remote *remote)
{
    if (!remote)
        return;
    unlinkat(remote->folder_fd, TL_CONTROL_SOCKET, 0);
    g_slist_free_full(remote->clients, close_client);
    close(remote->listener);
    close(remote->folder_fd);
    close(remote->epoll);
    g_free(remote);
}

int tl_remote_fd(const struct tl_remote *remote)
{
    return remote->epoll;
}

/* The file's mode keeps others out already, but not every file system honours it. */
static bool is_owner(int client)
{
    struct ucred peer;

    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

/* Returns false while its request has yet to come. */
static bool serve_client(int client, tl_remote_handler *handler, void *context)
{
    char request[MESSAGE_BYTES] = "";
    ssize_t size = recv(client, request, sizeof request - 1, 0);
    struct pollfd hang_up = {.fd = client};

    if (size < 0 && errno == EAGAIN)
        return false;
    /* A client that has hung up has reported failure, so its request is not carried out. */
    if (size <= 0 || poll(&hang_up, 1, 0) > 0)
        return true;

    unsigned verb = (unsigned char)request[0];
    g_autoptr(GError) refusal = NULL;
    g_autofree char *text = NULL;

    if (!is_owner(client))
        tl_fail(&refusal, "it belongs to another user");
    else if (verb >= TL_REMOTE_VERB_COUNT)
        tl_fail(&refusal, "its recorder is an older version");
    else
        text = handler(context, verb, request + 1, &refusal);

    g_autoptr(GString) answer = g_string_append_c(g_string_new(refusal ? refusal->message : ""), 0);

    g_string_append(answer, text ?: "");
    send(client, answer->str, answer->len, MSG_NOSIGNAL);
    return true;
}

void tl_remote_serve(struct tl_remote *remote, tl_remote_handler *handler, void *context)
{
    for (int client;
         (client = accept4(remote->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        watch(remote, client);
        remote->clients = g_slist_append(remote->clients, GINT_TO_POINTER(client));
    }
    for (GSList **link = &remote->clients; *link;) {
        if (serve_client(GPOINTER_TO_INT((*link)->data), handler, context)) {
            close_client((*link)->data);
            *link = g_slist_delete_link(*link, *link);
        } else {
            link = &(*link)->next;
        }
    }
}

/* Describes `errno` for the user, after a step of the request has failed. */
static const char *explain(int folder_fd)
{
    switch (errno) {
    case ENOENT:
        return faccessat(folder_fd, TL_MANIFEST_FILE, F_OK, 0) == 0
                   ? "the recording has finished"
                   : "it is not a recording, or has not started yet";
    case ECONNREFUSED:
        return "its recorder has died";
    case EACCES:
        return "it belongs to another user";
    case ECONNRESET:
    case EPIPE:
        return "the recording ended just now";
    case EAGAIN:
        return "its recorder does not answer; it may be suspended";
    default:
        return g_strerror(errno);
    }
}

static bool exchange(int server, const struct sockaddr_un *address, const GString *request,
                     char answer[static MESSAGE_BYTES])
{
    struct timeval patience = {.tv_sec = ANSWER_SECONDS};

    setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(server, (const struct sockaddr *)address, sizeof *address) != 0 ||
        send(server, request->str, request->len, MSG_NOSIGNAL) < 0)
        return false;

    ssize_t size = TEMP_FAILURE_RETRY(recv(server, answer, MESSAGE_BYTES - 1, 0));

    if (size == 0)
        errno = ECONNRESET;
    return size > 0;
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return access(path, F_OK) == 0 || errno != ENOENT;
}

/* So that `control` can follow `record ... &` at once. The manifest comes after the socket. */
static void await_start(const char *folder)
{
    int64_t begin_us = g_get_monotonic_time();

    while (!holds(folder, TL_MANIFEST_FILE)) {
        int seconds = holds(folder, TL_RECORDER_TRACE_DIR) ? ANSWER_SECONDS : FOLDER_SECONDS;

        if (g_get_monotonic_time() - begin_us > seconds * G_TIME_SPAN_SECOND)
            return;
        g_usleep(LOOK_INTERVAL_US);
    }
}

char *tl_remote_request(const char *folder, enum tl_remote_verb verb, const char *text,
                        GError **error)
{
    await_start(folder);

    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder_fd < 0) {
        tl_fail_errno(error, "cannot control %s", folder);
        return NULL;
    }

    struct sockaddr_un address = address_in(folder, folder_fd);
    g_autoptr(GString) request = g_string_append_c(g_string_new(NULL), (char)verb);
    char answer[MESSAGE_BYTES] = "";

    g_string_append_len(request, text, (gssize)strnlen(text, TL_MAX_TEXT_BYTES));

    int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const char *refusal =
        server >= 0 && exchange(server, &address, request, answer) ? answer : explain(folder_fd);

    close(server);
    close(folder_fd);
    if (!*refusal)
        return g_strdup(answer + 1);
    tl_fail(error, "cannot control %s: %s", folder, refusal);
    return NULL;
}
