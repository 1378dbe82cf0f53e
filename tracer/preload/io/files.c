#include "files.h"

#include "file_names.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/retries.h"
#include "tracer/preload/tracking/sites.h"

/* Descriptors that differ by a multiple of this take turns in the cache. */
#define CACHE_SIZE 16384

/* A call that returns sooner did not block. The limit is higher for a disk. */
#define QUICK_FILE_CALL_NS 20000
#define QUICK_CALL_NS 3000

/* An object's address shifted up, over the descriptor's number divided by the cache's size. */
static _Atomic uint64_t cache[CACHE_SIZE];
static _Atomic unsigned cache_extent;
#define ROUND_BITS 16

__attribute__((noinline)) static struct tl_watched_object *describe(int fd)
{
    char name[TL_MAX_TEXT_BYTES];
    enum tl_object_kind kind = tl_process_is_own() ? tl_file_describe(fd, name) : TL_OBJECT_UNKNOWN;
    struct tl_watched_object *file =
        kind == TL_OBJECT_UNKNOWN ? NULL : tl_object_find_named(name, kind, fd);
    unsigned index = fd % CACHE_SIZE, extent = cache_extent;
    while (extent <= index && !atomic_compare_exchange_weak(&cache_extent, &extent, index + 1))
        continue;
    cache[index] = (uint64_t)(uintptr_t)file << ROUND_BITS | (uint16_t)(fd / CACHE_SIZE);
    return file;
}

static struct tl_watched_object *peek(int fd)
{
    uint64_t entry = cache[(unsigned)fd % CACHE_SIZE];
    struct tl_watched_object *file = (struct tl_watched_object *)(uintptr_t)(entry >> ROUND_BITS);
    return file && (uint16_t)entry == (unsigned)fd / CACHE_SIZE && tl_object_is_defined(file)
               ? file
               : NULL;
}

bool tl_file_is_known(int fd)
{
    return peek(fd) != NULL;
}

struct tl_watched_object *tl_file_find(int fd)
{
    struct tl_watched_object *file = peek(fd);
    return file || fd < 0 ? file : describe(fd);
}

void tl_files_forget(unsigned first_fd, unsigned last_fd)
{
    /* LTTng's threads have their own table of descriptors. */
    if (tl_self.is_tracer)
        return;
    tl_requests_forget(first_fd, last_fd);
    unsigned extent = cache_extent;
    for (unsigned index = first_fd % CACHE_SIZE;
         index < extent && index - first_fd % CACHE_SIZE <= last_fd - first_fd; index++)
        atomic_store_explicit(&cache[index], 0, memory_order_relaxed);
}

static void begin_for_requests(struct tl_io_call *io, int fd)
{
    enum tl_wait_kind kind = io->wait.kind;
    io->accepts = kind == TL_WAIT_PEER && io->file;
    if (kind == TL_WAIT_POLL || io->accepts)
        tl_requests_poll();
    if ((kind == TL_WAIT_READ || kind == TL_WAIT_WRITE) && io->file &&
        io->file->kind == TL_OBJECT_SOCKET)
        io->connection = tl_requests_find(fd);
    if (io->connection && kind == TL_WAIT_READ)
        tl_requests_begin_read(&io->reception);
    else if (io->connection)
        tl_requests_begin_write(io->connection, io->wait.begin_ns);
}

static void end_for_requests(const struct tl_io_call *io, ssize_t result, uint64_t end_ns)
{
    if (io->accepts && result >= 0)
        tl_requests_accept((int)result, tl_object_id(io->file));
    else if (io->connection && io->wait.kind == TL_WAIT_READ)
        tl_requests_end_read(io->connection, &io->reception, io->wait.begin_ns, end_ns);
    else if (io->connection)
        tl_requests_end_write(io->connection, result);
}

struct tl_io_call tl_io_begin(struct tl_caller caller, enum tl_wait_kind kind, int fd)
{
    struct tl_io_call io = {0};
    if (!tl_enter(caller))
        return io;
    io.file = tl_file_find(fd);
    io.wait = tl_wait_open(kind, io.file, 0);
    if (io.wait.begin_ns != 0)
        begin_for_requests(&io, fd);
    tl_leave();
    return io;
}

bool tl_io_is_slow(const struct tl_io_call *io)
{
    return io->wait.begin_ns != 0 && tl_now_ns() - io->wait.begin_ns >= QUICK_FILE_CALL_NS;
}

void tl_io_name(struct tl_caller caller, struct tl_io_call *io, int fd)
{
    tl_files_forget(fd, fd);
    if (io->wait.begin_ns == 0 || !tl_enter(caller))
        return;
    io->end_ns = tl_now_ns();
    io->file = tl_file_find(fd);
    io->wait.origin.object = tl_object_id(io->file);
    tl_leave();
}

static void tally(const struct tl_io_call *io, uint64_t time_ns)
{
    tl_wait_drop(&io->wait);
    struct tl_call_site *site = io->file ? tl_site_of_file(io->file, io->wait.kind) : NULL;
    if (site) {
        site->tally->count++;
        site->tally->bytes += io->wait.value;
        site->tally->time_ns += time_ns;
    }
}

void tl_io_end(struct tl_caller caller, struct tl_io_call *io, ssize_t result)
{
    struct tl_open_wait *wait = &io->wait;
    if (wait->begin_ns == 0 || !tl_enter(caller))
        return;
    uint64_t end_ns = io->end_ns ? io->end_ns : tl_now_ns();
    bool moves_bytes = wait->kind == TL_WAIT_READ || wait->kind == TL_WAIT_WRITE;
    wait->value = moves_bytes && result > 0 ? result : 0;
    bool is_on_disk = io->file ? io->file->kind == TL_OBJECT_FILE : wait->kind == TL_WAIT_FILE;
    /* Either it refused to block, or a socket's own timeout ran out. */
    bool was_refused = result < 0 && tl_self.saved_errno == EAGAIN;
    uint64_t time_ns = end_ns - wait->begin_ns;

    /* A poll achieves nothing by itself, whatever it says is ready. */
    bool is_in_vain = wait->kind == TL_WAIT_POLL ||
                      (wait->kind == TL_WAIT_READ ? result <= 0 : result < 0 && !is_on_disk);

    end_for_requests(io, result, end_ns);
    /* Sending takes that long on a core, and an event for each answer would swell a recording. */
    bool is_answer = io->connection && wait->kind == TL_WAIT_WRITE;

    if (!is_in_vain)
        tl_retries_end();
    if (time_ns < (is_on_disk || was_refused || is_answer ? QUICK_FILE_CALL_NS : QUICK_CALL_NS)) {
        tally(io, time_ns);
        if (is_in_vain)
            tl_retry_note(TL_WAIT_RETRY, wait->begin_ns, end_ns);
    } else {
        bool has_timed_out = was_refused || (wait->kind == TL_WAIT_POLL && result == 0);
        tl_wait_close_at(wait,
                         has_timed_out ? TL_OUTCOME_TIMEOUT
                         : result < 0  ? TL_OUTCOME_FAILED
                                       : TL_OUTCOME_DONE,
                         end_ns);
        tl_emit_deferred_unless_locked();
    }
    tl_leave();
}
