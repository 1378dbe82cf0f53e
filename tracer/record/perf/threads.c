#include "threads.h"

#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>

enum {
    /* A process that keeps making threads never comes to rest, but its makers are covered early. */
    MOST_ROUNDS = 4,
    /* A new thread inherits a moment before it is listed. */
    ROUND_PAUSE_US = 2000,
};

/* One request on one core. */
struct channel {
    struct tl_ring *ring;
    struct tl_perf_request request;
    GHashTable *opened; /* the tids that have an event of their own */
    GHashTable *heard;  /* by tid: the id of the event that reports it */
};

struct tl_perf_threads {
    pid_t pid;
    GPtrArray *channels;
    GHashTable *channels_by_event_id;
};

static void destroy_channel(void *pointer)
{
    struct channel *channel = pointer;

    g_free((char *)channel->request.filter);
    g_hash_table_unref(channel->opened);
    g_hash_table_unref(channel->heard);
    g_free(channel);
}

struct tl_perf_threads *tl_perf_threads_create(pid_t pid)
{
    struct tl_perf_threads *threads = g_new(struct tl_perf_threads, 1);

    *threads = (struct tl_perf_threads){pid, g_ptr_array_new_with_free_func(destroy_channel),
                                        g_hash_table_new(NULL, NULL)};
    return threads;
}

void tl_perf_threads_destroy(struct tl_perf_threads *threads)
{
    if (!threads)
        return;
    g_ptr_array_unref(threads->channels);
    g_hash_table_unref(threads->channels_by_event_id);
    g_free(threads);
}

/* Returns how many threads were new to the channel, or -1. */
static int open_on(struct tl_perf_threads *threads, struct channel *channel, const GArray *tids)
{
    const GArray *fds = channel->ring->fds;
    int count = 0;

    for (unsigned i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        uint64_t id;

        if (!g_hash_table_add(channel->opened, GINT_TO_POINTER(tid)))
            continue;
        count++;
        if (tl_ring_add_event(channel->ring, &channel->request, tid) &&
            ioctl(g_array_index(fds, int, fds->len - 1), PERF_EVENT_IOC_ID, &id) == 0)
            g_hash_table_insert(threads->channels_by_event_id, GSIZE_TO_POINTER(id), channel);
        else if (errno != ESRCH && !(errno == EACCES && !tl_procfs_is_alive(threads->pid, tid)))
            return -1;
    }
    return count;
}

bool tl_perf_threads_add(struct tl_perf_threads *threads, struct tl_ring *ring,
                         const struct tl_perf_request *request)
{
    g_autoptr(GArray) tids = tl_procfs_list_threads(threads->pid);
    struct channel *channel = g_new(struct channel, 1);

    *channel = (struct channel){ring, *request, g_hash_table_new(NULL, NULL),
                                g_hash_table_new(NULL, NULL)};
    channel->request.filter = g_strdup(request->filter);
    ring->has_event_ids = true;

    bool opened = open_on(threads, channel, tids) >= 0;
    int cause = opened ? ESRCH : errno;

    /* The caller drops a ring that got no event. */
    if (ring->fds->len)
        g_ptr_array_add(threads->channels, channel);
    else
        destroy_channel(channel);
    errno = cause;
    return opened && ring->fds->len;
}

bool tl_perf_threads_catch_up(struct tl_perf_threads *threads)
{
    bool found = true;

    for (int round = 0; found && round < MOST_ROUNDS; round++) {
        g_usleep(ROUND_PAUSE_US);

        g_autoptr(GArray) tids = tl_procfs_list_threads(threads->pid);

        found = false;
        for (unsigned i = 0; i < threads->channels->len; i++) {
            int count = open_on(threads, threads->channels->pdata[i], tids);

            if (count < 0)
                return false;
            found |= count > 0;
        }
    }
    return true;
}

bool tl_perf_threads_is_echo(struct tl_perf_threads *threads, const struct tl_ring *ring)
{
    void *id = GSIZE_TO_POINTER(ring->next_event_id), *tid = GINT_TO_POINTER(ring->next.tid);
    struct channel *channel = g_hash_table_lookup(threads->channels_by_event_id, id);

    if (!channel)
        return false;

    void *first = g_hash_table_lookup(channel->heard, tid);

    if (!first)
        g_hash_table_insert(channel->heard, tid, id);
    else if (first != id)
        return true;
    if (ring->next.type != PERF_RECORD_FORK)
        return false;

    /* The id may be that of an earlier thread, which had other events. */
    const struct tl_perf_fork *fork = (const void *)ring->next.body;

    for (unsigned i = 0; i < threads->channels->len; i++) {
        const struct channel *each = threads->channels->pdata[i];

        g_hash_table_remove(each->heard, GINT_TO_POINTER(fork->tid));
    }
    return false;
}
