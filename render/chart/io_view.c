/* I/O over time and by file, and how much of it computation hid. */
#include "views.h"

#include <threadlane/analyzer/io.h>

#define MAX_FILES 12
#define STRIP_PX 56

#define HIDDEN_PAINT ((struct tl_paint){.color = 0xc9b6ea})

static void conclude(struct tl_chart *chart, struct tl_results *results)
{
    const struct tl_io *io = tl_io_of(results);
    const struct tl_selection *selection = results->selection;
    g_autoptr(GString) finding = g_string_new("No I/O was in flight long enough to be timed.");
    g_autofree char *detail = NULL;

    if (io->busy_ns)
        g_string_printf(finding, "I/O was in flight for %s, %s of the time.",
                        tl_figure_duration(io->busy_ns).text,
                        tl_chart_share(io->busy_ns, selection->collected_ns).text);
    if (io->busy_ns && io->overlapped_ns != TL_UNMEASURED)
        g_string_append_printf(finding, " Computation hid %s of that.",
                               tl_chart_share(io->overlapped_ns, io->busy_ns).text);
    if (io->busy_ns && io->files->len)
        detail =
            g_strdup_printf("Most time went to %s. Most operations at once: %u.",
                            g_array_index(io->files, struct tl_io_file, 0).name, io->max_in_flight);
    tl_chart_finding(chart, tl_state_paint(TL_STATE_IO).color, finding->str, detail);
}

static void draw_overlap(const struct tl_timeline *timeline, const struct tl_io *io)
{
    const struct tl_paint paints[] = {tl_state_paint(TL_STATE_IO), HIDDEN_PAINT};
    struct tl_row row = tl_row_begin(timeline, STRIP_PX, paints, 1);

    tl_row_add_series(&row, 0, io->in_flight, 1);
    tl_timeline_label(timeline, row.box, "Operations in flight", NULL);
    tl_row_end_level(&row);
    if (io->overlapped_ns == TL_UNMEASURED)
        return;

    row = tl_row_begin(timeline, timeline->row_height, paints, 2);
    tl_row_add_series(&row, 0, io->busy, 1);
    tl_row_add_series(&row, 0, io->overlapped, -1);
    tl_row_add_series(&row, 1, io->overlapped, 1);
    tl_timeline_label(timeline, row.box, "Exposed or hidden", NULL);
    tl_row_end(&row, 1);
}

static void add_operation(const struct tl_io *io, struct tl_row *rows,
                          const struct tl_object *object, int64_t from_ns, int64_t to_ns)
{
    for (guint i = 0; i < MIN(io->files->len, MAX_FILES); i++)
        if (g_array_index(io->files, struct tl_io_file, i).family ==
            (object ? object->family : NULL))
            tl_row_add(&rows[i], 0, from_ns, to_ns);
}

static void add_operations(struct tl_results *results, struct tl_row *rows)
{
    const struct tl_selection *selection = results->selection;
    const struct tl_io *io = tl_io_of(results);
    const GArray *transfers = results->model->transfers;
    struct tl_wait_cursor cursor = {.selection = selection};
    struct tl_selected_wait selected;

    while (tl_wait_next(&cursor, &selected))
        if (tl_wait_kind_is_io(selected.wait.kind))
            add_operation(io, rows, selected.wait.object, selected.from_ns, selected.to_ns);
    for (guint i = 0; i < transfers->len; i++) {
        const struct tl_transfer *transfer = &g_array_index(transfers, struct tl_transfer, i);

        if (selection->has_thread[transfer->thread->index] &&
            tl_selection_admits(selection, transfer->object, transfer->stack))
            add_operation(io, rows, transfer->object, transfer->begin_ns, transfer->end_ns);
    }
}

static void draw_files(const struct tl_timeline *timeline, struct tl_results *results)
{
    const GArray *files = tl_io_of(results)->files;
    const struct tl_paint paint = tl_state_paint(TL_STATE_IO);
    struct tl_row rows[MAX_FILES];

    tl_timeline_section(timeline, "When each file was busy", NULL);
    for (guint i = 0; i < MIN(files->len, MAX_FILES); i++) {
        rows[i] = tl_row_begin(timeline, 18, &paint, 1);
        tl_timeline_label(timeline, rows[i].box, g_array_index(files, struct tl_io_file, i).name,
                          NULL);
    }
    add_operations(results, rows);
    for (guint i = 0; i < MIN(files->len, MAX_FILES); i++)
        tl_row_end(&rows[i], 1);
}

static void draw_totals(struct tl_chart *chart, double left, const GArray *files)
{
    const struct tl_io_file *rows = (const struct tl_io_file *)files->data;
    struct tl_bars bars =
        tl_bars_begin(chart, &(struct tl_bars_plan){"Time by file",
                                                    (const char *[]){"time", "operations", "read",
                                                                     "written", "longest", NULL},
                                                    left, rows[0].time_ns});

    for (const struct tl_io_file *file = rows; file < rows + MIN(files->len, MAX_FILES); file++)
        tl_bars_add(&bars, file->name, NULL,
                    &(struct tl_bar_part){tl_state_paint(TL_STATE_IO), file->name, file->time_ns},
                    1,
                    (const char *[]){tl_figure_duration(file->time_ns).text,
                                     tl_figure_count((int64_t)file->operations).text,
                                     tl_figure_bytes((int64_t)file->read_bytes).text,
                                     tl_figure_bytes((int64_t)file->written_bytes).text,
                                     tl_chart_duration(file->max_ns).text});
    tl_chart_omitted(chart, (int64_t)files->len - MAX_FILES, "io");
}

static void draw_legend(const struct tl_timeline *timeline, const struct tl_io *io)
{
    if (io->overlapped_ns == TL_UNMEASURED)
        return;

    struct tl_legend legend = tl_legend_begin(timeline->chart, timeline->left, "I/O time");

    tl_legend_add_time(&legend, tl_state_paint(TL_STATE_IO), "exposed: no thread computed",
                       io->busy_ns - io->overlapped_ns, io->busy_ns);
    tl_legend_add_time(&legend, HIDDEN_PAINT, "hidden behind computation", io->overlapped_ns,
                       io->busy_ns);
}

static void draw(struct tl_chart *chart, struct tl_results *results,
                 const struct tl_chart_options *options G_GNUC_UNUSED)
{
    const struct tl_io *io = tl_io_of(results);
    struct tl_timeline_plan plan = {results->selection->from_ns, results->selection->to_ns,
                                    .rows = MAX_FILES, .label_px = 130, .figure_count = 1};

    if (!io->files->len)
        return;
    for (guint i = 0; i < MIN(io->files->len, MAX_FILES); i++) {
        double label_px =
            tl_chart_label_px(chart, g_array_index(io->files, struct tl_io_file, i).name, NULL);

        plan.label_px = MAX(plan.label_px, label_px);
    }

    struct tl_timeline timeline = tl_timeline_begin(chart, &plan);

    if (io->busy_ns) {
        tl_draw_cores_in_use(&timeline, results, STRIP_PX);
        draw_overlap(&timeline, io);
        tl_draw_losses(&timeline, results->model);
        draw_files(&timeline, results);
        tl_timeline_end(&timeline);
        draw_legend(&timeline, io);
    }
    draw_totals(chart, timeline.left, io->files);
}

const struct tl_chart_view tl_io_chart = {"io", "I/O", .conclude = conclude, .draw = draw};
