#include "decode.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flatten.h"
#include "merge.h"

#define MAX_ATTEMPTS 64
/* Each decoder is about a third as fast as the builder that they feed. */
#define MAX_DECODERS 4
/* A smaller trace takes about as long to open as to decode, so only one decoder opens it. */
#define LARGE_TRACE_BYTES (1 << 20)
#define INPUT_BYTES (256 * 1024)
#define PIPE_BYTES (1024 * 1024)
/* A damaged length makes babeltrace build an array of billions of fields. */
#define DECODER_MEMORY_BYTES ((rlim_t)1 << 30)
/* Under a lower limit, a decoder that fails is more likely short of memory than reading damage. */
#define AMPLE_MEMORY_BYTES (2 * DECODER_MEMORY_BYTES)
/* A decoder is stuck once it has used this much CPU time in one call to babeltrace. */
#define STUCK_SECONDS 4

G_STATIC_ASSERT(INPUT_BYTES > 2 * TL_MAX_DECODED_BYTES);

struct session {
    const struct tl_decode_request *request;
    GArray *fatal;      /* struct tl_stream_place */
    uint64_t delivered; /* records that the handler has had */
};

struct decoder {
    pid_t pid;
    int input;
    struct tl_merge_status *status;
    size_t status_size;
    uint32_t trace_count;
    struct tl_merge_share share;
    char *buffer;
    size_t at, filled;
    const struct tl_record *next; /* in the buffer; NULL once it has no more */
};

static void limit_memory(void)
{
    g_autofree char *status = NULL;
    const char *used = g_file_get_contents("/proc/self/status", &status, NULL, NULL)
                           ? strstr(status, "VmData:")
                           : NULL;

    if (used) {
        rlim_t bytes =
            g_ascii_strtoull(used + strlen("VmData:"), NULL, 10) * 1024 + DECODER_MEMORY_BYTES;

        setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
    }
}

/* The child is silent, leaves no core file, and keeps no handler or file of its parent. */
G_GNUC_NORETURN static void run_decoder(const struct session *session,
                                        const struct decoder *decoder, int output)
{
    int nowhere = open("/dev/null", O_WRONLY);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGINT || number == SIGQUIT ? SIG_IGN : SIG_DFL);
    limit_memory();
    prctl(PR_SET_DUMPABLE, 0);
    output = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    dup2(output, STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    tl_merge(session->request, session->fatal, decoder->share, decoder->status, STDIN_FILENO);
    _exit(0);
}

static bool start_decoder(const struct session *session, struct decoder *decoder, GError **error)
{
    int ends[2];

    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    decoder->input = ends[0];
    decoder->trace_count = session->request->traces->list->len;
    decoder->status_size = sizeof(*decoder->status) + decoder->trace_count * sizeof(bool);
    decoder->status =
        mmap(NULL, decoder->status_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    decoder->pid = decoder->status == MAP_FAILED ? -1 : fork();
    if (decoder->pid == 0)
        run_decoder(session, decoder, ends[1]);
    if (decoder->pid < 0) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "cannot start the trace decoder: %s",
                    g_strerror(errno));
        close(ends[0]);
        munmap(decoder->status, decoder->status_size);
    }
    close(ends[1]);
    return decoder->pid > 0;
}

static time_t cpu_seconds(pid_t pid)
{
    struct timespec used = {0};
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec;
}

/* Returns 0 when the decoder has ended or is stuck. */
static size_t await_bytes(const struct decoder *decoder, char *buffer, size_t room)
{
    struct pollfd input = {.fd = decoder->input, .events = POLLIN};
    uint64_t steps = UINT64_MAX;
    time_t stepped_at = 0;

    while (poll(&input, 1, 500) <= 0) {
        if (decoder->status->steps != steps) {
            steps = decoder->status->steps;
            stepped_at = cpu_seconds(decoder->pid);
        } else if (cpu_seconds(decoder->pid) - stepped_at >= STUCK_SECONDS) {
            return 0;
        }
    }

    ssize_t count = TEMP_FAILURE_RETRY(read(decoder->input, buffer, room));

    return MAX(count, 0);
}

/* Returns false if the decoder ended without having finished. */
static bool read_next(struct decoder *decoder)
{
    decoder->at += decoder->next ? decoder->next->size : 0;
    for (decoder->next = NULL; !decoder->next;) {
        const struct tl_record *record = (const struct tl_record *)(decoder->buffer + decoder->at);
        size_t left = decoder->filled - decoder->at;

        if (left >= sizeof *record &&
            (record->size < sizeof *record || record->size > TL_MAX_DECODED_BYTES))
            return false;
        if (left >= sizeof *record && record->size <= left) {
            decoder->next = record;
            continue;
        }
        memmove(decoder->buffer, record, left);
        decoder->at = 0;
        decoder->filled = left + await_bytes(decoder, decoder->buffer + left, INPUT_BYTES - left);
        if (decoder->filled == left)
            return decoder->status->finished;
    }
    return true;
}

