#include <threadlane/analyzer/io.h>

#include "analyzer/common/sweep.h"
#include "analyzer/model/layout.h"

/* Calls that the file table adds up. Only the part inside the range is in `time_ns`. */
struct operations {
    const struct tl_object *object;
    const struct tl_stack *stack;
    enum tl_wait_kind kind;
    uint64_t count, bytes;
    int64_t time_ns;
};

struct file_tally {
    struct tl_io_file file;
    GHashTable *stack_ns; /* by stack; the time is held in the pointer */
    int64_t best_ns;
};

struct flight {
    const struct tl_selection *selection;
    struct tl_io *io;
    GHashTable *tallies;               /* struct file_tally, by family */
    GArray *submissions, *completions; /* int64_t: of the transfers, in order */
    guint submitted, completed;
    int calls, computing;
};

bool tl_wait_kind_is_io(enum tl_wait_kind kind)
{
    return tl_wait_kind_state(kind) == TL_STATE_IO;
}

static void free_tally(void *data)
{
    struct file_tally *tally = data;

    g_hash_table_unref(tally->stack_ns);
    g_free(tally);
}

static struct tl_io_file *charge(struct flight *flight, struct operations done)
{
    const struct tl_family *family = done.object ? done.object->family : NULL;
    struct file_tally *tally = g_hash_table_lookup(flight->tallies, family);

    if (!tally) {
        tally = g_new0(struct file_tally, 1);
        tally->file.family = family;
        tally->file.name = family ? family->name : "(unknown file)";
        tally->file.max_ns = TL_UNMEASURED;
        tally->stack_ns = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(flight->tallies, (void *)family, tally);
    }

    int64_t stack_ns = (intptr_t)g_hash_table_lookup(tally->stack_ns, done.stack) + done.time_ns;

    g_hash_table_insert(tally->stack_ns, (void *)done.stack, GSIZE_TO_POINTER(stack_ns));
    if (stack_ns >= tally->best_ns) {
        tally->best_ns = stack_ns;
        tally->file.stack = done.stack;
    }
    tally->file.operations += done.count;
    tally->file.bytes += done.bytes;
    tally->file.read_bytes += done.kind == TL_WAIT_READ ? done.bytes : 0;
    tally->file.written_bytes += done.kind == TL_WAIT_WRITE ? done.bytes : 0;
    tally->file.time_ns += done.time_ns;
    return &tally->file;
}

/* Only the kernel sees the calls that carry out POSIX AIO, and they are transfers already. */
static bool repeats_transfer(const struct tl_thread *thread, const struct tl_wait *wait)
{
    return thread->serves_aio && !wait->object;
}

static void charge_calls(struct flight *flight)
{
    struct tl_wait_cursor cursor = {flight->selection, .kinds = tl_waits_in_state(TL_STATE_IO)};
    struct tl_selected_wait call;

    while (tl_wait_next(&cursor, &call)) {
        const struct tl_wait *wait = &call.wait;
        int64_t time_ns = call.to_ns - call.from_ns;

        if (repeats_transfer(call.thread, wait))
            continue;

        struct tl_io_file *file = charge(
            flight, (struct operations){wait->object, wait->stack, wait->kind, call.starts_inside,
                                        call.starts_inside ? wait->bytes : 0, time_ns});

        file->max_ns = MAX(file->max_ns, time_ns);
    }
}

static void charge_transfers(struct flight *flight)
{
    const struct tl_selection *selection = flight->selection;
    const GArray *transfers = selection->model->transfers;

    for (guint i = 0; i < transfers->len; i++) {
        const struct tl_transfer *transfer = &g_array_index(transfers, struct tl_transfer, i);
        int64_t from_ns = MAX(transfer->begin_ns, selection->from_ns);
        int64_t to_ns = MIN(transfer->end_ns, selection->to_ns);
        bool inside =
            from_ns == transfer->begin_ns && from_ns < selection->to_ns && !transfer->continued;

        if ((!inside && from_ns >= to_ns) || !selection->has_thread[transfer->thread->index] ||
            !tl_selection_admits(selection, transfer->object, transfer->stack))
            continue;

        struct tl_io_file *file = charge(
            flight, (struct operations){transfer->object, transfer->stack, transfer->kind, inside,
                                        inside ? transfer->bytes : 0, to_ns - from_ns});

        file->async_operations += inside;
        file->max_ns = MAX(file->max_ns, to_ns - from_ns);
        g_array_append_val(flight->submissions, from_ns);
        g_array_append_val(flight->completions, to_ns);
    }
    g_array_sort(flight->completions, tl_compare_instants);
}

static void charge_quick_calls(struct flight *flight)
{
    const struct tl_selection *selection = flight->selection;
    const GArray *tallies = selection->model->tallies;

    for (guint i = 0; i < tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(tallies, struct tl_tally, i);

        if (!tl_wait_kind_is_io(tally->kind) || !selection->has_thread[tally->thread->index] ||
            !tl_selection_admits(selection, tally->object, tally->stack))
            continue;
        charge(flight, (struct operations){tally->object, tally->stack, tally->kind, tally->count,
                                           tally->bytes, tally->time_ns})
            ->quick_operations += tally->count;
        flight->io->quick_ns += tally->time_ns;
    }
}

