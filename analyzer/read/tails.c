#include "tails.h"

/* The streams of a process are closed one after the other, by a daemon that may be preempted. */
#define CLOSING_NS (250 * INT64_C(1000000))
/* Shorter after a fatal signal, where events are more likely to have been lost. */
#define CLOSING_AFTER_SIGNAL_NS (2 * INT64_C(1000000))

struct image {
    int32_t pid;
    int64_t last_event_ns, last_packet_ns;
    int64_t end_ns; /* 0 where unknown */
};

struct ending {
    uint32_t trace;
    int64_t last_event_ns, packet_ns;
    bool undecodable;
};

struct tl_tails {
    GArray *images;   /* struct image, by trace */
    GHashTable *live; /* pid to its trace, plus one */
    GArray *endings;  /* struct ending */
};

struct tl_tails *tl_tails_create(void)
{
    struct tl_tails *tails = g_new(struct tl_tails, 1);

    tails->images = g_array_new(false, true, sizeof(struct image));
    tails->live = g_hash_table_new(NULL, NULL);
    tails->endings = g_array_new(false, false, sizeof(struct ending));
    return tails;
}

void tl_tails_destroy(struct tl_tails *tails)
{
    g_array_unref(tails->images);
    g_hash_table_unref(tails->live);
    g_array_unref(tails->endings);
    g_free(tails);
}

static struct image *image_of(struct tl_tails *tails, uint32_t trace)
{
    if (trace >= tails->images->len)
        g_array_set_size(tails->images, trace + 1);
    return &g_array_index(tails->images, struct image, trace);
}

void tl_tails_claim(struct tl_tails *tails, uint32_t trace, int32_t pid)
{
    struct image *image = image_of(tails, trace);

    if (image->pid == 0) {
        image->pid = pid;
        g_hash_table_insert(tails->live, GINT_TO_POINTER(pid), GUINT_TO_POINTER(trace + 1));
    }
}

void tl_tails_end_image(struct tl_tails *tails, int32_t pid, int64_t time_ns)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tails->live, GINT_TO_POINTER(pid)));

    if (number)
        image_of(tails, number - 1)->end_ns = time_ns;
    g_hash_table_remove(tails->live, GINT_TO_POINTER(pid));
}

void tl_tails_end_stream(struct tl_tails *tails, const struct tl_record *notice)
{
    struct ending ending = {notice->trace, notice->time_ns, notice->values[1],
                            notice->values[2] == TL_STREAM_UNDECODABLE};

    g_array_append_val(tails->endings, ending);
}

void tl_tails_attribute(struct tl_tails *tails, const struct tl_reader *reader, uint32_t trace,
                        struct tl_event *loss)
{
    const struct tl_trace *found = tl_traces_at(reader->traces, trace);
    bool is_program = tl_trace_is_program(found);

    loss->loss.source = is_program ? TL_LOSS_WRAPPERS : TL_LOSS_SCHEDULER;
    loss->loss.pid = is_program ? image_of(tails, found->original)->pid : 0;
}

static bool ends_early(const struct ending *ending, const struct image *image,
                       const struct tl_run *run)
{
    bool signalled = image->pid == run->pid && run->exit_status > 128;
    int64_t closed_ns =
        image->end_ns ? MIN(image->end_ns, image->last_packet_ns) : image->last_packet_ns;

    if (run->end_ns != TL_UNMEASURED)
        closed_ns = MIN(closed_ns, run->end_ns);
    return ending->packet_ns + (signalled ? CLOSING_AFTER_SIGNAL_NS : CLOSING_NS) <
           MAX(closed_ns, image->last_event_ns);
}

static void emit_loss(struct tl_tails *tails, struct tl_reader *reader, uint32_t trace,
                      int64_t begin_ns)
{
    const struct image *image = image_of(tails, trace);
    int64_t run_end_ns =
        reader->run->end_ns != TL_UNMEASURED ? reader->run->end_ns : reader->time_ns;
    struct tl_event loss = {
        .type = TL_EVENT_LOSS,
        .time_ns = reader->time_ns,
        .cpu = -1,
        .loss = {.begin_ns = MAX(begin_ns, reader->run->start_ns),
                 .end_ns = image->end_ns ? image->end_ns : run_end_ns},
    };

    tl_tails_attribute(tails, reader, trace, &loss);
    if (loss.loss.begin_ns < loss.loss.end_ns)
        tl_reader_emit(reader, &loss);
}

void tl_tails_report(struct tl_tails *tails, struct tl_reader *reader)
{
    const struct ending *endings = (const struct ending *)tails->endings->data;

    for (guint i = 0; i < tails->endings->len; i++) {
        struct image *image =
            image_of(tails, tl_traces_at(reader->traces, endings[i].trace)->original);

        image->last_event_ns = MAX(image->last_event_ns, endings[i].last_event_ns);
        image->last_packet_ns = MAX(image->last_packet_ns, endings[i].packet_ns);
    }
    for (guint i = 0; i < tails->endings->len; i++) {
        const struct tl_trace *trace = tl_traces_at(reader->traces, endings[i].trace);
        const struct image *image = image_of(tails, trace->original);

        if (endings[i].undecodable || trace->cut) {
            emit_loss(tails, reader, trace->original,
                      MAX(endings[i].last_event_ns, endings[i].packet_ns));
        } else if (tl_trace_is_program(trace) && reader->run->end_ns != TL_UNMEASURED &&
                   ends_early(&endings[i], image, reader->run)) {
            tl_run_add_missing(reader->run,
                               "The last events of process %d are lost: one of its streams ends "
                               "early, as when a process dies in the middle of an event.",
                               image->pid);
            emit_loss(tails, reader, trace->original, endings[i].packet_ns);
        }
    }
    /* Of these nothing at all was read, so the whole run is in doubt. */
    for (guint i = 0; i < reader->traces->list->len; i++)
        if (tl_traces_at(reader->traces, i)->stream_lost)
            emit_loss(tails, reader, i, 0);
}
