/* Names each block that lasts until a poll, by the system call that /proc shows the thread in. */
#include "tracer/record/clock.h"
#include "tracer/record/procfs.h"
#include "tracer/record/roster.h"
#include "tracer/record/source.h"

#include <sys/syscall.h>

/* So that a crowd of threads that keep blocking costs the recorder a bounded share of a core. */
#define MAX_READS_PER_POLL 32

/* The calls that can block for long. Those under a condition are absent from some machines. */
#define CALL(name) [SYS_##name] = #name
// clang-format off
static const char *const call_names[] = {
    CALL(futex), CALL(nanosleep), CALL(clock_nanosleep), CALL(restart_syscall),
    CALL(read), CALL(readv), CALL(pread64), CALL(preadv), CALL(preadv2), CALL(readahead),
    CALL(write), CALL(writev), CALL(pwrite64), CALL(pwritev), CALL(pwritev2),
    CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg), CALL(sendto), CALL(sendmsg), CALL(sendmmsg),
    CALL(sendfile), CALL(splice), CALL(vmsplice), CALL(tee), CALL(copy_file_range),
    CALL(fsync), CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(msync), CALL(fallocate),
    CALL(openat), CALL(close), CALL(ftruncate), CALL(unlinkat), CALL(mkdirat), CALL(renameat2),
    CALL(statx), CALL(getdents64), CALL(flock), CALL(fcntl), CALL(ioctl), CALL(getrandom),
    CALL(ppoll), CALL(pselect6), CALL(epoll_pwait), CALL(io_getevents), CALL(io_pgetevents),
    CALL(io_submit), CALL(io_destroy), CALL(io_uring_enter), CALL(accept4), CALL(connect),
    CALL(wait4), CALL(waitid), CALL(clone), CALL(clone3), CALL(execve), CALL(exit),
    CALL(exit_group), CALL(rt_sigtimedwait), CALL(rt_sigsuspend), CALL(semtimedop), CALL(semop),
    CALL(msgrcv), CALL(msgsnd), CALL(mq_timedreceive), CALL(mq_timedsend), CALL(membarrier),
    CALL(munmap), CALL(mremap), CALL(mprotect), CALL(madvise), CALL(brk), CALL(mlock),
    CALL(sched_setaffinity),
#ifdef __LP64__
    CALL(mmap), CALL(newfstatat), CALL(accept), CALL(sync_file_range),
#endif
#ifdef __x86_64__
    CALL(open), CALL(poll), CALL(select), CALL(epoll_wait), CALL(pause), CALL(vfork),
    CALL(unlink), CALL(rename), CALL(mkdir), CALL(rmdir),
#endif
#ifdef SYS_futex_waitv
    CALL(futex_waitv), CALL(epoll_pwait2),
#endif
};
// clang-format on

static const char *read_reason(const struct tl_task *task)
{
    g_autofree char *text = tl_procfs_read(task->pid, task->tid, "syscall");
    char *end = text;
    int64_t number = text ? g_ascii_strtoll(text, &end, 10) : 0;

    if (end == text)
        return NULL; /* it is running again, or gone */
    if (number >= 0)
        return number < (int64_t)G_N_ELEMENTS(call_names) ? call_names[number] : NULL;
    /* Outside a system call, a thread blocks in a fault, or is stopped. */
    return tl_procfs_state(task->pid, task->tid) == 'D' ? "page_fault" : NULL;
}

/* Only this can name a block that began before the recorder attached. */
static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler != TL_SOURCE_NONE &&
           (!capture->names_blocks || capture->options->pid) && tl_procfs_is_ours();
}

static void poll_reasons(void *state G_GNUC_UNUSED, struct tl_capture *capture,
                         int64_t now_ns G_GNUC_UNUSED)
{
    GHashTableIter each;
    struct tl_task *task;
    int reads = 0;

    g_hash_table_iter_init(&each, capture->roster->by_tid);
    while (reads < MAX_READS_PER_POLL && g_hash_table_iter_next(&each, NULL, (void **)&task)) {
        if (!task->blocked || task->block_named || task->paused)
            continue;

        const char *reason = read_reason(task);

        reads++;
        task->block_named = true;
        if (reason)
            tl_roster_name_block(capture->roster, (struct tl_place){TL_STREAM_POLLED, tl_now_ns()},
                                 task, reason);
    }
}

const struct tl_source tl_polled_reasons_source = {.wanted = wanted, .poll = poll_reasons};
