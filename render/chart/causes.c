#include <threadlane/render/causes.h>

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/critical_path.h>
#include <threadlane/analyzer/profile.h>
#include <threadlane/analyzer/units.h>
#include <threadlane/render/text.h>

/* A lock gets a lane from these shares of all lock wait and of the range's length. */
#define LEAST_WAIT_SHARE 0.05
#define LEAST_RANGE_SHARE 0.005
/* Samples that lie further apart than this part of the range are not one run. */
#define SAMPLE_GAPS_PER_RANGE 50
/* Of a caption, which must leave room for the line. */
#define FUNCTION_COLUMNS 44

static const struct {
    const char *title;
    enum tl_state state;
} finding_looks[TL_FINDING_KIND_COUNT] = {
    [TL_FINDING_DEADLOCK] = {"Deadlock", TL_STATE_LOCK},
    [TL_FINDING_HANG] = {"Hang", TL_STATE_WAIT},
    [TL_FINDING_STALL] = {"Stall", TL_STATE_LOCK},
    [TL_FINDING_THROTTLING] = {"Throttling", TL_STATE_PREEMPTED},
    [TL_FINDING_CONTENTION] = {"Contention", TL_STATE_LOCK},
    [TL_FINDING_SERIALIZATION] = {"Serialization", TL_STATE_BLOCKED},
    [TL_FINDING_CONVOY] = {"Lock convoy", TL_STATE_LOCK},
    [TL_FINDING_IMBALANCE] = {"Imbalance", TL_STATE_BLOCKED},
    [TL_FINDING_OVERSUBSCRIPTION] = {"Oversubscription", TL_STATE_PREEMPTED},
    [TL_FINDING_SERIAL_IO] = {"Serial I/O", TL_STATE_IO},
    [TL_FINDING_BLOCKING_UNDER_LOCK] = {"Blocking under a lock", TL_STATE_LOCK},
    [TL_FINDING_MIGRATION] = {"Migration", TL_STATE_BLOCKED},
    [TL_FINDING_BOTTLENECK] = {"Bottleneck", TL_STATE_RUNNING},
    [TL_FINDING_POLLING] = {"Polling", TL_STATE_SLEEP},
    [TL_FINDING_STARVATION] = {"Starvation", TL_STATE_LOCK},
    [TL_FINDING_SPINNING] = {"Spinning", TL_STATE_RUNNING},
    [TL_FINDING_HERD] = {"Thundering herd", TL_STATE_READY},
    [TL_FINDING_CHURN] = {"Churn", TL_STATE_RUNNING},
};
_Static_assert(TL_FINDING_KIND_COUNT == 18, "each kind of finding needs a title");

const char *tl_finding_title(enum tl_finding_kind kind)
{
    return finding_looks[kind].title;
}

enum tl_state tl_finding_state(enum tl_finding_kind kind)
{
    return finding_looks[kind].state;
}

static const struct tl_finding *first_finding(struct tl_results *results)
{
    const GArray *rows = tl_findings_of(results)->rows;

    return rows->len ? &g_array_index(rows, struct tl_finding, 0) : NULL;
}

GPtrArray *tl_lane_locks(struct tl_results *results)
{
    const struct tl_locks *locks = tl_locks_of(results);
    const struct tl_finding *finding = first_finding(results);
    struct tl_lock *rows = (void *)locks->rows->data;
    int64_t range_ns = results->selection->to_ns - results->selection->from_ns;
    double least_ns =
        MAX(LEAST_WAIT_SHARE * (double)locks->wait_ns, LEAST_RANGE_SHARE * (double)range_ns);
    GPtrArray *chosen = g_ptr_array_new();

    for (guint i = 0; i < locks->rows->len && rows[i].wait_ns > 0; i++) {
        if (finding && finding->family == rows[i].family)
            g_ptr_array_insert(chosen, 0, &rows[i]);
        else if ((double)rows[i].wait_ns >= least_ns)
            g_ptr_array_add(chosen, &rows[i]);
    }
    g_ptr_array_set_size(chosen, (int)MIN(chosen->len, TL_MAX_LOCK_LANES));
    return chosen;
}

static void add_spot(GArray *spots, const struct tl_selection *selection, struct tl_spot spot)
{
    spot.from_ns = MAX(spot.from_ns, selection->from_ns);
    spot.to_ns = MIN(spot.to_ns, selection->to_ns);
    if (spot.from_ns < spot.to_ns && (!spot.thread || selection->has_thread[spot.thread->index]))
        g_array_append_val(spots, spot);
}

static void add_stuck(GArray *spots, const struct tl_selection *selection,
                      const struct tl_finding *finding)
{
    for (guint i = 0; finding->cycle && i < finding->cycle->len; i++) {
        const struct tl_deadlock_link *link =
            &g_array_index(finding->cycle, struct tl_deadlock_link, i);

        if (link->stack)
            add_spot(spots, selection,
                     (struct tl_spot){link->thread, link->since_ns, link->thread->end_ns});
    }
    for (guint i = 0; finding->stuck && i < finding->stuck->len; i++) {
        const struct tl_stuck_thread *one =
            &g_array_index(finding->stuck, struct tl_stuck_thread, i);

        add_spot(spots, selection,
                 (struct tl_spot){one->thread, one->wait.begin_ns, one->wait.end_ns});
    }
}

GArray *tl_stuck_spots(struct tl_results *results)
{
    const GArray *findings = tl_findings_of(results)->rows;
    GArray *spots = g_array_new(false, false, sizeof(struct tl_spot));

    for (guint i = 0; i < findings->len; i++)
        add_stuck(spots, results->selection, &g_array_index(findings, struct tl_finding, i));
    return spots;
}

