/* I/O that the whole program stands still for, one operation at a time. */
#include "diagnosis.h"

#include <threadlane/analyzer/io.h>

#include "analyzer/common/activity.h"
#include "analyzer/waits/pipes.h"
#include "remedy.h"

#define LEAST_OPERATIONS 4
/* With more in flight on average, the program is already doing what the advice would say. */
#define MOST_IN_FLIGHT 1.5
/* Every program that reads its input waits a little for it. */
#define LEAST_SHARE 0.15
/* Calls that hardly ever block are computation. */
#define LEAST_BLOCKED_SHARE 0.1

/* The files, or the pipes and sockets, that the critical path was blocked on. */
struct holdup {
    const struct tl_io_file *worst;
    int64_t worst_ns, blocked_ns;
    int64_t path_ns, time_ns; /* in these calls: of the path, and of all threads */
    uint64_t operations;
    GPtrArray *files; /* struct tl_family */
};

bool tl_diagnosis_serves(const struct tl_diagnosis *diagnosis)
{
    const GArray *rows = tl_io_of(diagnosis->results)->files;
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    struct tl_wait_cursor cursor = {diagnosis->selection, .kinds = 1U << TL_WAIT_PEER};
    struct tl_selected_wait selected;

    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(files, (void *)g_array_index(rows, struct tl_io_file, i).family);
    while (tl_wait_next(&cursor, &selected)) {
        const struct tl_object *socket = selected.wait.object;

        /* Unlike a socket that connects, one that listens moves no data. */
        if (!socket || !g_hash_table_contains(files, socket->family))
            return true;
    }
    return false;
}

static void add_file(struct holdup *holdup, const struct tl_path_object *on_path,
                     const struct tl_io_file *file)
{
    int64_t blocked_ns = tl_states_ns(on_path->state_ns, tl_state_blocks);

    if (!file || blocked_ns < LEAST_BLOCKED_SHARE * on_path->ns)
        return;
    holdup->blocked_ns += blocked_ns;
    if (file->family->kind == TL_OBJECT_FILE) {
        holdup->path_ns += on_path->ns;
    } else if (blocked_ns > holdup->worst_ns) {
        /* Only the costliest stream is timed, since waits on the others may be its consequence. */
        holdup->path_ns = on_path->ns;
        holdup->time_ns = file->time_ns;
    }
    holdup->operations += file->operations;
    g_ptr_array_add(holdup->files, (void *)file->family);
    if (blocked_ns > holdup->worst_ns) {
        holdup->worst_ns = blocked_ns;
        holdup->worst = file;
    }
}

static const char *advise(const struct tl_io_file *file, bool work_can_hide_it)
{
    if (file->family->kind != TL_OBJECT_FILE)
        return "Unless the other end has nothing to give sooner, keep a request in flight while "
               "computing, from a thread of its own or without blocking.";
    if (work_can_hide_it)
        return "Overlap the I/O with the computation: read ahead or write behind, in a thread of "
               "its own or asynchronously.";
    return "Make fewer, larger operations and sync less often, or keep several in flight.";
}

static const struct tl_thread *first_user(const struct tl_diagnosis *diagnosis,
                                          const struct tl_family *family)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        if (selected.wait.object && selected.wait.object->family == family)
            return selected.thread;
    }
    return NULL;
}

struct user {
    const struct tl_replay *replay;
    const struct tl_thread *thread; /* or NULL */
};

/* Makes the computation of the role that does the I/O take no time. */
static void spare_work(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                       const void *context)
{
    const struct user *user = context;

    if (!user->thread)
        return;

    uint32_t role = user->replay->population->participants[user->thread->index].role;

    for (uint32_t i = 0; i < terms->tag_count; i++)
        terms->paces[i] = g_array_index(user->replay->tags.roles, uint32_t, i) != role;
    terms->roles[role].overhead = 0;
}

/*
 * I/O with a peer cannot be made faster. The gain is from overlapping it with the role's
 * computation.
 */
static struct tl_remedy choose_remedy(const struct tl_diagnosis *diagnosis,
                                      const struct holdup *holdup, const struct user *user)
{
    struct tl_remedy no_waits = {(const void *)holdup->files->pdata,
                                 .family_count = holdup->files->len};
    struct tl_remedy no_work = {.amend = spare_work, .context = user};

    return holdup->worst->family->kind == TL_OBJECT_FILE ||
                   tl_remedy_gain_ns(diagnosis, &no_waits) <= tl_remedy_gain_ns(diagnosis, &no_work)
               ? no_waits
               : no_work;
}

