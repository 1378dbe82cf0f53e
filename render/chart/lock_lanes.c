#include "lock_lanes.h"

#include <math.h>
#include <string.h>
#include <threadlane/analyzer/blame.h>
#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/units.h>
#include <threadlane/render/causes.h>

#define HOLDERS_PX 16
#define WAITERS_PX 30
/* Of the waiting. A lane that caused less counts among the other holders. */
#define LEAST_NAMED_SHARE 0.005

/* The layers of a row of holders. The lanes that caused the most waiting come first. */
enum {
    NAMED_HOLDERS = 8,
    OTHER_HOLDERS = NAMED_HOLDERS,
    HANDOFF,
    UNATTRIBUTED,
    LAYERS
};

struct holder {
    const struct tl_lane *lane;
    int64_t wait_ns; /* that it caused */
};

struct entry {
    struct tl_paint paint;
    char *name;
    double share;
};

struct lock_rows {
    const struct tl_lock *lock;
    struct tl_row holders, waiters;
    int64_t captioned_ns; /* where the last caption ends */
};

struct drawing {
    struct lock_rows rows[TL_MAX_LOCK_LANES];
    guint row_count;
    /* Both by thread index. */
    int64_t *caused_ns;
    uint8_t *layers;
    int64_t layer_ns[LAYERS];
};

static struct lock_rows *rows_of(struct drawing *drawing, const struct tl_blame *blame)
{
    for (guint i = 0; i < drawing->row_count; i++)
        if (drawing->rows[i].lock->family == blame->lock->family)
            return &drawing->rows[i];
    return NULL;
}

static void weigh_holders(const struct tl_blame *blame, void *context)
{
    struct drawing *drawing = context;

    for (uint32_t i = 0; i < blame->share_count && rows_of(drawing, blame); i++)
        drawing->caused_ns[blame->shares[i].hold.thread->index] += blame->shares[i].wait_ns;
}

static int costliest_first(const void *a, const void *b)
{
    return TL_COMPARE(((const struct holder *)b)->wait_ns, ((const struct holder *)a)->wait_ns);
}

/* Gives each thread its layer, and returns the struct holder that have one of their own. */
static GArray *rank_holders(struct drawing *drawing, const GPtrArray *lanes)
{
    GArray *holders = g_array_new(false, false, sizeof(struct holder));
    int64_t least_ns = 0;

    for (guint i = 0; i < drawing->row_count; i++)
        least_ns += (int64_t)(LEAST_NAMED_SHARE * (double)drawing->rows[i].lock->wait_ns);
    for (guint i = 0; i < lanes->len; i++) {
        struct holder holder = {lanes->pdata[i]};

        for (guint t = 0; t < holder.lane->threads->len; t++)
            holder.wait_ns +=
                drawing
                    ->caused_ns[((const struct tl_thread *)holder.lane->threads->pdata[t])->index];
        if (holder.wait_ns > least_ns)
            g_array_append_val(holders, holder);
    }
    g_array_sort(holders, costliest_first);
    g_array_set_size(holders, MIN(holders->len, NAMED_HOLDERS));
    for (guint i = 0; i < holders->len; i++) {
        const GPtrArray *threads = g_array_index(holders, struct holder, i).lane->threads;

        for (guint t = 0; t < threads->len; t++)
            drawing->layers[((const struct tl_thread *)threads->pdata[t])->index] = (uint8_t)i;
    }
    return holders;
}

static void caption_hold(struct tl_row *row, uint32_t layer, const struct tl_blame *blame,
                         const struct tl_hold *hold)
{
    g_autofree char *name = tl_thread_label(hold->thread), *code = tl_caller_describe(hold->stack);
    g_autofree char *what =
        g_strdup_printf("%s %d held %s while %s waited", name, hold->thread->tid, blame->lock->name,
                        tl_figure_plural(blame->waiters, "thread").text);

    tl_row_caption(row, layer, blame->from_ns, blame->to_ns, hold->stack->caller ? code : name,
                   (const char *[]){what, code, NULL});
}

/* Returns whether it is worth a caption. */
static bool add_party(struct drawing *drawing, const struct tl_blame *blame, uint32_t layer,
                      int64_t wait_ns)
{
    double waiters = (double)wait_ns / (double)MAX(blame->to_ns - blame->from_ns, 1);

    drawing->layer_ns[layer] += wait_ns;
    return wait_ns && tl_row_add_level(&rows_of(drawing, blame)->holders, layer, blame->from_ns,
                                       blame->to_ns, waiters);
}

static void add_blame(const struct tl_blame *blame, void *context)
{
    struct drawing *drawing = context;
    struct lock_rows *rows = rows_of(drawing, blame);

    if (!rows)
        return;
    tl_row_add_level(&rows->waiters, 0, blame->from_ns, blame->to_ns, blame->waiters);
    for (uint32_t i = 0; i < blame->share_count; i++) {
        const struct tl_blame_share *share = &blame->shares[i];
        uint32_t layer = drawing->layers[share->hold.thread->index];

        /* The holds of several instances can overlap, and so would their captions. */
        if (add_party(drawing, blame, layer, share->wait_ns) &&
            blame->from_ns >= rows->captioned_ns &&
            2 * share->wait_ns > (blame->to_ns - blame->from_ns) * blame->waiters) {
            caption_hold(&rows->holders, layer, blame, &share->hold);
            rows->captioned_ns = blame->to_ns;
        }
    }
    add_party(drawing, blame, HANDOFF, blame->handoff_ns);
    add_party(drawing, blame, UNATTRIBUTED, blame->unattributed_ns);
}

