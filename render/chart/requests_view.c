/* Each service's latency over time, as a heat map on a logarithmic scale, beside its distribution.
 */
#include "views.h"

#include <math.h>
#include <threadlane/analyzer/requests.h>

#define MAX_SERVICES 3
#define CELL_PX 4
#define BANDS 56
#define PLOT_PX (BANDS * CELL_PX)
#define SCALE_PX 60
#define LABEL_PX 110
#define DISTRIBUTION_FIGURES 4
#define PERCENTILE_LABEL_PX 92
#define TEXT_PX 13
#define DOT_PX 8
#define NARROW_DISTRIBUTION_PX 40

/* For 1, 10, 100 and more requests in a cell. Even the palest stands out from the track. */
static const tl_color shades[] = {0x9db8dc, 0x5f8cc4, 0x2f5f9e, 0x12305c};

struct plot {
    const struct tl_service *service;
    struct tl_box box;
    double lowest_decade, decades;
    uint32_t columns;
    uint32_t *counts; /* by band, and then by column */
    int64_t band_counts[BANDS];
};

/* From 0 at the bottom to 1 at the top. */
static double level_of(const struct plot *plot, int64_t latency_ns)
{
    double level = (log10((double)MAX(latency_ns, 1)) - plot->lowest_decade) / plot->decades;

    return CLAMP(level, 0, 1);
}

static double y_of(const struct plot *plot, int64_t latency_ns)
{
    return plot->box.y + round((plot->box.height - 1) * (1 - level_of(plot, latency_ns)));
}

static struct plot measure(const struct tl_timeline *timeline, struct tl_results *results,
                           const struct tl_service *service)
{
    double lowest = floor(log10((double)MAX(tl_service_quantile_ns(service, 0), 1)));
    struct plot plot = {
        .service = service,
        .box = {timeline->left, timeline->chart->height, timeline->width, PLOT_PX},
        .lowest_decade = lowest,
        .decades = fmax(floor(log10((double)MAX(service->max_ns, 1)) + 1.05) - lowest, 1),
        .columns = (uint32_t)MAX(timeline->width / CELL_PX, 1),
    };
    struct tl_request_cursor cursor = {.selection = results->selection};

    plot.counts = g_new0(uint32_t, (size_t)BANDS * plot.columns);
    for (struct tl_selected_request request; tl_request_next(&cursor, &request);) {
        if (request.name != service->name || !request.counts || request.flags & TL_TRIP_UNPAIRED)
            continue;

        uint32_t band =
            MIN((uint32_t)(BANDS * level_of(&plot, tl_request_ns(&request))), BANDS - 1);
        uint32_t column =
            (uint32_t)((tl_timeline_x(timeline, request.begin_ns) - timeline->left) / CELL_PX);

        plot.counts[band * plot.columns + MIN(column, plot.columns - 1)]++;
        plot.band_counts[band]++;
    }
    return plot;
}

/* -1 for an empty cell. */
static int shade_of(uint32_t count)
{
    return count ? MIN((int)log10(count), (int)G_N_ELEMENTS(shades) - 1) : -1;
}

static double band_y(const struct plot *plot, uint32_t band)
{
    return plot->box.y + PLOT_PX - (band + 1) * CELL_PX;
}

static void draw_cells(struct tl_chart *chart, const struct plot *plot)
{
    for (uint32_t band = 0; band < BANDS; band++) {
        const uint32_t *counts = &plot->counts[(size_t)band * plot->columns];

        for (uint32_t first = 0, end = 0; first < plot->columns; first = end) {
            int shade = shade_of(counts[first]);

            while (end < plot->columns && shade_of(counts[end]) == shade)
                end++;
            if (shade >= 0)
                tl_chart_box(chart, TL_PART_DATA,
                             (struct tl_box){plot->box.x + first * CELL_PX, band_y(plot, band),
                                             (end - first) * CELL_PX, CELL_PX},
                             (struct tl_paint){.color = shades[shade]});
        }
    }
}

static void draw_scale(struct tl_chart *chart, const struct plot *plot)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};

    tl_chart_box(chart, TL_PART_TRACKS, plot->box, (struct tl_paint){.color = TL_COLOR_TRACK});
    for (int step = 0; step <= (int)plot->decades; step++) {
        int decade = (int)plot->lowest_decade + step;
        int unit = MIN(decade / 3, (int)G_N_ELEMENTS(units) - 1);
        double y = y_of(plot, llround(pow(10, decade)));
        g_autofree char *label =
            g_strdup_printf("%.0f %s", pow(10, decade - 3 * unit), units[unit]);

        tl_chart_box(chart, TL_PART_GRID, (struct tl_box){plot->box.x, y, plot->box.width, 1},
                     (struct tl_paint){.color = TL_COLOR_RULE});
        tl_chart_text(chart, TL_PART_LABELS,
                      (struct tl_box){plot->box.x - SCALE_PX - 6,
                                      CLAMP(y - 5, plot->box.y, plot->box.y + PLOT_PX - 10),
                                      SCALE_PX, 10},
                      TL_FONT(10, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT), label);
    }
}

