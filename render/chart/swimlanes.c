/* Lanes of thread states. */
#include <threadlane/render/swimlanes.h>

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/predict.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/units.h>

/* The layers of a lane are the states in their order, and then this. */
#define FILTERED_LAYER TL_STATE_COUNT
#define FILTERED_PAINT ((struct tl_paint){.color = TL_COLOR_RULE})
#define MIN_GROUP_PX 40
#define CAP_PX 4
#define MINOR_SHARE 0.005

/* Work comes first, then locks and I/O, other delays, and at last idleness and trifles. */
static double weigh(enum tl_state state, double share)
{
    static const int ranks[TL_STATE_COUNT] = {
        [TL_STATE_RUNNING] = 3,   [TL_STATE_ACTIVE] = 3, [TL_STATE_LOCK] = 2,   [TL_STATE_IO] = 2,
        [TL_STATE_PREEMPTED] = 1, [TL_STATE_READY] = 1,  [TL_STATE_MEMORY] = 1,
    };

    return share + (share > (ranks[state] == 3 ? 0 : MINOR_SHARE) ? ranks[state] : 0);
}

static void choose_figures(struct tl_swimlanes *swimlanes, const struct tl_threads *threads)
{
    double weights[TL_STATE_COUNT];
    bool chosen[TL_STATE_COUNT] = {0};

    for (int state = 0; state < TL_STATE_COUNT; state++)
        weights[state] = state == TL_STATE_PAUSED
                             ? 0
                             : weigh(state, (double)threads->state_ns[state] /
                                                (double)MAX(threads->total_ns, 1));
    for (int i = 0; i < swimlanes->timeline->figure_count && i < TL_LANE_FIGURES; i++) {
        int best = 0;

        for (int state = 1; state < TL_STATE_COUNT; state++)
            best = weights[state] > weights[best] ? state : best;
        chosen[best] |= weights[best] > 0;
        weights[best] = 0;
    }
    swimlanes->figure_count = 0;
    for (int i = 0; i < TL_STATE_COUNT; i++)
        if (chosen[tl_state_order[i]])
            swimlanes->figures[swimlanes->figure_count++] = tl_state_order[i];
}

struct tl_swimlanes *tl_swimlanes_create(const struct tl_timeline *timeline,
                                         struct tl_results *results)
{
    struct tl_swimlanes *swimlanes = g_new(struct tl_swimlanes, 1);

    *swimlanes = (struct tl_swimlanes){
        .timeline = timeline,
        .results = results,
        .placed = g_array_new(false, false, sizeof(struct tl_placed_lane)),
        .lane_of = g_new0(uint32_t, results->model->threads->len),
    };
    choose_figures(swimlanes, tl_threads_of(results));
    return swimlanes;
}

void tl_swimlanes_destroy(struct tl_swimlanes *swimlanes)
{
    if (!swimlanes)
        return;
    g_array_unref(swimlanes->placed);
    g_free(swimlanes->lane_of);
    g_free(swimlanes->replay_at);
    g_free(swimlanes);
}

void tl_swimlanes_show_replay(struct tl_swimlanes *swimlanes, const GArray *segments)
{
    struct tl_threads sums = {0};

    swimlanes->replay = segments;
    swimlanes->replay_at = g_new0(uint32_t, swimlanes->results->model->threads->len);
    for (guint i = segments->len; i-- > 0;) {
        const struct tl_predicted_segment *segment =
            &g_array_index(segments, struct tl_predicted_segment, i);

        swimlanes->replay_at[segment->thread->index] = i;
        sums.state_ns[segment->state] += segment->end_ns - segment->start_ns;
        sums.total_ns += segment->end_ns - segment->start_ns;
    }
    choose_figures(swimlanes, &sums);
}

const struct tl_placed_lane *tl_swimlanes_find(const struct tl_swimlanes *swimlanes,
                                               const struct tl_thread *thread)
{
    uint32_t place = swimlanes->lane_of[thread->index];

    return place ? &g_array_index(swimlanes->placed, struct tl_placed_lane, place - 1) : NULL;
}

void tl_swimlanes_section(const struct tl_swimlanes *swimlanes, const char *title)
{
    const char *headings[TL_LANE_FIGURES + 1] = {0};

    for (int i = 0; i < swimlanes->figure_count; i++)
        headings[i] = tl_state_name(swimlanes->figures[i]);
    tl_timeline_section(swimlanes->timeline, title, swimlanes->placed->len ? NULL : headings);
}

