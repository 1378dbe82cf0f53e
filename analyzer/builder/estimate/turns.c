/*
 * Places the running time of threads that both ran and queued within a stretch. Placed thread by
 * thread, more would run at once than there are cores. So time goes by in slots, and what the
 * other threads leave of each goes to those with the least time to lose.
 */
#include "estimate.h"

#define LEAST_SLOT_NS 500000
#define MAX_SLOTS (1 << 22)

struct stay {
    int64_t from_ns, to_ns;
};

struct cores {
    int64_t slot_ns;
    int64_t *free_ns; /* by slot */
    GArray **stays;   /* by thread: struct stay, in order; or NULL */
};

static void take_running_time(struct cores *cores, const struct tl_thread *thread)
{
    for (uint32_t i = 0; i < thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(thread, i);

        for (int64_t at_ns = segment.start_ns;
             segment.state == TL_STATE_RUNNING && at_ns < segment.end_ns;) {
            int64_t slot = at_ns / cores->slot_ns;
            int64_t until_ns = MIN((slot + 1) * cores->slot_ns, segment.end_ns);

            cores->free_ns[slot] -= until_ns - at_ns;
            at_ns = until_ns;
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct tl_turn *a = left, *b = right;

    return TL_COMPARE(a->from_ns, b->from_ns);
}

/* By the latest instant at which the rest of the running can begin. */
static int compare_urgency(const void *left, const void *right)
{
    const struct tl_turn *a = left, *b = right;

    return TL_COMPARE(a->to_ns - a->running_ns, b->to_ns - b->running_ns);
}

static void add_stay(struct cores *cores, uint32_t thread, struct stay stay)
{
    GArray **stays = &cores->stays[thread];

    if (!*stays)
        *stays = g_array_new(false, false, sizeof stay);
    g_array_append_val(*stays, stay);
}

/* Leaves only the turns that have running time left. */
static void share_slot(struct cores *cores, int64_t slot, GArray *waiting)
{
    int64_t start_ns = slot * cores->slot_ns, end_ns = start_ns + cores->slot_ns;
    guint kept = 0;

    g_array_sort(waiting, compare_urgency);
    for (guint i = 0; i < waiting->len; i++) {
        struct tl_turn turn = g_array_index(waiting, struct tl_turn, i);
        int64_t from_ns = MAX(turn.from_ns, start_ns), to_ns = MIN(turn.to_ns, end_ns);
        int64_t due_ns = turn.running_ns - (turn.to_ns - to_ns);
        int64_t most_ns = MIN(turn.running_ns, to_ns - from_ns);
        int64_t given_ns = MIN(MAX(cores->free_ns[slot], due_ns), most_ns);

        /* One that finishes leaves the end of the slot to the one that gets the remainder. */
        if (given_ns > 0) {
            from_ns = given_ns == turn.running_ns ? from_ns : to_ns - given_ns;
            add_stay(cores, turn.thread, (struct stay){from_ns, from_ns + given_ns});
            cores->free_ns[slot] -= given_ns;
            turn.running_ns -= given_ns;
        }
        if (turn.running_ns > 0)
            g_array_index(waiting, struct tl_turn, kept++) = turn;
    }
    g_array_set_size(waiting, kept);
}

static void share_cores(struct cores *cores, GArray *turns)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(struct tl_turn));
    const struct tl_turn *all = (const void *)turns->data;
    int64_t slot = 0;

    g_array_sort(turns, compare_starts);
    for (guint next = 0; next < turns->len || waiting->len; slot++) {
        if (!waiting->len)
            slot = all[next].from_ns / cores->slot_ns;
        for (; next < turns->len && all[next].from_ns / cores->slot_ns <= slot; next++)
            g_array_append_val(waiting, all[next]);
        share_slot(cores, slot, waiting);
    }
}

static int compare_stays(const void *left, const void *right)
{
    return TL_COMPARE(((const struct stay *)left)->from_ns, ((const struct stay *)right)->from_ns);
}

static void append(struct tl_rows *segments, struct tl_stored_segment segment)
{
    const struct tl_stored_segment *last =
        segments->len ? &TL_ROW(segments, struct tl_stored_segment, segments->len - 1) : NULL;

    if (!last || last->state != segment.state || last->wait != segment.wait)
        tl_rows_append(segments, &segment, 1);
}

/* What a pause or a loss covers stays as it is. */
static void insert_stays(struct tl_stored_thread *thread, GArray *stays)
{
    struct tl_rows *segments = tl_rows_create(sizeof(struct tl_stored_segment));
    const struct stay *stay = (const void *)stays->data, *end = stay + stays->len;

    g_array_sort(stays, compare_stays);
    for (uint32_t i = 0; i < thread->base.segment_count; i++) {
        struct tl_stored_segment part = TL_ROW(thread->segments, struct tl_stored_segment, i);
        struct tl_segment whole = tl_thread_segment(&thread->base, i);

        for (int64_t at_ns = whole.start_ns; at_ns < whole.end_ns;) {
            while (stay < end && stay->to_ns <= at_ns)
                stay++;

            bool runs = stay < end && stay->from_ns <= at_ns;

            part.start_ns = at_ns;
            part.state = runs && whole.state == TL_STATE_PREEMPTED ? TL_STATE_RUNNING : whole.state;
            append(segments, part);
            at_ns = stay == end ? whole.end_ns : runs ? stay->to_ns : stay->from_ns;
        }
    }
    tl_rows_destroy(thread->segments);
    thread->segments = segments;
    thread->base.segment_count = segments->len;
}

void tl_turns_take(struct tl_model *model, GArray *turns)
{
    if (!turns->len)
        return;

    int64_t slot_ns = MAX(model->duration_ns / MAX_SLOTS + 1, LEAST_SLOT_NS);
    int64_t slots = model->duration_ns / slot_ns + 1;
    g_autofree int64_t *free_ns = g_new(int64_t, slots);
    g_autofree GArray **stays = g_new0(GArray *, model->threads->len);
    struct cores cores = {slot_ns, free_ns, stays};

    for (int64_t slot = 0; slot < slots; slot++)
        free_ns[slot] = slot_ns * model->run->cpus;
    for (guint i = 0; i < model->threads->len; i++)
        take_running_time(&cores, model->threads->pdata[i]);
    share_cores(&cores, turns);
    for (guint i = 0; i < model->threads->len; i++) {
        if (stays[i])
            insert_stays(model->threads->pdata[i], stays[i]);
        g_clear_pointer(&stays[i], g_array_unref);
    }
}
