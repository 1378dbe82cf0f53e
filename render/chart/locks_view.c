/* The contention table: a bar for each lock's wait, and under it who waited and who held it. */
#include "views.h"

#include <math.h>
#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/locks.h>

#define MAX_LOCKS 8
#define MAX_SITES 3
/* Beyond the first, a site with less of the wait is left out. */
#define MINOR_SHARE 0.01
#define SITE_PX 18
#define SIDE_BY_SIDE_PX 1100

#define HANDOFF_PAINT ((struct tl_paint){.color = TL_COLOR_NEUTRAL})
#define UNATTRIBUTED_PAINT ((struct tl_paint){.color = 0xe6e9ed})
#define BLAME_PARTS (TL_STATE_COUNT + 2)

static void list_states(const int64_t *state_ns, struct tl_bar_part *parts)
{
    for (int i = 0; i < TL_STATE_COUNT; i++) {
        enum tl_state state = tl_state_order[i];

        parts[i] =
            (struct tl_bar_part){tl_state_paint(state), tl_state_name(state), state_ns[state]};
    }
}

static void list_blame(const struct tl_lock *lock, struct tl_bar_part parts[BLAME_PARTS])
{
    list_states(lock->holder_state_ns, parts);
    parts[TL_STATE_COUNT] = (struct tl_bar_part){HANDOFF_PAINT, "hand-off", lock->handoff_ns};
    parts[TL_STATE_COUNT + 1] =
        (struct tl_bar_part){UNATTRIBUTED_PAINT, "unattributed", lock->unattributed_ns};
}

static const struct tl_bar_part *largest(const struct tl_bar_part *parts, size_t count)
{
    const struct tl_bar_part *found = parts;

    for (size_t i = 1; i < count; i++)
        found = parts[i].time_ns > found->time_ns ? &parts[i] : found;
    return found;
}

static void conclude(struct tl_chart *chart, struct tl_results *results)
{
    const struct tl_locks *locks = tl_locks_of(results);

    if (locks->wait_ns == 0) {
        tl_chart_finding(chart, TL_COLOR_NEUTRAL,
                         results->model->run->contention ? "No thread waited for a lock."
                                                         : "Locks were not recorded.",
                         NULL);
        return;
    }

    const struct tl_lock *worst = &g_array_index(locks->rows, struct tl_lock, 0);
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autofree char *finding = g_strdup_printf(
        "Threads waited %s for %s, %s of all lock wait.", tl_figure_duration(worst->wait_ns).text,
        worst->family->name, tl_chart_share(worst->wait_ns, locks->wait_ns).text);
    struct tl_bar_part parts[BLAME_PARTS];

    list_blame(worst, parts);

    const struct tl_bar_part *doing = largest(parts, TL_STATE_COUNT);

    if (worst->handoff_ns > doing->time_ns)
        g_string_printf(detail, "For %s of that the lock was free and being handed off. ",
                        tl_chart_share(worst->handoff_ns, worst->wait_ns).text);
    else if (doing->time_ns)
        g_string_printf(detail, "For %s of that the holder’s state was “%s”. ",
                        tl_chart_share(doing->time_ns, worst->wait_ns).text, doing->name);
    if (worst->idle_core_wait_ns != TL_UNMEASURED)
        g_string_append_printf(detail, "The program had a core to spare for %s of it.",
                               tl_chart_share(worst->idle_core_wait_ns, worst->wait_ns).text);
    tl_chart_finding(chart, tl_state_paint(TL_STATE_LOCK).color, finding, detail->str);
}

static void draw_site(struct tl_chart *chart, struct tl_box room, const struct tl_site *site,
                      int64_t lock_ns)
{
    g_autofree char *caller = tl_caller_describe(site->stack);
    struct tl_bar_part parts[TL_STATE_COUNT];
    double right = room.x + room.width;

    list_states(site->state_ns, parts);

    const struct tl_bar_part *doing = largest(parts, TL_STATE_COUNT);
    g_autofree char *note =
        g_strdup_printf("%s %s", doing->name, tl_chart_share(doing->time_ns, site->wait_ns).text);
    struct tl_text_style note_style = TL_FONT(11, TL_COLOR_MUTED);
    double note_px = doing->time_ns ? tl_chart_text_width(chart, note_style, note) + 20 : 0;

    room.width = 36;
    tl_chart_text(chart, TL_PART_LABELS, room, TL_FONT(11, TL_COLOR_MUTED, .align = TL_ALIGN_RIGHT),
                  tl_chart_share(site->wait_ns, lock_ns).text);
    room.x += 44;
    room.width = right - room.x - note_px;
    room.x +=
        tl_chart_text(chart, TL_PART_LABELS, room, TL_FONT(12, TL_COLOR_INK, .name = true), caller);
    if (!doing->time_ns)
        return;
    tl_chart_box(chart, TL_PART_LABELS, (struct tl_box){room.x + 8, room.y + 5, 8, 8},
                 doing->paint);
    room.x += 20;
    room.width = note_px;
    tl_chart_text(chart, TL_PART_LABELS, room, note_style, note);
}

