#include "lttng.h"

#include "lttng_choice.h"
#include "lttng_threads.h"
#include "queue.h"
#include "tracer/preload/base/modules.h"

#include <threadlane/recording.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/un.h>
#include <unistd.h>

/* The loading thread counts as one. */
#define MAX_LISTENERS 4
#define MAX_LIBRARIES 8
/* How long the program may be held up while LTTng gets out of its way. */
#define PATIENCE_NS 500000000
#define NAP_NS 50000
#define SECOND_NS UINT64_C(1000000000)

struct listener {
    pthread_t thread;
    _Atomic int32_t tid;
    void *(*routine)(void *);
    void *argument;
    jmp_buf end;
};

static _Atomic bool has_tried_loading;
static const struct tl_provider *_Atomic writer;
static struct listener listeners[MAX_LISTENERS];
static _Atomic unsigned listener_count;
static __thread struct listener *own_listener;
static struct tl_code_range libraries[MAX_LIBRARIES];
static _Atomic unsigned library_count;

static struct {
    _Atomic bool is_decided; /* set by the loading thread as it goes ahead, or else by its waiter */
    sem_t end;
    const struct tl_provider *writer;
} loading;

static uintptr_t no_bytes(uintptr_t size)
{
    (void)size;
    return 0;
}

/*
 * LTTng's destructors wait for locks and threads that a forked child does not have, close
 * descriptors that may be the program's by then, and pull the buffers from under threads that still
 * run. The daemon collects an ended process's buffers without their help.
 */
static void adopt_libraries(void *provider)
{
    struct link_map *first = NULL;
    dlinfo(provider, RTLD_DI_LINKMAP, &first);
    for (struct link_map *module = first; module; module = module->l_next) {
        if (library_count == MAX_LIBRARIES ||
            (module != first && !strstr(module->l_name, "/liblttng-ust")))
            continue;
        libraries[library_count] = tl_modules_find_range(module->l_ld);
        library_count++;
        for (const ElfW(Dyn) *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_FINI_ARRAYSZ)
                tl_modules_substitute(
                    (struct tl_code_range){(uintptr_t)&entry->d_un, (uintptr_t)(entry + 1)},
                    no_bytes);
    }
}

static const struct tl_provider *open_provider(void)
{
    const char *own_path = tl_modules_own_path();
    const char *slash = strrchr(own_path, '/');
    size_t folder_length = slash ? slash + 1 - own_path : 0;
    char path[folder_length + sizeof TL_PROVIDER_LIBRARY];
    memcpy(mempcpy(path, own_path, folder_length), TL_PROVIDER_LIBRARY, sizeof TL_PROVIDER_LIBRARY);

    void *provider = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (provider)
        adopt_libraries(provider);
    const struct tl_provider *exported = provider ? dlsym(provider, "tl_provider") : NULL;
    dlerror();
    return exported;
}

/*
 * Gives the calling thread, and those that it starts, an empty table of descriptors. It is grown
 * now, which also tests the limit, because growing a shared table takes milliseconds.
 */
static bool take_own_descriptors(void)
{
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    int root = open("/", O_PATH);
    return close(fcntl(root, F_DUPFD, tl_process.shared->lttng_descriptor_count)) == 0;
}

/* LTTng's constructors use its descriptors, so they cannot run in a thread of the program. */
static void *load_apart(void *unused)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    /* This waits for the loader's lock. */
    dladdr(&loading, &(Dl_info){0});
    if (!atomic_exchange(&loading.is_decided, true) && take_own_descriptors())
        loading.writer = open_provider();
    sem_post(&loading.end);
    return unused;
}