/* The bars' scale is logarithmic too, or the slow requests would not show. */
static void draw_distribution(struct tl_chart *chart, const struct plot *plot, struct tl_box room)
{
    int64_t most = 1;

    for (uint32_t band = 0; band < BANDS; band++)
        most = MAX(most, plot->band_counts[band]);
    tl_chart_box(chart, TL_PART_TRACKS, room, (struct tl_paint){.color = TL_COLOR_TRACK});
    for (uint32_t band = 0; band < BANDS; band++) {
        double share = log1p((double)plot->band_counts[band]) / log1p((double)most);

        if (plot->band_counts[band])
            tl_chart_box(
                chart, TL_PART_DATA,
                (struct tl_box){room.x, band_y(plot, band), ceil(share * room.width), CELL_PX},
                (struct tl_paint){.color = shades[1]});
    }
}

static void draw_percentiles(struct tl_chart *chart, const struct plot *plot, struct tl_box bars)
{
    const struct tl_service *service = plot->service;
    const struct {
        const char *name;
        int64_t ns;
    } marks[] = {{"max", service->max_ns},
                 {"p99", service->p99.ns},
                 {"p90", service->p90.ns},
                 {"p50", service->p50.ns}};
    double free_y = plot->box.y;

    for (size_t i = 0; i < G_N_ELEMENTS(marks) && marks[i].ns != TL_UNMEASURED; i++) {
        double y = y_of(plot, marks[i].ns), right = bars.x + bars.width;
        double label_y = CLAMP(y - TEXT_PX / 2.0, free_y,
                               plot->box.y + PLOT_PX - TEXT_PX * (double)(G_N_ELEMENTS(marks) - i));
        g_autofree char *label =
            g_strdup_printf("%s %s", marks[i].name, tl_figure_duration(marks[i].ns).text);
        const struct tl_point leader[] = {{(float)bars.x, (float)y},
                                          {(float)right, (float)y},
                                          {(float)right + 8, (float)(label_y + TEXT_PX / 2.0)}};

        tl_chart_line(chart, TL_PART_CAPTIONS, leader, G_N_ELEMENTS(leader), TL_COLOR_INK, 1);
        tl_chart_text(chart, TL_PART_LABELS,
                      (struct tl_box){right + 11, label_y, PERCENTILE_LABEL_PX - 11, TEXT_PX},
                      TL_FONT(11, TL_COLOR_INK), label);
        free_y = label_y + TEXT_PX;
    }
}

static enum tl_state state_of(const struct tl_cause *cause)
{
    static const enum tl_state states[TL_ROOT_COUNT] = {
        [TL_ROOT_UNKNOWN] = TL_STATE_BLOCKED,
        [TL_ROOT_COMPUTING] = TL_STATE_RUNNING,
        [TL_ROOT_NO_CORE] = TL_STATE_PREEMPTED,
        [TL_ROOT_PAGE_FAULT] = TL_STATE_MEMORY,
        [TL_ROOT_DISK] = TL_STATE_IO,
        [TL_ROOT_PEER] = TL_STATE_IO,
        [TL_ROOT_SLEEP] = TL_STATE_SLEEP,
        [TL_ROOT_KERNEL] = TL_STATE_BLOCKED,
        [TL_ROOT_LOCK] = TL_STATE_LOCK,
        [TL_ROOT_IDLE] = TL_STATE_WAIT,
        [TL_ROOT_OTHER_REQUESTS] = TL_STATE_POLL,
        [TL_ROOT_SAFEPOINT] = TL_STATE_WAIT,
    };

    return cause->link_count ? tl_wait_kind_state(cause->links[0].wait.kind) : states[cause->root];
}

/* Each is a bar as long as it lasted, in the colour of what it mostly did. */
static void draw_slowest(const struct tl_timeline *timeline, const struct plot *plot,
                         const struct tl_contrast *contrast, bool used[TL_STATE_COUNT])
{
    const GArray *slowest = plot->service->slowest;

    for (guint i = slowest->len; i-- > 0;) {
        const struct tl_selected_request *request =
            &g_array_index(slowest, struct tl_selected_request, i);
        double from_x =
            fmax(round(tl_timeline_x(timeline, request->begin_ns)) - CELL_PX, plot->box.x);
        double width = fmax(round(tl_timeline_x(timeline, request->end_ns)) - from_x, DOT_PX);
        struct tl_box box = {fmin(from_x, plot->box.x + plot->box.width - width),
                             fmax(y_of(plot, tl_request_ns(request)) - DOT_PX / 2.0, plot->box.y),
                             width, DOT_PX};
        enum tl_state state = state_of(&contrast->causes[i]);
        g_autofree char *cause = tl_cause_describe(&contrast->causes[i]);
        g_autofree char *title =
            g_strdup_printf("%s in thread %d", tl_figure_duration(tl_request_ns(request)).text,
                            request->thread->tid);

        used[state] = true;
        tl_chart_box(timeline->chart, TL_PART_CAPTIONS, box, tl_state_paint(state));
        tl_chart_tooltip(timeline->chart, box, (const char *[]){title, cause, NULL});
    }
}

