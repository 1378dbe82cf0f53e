/* Arrows from a thread that ends a wait to the thread that waited. */
#include <threadlane/render/swimlanes.h>

#include <math.h>
#include <threadlane/analyzer/units.h>

#define MIN_WAIT_PX 12
/* Of the plot's width, on average. More arrows than that hide the lanes. */
#define PX_PER_ARROW 24

struct wake {
    int64_t time_ns, wait_ns;
    const struct tl_placed_lane *from, *to;
};

static void draw_wake(const struct tl_timeline *timeline, const struct wake *wake)
{
    struct tl_box from = wake->from->box, to = wake->to->box;
    double x = floor(tl_timeline_x(timeline, wake->time_ns)) + 0.5;

    tl_chart_arrow(timeline->chart, TL_PART_WAKES, x, from.y + from.height / 2,
                   to.y > from.y ? to.y + 6 : to.y + to.height - 6, TL_COLOR_WAKE);
}

/* Returns how many wake-ups between lanes there are, of which `wakes` gets those with room. */
static uint64_t collect(const struct tl_swimlanes *swimlanes, int64_t min_wait_ns, GArray *wakes)
{
    const struct tl_selection *selection = swimlanes->results->selection;
    struct tl_wait_cursor cursor = {.selection = selection};
    struct tl_selected_wait selected;
    uint64_t count = 0;

    while (tl_wait_next(&cursor, &selected)) {
        const struct tl_wait *wait = &selected.wait;

        if (!wait->waker || wait->wake_ns < selection->from_ns || wait->wake_ns > selection->to_ns)
            continue;

        struct wake wake = {wait->wake_ns, wait->end_ns - wait->begin_ns,
                            tl_swimlanes_find(swimlanes, wait->waker),
                            tl_swimlanes_find(swimlanes, selected.thread)};

        if (!wake.from || !wake.to || wake.from == wake.to || wake.to->lane->threads->len > 1)
            continue;
        count++;
        if (wake.wait_ns >= min_wait_ns)
            g_array_append_val(wakes, wake);
    }
    return count;
}

static void drop_shorter(GArray *wakes, int64_t min_wait_ns)
{
    for (guint i = wakes->len; i-- > 0;)
        if (g_array_index(wakes, struct wake, i).wait_ns < min_wait_ns)
            g_array_remove_index_fast(wakes, i);
}

void tl_draw_wakes(const struct tl_swimlanes *swimlanes, struct tl_legend *legend)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    int64_t min_wait_ns = (timeline->to_ns - timeline->from_ns) * MIN_WAIT_PX / timeline->width + 1;
    g_autoptr(GArray) wakes = g_array_new(false, false, sizeof(struct wake));
    uint64_t count = collect(swimlanes, min_wait_ns, wakes);

    /* Like waits drop out together: a few of many would suggest a pattern that is not there. */
    while ((int)wakes->len > timeline->width / PX_PER_ARROW)
        drop_shorter(wakes, min_wait_ns *= 4);
    if (!wakes->len)
        return;
    for (guint i = 0; i < wakes->len; i++)
        draw_wake(timeline, &g_array_index(wakes, struct wake, i));

    g_autofree char *which =
        g_strdup_printf("after waits over %s", tl_figure_duration(min_wait_ns).text);

    tl_legend_add(legend, TL_SWATCH_ARROW, (struct tl_paint){.color = TL_COLOR_WAKE}, "wake-up",
                  wakes->len < count ? which : NULL);
}