static void keep_longer(struct tl_spot *longest, struct tl_spot spot)
{
    if (spot.to_ns - spot.from_ns > longest->to_ns - longest->from_ns)
        *longest = spot;
}

static bool passes_through(const struct tl_stack *stack, const struct tl_frame *place)
{
    for (uint32_t i = 0; place && i < stack->depth; i++)
        if (stack->frames[i]->function == place->function)
            return true;
    return false;
}

/* For the finding's lock, condition or file; where it has none, in its function. */
static struct tl_spot longest_wait(struct tl_results *results, const struct tl_finding *finding)
{
    struct tl_wait_cursor cursor = {.selection = results->selection};
    struct tl_spot longest = {0};

    for (struct tl_selected_wait one; tl_wait_next(&cursor, &one);)
        if (finding->family ? one.wait.object && one.wait.object->family == finding->family
                            : passes_through(one.wait.stack, finding->place))
            keep_longer(&longest, (struct tl_spot){one.thread, one.from_ns, one.to_ns});
    return longest;
}

static struct tl_spot longest_queueing(struct tl_results *results,
                                       G_GNUC_UNUSED const struct tl_finding *finding)
{
    const struct tl_selection *selection = results->selection;
    struct tl_spot longest = {0};

    for (guint i = 0; i < selection->threads->len; i++) {
        struct tl_segment_cursor cursor =
            tl_segments_in(selection->threads->pdata[i], selection->from_ns, selection->to_ns);

        for (struct tl_segment segment; tl_segment_next(&cursor, &segment);)
            if (segment.state == TL_STATE_PREEMPTED || segment.state == TL_STATE_READY)
                keep_longer(&longest,
                            (struct tl_spot){cursor.thread, segment.start_ns, segment.end_ns});
    }
    return longest;
}

static struct tl_spot longest_sampled(struct tl_results *results, const struct tl_finding *finding)
{
    struct tl_sample_cursor cursor = {.selection = results->selection};
    int64_t gap_ns =
        (results->selection->to_ns - results->selection->from_ns) / SAMPLE_GAPS_PER_RANGE;
    struct tl_spot longest = {0}, run = {0};

    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor));) {
        if (!passes_through(sample->stack, finding->place))
            run.thread = NULL;
        else if (run.thread != sample->thread || sample->time_ns - run.to_ns > gap_ns)
            run = (struct tl_spot){sample->thread, sample->time_ns, sample->time_ns};
        else
            run.to_ns = sample->time_ns;
        keep_longer(&longest, run);
    }
    return longest;
}

/* Of the role that the finding is about. */
static struct tl_spot longest_on_path(struct tl_results *results, const struct tl_finding *finding)
{
    const struct tl_critical_path *path = tl_critical_path_of(results);
    struct tl_spot longest = {0};

    for (uint32_t i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stay = tl_path_stretch(path, i);

        if (g_str_equal(stay.thread->role, finding->subject))
            keep_longer(&longest, (struct tl_spot){stay.thread, stay.start_ns, stay.end_ns});
    }
    return longest;
}

/* Adds the spots, and returns the words that go before the first one's length; NULL if there are
 * none. */
static const char *find_spots(GArray *spots, struct tl_results *results,
                              const struct tl_finding *finding)
{
    enum tl_state state = tl_finding_state(finding->kind);
    bool is_queueing = state == TL_STATE_PREEMPTED;
    bool is_waiting = finding->family || finding->kind == TL_FINDING_POLLING;
    const struct {
        bool applies;
        struct tl_spot (*find)(struct tl_results *, const struct tl_finding *);
        const char *what;
    } ways[] = {
        {is_queueing, longest_queueing, "the longest time without a core,"},
        {is_waiting, longest_wait, "the longest wait,"},
        {!is_queueing, longest_sampled, "the longest run of samples there,"},
        {finding->kind == TL_FINDING_BOTTLENECK || finding->kind == TL_FINDING_SERIALIZATION,
         longest_on_path, "the longest stay on the critical path,"},
    };

    add_stuck(spots, results->selection, finding);
    if (spots->len)
        return "stuck for";
    add_spot(spots, results->selection, (struct tl_spot){NULL, finding->start_ns, finding->end_ns});
    if (spots->len)
        return "it lasted";
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (ways[i].applies)
            add_spot(spots, results->selection, ways[i].find(results, finding));
        if (spots->len)
            return ways[i].what;
    }
    return NULL;
}

static char *describe_briefly(struct tl_frame frame)
{
    g_autofree char *function = tl_text_shorten(frame.function, FUNCTION_COLUMNS);

    frame.function = function;
    return tl_frame_describe(&frame);
}

struct tl_finding_mark *tl_finding_mark_create(struct tl_results *results)
{
    const struct tl_finding *finding = first_finding(results);
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(struct tl_spot));
    const char *what = finding ? find_spots(spots, results, finding) : NULL;

    if (!what)
        return NULL;

    struct tl_finding_mark *mark = g_new(struct tl_finding_mark, 1);
    const struct tl_spot *first = &g_array_index(spots, struct tl_spot, 0);
    g_autofree char *place = finding->place ? describe_briefly(*finding->place) : NULL;

    mark->caption = g_strdup_printf("%s%s%s: %s %s", tl_finding_title(finding->kind),
                                    place ? " in " : "", place ?: "", what,

                                    tl_figure_duration(first->to_ns - first->from_ns).text);
    mark->spots = g_steal_pointer(&spots);
    return mark;
}

void tl_finding_mark_destroy(struct tl_finding_mark *mark)
{
    if (!mark)
        return;
    g_array_unref(mark->spots);
    g_free(mark->caption);
    g_free(mark);
}
