/* Nothing is freed at the end, since the process exits. */
#include "merge.h"

#include <stdio.h>
#include <sys/resource.h>

#include <threadlane/min_heap.h>

#include "graph.h"
#include "stream.h"

/* A short stream fits in its first queue, and so gives its file back at once. */
#define QUEUE_BYTES (16 * 1024)
#define OUTPUT_BYTES (64 * 1024)
#define SPARE_FILES 32

struct head {
    int64_t time_ns;
    uint32_t order; /* settles ties, so that each decoder writes the same sequence */
    struct tl_stream *stream;
};

struct merger {
    const struct tl_decode_request *request;
    const GArray *fatal;
    struct tl_merge_share share;
    struct tl_merge_status *status;
    GArray *heap;       /* struct head, earliest first */
    int64_t free_files; /* how many more streams may stay open */
};

static const struct tl_record *next_record(const struct tl_stream *stream)
{
    return (const struct tl_record *)(stream->queue->data + stream->head);
}

static bool precedes(const struct head *a, const struct head *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->order < b->order);
}

TL_DEFINE_MIN_HEAP(struct head, precedes)

static uint64_t find_fatal_batch(const GArray *fatal, struct tl_stream_place place)
{
    uint64_t batch = UINT64_MAX;

    for (guint i = 0; i < fatal->len; i++) {
        const struct tl_stream_place *died = &g_array_index(fatal, struct tl_stream_place, i);

        if (died->trace == place.trace && died->stream == place.stream)
            batch = MIN(batch, died->batch);
    }
    return batch;
}

/* Returns whether the stream stays open. */
static bool add_stream(struct merger *merger, const struct tl_graph *graph, struct tl_plans *plans,
                       struct tl_stream_place place)
{
    struct tl_stream *stream = g_new(struct tl_stream, 1);

    merger->status->place = place;
    *stream = (struct tl_stream){.request = merger->request,
                                 .status = merger->status,
                                 .plans = plans,
                                 .place = place,
                                 .fatal_batch = find_fatal_batch(merger->fatal, place),
                                 .cpu = -1,
                                 .queue = g_byte_array_new()};
    if (stream->fatal_batch > 0)
        stream->iterator = tl_graph_iterate(graph, place.stream);
    /* Past the limit on open files, a stream is held in memory instead. */
    tl_stream_refill(stream, merger->free_files > 0 ? QUEUE_BYTES : SIZE_MAX);
    if (stream->queue->len > 0) {
        struct head head = {next_record(stream)->time_ns, merger->heap->len, stream};

        g_array_append_val(merger->heap, head);
    }
    merger->free_files -= stream->iterator != NULL;
    return stream->iterator != NULL;
}

static bool add_trace(struct merger *merger, const bt_component_class_source *source,
                      uint32_t index)
{
    const struct tl_trace *trace = tl_traces_at(merger->request->traces, index);
    struct tl_merge_share share = merger->share;
    struct tl_graph graph;
    bool in_use = false;

    if (trace->skipped || !(share.is_large[index] || index % share.count == share.index))
        return true;
    merger->status->place = (struct tl_stream_place){index, TL_WHOLE_TRACE, 0};
    merger->status->steps++;
    if (!tl_graph_open(&graph, source, trace->path))
        return false;

    struct tl_plans *plans = tl_plans_create();

    for (uint32_t i = 0; i < graph.stream_count; i++) {
        if (!share.is_large[index] || (index + i) % share.count == share.index)
            in_use |= add_stream(merger, &graph, plans, (struct tl_stream_place){index, i, 0});
    }
    if (!in_use) {
        tl_plans_destroy(plans);
        tl_graph_close(&graph);
    }
    return true;
}

static bool write_in_order(struct merger *merger, FILE *output)
{
    struct head *heap = (struct head *)merger->heap->data;
    size_t count = merger->heap->len;

    make_heap(heap, count);
    while (count > 0) {
        struct tl_stream *stream = heap[0].stream;
        const struct tl_record *record = next_record(stream);

        if (fwrite_unlocked(record, 1, record->size, output) != record->size)
            return false;
        stream->head += record->size;
        if (stream->head == stream->queue->len && stream->iterator)
            tl_stream_refill(stream, QUEUE_BYTES);
        if (stream->head < stream->queue->len)
            heap[0].time_ns = next_record(stream)->time_ns;
        else
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    return fflush(output) == 0;
}

static int64_t raise_file_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    /* Each open stream is also a mapping, of which a process may have about 65,000. */
    return (int64_t)MIN(limit.rlim_cur, 30000) - SPARE_FILES;
}

void tl_merge(const struct tl_decode_request *request, const GArray *fatal,
              struct tl_merge_share share, struct tl_merge_status *status, int output)
{
    static char buffer[OUTPUT_BYTES];
    struct merger merger = {
        request,           fatal, share, status, g_array_new(false, false, sizeof(struct head)),
        raise_file_limit()};
    bool opened = true;

    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);

    const bt_component_class_source *source = tl_graph_find_source();
    FILE *file = fdopen(output, "w");

    status->no_plugin = !source;
    if (!source || !file)
        return;
    for (uint32_t i = 0; i < request->traces->list->len; i++) {
        status->refused[i] = !add_trace(&merger, source, i);
        opened &= !status->refused[i];
    }
    setvbuf(file, buffer, _IOFBF, sizeof(buffer));
    status->finished = opened && write_in_order(&merger, file);
}
