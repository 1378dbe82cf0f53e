/*
 * Starting programs. The recorder is told beforehand, so that it can name those in which the
 * wrappers never turn up. They are never added to an environment that lacks them.
 */
#include "wrapper.h"

#include "tracer/preload/life/exec_environment.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/output/lttng.h"

#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* Takes no guard and changes no private memory, because a child of vfork() comes here. */
static void note_exec(pid_t pid, const char *path, uint64_t begin_ns)
{
    if (!tl_process.shared || tl_process.is_in_nested_namespace || pid <= 1)
        return;
    struct tl_exec_note note = {.begin_ns = begin_ns, .pid = pid};
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = slash ? slash + 1 : path;
    if (name)
        memcpy(note.name, name, strnlen(name, sizeof note.name - 1));
    tl_emit_to_queue(TL_QUEUE_EXEC_NOTE, &note, sizeof note);
}

static void note_own_exec(const char *path)
{
    if (tl_process.shared && !tl_process.is_sandboxed)
        note_exec(getpid(), path, tl_now_ns());
}

static void prepare_exec(const char *path)
{
    /* The other threads are about to be killed. */
    if (tl_lttng_is_loaded() && tl_process_is_own())
        tl_lttng_stop_writing();
    note_own_exec(path);
}

/* Takes the wrappers out of the enclosing function's `environment`, if they would do harm. */
#define FIT_ENVIRONMENT(path, searches_path)                                               \
    int saved_errno = errno;                                                               \
    size_t room_words = tl_exec_environment_measure(path, searches_path, environment);     \
    char *room[room_words + 1];                                                            \
    environment = room_words ? tl_exec_environment_strip(environment, room) : environment; \
    errno = saved_errno

#define EXEC_WRAPPER(name, type, path, searches_path, label)                              \
    TL_WRAPPER(int, name, (type program, char *const words[], char *const environment[])) \
    {                                                                                     \
        FIT_ENVIRONMENT(path, searches_path);                                             \
        prepare_exec(label);                                                              \
        int result = TL_REAL(name)(program, words, environment);                          \
        note_own_exec(NULL);                                                              \
        return result;                                                                    \
    }

EXEC_WRAPPER(execve, const char *, program, false, program)
EXEC_WRAPPER(execvpe, const char *, program, true, program)
EXEC_WRAPPER(fexecve, int, "", false, "(a descriptor)")

TL_EXPORT int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

TL_EXPORT int execvp(const char *path, char *const words[])
{
    return execvpe(path, words, environ);
}

/* The list forms call execve() inside glibc, out of sight, so they are spelled out here. */
static int exec_list(__typeof__(&execve) exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST_WRAPPER(name, exec, has_environment)                    \
    TL_EXPORT int name(const char *path, const char *first, ...)          \
    {                                                                     \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, path, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }

EXEC_LIST_WRAPPER(execl, execve, false)
EXEC_LIST_WRAPPER(execle, execve, true)
EXEC_LIST_WRAPPER(execlp, execvpe, false)

#define SPAWN_WRAPPER(name, searches_path)                                                \
    TL_WRAPPER(int, name,                                                                 \
               (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions, \
                const posix_spawnattr_t *attributes, char *const words[],                 \
                char *const environment[]))                                               \
    {                                                                                     \
        FIT_ENVIRONMENT(path, searches_path);                                             \
        pid_t unwanted;                                                                   \
        pid = pid ? pid : &unwanted;                                                      \
        uint64_t begin_ns = tl_now_ns();                                                  \
        struct tl_open_wait wait =                                                        \
            tl_wait_begin(TL_CALLER, TL_WAIT_CHILD, NULL, TL_OBJECT_UNKNOWN);             \
        int error = TL_REAL(name)(pid, path, actions, attributes, words, environment);    \
        tl_wait_end(TL_CALLER, &wait, tl_outcome_of_error(error));                        \
        if (error == 0)                                                                   \
            note_exec(*pid, path, begin_ns);                                              \
        return error;                                                                     \
    }

SPAWN_WRAPPER(posix_spawn, false)
SPAWN_WRAPPER(posix_spawnp, true)
