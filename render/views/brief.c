#include "views.h"

#include <threadlane/analyzer/locks.h>
#include <threadlane/render/code.h>
#include <threadlane/render/report.h>
#include <threadlane/render/units.h>

#define PREFIX "threadlane:"

static void write_worst_lock(struct tl_page *page, const struct tl_lock *lock)
{
    const GArray *holders = lock->holders.by_caller;
    g_autofree char *holder =
        holders->len ? tl_caller_describe(g_array_index(holders, struct tl_site, 0).stack) : NULL;

    tl_page_item(page, PREFIX, "worst lock: %s, with %s of waiting%s%s", lock->family->name,
                 tl_figure_duration(lock->wait_ns).text, holder ? "; top holder: " : "",
                 holder ? holder : "");
}

void tl_report_write_brief(FILE *out, struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const struct tl_locks *locks = tl_locks_of(results);
    /* It joins the program's own messages, so each fact keeps to one line. */
    struct tl_page page = {.out = out, .width = UINT_MAX};

    tl_page_item(&page, PREFIX, "%s over %s", tl_figure_plural(model->threads->len, "thread").text,
                 tl_figure_duration(model->duration_ns).text);
    if (locks->wait_ns > 0)
        write_worst_lock(&page, &g_array_index(locks->rows, struct tl_lock, 0));
    for (size_t i = 0; i < model->run->missing->len; i++)
        tl_page_item(&page, PREFIX, "%s", (const char *)model->run->missing->pdata[i]);
    if (model->lost_events > 0)
        tl_page_item(&page, PREFIX, "lost %s",
                     tl_figure_plural((int64_t)model->lost_events, "event").text);
}
