/* The picture of a comparison: the verdict, both timelines, and each lock's wait. */
#include "parts.h"

#include "render/chart/views.h"

#include <math.h>

#define MAX_LOCKS 12
#define LOCK_GAP_PX 6

static tl_color color_of(enum tl_verdict verdict)
{
    if (verdict == TL_VERDICT_BETTER)
        return tl_state_paint(TL_STATE_RUNNING).color;
    return verdict == TL_VERDICT_WORSE ? tl_state_paint(TL_STATE_LOCK).color : TL_COLOR_NEUTRAL;
}

static void draw_heading(struct tl_chart *chart, const struct tl_diff *diff)
{
    g_autofree char *before = tl_diff_describe_side(diff, TL_BEFORE);
    g_autofree char *after = tl_diff_describe_side(diff, TL_AFTER);
    bool repeated = diff->runs[TL_BEFORE]->len + diff->runs[TL_AFTER]->len > TL_SIDES;
    g_autofree char *facts = g_strdup_printf("Before: %s  ·  After: %s  ·  %s", before, after,
                                             repeated ? "the lanes show the runs of median duration"
                                                      : "noise is not allowed for");
    char *const *command = tl_diff_run_at(diff, TL_AFTER, 0)->facts->command;
    g_autofree char *program = g_path_get_basename(command[0] ? command[0] : "LTTng trace");
    g_autoptr(GString) notes = g_string_new(NULL);

    chart->title = g_strconcat(program, ", before and after", NULL);
    tl_chart_paragraph(chart, TL_PART_HEADING, TL_CHART_MARGIN,
                       TL_FONT(20, TL_COLOR_INK, .bold = true), 1, chart->title);
    tl_chart_paragraph(chart, TL_PART_HEADING, TL_CHART_MARGIN, TL_FONT(12, TL_COLOR_MUTED), 2,
                       facts);
    chart->height += 12;
    for (guint i = 0; i < diff->notes->len; i++)
        g_string_append_printf(notes, "%s%s", i ? " " : "", (const char *)diff->notes->pdata[i]);
    tl_chart_finding(chart, color_of(diff->verdict), diff->message, notes->len ? notes->str : NULL);
    for (guint i = 0; i < diff->warnings->len; i++)
        tl_chart_paragraph(chart, TL_PART_HEADING, TL_CHART_MARGIN, TL_FONT(12, TL_COLOR_WARNING),
                           2, diff->warnings->pdata[i]);
    chart->height += diff->warnings->len ? 12 : 0;
}

static struct tl_figure signed_duration(double ns)
{
    struct tl_figure figure = {"–"};

    if (!isnan(ns))
        g_snprintf(figure.text, sizeof figure.text, "%s%s", ns > 0 ? "+" : "",
                   tl_figure_duration(llround(ns)).text);
    return figure;
}

/* The later bar shows its growth in the colour of a lock; the earlier one, what was saved. */
static void draw_lock(const struct tl_bars *bars, const struct tl_diff_row *row)
{
    const struct tl_change *change = &row->changes[TL_MEASURE_TIME];
    const struct tl_subject *lock = row->names.subjects[0];
    int64_t common_ns = llround(MIN(change->median[TL_BEFORE], change->median[TL_AFTER]));
    struct tl_figure amount = signed_duration(tl_change_amount(change));
    struct tl_figure low = signed_duration(change->low), high = signed_duration(change->high);

    for (int side = 0; side < TL_SIDES; side++) {
        int64_t wait_ns = llround(change->median[side]);
        enum tl_verdict excess = side == TL_BEFORE ? TL_VERDICT_BETTER : TL_VERDICT_WORSE;
        const struct tl_bar_part parts[] = {
            {{.color = TL_COLOR_NEUTRAL}, "on both sides", common_ns},
            {{color_of(change->counts ? excess : TL_VERDICT_SAME), !change->counts},
             side == TL_BEFORE ? "saved" : "added",
             wait_ns - common_ns},
        };
        struct tl_figure wait = tl_figure_duration(wait_ns);
        const char *verdict = tl_verdict_name(change->verdict);
        g_autofree char *names = tl_subject_names(lock, side);

        tl_bars_add(bars, names ? names : "–", tl_diff_side_names[side], parts, G_N_ELEMENTS(parts),
                    side == TL_BEFORE
                        ? (const char *[]){wait.text, "", "", "", ""}
                        : (const char *[]){wait.text, amount.text, verdict, low.text, high.text});
    }
    bars->chart->height += LOCK_GAP_PX;
}

static void draw_key(struct tl_chart *chart, double left)
{
    struct tl_legend legend = tl_legend_begin(chart, left, "Wait");

    tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){color_of(TL_VERDICT_BETTER)}, "saved",
                  NULL);
    tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){color_of(TL_VERDICT_WORSE)}, "added",
                  NULL);
    tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){TL_COLOR_NEUTRAL}, "on both sides",
                  NULL);
    tl_legend_add(&legend, TL_SWATCH_FILL, (struct tl_paint){TL_COLOR_NEUTRAL, true},
                  "a change that does not count", NULL);
}

static void draw_locks(struct tl_chart *chart, const struct tl_diff *diff)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const char *headings[] = {"wait", "change", "verdict", isnan(diff->confidence) ? NULL : "low",
                              "high", NULL};
    struct tl_bars_plan plan = {"Change by lock", headings, chart->width / 4.0};

    for (guint i = 0; i < diff->locks->rows->len; i++) {
        struct tl_diff_row *row = diff->locks->rows->pdata[i];
        const struct tl_change *change = &row->changes[TL_MEASURE_TIME];
        double most_ns = MAX(change->median[TL_BEFORE], change->median[TL_AFTER]);

        /* The first is shown however small, so that the picture says how little there is. */
        if (!isnan(tl_change_amount(change)) && (tl_diff_is_large(diff, change) || (!i && most_ns)))
            g_ptr_array_add(rows, row);
        if (most_ns > (double)plan.full_ns && rows->len <= MAX_LOCKS)
            plan.full_ns = llround(most_ns);
    }
    if (!rows->len)
        return;

    struct tl_bars bars = tl_bars_begin(chart, &plan);

    for (guint i = 0; i < MIN(rows->len, MAX_LOCKS); i++)
        draw_lock(&bars, rows->pdata[i]);
    draw_key(chart, plan.left);
    tl_chart_omitted(chart, (int64_t)rows->len - MAX_LOCKS, "locks");
}

struct tl_chart *tl_diff_draw(const struct tl_diff *diff, struct tl_results *const runs[TL_SIDES],
                              const struct tl_chart_options *options)
{
    struct tl_chart *chart = tl_chart_create(options->width);

    draw_heading(chart, diff);
    tl_diff_draw_lanes(chart, diff, runs, options->max_lanes);
    draw_locks(chart, diff);
    tl_chart_finish(chart);
    return chart;
}

struct tl_chart *tl_diff_draw_locks(const struct tl_diff *diff, int width)
{
    g_autoptr(tl_chart) chart = tl_chart_create(width);

    draw_locks(chart, diff);
    tl_chart_finish(chart);
    return chart->shapes->len ? g_steal_pointer(&chart) : NULL;
}