/* Red and purple tell a lock from a file, but beige stands for many kinds of wait. May be NULL. */
static char *name_wait(const struct tl_wait *wait)
{
    const char *kind = tl_wait_kind_name(wait->kind);

    if (wait->object && tl_wait_kind_state(wait->kind) == TL_STATE_WAIT)
        return g_strdup_printf("%s %s", kind, wait->object->name);
    if (wait->object || wait->call)
        return g_strdup(wait->object ? wait->object->name : wait->call);
    return wait->kind == TL_WAIT_OTHER ? NULL : g_strdup(kind);
}

static void caption_segment(struct tl_row *row, uint32_t layer, const struct tl_thread *thread,
                            const struct tl_segment *segment)
{
    g_autoptr(GString) what = g_string_new(NULL);
    g_autofree char *label = NULL, *caller = NULL, *waker = NULL;

    g_string_printf(what, "%s %d: %s for %s", thread->name, thread->tid,
                    tl_state_name(segment->state),
                    tl_figure_duration(segment->end_ns - segment->start_ns).text);
    if (segment->state == TL_STATE_RUNNING && segment->cpu >= 0)
        g_string_append_printf(what, " on core %d", segment->cpu);
    if (segment->wait != TL_NO_WAIT) {
        struct tl_wait wait = tl_thread_wait(thread, segment->wait);

        label = name_wait(&wait);
        caller = wait.stack->caller ? tl_caller_describe(wait.stack) : NULL;
        /* Whoever released a lock last is often only the previous one in its queue. */
        if (wait.waker)
            waker = g_strdup_printf(
                "%s %s %d",
                tl_wait_kind_state(wait.kind) == TL_STATE_LOCK ? "next in turn after" : "woken by",
                wait.waker->name, wait.waker->tid);
    }
    tl_row_caption(row, layer, segment->start_ns, segment->end_ns,
                   segment->state == TL_STATE_READY    ? NULL
                   : segment->state == TL_STATE_PAUSED ? "paused"
                                                       : label,
                   (const char *[]){what->str, label ? label : "", caller ? caller : "",
                                    waker ? waker : "", NULL});
}

static bool is_filtered(const struct tl_selection *selection, const struct tl_thread *thread,
                        const struct tl_segment *segment)
{
    if ((!selection->has_object && !selection->has_stack) || segment->wait == TL_NO_WAIT ||
        segment->state == TL_STATE_READY)
        return false;

    struct tl_wait wait = tl_thread_wait(thread, segment->wait);

    return !tl_selection_admits(selection, wait.object, wait.stack);
}

static void add_segment(struct tl_row *row, uint32_t layer, const struct tl_thread *thread,
                        const struct tl_segment *segment, bool alone)
{
    if (tl_row_add(row, layer, segment->start_ns, segment->end_ns) && alone)
        caption_segment(row, layer, thread, segment);
}

/* `layers` gives each state's. */
static void add_recorded(struct tl_row *row, const struct tl_swimlanes *swimlanes,
                         const uint32_t *layers, const struct tl_thread *thread, bool alone)
{
    const struct tl_selection *selection = swimlanes->results->selection;
    struct tl_segment_cursor cursor = tl_segments_in(thread, selection->from_ns, selection->to_ns);
    struct tl_segment segment;

    while (tl_segment_next(&cursor, &segment))
        add_segment(
            row, is_filtered(selection, thread, &segment) ? FILTERED_LAYER : layers[segment.state],
            thread, &segment, alone);
}

static void add_replayed(struct tl_row *row, const struct tl_swimlanes *swimlanes,
                         const uint32_t *layers, const struct tl_thread *thread, bool alone)
{
    const struct tl_predicted_segment *all = (const void *)swimlanes->replay->data;
    int64_t from_ns = swimlanes->results->selection->from_ns;

    for (guint i = swimlanes->replay_at[thread->index];
         i < swimlanes->replay->len && all[i].thread == thread; i++) {
        struct tl_segment segment = {from_ns + all[i].start_ns, from_ns + all[i].end_ns,
                                     all[i].state, .cpu = -1, .wait = TL_NO_WAIT};

        add_segment(row, layers[segment.state], thread, &segment, alone);
    }
}

/* The lane with the times of its row, which for a replay are not the recorded ones. */
static struct tl_lane as_drawn(struct tl_lane lane, const struct tl_row *row)
{
    lane.total_ns = 0;
    for (int i = 0; i < TL_STATE_COUNT; i++) {
        lane.state_ns[tl_state_order[i]] = row->layer_ns[i];
        lane.total_ns += row->layer_ns[i];
    }
    return lane;
}