static void report(struct tl_diagnosis *diagnosis, const struct holdup *holdup, int64_t exposed_ns,
                   int64_t work_ns)
{
    int64_t least_ns = MAX(diagnosis->least_cost_ns, (int64_t)(LEAST_SHARE * diagnosis->own_ns));

    if (MIN(holdup->blocked_ns, exposed_ns) < least_ns || holdup->operations < LEAST_OPERATIONS ||
        holdup->time_ns > MOST_IN_FLIGHT * holdup->path_ns)
        return;

    struct user user = {tl_replay_of(diagnosis->results),
                        first_user(diagnosis, holdup->worst->family)};
    struct tl_remedy remedy = choose_remedy(diagnosis, holdup, &user);
    int64_t cost_ns = tl_remedy_gain_ns(diagnosis, &remedy);

    if (cost_ns < least_ns)
        return;

    const struct tl_io_file *file = holdup->worst;
    g_autofree char *caller = tl_caller_describe(file->stack);
    g_autofree char *others =
        holdup->worst_ns < 0.95 * holdup->blocked_ns
            ? g_strdup_printf(" and %s", tl_figure_plural(holdup->files->len - 1, "other").text)
            : g_strdup("");
    struct tl_finding finding = {
        .kind = TL_FINDING_SERIAL_IO,
        .subject = g_strdup(file->name),
        .advice = g_strdup(advise(file, 2 * work_ns >= cost_ns)),
        .thread_ns = MAX(holdup->time_ns, holdup->blocked_ns),
        .place = file->stack->caller,
        .family = file->family,
    };

    tl_remedy_price(diagnosis, &remedy, &finding);
    if (remedy.amend == spare_work)
        g_clear_pointer(&finding.next_limit, g_free);
    finding.message = g_strdup_printf(
        "The run was blocked for %s on %s%s, in %s made one at a time, mostly by %s. It computed "
        "for %s in between.",
        TL_TIME(holdup->blocked_ns), file->name, others,
        tl_figure_plural(holdup->operations, "operation").text, caller, TL_TIME(work_ns));
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_serial_io(struct tl_diagnosis *diagnosis)
{
    const struct tl_critical_path *path = diagnosis->path;

    if (path->files->len == 0)
        return;

    const struct tl_io *io = tl_io_of(diagnosis->results);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) disk_files = g_ptr_array_new();
    g_autoptr(GPtrArray) stream_files = g_ptr_array_new();
    struct holdup disks = {.files = disk_files}, streams = {.files = stream_files};

    if (io->overlapped_ns == TL_UNMEASURED)
        return;
    for (guint i = 0; i < io->files->len; i++) {
        struct tl_io_file *file = &g_array_index(io->files, struct tl_io_file, i);

        g_hash_table_insert(files, (void *)file->family, file);
        if (file->family && file->family->kind == TL_OBJECT_FILE)
            disks.time_ns += file->time_ns;
    }

    bool server = tl_diagnosis_serves(diagnosis);
    int64_t work_ns = tl_states_ns(path->state_ns, tl_state_is_runnable);
    int64_t exposed_ns = io->busy_ns - io->overlapped_ns;

    for (guint i = 0; i < path->files->len; i++) {
        const struct tl_path_object *file = &g_array_index(path->files, struct tl_path_object, i);
        enum tl_object_kind kind = file->family->kind;

        if (kind == TL_OBJECT_FILE)
            work_ns -= tl_states_ns(file->state_ns, tl_state_is_runnable);
        /* A one-way pipe has a buffer, so its two ends work side by side already. */
        if (kind == TL_OBJECT_PIPE &&
            !tl_pipe_ends_of(diagnosis->results)[file->family->index].is_answered)
            continue;
        if (kind != TL_OBJECT_SOCKET || !server)
            add_file(kind == TL_OBJECT_FILE ? &disks : &streams, file,
                     g_hash_table_lookup(files, file->family));
    }
    report(diagnosis, &disks, exposed_ns, work_ns);
    report(diagnosis, &streams, exposed_ns, work_ns);
}
