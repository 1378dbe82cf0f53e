/* The busiest functions, one line for each question. */
#include "profile_cells.h"
#include "views.h"

#include <threadlane/analyzer/units.h>
#include <threadlane/render/text.h>

#define MOST_FUNCTIONS 3
#define NAME_WIDTH 40
#define NOTABLE_SHARE 0.03
#define FAIR_COVERAGE 0.8
#define NOTABLE_INCOMPLETE 0.1
/* Shares of fewer samples are mostly chance. */
#define LEAST_SAMPLES 10
/* A profile that nobody asked for is shown once its shares are good to about ten points. */
#define LEAST_LIGHT_SAMPLES 30

static void write_busiest(struct tl_page *page, const char *where, const struct tl_profile *profile)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < MIN(profile->functions->len, MOST_FUNCTIONS); i++) {
        const struct tl_profile_entry *function = profile->functions->pdata[i];
        double share = (double)function->exclusive / (double)profile->samples;
        g_autofree char *printable = tl_text_printable(function->frame->function);
        g_autofree char *name = tl_text_shorten(printable, NAME_WIDTH);

        if (i == 0 || share >= NOTABLE_SHARE)
            g_string_append_printf(text, "%s%s %s", i ? ", " : "", name,
                                   tl_figure_percent(share).text);
    }
    if (text->len)
        tl_page_item(page, "-", "%s: %s", where, text->str);
}

static void write_doubts(struct tl_page *page, struct tl_results *results)
{
    const struct tl_run *run = results->model->run;
    const struct tl_profile *profile = tl_profile_of(results);

    if (tl_profile_coverage(results) < FAIR_COVERAGE)
        tl_page_item(
            page, "!",
            "They cover %s of the running time: %sthreads that run for less than %s go unseen.",
            tl_figure_percent(tl_profile_coverage(results)).text,
            run->sampling.kernel ? "" : "the kernel's work and ",
            tl_figure_duration(run->sampling.period).text);
    if (profile->samples >= LEAST_SAMPLES &&
        (double)profile->incomplete > NOTABLE_INCOMPLETE * (double)profile->samples)
        tl_page_item(page, "!", "%s have an incomplete stack, so outer functions have too few%s.",
                     tl_figure_percent((double)profile->incomplete / (double)profile->samples).text,
                     (double)run->sampling.too_deep >
                             NOTABLE_INCOMPLETE * results->model->samples->len
                         ? "; --sample-stack-size 64K would show more"
                         : "");
}

/* Light samples get no warnings: the heading says how much they cover, where that is little. */
static void write_heading(struct tl_page *page, struct tl_results *results)
{
    const struct tl_run_sampling *sampling = &results->model->run->sampling;
    double coverage = tl_profile_coverage(results);
    g_autofree char *extent =
        sampling->light && coverage < FAIR_COVERAGE
            ? g_strdup_printf(", covering %s of the running time", tl_figure_percent(coverage).text)
            : NULL;

    tl_page_heading(page, "Profile: %s of %s%s%s",
                    tl_figure_plural(tl_profile_of(results)->samples, "sample").text,
                    sampling->event, sampling->kernel ? "" : ", in user space only", extent ?: "");
    if (!sampling->light)
        write_doubts(page, results);
    else if (sampling->note)
        tl_page_item(page, "-", "%s", sampling->note);
}

void tl_summarize_profile(struct tl_page *page, struct tl_results *results)
{
    const struct tl_run_sampling *sampling = &results->model->run->sampling;
    const struct tl_profile *profile = tl_profile_of(results);

    if (!profile && sampling->note) {
        tl_page_gap(page);
        tl_page_text(page, "%s", sampling->note);
    }
    if (!profile || (sampling->light && profile->samples < LEAST_LIGHT_SAMPLES))
        return;
    write_heading(page, results);
    write_busiest(page, "Overall", profile);

    const GArray *holders = tl_holder_profiles_of(results);
    const struct tl_holder_profile *worst = (const void *)holders->data;

    if (holders->len && worst->profile->samples >= LEAST_SAMPLES) {
        g_autofree char *where = g_strdup_printf("While others waited for %s", worst->family->name);

        write_busiest(page, where, worst->profile);
    }
    if (tl_saw_wakers(results->model) && results->selection->threads->len > 1 &&
        tl_path_profile_of(results)->samples >= LEAST_SAMPLES)
        write_busiest(page, "On the critical path", tl_path_profile_of(results));
}
