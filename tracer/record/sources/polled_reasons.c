/*
 * Names each block that lasts until a poll, by the system call that /proc shows the thread in. One
 * that may be for a lock which no wrapper sees gets its stack too.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/capture/source.h"
#include "tracer/record/perf/kernel_calls.h"
#include "tracer/record/stacks/stacks.h"
#include "tracer/record/stacks/tracer_frames.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"
#include "tracer/record/unwind/blocked_state.h"

#include <threadlane/recording.h>

#include <linux/futex.h>
#include <sys/syscall.h>

/* So that a crowd of threads that keep blocking costs the recorder a bounded share of a core. */
#define MAX_READS_PER_POLL 32
#define MAX_STACKS_PER_POLL 8
/* It reaches past the buffer that printf keeps on the stack for an unbuffered stream. */
#define STACK_BYTES (16 << 10)
/* Without perf, a library that is loaded is noticed within this time. */
#define MAPS_LIFE_NS (200 * TL_MILLISECOND_NS)
/* What the C library's locks sleep on. */
#define CONTENDED_WORD 2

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

struct polled_reasons {
    uint8_t stack[STACK_BYTES];
    int stacks_left;              /* in this poll */
    struct tl_stacks *own_stacks; /* or NULL where they are another source's */
    int64_t swept_ns;
};

/* Each of these kernel functions sleeps for nothing but the address space's lock. */
static bool sleeps_for_mmap_lock(const struct tl_task *task)
{
    static const char *const takers[] = {"vm_mmap_pgoff",
                                         "__vm_munmap",
                                         "do_mprotect_pkey",
                                         "__do_sys_brk",
                                         "madvise_lock",
                                         "__vma_start_write",
                                         "mmap_read_lock_killable",
                                         "mmap_write_lock_killable",
                                         "mmap_read_lock",
                                         "mmap_write_lock",
                                         "lock_mm_and_find_vma",
                                         NULL};
    g_autofree char *function = tl_procfs_read(task->pid, task->tid, "wchan");

    if (function)
        function[strcspn(function, ".\n")] = '\0';
    return function && g_strv_contains(takers, function);
}

static const char *name_call(const struct tl_task *task, const struct tl_blocked_state *blocked)
{
    if (blocked->call >= 0)
        return blocked->call < (int64_t)G_N_ELEMENTS(call_names) ? call_names[blocked->call] : NULL;
    /* Outside a system call, a thread blocks in a fault, or is stopped. */
    return tl_procfs_state(task->pid, task->tid) == 'D' ? "page_fault" : NULL;
}

static const char *name_block(const struct tl_task *task, const struct tl_blocked_state *blocked)
{
    const char *call = name_call(task, blocked);
    const char *locked = call ? tl_kernel_calls_mmap_lock_reason(call) : NULL;

    return locked && sleeps_for_mmap_lock(task) ? locked : call;
}

static bool is_mmap_lock(const char *reason)
{
    return g_str_has_suffix(reason, TL_MMAP_LOCK_REASON);
}

