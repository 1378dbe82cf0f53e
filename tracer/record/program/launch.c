#include "launch.h"

#include "tracer/record/system/failure.h"
#include "tracer/record/system/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The environment comes as terminated strings, and an empty one says that it is whole. */
static G_NORETURN void await_and_exec(int socket, char *const *command, const char *directory)
{
    FILE *in = fdopen(socket, "r");
    GPtrArray *environment = g_ptr_array_new();

    for (;;) {
        char *variable = NULL;

        if (getdelim(&variable, &(size_t){0}, '\0', in) < 0)
            _exit(TL_RECORD_FAILED);
        if (!*variable)
            break;
        g_ptr_array_add(environment, variable);
    }
    g_ptr_array_add(environment, NULL);
    if (!directory || chdir(directory) == 0)
        execvpe(command[0], command, (char **)environment->pdata);
    send(socket, &errno, sizeof errno, MSG_NOSIGNAL);
    _exit(TL_RECORD_FAILED);
}

/* A closed standard stream must not become one of the recorder's files. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

bool tl_launch_hold(struct tl_launch *launch, char *const *command, const char *directory,
                    GError **error)
{
    int ends[2];

    fill_standard_descriptors();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tl_fail_errno(error, "cannot start %s", command[0]);
    *launch = (struct tl_launch){fork(), ends[0]};
    if (launch->pid == 0) {
        close(ends[0]);
        tl_identity_drop_capabilities();
        await_and_exec(ends[1], command, directory);
    }
    if (launch->pid < 0) {
        tl_fail_errno(error, "cannot start %s", command[0]);
        close(ends[0]);
    }
    close(ends[1]);
    return launch->pid > 0;
}

static bool is_on_path(const char *program)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "", ":", -1);

    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, program, NULL);

        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* With the exit status that a shell would give. */
static bool explain_exec(const char *program, int cause, GError **error)
{
    /* A closed folder anywhere on PATH turns "not found" into EACCES. */
    bool unknown = !strchr(program, '/') && !is_on_path(program);
    bool absent = unknown || cause == ENOENT;

    g_set_error(error, TL_RECORD_ERROR, absent ? TL_RECORD_NOT_FOUND : TL_RECORD_CANNOT_EXECUTE,
                "cannot run %s: %s", program, unknown ? "command not found" : g_strerror(cause));
    return false;
}

bool tl_launch_release(struct tl_launch *launch, char *const *command, char *const *environment,
                       GError **error)
{
    g_autoptr(GString) block = g_string_new(NULL);
    int cause;

    for (char *const *variable = environment; *variable; variable++) {
        if (**variable)
            g_string_append_len(block, *variable, (gssize)strlen(*variable) + 1);
    }
    if (send(launch->socket, block->str, block->len + 1, MSG_NOSIGNAL) != (ssize_t)block->len + 1)
        return tl_fail(error, "interrupted before %s started", command[0]);
    if (recv(launch->socket, &cause, sizeof cause, MSG_WAITALL) == sizeof cause)
        return explain_exec(command[0], cause, error);
    close(launch->socket);
    launch->socket = -1;
    return true;
}

void tl_launch_abandon(struct tl_launch *launch)
{
    if (launch->pid <= 0 || launch->socket < 0)
        return;
    close(launch->socket);
    launch->socket = -1;
    kill(launch->pid, SIGKILL);
    waitpid(launch->pid, NULL, 0);
}
