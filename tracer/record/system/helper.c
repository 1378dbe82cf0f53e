#include "helper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER_SOCKET 3

static void keep_only(int socket)
{
    dup2(socket, HELPER_SOCKET);
    fcntl(HELPER_SOCKET, F_SETFD, FD_CLOEXEC);
    closefrom(HELPER_SOCKET + 1);
    for (int fd = 0; fd < HELPER_SOCKET; fd++) {
        close(fd);
        open("/dev/null", O_RDWR);
    }
}

bool tl_helper_start(struct tl_helper *helper, const char *name, tl_helper_main *run, void *context)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;

    pid_t pid = fork();

    if (pid == 0) {
        prctl(PR_SET_NAME, name);
        keep_only(ends[1]);
        run(HELPER_SOCKET, context);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *helper = (struct tl_helper){pid, ends[0]};
    return pid > 0;
}

bool tl_helper_receive(const struct tl_helper *helper, void *message, size_t size, int timeout_ms)
{
    return poll(&(struct pollfd){helper->socket, POLLIN, 0}, 1, timeout_ms) > 0 &&
           recv(helper->socket, message, size, 0) == (ssize_t)size;
}

void tl_helper_end(struct tl_helper *helper)
{
    if (!helper->pid)
        return;
    close(helper->socket);
    kill(helper->pid, SIGKILL);
    waitpid(helper->pid, NULL, 0);
    helper->pid = 0;
}