static void end_rows(struct lock_rows *rows)
{
    const struct tl_timeline *timeline = rows->holders.timeline;
    const struct tl_lock *lock = rows->lock;

    tl_timeline_label(timeline, rows->holders.box, lock->family->name, "held by");
    tl_timeline_label(timeline, rows->waiters.box, "", "waiting");
    tl_timeline_figures(timeline, rows->holders.box, TL_FONT(12, TL_COLOR_INK),
                        (const char *[]){tl_figure_duration(lock->wait_ns).text,
                                         tl_figure_count((int64_t)lock->contentions).text,
                                         tl_figure_duration(lock->max_wait_ns).text, NULL});
    tl_row_end(&rows->holders, TL_ROW_FILLED);
    tl_row_end_level(&rows->waiters);
}

static void list_entries(GArray *entries, const struct drawing *drawing, const GArray *holders)
{
    static const char *const names[LAYERS] = {[OTHER_HOLDERS] = "other threads",
                                              [HANDOFF] = "free, being handed over",
                                              [UNATTRIBUTED] = "no holder recorded"};
    const struct tl_row *row = &drawing->rows[0].holders;
    int64_t total_ns = 0;

    for (guint i = 0; i < LAYERS; i++)
        total_ns += drawing->layer_ns[i];
    for (guint i = 0; i < LAYERS; i++) {
        const struct tl_lane *lane =
            i < holders->len ? g_array_index(holders, struct holder, i).lane : NULL;
        g_autofree char *name = lane ? g_strdup_printf(lane->threads->len > 1 ? "%s, %s" : "%s %s",
                                                       lane->name, lane->detail)
                                     : g_strdup(names[i]);

        if (drawing->layer_ns[i])
            g_array_append_val(entries,
                               ((struct entry){row->paints[i], g_steal_pointer(&name),
                                               (double)drawing->layer_ns[i] / (double)total_ns}));
    }
}

double tl_lock_lanes_label_px(struct tl_chart *chart, struct tl_results *results)
{
    g_autoptr(GPtrArray) locks = tl_lane_locks(results);
    double widest = 0;

    for (guint i = 0; i < locks->len; i++)
        widest = fmax(
            widest, tl_chart_label_px(
                        chart, ((const struct tl_lock *)locks->pdata[i])->family->name, "held by"));
    return widest;
}

GArray *tl_draw_lock_lanes(const struct tl_timeline *timeline, struct tl_results *results,
                           const GPtrArray *lanes)
{
    g_autoptr(GPtrArray) locks = tl_lane_locks(results);
    GArray *entries = g_array_new(false, false, sizeof(struct entry));

    if (!locks->len)
        return entries;

    guint thread_count = results->model->threads->len;
    g_autofree int64_t *caused_ns = g_new0(int64_t, thread_count);
    g_autofree uint8_t *layers = g_malloc(thread_count);
    struct drawing drawing = {.row_count = locks->len, caused_ns, layers};
    const struct tl_paint waiting = tl_state_paint(TL_STATE_LOCK);
    struct tl_paint paints[LAYERS] = {[OTHER_HOLDERS] = {TL_COLOR_NEUTRAL},
                                      [HANDOFF] = {TL_COLOR_RULE, true},
                                      [UNATTRIBUTED] = {TL_COLOR_MUTED, true}};

    memset(layers, OTHER_HOLDERS, thread_count);
    for (uint32_t i = 0; i < NAMED_HOLDERS; i++)
        paints[i].color = tl_category_color(i);
    tl_timeline_section(timeline, "Locks", (const char *[]){"wait", "waits", "longest", NULL});
    for (guint i = 0; i < locks->len; i++) {
        drawing.rows[i].lock = locks->pdata[i];
        drawing.rows[i].holders = tl_row_begin(timeline, HOLDERS_PX, paints, LAYERS);
        timeline->chart->height -= TL_ROW_GAP - 1;
        drawing.rows[i].waiters = tl_row_begin(timeline, WAITERS_PX, &waiting, 1);
    }
    tl_blame_walk(results->selection, weigh_holders, &drawing);

    g_autoptr(GArray) holders = rank_holders(&drawing, lanes);

    tl_blame_walk(results->selection, add_blame, &drawing);
    for (guint i = 0; i < locks->len; i++)
        end_rows(&drawing.rows[i]);
    list_entries(entries, &drawing, holders);
    return entries;
}

void tl_draw_holder_legend(const struct tl_timeline *timeline, GArray *entries)
{
    struct tl_legend legend =
        entries->len ? tl_legend_begin(timeline->chart, timeline->left, "Wait by holder")
                     : (struct tl_legend){0};

    for (guint i = 0; i < entries->len; i++) {
        struct entry *entry = &g_array_index(entries, struct entry, i);

        tl_legend_add(&legend, TL_SWATCH_FILL, entry->paint, entry->name,
                      tl_figure_percent(entry->share).text);
        g_free(entry->name);
    }
    g_array_unref(entries);
}
