#include "pauses.h"

#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/clock.h"

#include "tracer/shared/shared.h"

#include <threadlane/recording.h>

struct tl_pauses {
    struct tl_capture *capture;
    struct tl_shared *shared;   /* or NULL */
    struct tl_control *control; /* the shared one, else the next member */
    struct tl_control own_control;
    GArray *notes;      /* struct tl_pause_note: not applied yet */
    int64_t drained_ns; /* the kernel's records up to here have been stored or dropped */
    bool saw_resume;    /* of the run or of a process */
};

struct tl_pauses *tl_pauses_create(struct tl_capture *capture)
{
    struct tl_pauses *pauses = g_new0(struct tl_pauses, 1);

    pauses->capture = capture;
    pauses->control = &pauses->own_control;
    pauses->notes = g_array_new(false, false, sizeof(struct tl_pause_note));
    return pauses;
}

void tl_pauses_destroy(struct tl_pauses *pauses)
{
    if (pauses)
        g_array_unref(pauses->notes);
    g_free(pauses);
}

GArray *tl_pauses_inbox(struct tl_pauses *pauses)
{
    return pauses->notes;
}

void tl_pauses_connect(struct tl_pauses *pauses, struct tl_shared *shared)
{
    pauses->shared = shared;
    pauses->control = tl_shared_control(shared);
}

/* A resume that is read late cannot restore dropped records, so it gets the time of reading. */
static void write_command(struct tl_pauses *pauses, const struct tl_pause_note *note)
{
    bool paused = note->command & TL_COMMAND_PAUSES;

    TL_CTF_WRITE(pauses->capture->ctf, ((struct tl_place){0, pauses->drained_ns}), pause,
                 .scope = note->scope, .tid = note->tid,
                 .at_ns = paused ? (int64_t)note->at_ns : pauses->drained_ns, .paused = paused);
}

/* In the recording the last command counts, so one with a later serial number is written again. */
static void apply_to_run(struct tl_pauses *pauses, const struct tl_pause_note *note)
{
    struct tl_roster *roster = pauses->capture->roster;
    GHashTableIter each;

    roster->run_command = note->command;
    write_command(pauses, note);
    g_hash_table_iter_init(&each, roster->process_commands);
    for (struct tl_pause_note *own; g_hash_table_iter_next(&each, NULL, (void **)&own);) {
        if (own->command > note->command)
            write_command(pauses, own);
        else
            g_hash_table_iter_remove(&each);
    }
}

static void apply(struct tl_pauses *pauses, const struct tl_pause_note *note)
{
    struct tl_roster *roster = pauses->capture->roster;
    struct tl_task *task = tl_roster_find(roster, note->tid);

    if (note->scope == TL_PAUSE_THREAD) {
        write_command(pauses, note);
        if (task) {
            task->paused_itself = note->command & TL_COMMAND_PAUSES;
            tl_roster_review(roster, task, pauses->drained_ns);
        }
        return;
    }
    pauses->saw_resume |= !(note->command & TL_COMMAND_PAUSES);
    if (note->scope == TL_PAUSE_RUN) {
        apply_to_run(pauses, note);
    } else if (note->command > tl_roster_command(roster, note->pid)) {
        g_hash_table_insert(roster->process_commands, GINT_TO_POINTER(note->pid),
                            g_memdup2(note, sizeof *note));
        write_command(pauses, note);
    }

    GHashTableIter each;

    g_hash_table_iter_init(&each, roster->by_tid);
    while (g_hash_table_iter_next(&each, NULL, (void **)&task))
        tl_roster_review(roster, task, pauses->drained_ns);
}

static void drain_until(struct tl_pauses *pauses, int64_t until_ns)
{
    pauses->drained_ns = MAX(pauses->drained_ns, until_ns);
    tl_perf_drain(pauses->capture->perf, pauses->drained_ns);
}

static int compare_notes(const void *left, const void *right)
{
    const struct tl_pause_note *a = left, *b = right;

    return (a->at_ns > b->at_ns) - (a->at_ns < b->at_ns);
}

void tl_pauses_drain(struct tl_pauses *pauses)
{
    /* Read first: a command from before this instant is then in the queue, or about to be. */
    int64_t until_ns = tl_now_ns();

    if (pauses->shared)
        tl_shared_read_notes(pauses->shared);
    g_array_sort(pauses->notes, compare_notes);
    for (unsigned i = 0; i < pauses->notes->len; i++) {
        const struct tl_pause_note *note = &g_array_index(pauses->notes, struct tl_pause_note, i);

        if (note->scope < TL_PAUSE_SCOPE_COUNT && note->at_ns <= (uint64_t)tl_now_ns()) {
            drain_until(pauses, (int64_t)note->at_ns);
            apply(pauses, note);
        }
    }
    g_array_set_size(pauses->notes, 0);
    drain_until(pauses, until_ns);
}

void tl_pauses_command_run(struct tl_pauses *pauses, bool paused)
{
    int64_t before_ns = tl_now_ns();
    uint64_t command = tl_control_command(pauses->control, &pauses->control->run_command, paused);
    struct tl_pause_note note = {command, paused ? before_ns : tl_now_ns(), .scope = TL_PAUSE_RUN};

    g_array_append_val(pauses->notes, note);
}

bool tl_pauses_cover_all(const struct tl_pauses *pauses)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, pauses->capture->roster->by_tid);
    for (const struct tl_task *task; g_hash_table_iter_next(&each, NULL, (void **)&task);) {
        if (!task->paused)
            return false;
    }
    return g_hash_table_size(pauses->capture->roster->by_tid) > 0;
}

bool tl_pauses_saw_resume(const struct tl_pauses *pauses)
{
    return pauses->saw_resume;
}
