#include "losses.h"

#include "tracer/record/capture/roster.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <threadlane/recording.h>

#include <inttypes.h>

struct doubtful_loss {
    const struct tl_ring *ring;
    /* Its count goes by the program's share of the ring just before. */
    struct tl_loss_record record;
};

/* What the program's threads did, by the kernel's account. */
struct audit {
    uint64_t unseen_switches;
    bool running;
    bool blind; /* a thread could not be asked */
};

struct tl_losses {
    struct tl_capture *capture;
    void (*drain)(struct tl_capture *);
    GArray *doubtful;
    int64_t missed_until_ns; /* when an audit last found switches that had no record */
    uint64_t scheduler_count;
};

struct tl_losses *tl_losses_create(struct tl_capture *capture, void (*drain)(struct tl_capture *))
{
    struct tl_losses *losses = g_new0(struct tl_losses, 1);

    losses->capture = capture;
    losses->drain = drain;
    losses->doubtful = g_array_new(false, false, sizeof(struct doubtful_loss));
    return losses;
}

void tl_losses_destroy(struct tl_losses *losses)
{
    if (losses)
        g_array_unref(losses->doubtful);
    g_free(losses);
}

static void write_loss(struct tl_losses *losses, const struct tl_ring *ring,
                       const struct tl_loss_record *loss)
{
    if (ring->request.on_loss) {
        ring->request.on_loss(ring->request.state, losses->capture, loss);
        return;
    }
    losses->scheduler_count += loss->count;
    tl_ctf_write_record(losses->capture->ctf, (struct tl_place){ring->cpu, (int64_t)loss->end_ns},
                        TL_RECORD_loss, loss);
}

void tl_losses_add(struct tl_losses *losses, const struct tl_ring *ring, int64_t end_ns,
                   uint64_t count)
{
    struct doubtful_loss loss = {ring,
                                 {.begin_ns = MAX(ring->last_ns, losses->capture->start_ns),
                                  .end_ns = end_ns,
                                  .count = count,
                                  .source = TL_LOSS_SCHEDULER}};

    if (!ring->request.machine_wide) {
        write_loss(losses, ring, &loss.record);
        return;
    }
    loss.record.count = (uint64_t)((double)count * ring->recent_own / MAX(ring->recent_all, 1));
    g_array_append_val(losses->doubtful, loss);
}

static void audit_thread(struct tl_capture *capture, pid_t tid, struct audit *audit)
{
    struct tl_task *task = tl_roster_find(capture->roster, tid);
    int64_t switches = 0;

    /* Otherwise the switch records are the program's alone, and count their own losses. */
    if (task && tl_capture_watches_machine(capture)) {
        switches = tl_procfs_is_ours() ? tl_procfs_count_switches(task->pid, tid) : -1;
        /* Each switch that the kernel has counted is in the rings by now, unless it was lost. */
        if (!capture->end_ns)
            capture->losses->drain(capture);
        task = tl_roster_find(capture->roster, tid);
    }
    if (!task)
        return;
    audit->running |= task->on_core;
    audit->blind |= switches < 0;
    if (switches > task->switches) {
        audit->unseen_switches += switches - task->switches;
        task->switches = switches;
    }
}

static struct audit audit_threads(struct tl_capture *capture)
{
    g_autoptr(GList) tids = g_hash_table_get_keys(capture->roster->by_tid);
    struct audit audit = {0};

    for (GList *item = tids; item; item = item->next)
        audit_thread(capture, GPOINTER_TO_INT(item->data), &audit);
    return audit;
}

/* Sets the count to the program's part. Returns whether it had any. */
static bool judge(const struct tl_losses *losses, struct audit *audit, struct doubtful_loss *loss)
{
    const struct tl_roster *roster = losses->capture->roster;
    struct tl_loss_record *record = &loss->record;
    int64_t begin_ns = (int64_t)record->begin_ns;
    bool missed = losses->missed_until_ns >= begin_ns;
    /* A thread that has ended took its count with it. */
    bool uncertain = audit->blind || roster->ended_ns >= begin_ns;

    if (!loss->ring->request.counts_switches) {
        record->count = MAX(record->count, 1);
        return loss->ring->has_own &&
               (missed || uncertain || audit->running || roster->switched_ns >= begin_ns);
    }
    record->count =
        MAX(TL_RECORDS_PER_SWITCH * audit->unseen_switches, uncertain ? MAX(record->count, 1) : 0);
    audit->unseen_switches = 0;
    return missed || uncertain;
}

void tl_losses_settle(struct tl_losses *losses)
{
    if (!losses->doubtful->len)
        return;

    struct audit audit = audit_threads(losses->capture);

    if (audit.unseen_switches)
        losses->missed_until_ns = tl_now_ns();
    for (unsigned i = 0; i < losses->doubtful->len; i++) {
        struct doubtful_loss *loss = &g_array_index(losses->doubtful, struct doubtful_loss, i);

        if (judge(losses, &audit, loss))
            write_loss(losses, loss->ring, &loss->record);
    }
    g_array_set_size(losses->doubtful, 0);
}

void tl_losses_finish(struct tl_losses *losses)
{
    tl_losses_settle(losses);
    if (losses->scheduler_count)
        tl_capture_lost(losses->capture,
                        "The kernel dropped %" PRIu64 " scheduler events; raise "
                        "--scheduler-buffer-size, and `ulimit -l` with it.",
                        losses->scheduler_count);
}