/* The order of a single decoder. */
static bool precedes(const struct tl_record *a, const struct tl_record *b)
{
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    return a->trace != b->trace ? a->trace < b->trace : a->stream < b->stream;
}

/* Returns false if a decoder failed. */
static bool receive_records(struct session *session, struct decoder *decoders, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!read_next(&decoders[i]))
            return false;
    }
    for (uint64_t seen = 0;; seen++) {
        struct decoder *first = NULL;

        for (struct decoder *one = decoders; one < decoders + count; one++)
            first = one->next && (!first || precedes(one->next, first->next)) ? one : first;
        if (!first)
            return true;
        if (seen == session->delivered) {
            session->delivered++;
            if (!session->request->handler(first->next, session->request->context))
                return true;
        }
        if (!read_next(first))
            return false;
    }
}

/* Arranges for the next decoder to get further than this one. */
static void avoid_failure(struct session *session, const struct decoder *decoder,
                          struct tl_run *run)
{
    struct tl_stream_place place = decoder->status->place;
    bool refused = false;

    for (uint32_t i = 0; i < decoder->trace_count; i++) {
        if (decoder->status->refused[i]) {
            tl_traces_salvage(session->request->traces, i, run);
            refused = true;
        }
    }
    if (refused || place.trace >= decoder->trace_count)
        return;
    if (place.stream == TL_WHOLE_TRACE)
        tl_traces_salvage(session->request->traces, place.trace, run);
    else
        g_array_append_val(session->fatal, place);
}

static bool check_memory_limit(int resource, char option, GError **error)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= AMPLE_MEMORY_BYTES)
        return true;
    g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                "the decoder failed, probably out of memory; raise `ulimit -%c` from %ju to %ju",
                option, (uintmax_t)limit.rlim_cur / 1024, (uintmax_t)AMPLE_MEMORY_BYTES / 1024);
    return false;
}

/* Whether a decoder that failed had what it needs. babeltrace does not say why it fails. */
static bool check_resources(const struct tl_merge_status *status, GError **error)
{
    if (!check_memory_limit(RLIMIT_AS, 'v', error) || !check_memory_limit(RLIMIT_DATA, 'd', error))
        return false;
    if (status->no_plugin)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "babeltrace's CTF plugin is missing; install the babeltrace2 package");
    return !status->no_plugin;
}

static bool *find_large_traces(const struct tl_traces *traces)
{
    bool *is_large = g_new0(bool, traces->list->len + 1);

    for (guint i = 0; i < traces->list->len; i++) {
        const char *folder = tl_traces_at(traces, i)->path;
        g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
        int64_t bytes = 0;

        for (const char *name;
             files && bytes < LARGE_TRACE_BYTES && (name = g_dir_read_name(files));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            struct stat status;

            bytes += stat(path, &status) == 0 ? status.st_size : 0;
        }
        is_large[i] = bytes >= LARGE_TRACE_BYTES;
    }
    return is_large;
}

/* Returns false for an error; else `done` tells whether all records have been delivered. */
static bool attempt(struct session *session, uint32_t count, struct tl_run *run, bool *done,
                    GError **error)
{
    g_autofree char *buffers = g_malloc((size_t)count * INPUT_BYTES);
    g_autofree bool *is_large = find_large_traces(session->request->traces);
    struct decoder decoders[MAX_DECODERS];
    uint32_t started = 0;

    if (!memchr(is_large, true, session->request->traces->list->len))
        count = 1;
    for (; started < count; started++) {
        decoders[started] = (struct decoder){.share = {started, count, is_large},
                                             .buffer = buffers + (size_t)started * INPUT_BYTES};
        if (!start_decoder(session, &decoders[started], count == 1 ? error : NULL))
            break;
    }

    bool has_hope = started > 0 || count > 1;

    *done = started == count && receive_records(session, decoders, count);
    for (struct decoder *one = decoders; one < decoders + started; one++) {
        bool failed = !*done && count == 1;

        close(one->input);
        kill(one->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(one->pid, NULL, 0));
        if (failed || one->status->gave_up_stream)
            has_hope = has_hope && check_resources(one->status, error);
        if (failed && has_hope)
            avoid_failure(session, one, run);
        munmap(one->status, one->status_size);
    }
    return has_hope;
}

bool tl_decode(const struct tl_decode_request *request, struct tl_run *run, GError **error)
{
    g_autoptr(GArray) fatal = g_array_new(false, false, sizeof(struct tl_stream_place));
    struct session session = {.request = request, .fatal = fatal};
    cpu_set_t cores;
    uint32_t count = sched_getaffinity(0, sizeof cores, &cores) == 0
                         ? MIN(CPU_COUNT(&cores), MAX_DECODERS)
                         : MAX_DECODERS;
    bool done = false;

    /* After a failure, a single decoder finds out where the damage is. */
    for (int i = 0; i < MAX_ATTEMPTS && !done; i++) {
        if (!attempt(&session, i ? 1 : count, run, &done, error))
            return false;
    }
    if (!done)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "the traces are damaged in more than %d places", MAX_ATTEMPTS);
    return done;
}