static bool watches(const struct tl_wait *wait, void *context G_GNUC_UNUSED)
{
    return tl_wait_kind_is_io(wait->kind);
}

static void count(const struct tl_step *step, int sign, void *context)
{
    struct flight *flight = context;

    if (!step->wait)
        flight->computing +=
            step->state == TL_STATE_RUNNING && !step->thread->serves_aio ? sign : 0;
    else if (flight->selection->has_thread[step->thread->index] &&
             !repeats_transfer(step->thread, step->wait) &&
             tl_selection_admits(flight->selection, step->wait->object, step->wait->stack))
        flight->calls += sign;
}

/* Moves past the instants up to `now_ns`, and gives the next one. */
static int64_t pass(const GArray *instants_ns, guint *passed, int64_t now_ns)
{
    for (; *passed < instants_ns->len; ++*passed) {
        if (g_array_index(instants_ns, int64_t, *passed) > now_ns)
            return g_array_index(instants_ns, int64_t, *passed);
    }
    return INT64_MAX;
}

static void add_busy_time(struct flight *flight, int64_t from_ns, int64_t to_ns, uint32_t in_flight)
{
    struct tl_io *io = flight->io;

    io->max_in_flight = MAX(io->max_in_flight, in_flight);
    io->busy_ns += to_ns - from_ns;
    tl_series_add(io->in_flight, from_ns, to_ns, in_flight);
    tl_series_add(io->busy, from_ns, to_ns, 1);
    if (flight->computing > 0) {
        io->overlapped_ns += to_ns - from_ns;
        tl_series_add(io->overlapped, from_ns, to_ns, 1);
    }
}

static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct flight *flight = context;

    while (from_ns < to_ns) {
        int64_t submission_ns = pass(flight->submissions, &flight->submitted, from_ns);
        int64_t completion_ns = pass(flight->completions, &flight->completed, from_ns);
        int64_t change_ns = MIN(submission_ns, completion_ns);
        uint32_t in_flight = flight->calls + flight->submitted - flight->completed;

        if (in_flight > 0)
            add_busy_time(flight, from_ns, MIN(change_ns, to_ns), in_flight);
        from_ns = change_ns;
    }
}

static int compare_files(const void *left, const void *right)
{
    const struct tl_io_file *first = left, *second = right;

    return -TL_COMPARE(first->time_ns, second->time_ns) ?: strcmp(first->name, second->name);
}

static void list_file(void *family G_GNUC_UNUSED, void *tally, void *files)
{
    g_array_append_vals(files, &((struct file_tally *)tally)->file, 1);
}

static void *analyze(struct tl_results *results)
{
    static const struct tl_observer observer = {watches, count, elapse};
    const struct tl_selection *selection = results->selection;
    struct tl_io *io = g_new0(struct tl_io, 1);
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, free_tally);
    g_autoptr(GArray) submissions = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) completions = g_array_new(false, false, sizeof(int64_t));
    struct flight flight = {selection, io, tallies, submissions, .completions = completions};

    io->files = g_array_new(false, false, sizeof(struct tl_io_file));
    io->in_flight = tl_series_create(selection->from_ns, selection->to_ns);
    io->busy = tl_series_create(selection->from_ns, selection->to_ns);
    io->overlapped = tl_series_create(selection->from_ns, selection->to_ns);
    io->has_quick = !selection->timed;

    charge_calls(&flight);
    charge_transfers(&flight);
    /* A thread that the filter leaves out still hides I/O behind its work. */
    if (g_hash_table_size(tallies) > 0)
        tl_sweep(results->model->threads, selection->from_ns, selection->to_ns, &observer, &flight);
    if (io->has_quick)
        charge_quick_calls(&flight);
    if (results->model->run->scheduler == TL_SCHEDULER_NONE)
        io->overlapped_ns = TL_UNMEASURED;

    g_hash_table_foreach(tallies, list_file, io->files);
    g_array_sort(io->files, compare_files);
    return io;
}

static const struct tl_data_layout file_layout =
    TL_LAYOUT(tl_io_file, TL_MEMBER(LINK, tl_io_file, family), TL_MEMBER(TEXT, tl_io_file, name),
              TL_MEMBER(LINK, tl_io_file, stack));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_io, TL_MEMBER(ARRAY, tl_io, files, &file_layout),
              TL_MEMBER(BLOCK, tl_io, in_flight, &tl_series_layout),
              TL_MEMBER(BLOCK, tl_io, busy, &tl_series_layout),
              TL_MEMBER(BLOCK, tl_io, overlapped, &tl_series_layout));

const struct tl_io *tl_io_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"io", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