static bool awaits_mutex(const struct tl_blocked_state *blocked)
{
    return blocked->call == SYS_futex &&
           ((int)blocked->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
           (uint32_t)blocked->arguments[2] == CONTENDED_WORD;
}

/* The library's other futexes are those of conditions and the like, which the wrappers see. */
static bool may_await_hidden_lock(struct tl_capture *capture, const struct tl_task *task,
                                  const struct tl_blocked_state *blocked, const char *reason)
{
    if (is_mmap_lock(reason))
        return blocked->call != SYS_futex &&
               (blocked->call == TL_NO_SYSTEM_CALL) == g_str_has_prefix(reason, "page_fault");
    if (blocked->call != SYS_futex)
        return false;
    if (awaits_mutex(blocked))
        return true;

    const struct tl_code_region *code = tl_space_find_code(
        tl_spaces_require(capture->stacks->spaces, task->pid), blocked->instruction);

    return code && code->image && !code->image->exports && !tl_is_wrapper_code(code);
}

/* 0 if the thread moved on while its stack was copied. */
static uint32_t read_stack(struct polled_reasons *self, struct tl_capture *capture,
                           const struct tl_task *task, const struct tl_blocked_state *blocked)
{
    struct tl_snapshot snapshot =
        tl_blocked_state_snapshot(blocked, task->tid, self->stack, STACK_BYTES);
    struct tl_blocked_state later;

    self->stacks_left--;
    if (!tl_blocked_state_read(task->pid, task->tid, &later) ||
        memcmp(blocked, &later, sizeof later) != 0)
        return 0;
    return tl_stacks_capture(capture->stacks, task->pid, tl_now_ns(), &snapshot, false);
}

static void follow_maps(struct polled_reasons *self, const struct tl_task *task,
                        const struct tl_blocked_state *blocked, int64_t now_ns)
{
    if (now_ns > self->swept_ns + MAPS_LIFE_NS) {
        tl_spaces_sweep(self->own_stacks->spaces);
        self->swept_ns = now_ns;
    }

    struct tl_space *space = tl_spaces_require(self->own_stacks->spaces, task->pid);

    /* After an exec, the thread stands in code that is not known yet. */
    if (now_ns > space->read_ns + MAPS_LIFE_NS ||
        !tl_space_find_code(space, blocked->instruction)) {
        tl_space_read_maps(space, task->tid);
        space->read_ns = now_ns;
    }
}

static void look_at(struct polled_reasons *self, struct tl_capture *capture, struct tl_task *task)
{
    struct tl_blocked_state blocked;

    task->looked_at = true;
    if (!tl_blocked_state_read(task->pid, task->tid, &blocked))
        return;

    struct tl_place place = {TL_STREAM_POLLED, tl_now_ns()};
    const char *reason = task->reason ?: name_block(task, &blocked);
    uint32_t stack = 0;

    task->awaits_lock = awaits_mutex(&blocked);
    if (task->awaits_lock && !task->lock_seen_ns)
        task->lock_seen_ns = place.time_ns;
    if (reason && self->own_stacks)
        follow_maps(self, task, &blocked, place.time_ns);
    /* With neither perf nor the wrappers, nothing else shows where any thread stands. */
    if (reason && capture->stacks &&
        ((self->own_stacks && (!capture->has_wrappers || capture->executable.obstacle)) ||
         may_await_hidden_lock(capture, task, &blocked, reason))) {
        task->looked_at = self->stacks_left > 0;
        stack = task->looked_at ? read_stack(self, capture, task, &blocked) : 0;
    }
    if (reason && (stack || !task->reason))
        tl_roster_place_block(capture->roster, place, task, reason, stack);
}

static bool wanted(const struct tl_capture *capture G_GNUC_UNUSED)
{
    return tl_procfs_is_ours();
}

/* Without perf, no other source unwinds stacks or tells of mappings. */
static void begin(void *state, struct tl_capture *capture)
{
    struct polled_reasons *self = state;

    if (capture->scheduler != TL_SOURCE_NONE || capture->stacks || capture->options->no_sample)
        return;
    self->own_stacks = capture->stacks = tl_stacks_create(capture->ctf, capture->binary_fds);
}

static void clear(void *state)
{
    tl_stacks_destroy(((struct polled_reasons *)state)->own_stacks);
}

static bool is_worth_a_look(const struct polled_reasons *self, const struct tl_capture *capture,
                            const struct tl_task *task)
{
    if (!task->blocked || task->looked_at || task->paused)
        return false;
    /* Only this source can name a block that began before the recorder attached. */
    if (!task->reason)
        return !capture->names_blocks || capture->options->pid;
    return self->stacks_left > 0 &&
           (g_str_equal(task->reason, "futex") || is_mmap_lock(task->reason));
}

/* These are all that the trigger learns of locks that neither wrappers nor tracepoints see. */
static void tell_lock_waits(struct tl_capture *capture, int64_t now_ns)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, capture->roster->by_tid);
    for (struct tl_task *task; g_hash_table_iter_next(&each, NULL, (void **)&task);) {
        struct tl_stall stall = {task->lock_seen_ns, now_ns, task->awaits_lock};

        if (stall.begin_ns && !task->paused)
            g_array_append_val(capture->stalls, stall);
        task->lock_seen_ns = stall.goes_on ? stall.begin_ns : 0;
    }
}

static void poll_reasons(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct polled_reasons *self = state;
    GHashTableIter each;
    struct tl_task *task;
    int reads = 0;

    if (capture->options->stall_ns)
        tell_lock_waits(capture, now_ns);
    self->stacks_left = capture->stacks ? MAX_STACKS_PER_POLL : 0;
    g_hash_table_iter_init(&each, capture->roster->by_tid);
    while (reads < MAX_READS_PER_POLL && g_hash_table_iter_next(&each, NULL, (void **)&task)) {
        if (is_worth_a_look(self, capture, task)) {
            look_at(self, capture, task);
            reads++;
        }
    }
}

const struct tl_source tl_polled_reasons_source = {sizeof(struct polled_reasons), .wanted = wanted,
                                                   .begin = begin, .poll = poll_reasons,
                                                   .clear = clear};