/* Gives up on a thread that does not get going: the caller may hold the lock that it waits for. */
static const struct tl_provider *await_loading(void)
{
    pthread_t thread;
    sem_init(&loading.end, 0, 0);
    if (pthread_create(&thread, NULL, load_apart, NULL) != 0)
        return NULL;
    uint64_t deadline_ns = tl_now_ns() + PATIENCE_NS;
    struct timespec deadline = {(time_t)(deadline_ns / SECOND_NS), (long)(deadline_ns % SECOND_NS)};
    if (TEMP_FAILURE_RETRY(sem_clockwait(&loading.end, CLOCK_MONOTONIC, &deadline)) != 0 &&
        atomic_exchange(&loading.is_decided, true))
        TEMP_FAILURE_RETRY(sem_wait(&loading.end));
    return loading.writer;
}

/* Whether the whole program stands still while this thread does. */
static bool is_all_of_the_program(void)
{
    return __libc_single_threaded && tl_process.life == 1 && tl_process.shared->image_count == 1 &&
           getppid() == tl_process.shared->recorder_pid;
}

static void load(void)
{
    bool is_startup = is_all_of_the_program();
    struct tl_wait_record delay = {
        .tid = tl_self.tid, .begin_ns = tl_now_ns(), .kind = TL_WAIT_TRACER};
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* A handler's calls would be taken for LTTng's. */
    sigset_t all_signals, program_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &program_mask);
    tl_self.is_tracer = true;

    const struct tl_provider *loaded = await_loading();
    delay.end_ns = tl_now_ns();
    if (is_startup) {
        tl_process.shared->startup_begin_ns = delay.begin_ns;
        tl_process.shared->startup_end_ns = delay.end_ns;
    }
    /* Once LTTng has given up on the daemon, it may turn tracepoints on before their buffers. */
    if (delay.end_ns - delay.begin_ns >= TL_REGISTER_TIMEOUT_MS * (SECOND_NS / 1000))
        tl_process.shared->lttng_processes_left = 0;
    else
        writer = loaded;
    tl_self.may_use_lttng = tl_self.has_joined_lttng = true;
    bool is_heard = tl_lttng_write(TL_RECORD_wait, &delay);

    tl_self.is_tracer = false;
    if (!is_heard) {
        if (loaded)
            tl_lttng_leave();
        tl_queue_record(TL_RECORD_wait, &delay);
    }
    pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

void tl_lttng_load_at_start(void)
{
    if (!atomic_exchange(&has_tried_loading, true) && tl_lttng_is_harmless() &&
        tl_lttng_reserve_descriptors())
        load();
}

void tl_lttng_load_for_thread(void)
{
    if (!has_tried_loading && tl_lttng_find_safe_root() &&
        !atomic_exchange(&has_tried_loading, true) && tl_lttng_is_harmless() &&
        tl_lttng_pass_rate_limit() && tl_lttng_reserve_descriptors())
        load();
}

bool tl_lttng_may_connect(const struct sockaddr_un *peer)
{
    const char *home = tl_process.shared->lttng_home;
    return strncmp(peer->sun_path, home, strnlen(home, sizeof peer->sun_path)) == 0;
}

bool tl_lttng_is_loaded(void)
{
    return writer != NULL;
}

__attribute__((noinline)) static void end_join(void)
{
    struct tl_wait_record delay;
    if (tl_lttng_end_join(&delay) && !tl_lttng_write(TL_RECORD_wait, &delay))
        tl_queue_record(TL_RECORD_wait, &delay);
}

bool tl_lttng_write(enum tl_record_type type, const void *record)
{
    /* Even a thread that LTTng knows may allocate in it, when more libraries have been loaded. */
    if (!tl_self.may_use_lttng || !writer ||
        tl_modules_is_allocator(tl_caller_address(tl_self.caller)))
        return false;
    bool is_joining = !tl_self.has_joined_lttng;
    if (TL_UNLIKELY(is_joining) && !tl_lttng_begin_join(loading.writer, type))
        return false;
    atomic_store_explicit(&tl_self.slot->is_in_tracepoint, true, memory_order_relaxed);
    const struct tl_provider *provider = writer;
    bool is_written = provider && provider->write(type, record);
    atomic_store_explicit(&tl_self.slot->is_in_tracepoint, false, memory_order_release);
    if (is_joining)
        end_join();
    return is_written;
}

