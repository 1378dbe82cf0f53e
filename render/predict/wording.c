#include "wording.h"

#include <math.h>
#include <threadlane/render/text.h>

/* A smaller gain or loss is far within the error of any replay. */
#define SLIGHT_GAIN 0.005
/* More cores are of little use once the speed-up has come this close to its peak. */
#define NEAR_PEAK 0.9

/* Every output spells out control codes, so these need the quotes in which a shell reads them. */
static char *quote_with_escapes(const char *word)
{
    GString *quoted = g_string_new("$'");

    for (const char *at = word; *at; at++) {
        if (g_ascii_isprint(*at) && !strchr("'\\", *at))
            g_string_append_c(quoted, *at);
        else
            g_string_append_printf(quoted, "\\x%02x", (unsigned char)*at);
    }
    return g_string_free(g_string_append_c(quoted, '\''), false);
}

static char *quote(const char *word)
{
    static const char harmless[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/=@";
    g_autofree char *printable = tl_text_printable(word);

    if (!g_str_equal(printable, word))
        return quote_with_escapes(word);
    return word[strspn(word, harmless)] ? g_shell_quote(word) : g_strdup(word);
}

char *tl_alteration_spell(const struct tl_alteration *alteration)
{
    g_autoptr(GString) value = g_string_new(alteration->name);
    char amount[G_ASCII_DTOSTR_BUF_SIZE];

    if (alteration->kind != TL_ALTER_WITHOUT_LOCK)
        g_string_append_printf(value, "%s%s", alteration->name ? "=" : "",
                               g_ascii_formatd(amount, sizeof amount, "%.9g", alteration->amount));

    g_autofree char *quoted = quote(value->str);

    return g_strdup_printf("--%s %s", tl_alteration_option(alteration->kind), quoted);
}

struct tl_figure tl_figure_ratio(double ratio)
{
    struct tl_figure figure;
    int decimals = ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : ratio >= 0.1 ? 2 : 3;

    g_snprintf(figure.text, sizeof figure.text, "%.*f×", decimals, ratio);
    return figure;
}

double tl_prediction_pace(const struct tl_prediction *prediction, int64_t time_ns)
{
    return (double)prediction->baseline_ns / (double)MAX(time_ns, 1);
}

bool tl_prediction_differs(const struct tl_prediction *prediction)
{
    return fabs(prediction->gain) >= SLIGHT_GAIN;
}

static struct tl_figure pace_of(const struct tl_prediction *prediction, int64_t time_ns)
{
    return tl_figure_ratio(tl_prediction_pace(prediction, time_ns));
}

char *tl_prediction_describe_gain(const struct tl_prediction *prediction)
{
    if (!tl_prediction_differs(prediction))
        return g_strdup("no gain");
    if (prediction->throughput_of)
        return g_strdup_printf("%s throughput%s",
                               pace_of(prediction, prediction->predicted_ns).text,
                               prediction->gain < 0 ? ", slower" : "");
    return g_strdup_printf("%s %s", tl_figure_percent(fabs(prediction->gain)).text,
                           prediction->gain < 0 ? "slower" : "less time");
}

char *tl_prediction_describe_range(const struct tl_prediction *prediction)
{
    bool timed = prediction->throughput_of;
    struct tl_figure low =
        timed ? pace_of(prediction, prediction->high_ns) : tl_figure_duration(prediction->low_ns);
    struct tl_figure high =
        timed ? pace_of(prediction, prediction->low_ns) : tl_figure_duration(prediction->high_ns);

    return g_strdup_printf("%s to %s", low.text, high.text);
}

/* The opening of a sentence: "Without waiting for ledger_lock and on 8 cores". */
static char *describe_changes(const struct tl_forecast *forecast)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < forecast->count; i++) {
        g_autofree char *change = tl_alteration_describe(&forecast->alterations[i]);

        g_string_append(text, i == 0 ? "" : i + 1 == forecast->count ? " and " : ", ");
        g_string_append(text, change);
    }
    text->str[0] = g_ascii_toupper(text->str[0]);
    return g_string_free(text, false);
}

static char *state_result(const char *changes, const struct tl_prediction *prediction)
{
    g_autofree char *range = tl_prediction_describe_range(prediction);
    g_autofree char *gain = tl_prediction_describe_gain(prediction);

    if (prediction->throughput_of)
        return g_strdup_printf("%s, the throughput of %s would be about %s what it is now (%s)%s.",
                               changes, prediction->throughput_of,
                               pace_of(prediction, prediction->predicted_ns).text, range,
                               !tl_prediction_differs(prediction) ? ": no gain"
                               : prediction->gain < 0             ? ": slower"
                                                                  : "");
    return g_strdup_printf("%s, the run would take about %s (%s) against %s unchanged: %s.",
                           changes, tl_figure_duration(prediction->predicted_ns).text, range,
                           tl_figure_duration(prediction->baseline_ns).text, gain);
}

