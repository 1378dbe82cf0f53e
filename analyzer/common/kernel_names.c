#include "kernel_names.h"

#include <glib.h>

static const struct {
    enum tl_wait_kind kind;
    const char *names;
} calls[] = {
    {TL_WAIT_FUTEX, "futex futex_time64 futex_wait futex_waitv"},
    {TL_WAIT_SEMAPHORE, "semop semtimedop semtimedop_time64"},
    {TL_WAIT_CHILD, "wait4 waitid waitpid vfork"},
    {TL_WAIT_SIGNAL, "pause sigsuspend rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64"},
    {TL_WAIT_SLEEP, "nanosleep clock_nanosleep clock_nanosleep_time64"},
    {TL_WAIT_READ, "read readv pread64 preadv preadv2 readahead recv recvfrom recvmsg recvmmsg "
                   "getdents getdents64 msgrcv mq_timedreceive"},
    {TL_WAIT_WRITE, "write writev pwrite64 pwritev pwritev2 send sendto sendmsg sendmmsg sendfile "
                    "sendfile64 splice vmsplice tee copy_file_range msgsnd mq_timedsend"},
    {TL_WAIT_SYNC, "sync syncfs fsync fdatasync msync sync_file_range sync_file_range2"},
    {TL_WAIT_FILE,
     "open openat openat2 creat close close_range lseek llseek stat lstat fstat stat64 "
     "lstat64 fstat64 newstat newlstat newfstat newfstatat fstatat64 statx statfs "
     "fstatfs access faccessat faccessat2 readlink readlinkat link linkat symlink "
     "symlinkat unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir chmod "
     "fchmod fchmodat chown fchown fchownat utimensat truncate ftruncate fallocate "
     "fadvise64 fadvise64_64 flock fcntl fcntl64 io_submit execve execveat"},
    {TL_WAIT_POLL, "poll ppoll ppoll_time64 select pselect6 pselect6_time64 epoll_wait epoll_pwait "
                   "epoll_pwait2 io_getevents io_pgetevents io_uring_enter"},
    {TL_WAIT_PEER, "accept accept4 connect"},
    {TL_WAIT_MEMORY, "page_fault mmap mmap2 mmap_pgoff munmap mremap mprotect madvise brk mlock "
                     "mlock2 mlockall mmap_lock page_fault_mmap_lock"},
};

static void *index_calls(void *unused G_GNUC_UNUSED)
{
    GHashTable *kinds = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char **names = g_strsplit(calls[i].names, " ", -1);

        for (char **name = names; *name; name++)
            g_hash_table_insert(kinds, *name, GINT_TO_POINTER(calls[i].kind));
    }
    return kinds;
}

enum tl_wait_kind tl_wait_kind_of_call(const char *name)
{
    static GOnce once = G_ONCE_INIT;

    return GPOINTER_TO_INT(g_hash_table_lookup(g_once(&once, index_calls, NULL), name));
}
