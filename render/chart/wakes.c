/* Arrows from a thread that ends a wait to the thread that waited. */
#include <threadlane/render/swimlanes.h>

#include <math.h>
#include <threadlane/render/units.h>

#define MIN_WAIT_PX 12
/* Of the plot's width, on average. More arrows than that hide the lanes. */
#define PX_PER_ARROW 36

struct wake {
    int64_t time_ns, wait_ns;
    const struct tl_placed_lane *from, *to;
};

static int longest_first(const void *a, const void *b)
{
    int64_t a_ns = ((const struct wake *)a)->wait_ns, b_ns = ((const struct wake *)b)->wait_ns;

    return TL_COMPARE(b_ns, a_ns);
}

static void draw_wake(const struct tl_timeline *timeline, const struct wake *wake)
{
    struct tl_box from = wake->from->box, to = wake->to->box;
    double x = floor(tl_timeline_x(timeline, wake->time_ns)) + 0.5;

    tl_chart_arrow(timeline->chart, TL_PART_WAKES, x, from.y + from.height / 2,
                   to.y > from.y ? to.y + 6 : to.y + to.height - 6, TL_COLOR_WAKE);
}

/* Returns how many wake-ups between lanes there are, of which `wakes` gets those with room. */
static uint64_t collect(const struct tl_swimlanes *swimlanes, GArray *wakes)
{
    const struct tl_timeline *timeline = swimlanes->timeline;
    const struct tl_selection *selection = swimlanes->results->selection;
    int64_t min_wait_ns = (timeline->to_ns - timeline->from_ns) * MIN_WAIT_PX / timeline->width;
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

void tl_draw_wakes(const struct tl_swimlanes *swimlanes, struct tl_legend *legend)
{
    g_autoptr(GArray) wakes = g_array_new(false, false, sizeof(struct wake));
    uint64_t count = collect(swimlanes, wakes);
    guint room = swimlanes->timeline->width / PX_PER_ARROW, shown = MIN(wakes->len, room);

    /* A few out of a multitude of like ones would suggest a pattern that is not there. */
    if (!shown || wakes->len > 3 * room)
        return;
    g_array_sort(wakes, longest_first);
    for (guint i = 0; i < shown; i++)
        draw_wake(swimlanes->timeline, &g_array_index(wakes, struct wake, i));

    g_autofree char *which = g_strdup_printf("%u of %s, after the longest waits", shown,
                                             tl_figure_count((int64_t)count).text);

    tl_legend_add(legend, TL_SWATCH_ARROW, (struct tl_paint){.color = TL_COLOR_WAKE}, "wake-up",
                  shown < count ? which : NULL);
}
