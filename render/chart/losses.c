/* A row that marks where events were lost. */
#include <threadlane/render/swimlanes.h>

#include <math.h>
#include <threadlane/analyzer/units.h>

#define ROW_PX 14
#define MIN_MARK_PX 3

void tl_draw_losses(const struct tl_timeline *timeline, const struct tl_model *model)
{
    const struct tl_paint paint = {.color = TL_COLOR_WARNING};
    int64_t min_ns = (timeline->to_ns - timeline->from_ns) * MIN_MARK_PX / timeline->width + 1;
    struct tl_row row = {0};
    int64_t marked_ns = timeline->from_ns;

    for (guint i = 0; i < model->losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);

        if (loss->end_ns < timeline->from_ns || loss->begin_ns > timeline->to_ns)
            continue;
        if (!row.timeline)
            row = tl_row_begin(timeline, ROW_PX, &paint, 1);

        /* The briefest loss must show, and those that overlap make one mark. */
        int64_t begin_ns = CLAMP(loss->begin_ns, timeline->from_ns, timeline->to_ns - min_ns);
        int64_t from_ns = MAX(begin_ns, marked_ns), to_ns = MAX(loss->end_ns, begin_ns + min_ns);
        g_autofree char *text = g_strdup_printf(
            "%s %s events lost", loss->count ? tl_figure_count((int64_t)loss->count).text : "some",
            loss->source == TL_LOSS_SCHEDULER ? "scheduler" : "program");

        if (tl_row_add(&row, 0, from_ns, to_ns))
            tl_row_caption(&row, 0, from_ns, to_ns, text, (const char *[]){text, NULL});
        marked_ns = MAX(marked_ns, to_ns);
    }
    if (!row.timeline)
        return;
    tl_timeline_label(timeline, row.box, "Events lost", NULL);
    tl_row_end(&row, 1);
}