static void draw_service(const struct tl_timeline *timeline, struct tl_results *results,
                         guint index, bool used[TL_STATE_COUNT])
{
    struct tl_chart *chart = timeline->chart;
    const struct tl_service *service = tl_services_of(results)->pdata[index];
    g_autofree char *title = g_strdup_printf(
        "%s: %s", service->name,
        tl_figure_plural(service->round_trips, service->doubt ? "round trip" : "request").text);
    double right = timeline->left + timeline->width + 12;
    double bars_px = chart->width - TL_CHART_MARGIN - PERCENTILE_LABEL_PX - right;

    tl_timeline_section(timeline, title, NULL);
    if (service->slowest->len == 0)
        return;

    struct plot plot = measure(timeline, results, service);
    struct tl_box bars = {right, plot.box.y, bars_px, PLOT_PX};

    draw_scale(chart, &plot);
    draw_cells(chart, &plot);
    draw_slowest(timeline, &plot,
                 &g_array_index(tl_contrasts_of(results), struct tl_contrast, index), used);
    tl_chart_text(chart, TL_PART_LABELS,
                  (struct tl_box){TL_CHART_MARGIN, plot.box.y, LABEL_PX - SCALE_PX + 6, PLOT_PX},
                  TL_FONT(12, TL_COLOR_INK), "Latency");
    if (bars_px >= NARROW_DISTRIBUTION_PX) {
        tl_chart_text(chart, TL_PART_LABELS,
                      (struct tl_box){right, plot.box.y - 22, bars_px + PERCENTILE_LABEL_PX, 18},
                      TL_FONT(11, TL_COLOR_MUTED), "how many (log scale)");
        draw_distribution(chart, &plot, bars);
        draw_percentiles(chart, &plot, bars);
    }
    g_free(plot.counts);
    chart->height += PLOT_PX + TL_ROW_GAP;
}

static void draw_legends(const struct tl_timeline *timeline, const bool used[TL_STATE_COUNT])
{
    static const char *const names[] = {"1 to 9", "10 to 99", "100 to 999", "more"};
    struct tl_legend legend = tl_legend_begin(timeline->chart, timeline->left, "In a cell");

    for (size_t i = 0; i < G_N_ELEMENTS(shades); i++)
        tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){.color = shades[i]}, names[i],
                      NULL);
    legend = tl_legend_begin(timeline->chart, timeline->left, "The slowest");
    for (size_t i = 0; i < TL_STATE_COUNT; i++) {
        if (used[tl_state_order[i]])
            tl_legend_add(&legend, TL_SWATCH_FILL, tl_state_paint(tl_state_order[i]),
                          tl_state_name(tl_state_order[i]), NULL);
    }
}

static void draw(struct tl_chart *chart, struct tl_results *results,
                 const struct tl_chart_options *options G_GNUC_UNUSED)
{
    const GPtrArray *services = tl_services_of(results);
    guint count = MIN(services->len, MAX_SERVICES);
    bool used[TL_STATE_COUNT] = {0};

    if (!count)
        return;

    struct tl_timeline timeline = tl_timeline_begin(
        chart, &(struct tl_timeline_plan){results->selection->from_ns, results->selection->to_ns,
                                          count, LABEL_PX, DISTRIBUTION_FIGURES});

    for (guint i = 0; i < count; i++)
        draw_service(&timeline, results, i, used);
    tl_draw_losses(&timeline, results->model);
    tl_timeline_end(&timeline);
    draw_legends(&timeline, used);
    tl_chart_omitted(chart, services->len - count, "requests");
}

static void conclude(struct tl_chart *chart, struct tl_results *results)
{
    const GPtrArray *services = tl_services_of(results);
    const struct tl_service *service = services->len ? services->pdata[0] : NULL;

    if (!service) {
        tl_chart_finding(chart, TL_COLOR_NEUTRAL, "No request was seen.",
                         "They come from connections that a launched server accepted, and from "
                         "spans of the marker API.");
        return;
    }

    const struct tl_contrast *contrast = (const void *)tl_contrasts_of(results)->data;
    g_autofree char *cause = service->slowest->len ? tl_cause_describe(contrast->causes) : NULL;
    g_autofree char *headline =
        cause ? g_strdup_printf("The slowest %s took %s, %s.",
                                service->doubt ? "round trip" : "request",
                                tl_figure_duration(service->max_ns).text, cause)
              : g_strdup("No latency can be given.");
    g_autofree char *doubt =
        service->doubt ? g_strdup_printf("There are no percentiles: %s.", service->doubt) : NULL;

    tl_chart_finding(chart,
                     cause ? tl_state_paint(state_of(contrast->causes)).color : TL_COLOR_NEUTRAL,
                     headline, doubt ?: contrast->message);
}

const struct tl_chart_view tl_requests_chart = {"requests", "Request latency", .conclude = conclude,
                                                .draw = draw};
