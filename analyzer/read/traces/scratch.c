#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib-unix.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPEN_FOLDERS_IN_WALK 4

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static void remove_folder(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS_IN_WALK, FTW_DEPTH | FTW_PHYS);
}

/* In a session of its own, it outlives a signal to its parent's process group. */
G_GNUC_NORETURN static void run_remover(const char *path, int lifeline)
{
    setsid();
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){0}, 1));
    remove_folder(path);
    _exit(0);
}

struct tl_scratch *tl_scratch_create(GError **error)
{
    struct tl_scratch scratch = {.lifeline = -1};
    sigset_t all, mask;
    int ends[2];

    /* No signal may come between the folder and its remover, which keeps them all blocked. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    scratch.path = g_dir_make_tmp("threadlane-read-XXXXXX", error);
    if (scratch.path && g_unix_open_pipe(ends, FD_CLOEXEC, NULL)) {
        scratch.remover = fork();
        if (scratch.remover == 0)
            run_remover(scratch.path, ends[0]);
        close(ends[0]);
        scratch.lifeline = ends[1];
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return scratch.path ? g_memdup2(&scratch, sizeof scratch) : NULL;
}

void tl_scratch_destroy(struct tl_scratch *scratch)
{
    if (!scratch)
        return;
    remove_folder(scratch->path);
    if (scratch->remover > 0) {
        kill(scratch->remover, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(scratch->remover, NULL, 0));
    }
    close(scratch->lifeline);
    g_free(scratch->path);
    g_free(scratch);
}
