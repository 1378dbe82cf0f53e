#include "file_names.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

union address {
    struct sockaddr any;
    struct sockaddr_in ip4;
    struct sockaddr_in6 ip6;
    struct sockaddr_un local;
    char with_terminator[sizeof(struct sockaddr_un) + 1];
};

static bool spell_address(const union address *address, bool is_stream, bool is_peer, char *name)
{
    const char *protocol = is_stream ? "tcp" : "udp", *side = is_peer ? "" : "at ";
    const char *path = address->local.sun_path;
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        snprintf(name, TL_MAX_TEXT_BYTES, "%s %s%s:%u", protocol, side,
                 inet_ntop(AF_INET, &address->ip4.sin_addr, host, sizeof host),
                 ntohs(address->ip4.sin_port));
    else if (address->any.sa_family == AF_INET6)
        snprintf(name, TL_MAX_TEXT_BYTES, "%s %s[%s]:%u", protocol, side,
                 inet_ntop(AF_INET6, &address->ip6.sin6_addr, host, sizeof host),
                 ntohs(address->ip6.sin6_port));
    else if (address->any.sa_family == AF_UNIX && (path[0] || path[1]))
        snprintf(name, TL_MAX_TEXT_BYTES, "unix %s%c%s", side, path[0] ? path[0] : '@', path + 1);
    else
        return false;
    return true;
}

static bool describe_socket(int fd, char *name)
{
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    union address peer = {.with_terminator = ""}, own = {.with_terminator = ""};
    getpeername(fd, &peer.any, &(socklen_t){sizeof peer.local});
    if (spell_address(&peer, type == SOCK_STREAM, true, name))
        return true;
    getsockname(fd, &own.any, &(socklen_t){sizeof own.local});
    return spell_address(&own, type == SOCK_STREAM, false, name);
}

enum tl_object_kind tl_file_describe(int fd, char name[static TL_MAX_TEXT_BYTES])
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return TL_OBJECT_UNKNOWN;
    if (S_ISSOCK(status.st_mode) && describe_socket(fd, name))
        return TL_OBJECT_SOCKET;

    char link[48];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, name, TL_MAX_TEXT_BYTES - 1);
    if (length > 0)
        name[length] = '\0';
    else
        snprintf(name, TL_MAX_TEXT_BYTES, "descriptor %d", fd);
    if (S_ISSOCK(status.st_mode))
        return TL_OBJECT_SOCKET;
    /* Terminals, eventfds and the like wait for another party, as a pipe does. */
    bool is_storage = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode);
    return is_storage ? TL_OBJECT_FILE : TL_OBJECT_PIPE;
}