void tl_lttng_end_thread(void)
{
    tl_self.may_use_lttng = false;
    if (!tl_self.has_joined_lttng || tl_self.is_busy || !writer)
        return;
    tl_self.has_joined_lttng = false;
    tl_set_busy(true);
    tl_lttng_hand_on(loading.writer);
    tl_set_busy(false);
}

/* Returns false once the deadline has passed. */
static bool nap(uint64_t deadline_ns)
{
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return tl_now_ns() < deadline_ns;
}

void tl_lttng_stop_writing(void)
{
    if (!atomic_exchange(&writer, NULL))
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t deadline_ns = tl_now_ns() + PATIENCE_NS;
    for (struct tl_thread_slot *slot = NULL; (slot = tl_thread_next_slot(slot));)
        while (slot != tl_self.slot && slot->is_in_tracepoint && nap(deadline_ns))
            continue;
    pthread_setcancelstate(cancel_state, NULL);
}

static void end_listeners(void)
{
    uint64_t deadline_ns = tl_now_ns() + PATIENCE_NS;
    unsigned count = atomic_exchange(&listener_count, 0);
    for (unsigned i = 0; i < count; i++) {
        struct listener *listener = &listeners[i];
        if (listener->thread)
            pthread_cancel(listener->thread);
        /* A join would return before the kernel has stopped counting the thread. */
        while ((listener->tid == 0 || tgkill(tl_process.own_pid, listener->tid, 0) == 0) &&
               nap(deadline_ns))
            continue;
    }
}

void tl_lttng_leave(void)
{
    if (tl_self.is_tracer || !tl_process.shared || !tl_process_is_own())
        return;
    has_tried_loading = true;
    int saved_errno = errno, cancel_state;
    bool was_busy = tl_self.is_busy;
    tl_set_busy(true);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    tl_lttng_stop_writing();
    end_listeners();

    pthread_setcancelstate(cancel_state, NULL);
    tl_set_busy(was_busy);
    errno = saved_errno;
}

void tl_lttng_forget_in_child(void)
{
    has_tried_loading = true;
    writer = NULL;
    listener_count = 0;
}

bool tl_lttng_contains(uintptr_t address)
{
    for (unsigned i = 0; i < library_count; i++)
        if (tl_range_contains(libraries[i], address))
            return true;
    return false;
}

bool tl_lttng_has_stack_in(struct tl_code_range range)
{
    /* glibc keeps what a pthread_t points to at the top of the thread's stack. */
    for (unsigned i = 0; i < MAX_LISTENERS; i++)
        if (tl_range_contains(range, listeners[i].thread))
            return true;
    return false;
}

static void *run_listener(void *data)
{
    own_listener = data;
    tl_self.is_busy = true;
    tl_self.is_tracer = true;
    own_listener->tid = gettid();
    tl_queue_record(TL_RECORD_thread, &(struct tl_thread_record){.tid = own_listener->tid,
                                                                 .pid = tl_process.pid,
                                                                 .begin_ns = tl_now_ns(),
                                                                 .tracer = true});
    if (setjmp(own_listener->end) == 0)
        own_listener->routine(own_listener->argument);
    return NULL;
}

int tl_lttng_create_listener(tl_thread_creator *create, pthread_t *thread, void *(*routine)(void *),
                             void *argument)
{
    if (listener_count == MAX_LISTENERS)
        return EAGAIN;
    /* Counted first, because the new thread may start the next. */
    struct listener *listener = &listeners[listener_count++];
    listener->routine = routine;
    listener->argument = argument;
    /* Joinable and never joined, so that its pthread_t stays valid after it has ended. */
    int error = create(thread, NULL, run_listener, listener);
    if (error == 0)
        listener->thread = *thread;
    else
        listener_count--;
    return error;
}

void tl_lttng_end_idle_listener(void)
{
    if (!own_listener)
        return;
    /* LTTng turns cancellation off for as long as it holds one of its locks. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (cancel_state == PTHREAD_CANCEL_ENABLE)
        longjmp(own_listener->end, 1);
}