/* Returns the y below the list. */
static double draw_sites(struct tl_chart *chart, struct tl_box room, const char *title,
                         const GArray *sites, int64_t lock_ns)
{
    if (sites->len)
        tl_chart_text(chart, TL_PART_LABELS, room, TL_FONT(11, TL_COLOR_MUTED), title);
    room.x += 52;
    room.width -= 52;
    for (guint i = 0; i < MIN(sites->len, MAX_SITES); i++, room.y += SITE_PX) {
        const struct tl_site *site = &g_array_index(sites, struct tl_site, i);

        if (i > 0 && (double)site->wait_ns < MINOR_SHARE * (double)lock_ns)
            break;
        draw_site(chart, room, site, lock_ns);
    }
    return room.y;
}

static void draw_code(struct tl_chart *chart, const struct tl_lock *lock)
{
    bool side_by_side = chart->width >= SIDE_BY_SIDE_PX;
    struct tl_box room = {TL_CHART_MARGIN + 16, chart->height + 2, 0, SITE_PX};

    room.width = floor((chart->width - TL_CHART_MARGIN - room.x) / (side_by_side ? 2 : 1));

    double bottom = draw_sites(chart, room, "waited in", lock->waiters.by_caller, lock->wait_ns);

    if (side_by_side) {
        room.x += room.width + 8;
        room.width -= 8;
    } else {
        room.y = bottom;
    }

    double holders_bottom =
        draw_sites(chart, room, "held by", lock->holders.by_caller, lock->wait_ns);

    chart->height = (int)MAX(bottom, holders_bottom) + 8;
    tl_chart_box(
        chart, TL_PART_GRID,
        (struct tl_box){TL_CHART_MARGIN, chart->height, chart->width - 2 * TL_CHART_MARGIN, 1},
        (struct tl_paint){.color = TL_COLOR_RULE});
    chart->height += 6;
}

static char *describe_kind(const struct tl_lock *lock)
{
    const char *kind = tl_object_kind_name(lock->family->kind);

    return lock->instances->len > 1 ? g_strdup_printf("%s × %u", kind, lock->instances->len)
                                    : g_strdup(kind);
}

static void draw_lock(const struct tl_bars *bars, const struct tl_lock *lock)
{
    g_autofree char *kind = describe_kind(lock);
    struct tl_bar_part parts[BLAME_PARTS];
    struct tl_figure taken = lock->acquisitions == TL_UNMEASURED
                                 ? (struct tl_figure){"–"}
                                 : tl_figure_count(lock->acquisitions);

    list_blame(lock, parts);
    tl_bars_add(bars, lock->family->name, kind, parts, BLAME_PARTS,
                (const char *[]){tl_figure_duration(lock->wait_ns).text,
                                 tl_figure_count((int64_t)lock->contentions).text, taken.text,
                                 tl_chart_duration(lock->median_wait_ns).text,
                                 tl_chart_duration(lock->max_wait_ns).text});
    draw_code(bars->chart, lock);
}

static void draw_legend(struct tl_chart *chart, const struct tl_locks *locks)
{
    struct tl_legend legend = tl_legend_begin(chart, TL_CHART_MARGIN + 122, "Holder meanwhile");
    struct tl_bar_part parts[BLAME_PARTS];
    int64_t totals_ns[BLAME_PARTS] = {0};

    for (guint i = 0; i < locks->rows->len; i++) {
        list_blame(&g_array_index(locks->rows, struct tl_lock, i), parts);
        for (int k = 0; k < BLAME_PARTS; k++)
            totals_ns[k] += parts[k].time_ns;
    }
    for (int k = 0; k < BLAME_PARTS && locks->rows->len; k++)
        tl_legend_add_time(&legend, parts[k].paint, parts[k].name, totals_ns[k], locks->wait_ns);
}

static void draw(struct tl_chart *chart, struct tl_results *results,
                 const struct tl_chart_options *options G_GNUC_UNUSED)
{
    const struct tl_locks *locks = tl_locks_of(results);
    const struct tl_lock *rows = (const struct tl_lock *)locks->rows->data;
    double label_px = 0;
    guint contended = 0;

    for (; contended < locks->rows->len && rows[contended].wait_ns > 0; contended++) {
        if (contended >= MAX_LOCKS)
            continue;

        g_autofree char *kind = describe_kind(&rows[contended]);
        double needed_px = tl_chart_label_px(chart, rows[contended].family->name, kind);

        label_px = MAX(label_px, needed_px);
    }
    if (!contended)
        return;

    struct tl_bars bars = tl_bars_begin(
        chart, &(struct tl_bars_plan){
                   .title = "Wait for each lock, by what its holder was doing",
                   .headings = (const char *[]){"total wait", "waits", "acquisitions",
                                                "median wait", "longest wait", NULL},
                   .left = TL_CHART_MARGIN + 12 + MIN((int)label_px, chart->width / 3),
                   .full_ns = rows[0].wait_ns,
               });

    for (guint i = 0; i < MIN(contended, MAX_LOCKS); i++)
        draw_lock(&bars, &rows[i]);
    tl_chart_omitted(chart, (int64_t)contended - MAX_LOCKS, "locks");
    draw_legend(chart, locks);
}

const struct tl_chart_view tl_locks_chart = {"locks", "Lock contention", .conclude = conclude,
                                             .draw = draw};