char *tl_forecast_statement(const struct tl_forecast *forecast)
{
    if (forecast->count) {
        g_autofree char *changes = describe_changes(forecast);

        return state_result(changes, forecast->prediction);
    }

    const GArray *suggestions = forecast->outlook->suggestions;

    if (!suggestions->len)
        return g_strdup("No single change that was tried gains enough to list.");

    const struct tl_suggestion *best = &g_array_index(suggestions, struct tl_suggestion, 0);
    g_autofree char *change = tl_alteration_describe(&best->alteration);

    change[0] = g_ascii_toupper(change[0]);
    return state_result(change, best->prediction);
}

char *tl_forecast_limit(const struct tl_forecast *forecast)
{
    return g_strdup_printf(forecast->count ? "It would then be limited by %s."
                                           : "As it is, the run is limited by %s.",
                           forecast->prediction->next_limit.text);
}

char *tl_forecast_self_check(const struct tl_forecast *forecast)
{
    const struct tl_prediction *prediction = forecast->prediction;
    int64_t tracer_ns = prediction->tracer_ns == TL_UNMEASURED ? 0 : prediction->tracer_ns;
    int64_t own_ns = MAX(prediction->recorded_ns - tracer_ns, 1);
    double error = (double)(prediction->baseline_ns - own_ns) / (double)own_ns;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "Self-check: replayed with no change, the run takes %s, ",
                    tl_figure_duration(prediction->baseline_ns).text);
    if (fabs(error) < 0.001)
        g_string_append(text, "within 0.1% of");
    else
        g_string_append_printf(text, "%s %s than", tl_figure_percent(fabs(error)).text,
                               error < 0 ? "less" : "more");
    g_string_append_printf(text, " the program's own %s", tl_figure_duration(own_ns).text);
    if (tracer_ns)
        g_string_append_printf(text, " (%s recorded, less %s for the tracer)",
                               tl_figure_duration(prediction->recorded_ns).text,
                               tl_figure_duration(tracer_ns).text);
    return g_string_free(g_string_append_c(text, '.'), false);
}

static void add_new(GPtrArray *all, const GPtrArray *caveats)
{
    for (guint i = 0; i < caveats->len; i++)
        if (!g_ptr_array_find_with_equal_func(all, caveats->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(all, caveats->pdata[i]);
}

GPtrArray *tl_forecast_caveats(const struct tl_forecast *forecast, bool with_suggestions)
{
    const struct tl_outlook *outlook = forecast->outlook;
    GPtrArray *all = g_ptr_array_new();

    add_new(all, forecast->prediction->caveats);
    if (!outlook)
        return all;
    for (guint i = 0; with_suggestions && i < outlook->suggestions->len; i++)
        add_new(all,
                g_array_index(outlook->suggestions, struct tl_suggestion, i).prediction->caveats);
    add_new(all, outlook->scaling_caveats);
    return all;
}

char *tl_scaling_statement(const struct tl_outlook *outlook)
{
    const struct tl_scaling_point *peak = tl_scaling_at(outlook, 0), *enough = peak;

    for (guint i = 1; i < outlook->scaling->len; i++)
        if (tl_scaling_at(outlook, i)->speed_up > peak->speed_up)
            peak = tl_scaling_at(outlook, i);
    while (enough < peak && enough->speed_up < NEAR_PEAK * peak->speed_up)
        enough++;
    if (enough->cores == 1)
        return g_strdup_printf("More cores gain little: the speed-up over one core is at most %s.",
                               tl_figure_ratio(peak->speed_up).text);

    const struct tl_scaling_point *last = tl_scaling_at(outlook, outlook->scaling->len - 1);
    const char *beyond = last->speed_up < NEAR_PEAK * peak->speed_up
                             ? ", and many more threads slow it down"
                             : ", and more cores add little";

    return g_strdup_printf("With a thread for each core, %s give a speed-up of about %s (%s to %s) "
                           "over one%s.",
                           tl_figure_plural(enough->cores, "core").text,
                           tl_figure_ratio(enough->speed_up).text,
                           tl_figure_ratio(enough->low).text, tl_figure_ratio(enough->high).text,
                           enough == last ? "" : beyond);
}

char *tl_scaling_limit(const struct tl_outlook *outlook)
{
    return g_strdup_printf("The speed-up is limited by %s.", outlook->scaling_limit.text);
}