static void label_lane(const struct tl_swimlanes *swimlanes, const struct tl_lane *lane,
                       struct tl_box box)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    struct tl_figure shares[TL_LANE_FIGURES];
    const char *figures[TL_LANE_FIGURES + 1] = {0};

    for (int i = 0; i < swimlanes->figure_count; i++) {
        int64_t time_ns = lane->state_ns[swimlanes->figures[i]];

        shares[i] = tl_figure_percent(
            (double)time_ns / (double)MAX(lane->total_ns - lane->state_ns[TL_STATE_PAUSED], 1));
        figures[i] = time_ns ? shares[i].text : "–";
    }
    tl_timeline_figures(timeline, box, TL_FONT(12, TL_COLOR_INK), figures);
    tl_timeline_label(timeline, box, lane->name, lane->detail);
}

static void draw_cap(struct tl_swimlanes *swimlanes, const struct tl_lane *lane)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    const struct tl_paint paint = {.color = TL_COLOR_LOCK_WAIT};
    /* It walks the waits of a selection, here one of the lane's threads. */
    struct tl_selection own = *swimlanes->results->selection;
    struct tl_wait_cursor cursor = {.selection = &own};
    struct tl_row row = {0};

    own.threads = lane->threads;
    for (struct tl_selected_wait one; tl_wait_next(&cursor, &one);) {
        if (tl_wait_kind_state(one.wait.kind) != TL_STATE_LOCK || !one.wait.object ||
            one.wait.object->family->class != TL_FAMILY_LOCK)
            continue;
        if (!row.timeline)
            row = tl_row_begin(timeline, CAP_PX, &paint, 1);
        tl_row_add_level(&row, 0, one.from_ns, one.to_ns, 1);
    }
    if (!row.timeline)
        return;
    swimlanes->lock_wait_ns += row.layer_ns[0];
    tl_row_end(&row, (double)tl_row_peak(&row));
    timeline->chart->height -= TL_ROW_GAP - 1;
}

void tl_swimlanes_add(struct tl_swimlanes *swimlanes, const struct tl_lane *lane)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    struct tl_paint paints[TL_STATE_COUNT + 1] = {[FILTERED_LAYER] = FILTERED_PAINT};
    uint32_t layers[TL_STATE_COUNT];
    bool alone = lane->threads->len == 1;
    bool crowded = lane->total_ns > timeline->to_ns - timeline->from_ns;
    int height = alone ? timeline->row_height
                       : MAX(crowded ? timeline->row_height * 5 / 2 : 0, MIN_GROUP_PX);

    for (uint32_t i = 0; i < TL_STATE_COUNT; i++) {
        paints[i] = tl_state_paint(tl_state_order[i]);
        layers[tl_state_order[i]] = i;
    }

    if (swimlanes->caps_lock_waits)
        draw_cap(swimlanes, lane);

    struct tl_row row = tl_row_begin(timeline, height, paints, G_N_ELEMENTS(paints));
    struct tl_placed_lane placed = {lane, row.box};

    g_array_append_val(swimlanes->placed, placed);
    for (guint i = 0; i < lane->threads->len; i++) {
        const struct tl_thread *thread = lane->threads->pdata[i];

        swimlanes->lane_of[thread->index] = swimlanes->placed->len;
        (swimlanes->replay ? add_replayed : add_recorded)(&row, swimlanes, layers, thread, alone);
    }
    for (int i = 0; i < TL_STATE_COUNT; i++)
        swimlanes->state_ns[tl_state_order[i]] += row.layer_ns[i];
    swimlanes->filtered_ns += row.layer_ns[FILTERED_LAYER];

    struct tl_lane labelled = swimlanes->replay ? as_drawn(*lane, &row) : *lane;

    label_lane(swimlanes, &labelled, row.box);
    if (alone)
        tl_row_end(&row, TL_ROW_FILLED);
    else
        tl_row_end_level(&row);
}

struct tl_legend tl_swimlanes_legend(const struct tl_swimlanes *swimlanes, const char *title)
{
    struct tl_legend legend =
        tl_legend_begin(swimlanes->timeline->chart, swimlanes->timeline->left, title);
    int64_t total_ns = swimlanes->filtered_ns;

    for (int state = 0; state < TL_STATE_COUNT; state++)
        total_ns += state == TL_STATE_PAUSED ? 0 : swimlanes->state_ns[state];
    for (int i = 0; i < TL_STATE_COUNT; i++) {
        enum tl_state state = tl_state_order[i];

        tl_legend_add_time(&legend, tl_state_paint(state), tl_state_name(state),
                           swimlanes->state_ns[state], state == TL_STATE_PAUSED ? 0 : total_ns);
    }
    tl_legend_add_time(&legend, FILTERED_PAINT, "other waits", swimlanes->filtered_ns, total_ns);
    tl_legend_add_time(&legend, (struct tl_paint){.color = TL_COLOR_LOCK_WAIT},
                       "above a lane: in a lock wait", swimlanes->lock_wait_ns, total_ns);
    return legend;
}
