#include "process_life.h"

#include "thread_life.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/real.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/output/lttng.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum process_state {
    RECORDED,
    NOT_YET,
    NEVER,
};

static int segment;
static char *segment_variable;
static _Atomic bool is_left_out;
static bool is_launched_program;

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static bool attach(void)
{
    char *text = secure_getenv(TL_SHARED_VARIABLE);
    struct rlimit address_space = {0};
    getrlimit(RLIMIT_AS, &address_space);
    if (!text || address_space.rlim_cur < TL_MIN_ADDRESS_SPACE_BYTES)
        return false;
    segment_variable = text;
    segment = (int)strtol(text, &text, 10);
    struct shmid_ds status;
    if (*text != ':' || shmctl(segment, IPC_STAT, &status) != 0 ||
        status.shm_segsz != sizeof(struct tl_layout))
        return false;
    struct tl_layout *shared = shmat(segment, NULL, 0);
    if ((intptr_t)shared == -1)
        return false;

    struct tl_process_gate *gate = tl_arena_map(sizeof *gate);
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    if (shared->cookie != strtoull(text + 1, NULL, 10) || shared->is_stopped || !gate ||
        !tl_programs_include(&shared->programs, name) ||
        madvise(gate, sizeof *gate, MADV_WIPEONFORK) != 0) {
        shmdt(shared);
        return false;
    }
    madvise(shared, sizeof *shared, MADV_DONTDUMP);
    gate->is_claimed = true;
    tl_process.gate = gate;
    tl_process.shared = shared;
    is_launched_program = shared->image_count++ == 0;
    return true;
}

static bool is_in_nested_namespace(void)
{
    struct stat status;
    if (tl_process.shared->pid_namespace_inode && stat("/proc/self/ns/pid", &status) == 0)
        return status.st_ino != tl_process.shared->pid_namespace_inode;
    return kill(tl_process.shared->recorder_pid, 0) != 0 && errno == ESRCH;
}

static bool begin_life(void)
{
    if (++tl_process.life > 1) {
        tl_thread_forget_slots();
        tl_lttng_forget_in_child();
    }
    tl_process.own_pid = getpid();
    tl_process.is_in_nested_namespace = is_in_nested_namespace();
    tl_process.pid = tl_process_find_pid();
    if (tl_process.pid == 0) {
        tl_process_count_shortfall(TL_SHORT_OF_THREAD_IDS);
        return false;
    }
    TL_EMIT(process, .pid = tl_process.pid);
    tl_process.begin_ns = tl_now_ns();
    return true;
}

/* Joins the recording, if this image or this forked child has not done so yet. */
static enum process_state start_process(void)
{
    if (is_left_out)
        return NEVER;
    if (tl_process.gate->epoch != 0)
        return RECORDED;
    /* An allocator can take its first lock before libc has set up the environment. */
    if ((!tl_process.shared && !environ) || atomic_exchange(&tl_process.gate->is_claimed, true))
        return NOT_YET;

    if (!tl_process.shared) {
        tl_real_resolve_all();
        is_left_out = !attach() || !tl_thread_set_up();
        if (!is_left_out)
            tl_modules_set_up();
    }
    if (is_left_out || !begin_life()) {
        is_left_out = true;
        return NEVER;
    }
    tl_process_advance_epoch();
    return RECORDED;
}

bool tl_thread_catch_up(void)
{
    enum process_state state = start_process();
    if (state == RECORDED && tl_thread_enter_epoch(tl_process.gate->epoch))
        return true;
    /* From here on, nothing would end these. */
    if (state == NEVER && tl_self.slot && tl_self.life == tl_process.life &&
        tl_process.gate->epoch != 0) {
        tl_self.slot->wait_begin_ns = 0;
        tl_self.slot->held_count = 0;
    }
    errno = tl_self.saved_errno;
    tl_set_busy(state != NOT_YET);
    return false;
}

void tl_process_share_with(uint32_t uid)
{
    int saved_errno = errno;
    struct shmid_ds status;
    if (tl_process.shared && !tl_process.is_sandboxed && uid != 0 && uid != (uid_t)-1 &&
        shmctl(segment, IPC_STAT, &status) == 0 && status.shm_segsz == sizeof(struct tl_layout)) {
        status.shm_perm.uid = uid;
        shmctl(segment, IPC_SET, &status);
    }
    errno = saved_errno;
}

void tl_process_leave_for_sandbox(void)
{
    if (!tl_process.shared || is_left_out || !tl_process_is_own())
        return;
    tl_lttng_leave();
    is_left_out = tl_process.is_sandboxed = true;
    /* For system() and popen(), which start their shell out of the wrappers' sight. */
    *segment_variable = '\0';
    tl_process_count_shortfall(TL_SHORT_OF_SYSTEM_CALLS);
    tl_process_advance_epoch();
}

void tl_process_end(void)
{
    if (!tl_process.shared || is_left_out || !tl_process_is_own())
        return;
    /* For good: whatever this thread still calls is no longer recorded. */
    tl_self.is_busy = true;
    tl_lttng_stop_writing();
    for (struct tl_thread_slot *slot = NULL; (slot = tl_thread_next_slot(slot));)
        tl_thread_record_end(slot);
}

static void end_at_exit(void *unused)
{
    (void)unused;
    tl_process_end();
}

/* A child would also catch up at its first wrapped call, but that might be in a vfork() child. */
static void start_in_child(void)
{
    if (tl_enter(TL_CALLER))
        tl_leave();
}

/* Before the constructors in wrappers/, which look at whether this process is recorded. */
__attribute__((constructor(101))) static void start_at_load(void)
{
    if (!tl_enter(TL_CALLER))
        return;
    /* Tied to no library and registered this early, it runs after all destructors. */
    __cxa_atexit(end_at_exit, NULL, NULL);
    pthread_atfork(NULL, NULL, start_in_child);
    if (is_launched_program || tl_process.shared->load_everywhere)
        tl_lttng_load_at_start();
    tl_leave();
}
