/* The words and pictures of a forecast, for predictions that the test makes up. */
#include "tests/support/command.h"
#include "tests/support/picture.h"
#include "tests/support/testing.h"

#include "render/predict/wording.h"

#include <math.h>

#define MS INT64_C(1000000)
#define HOSTILE "=</script><img src=x>|\033[31m'$(id)"

static struct story *told;
static GPtrArray *no_caveats;

static int tell(void **state G_GNUC_UNUSED)
{
    told = story_tell("switches cpus=2", "0 1 begin", "0 1 in 0", "100 1 end");
    no_caveats = g_ptr_array_new();
    return 0;
}

static int forget(void **state G_GNUC_UNUSED)
{
    story_destroy(told);
    g_ptr_array_unref(no_caveats);
    return 0;
}

static struct tl_prediction predicted(int64_t time_ms, const char *throughput_of)
{
    return (struct tl_prediction){
        .recorded_ns = 130 * MS,
        .tracer_ns = 5 * MS,
        .baseline_ns = 100 * MS,
        .predicted_ns = time_ms * MS,
        .low_ns = (time_ms - 10) * MS,
        .high_ns = (time_ms + 30) * MS,
        .gain = 1 - (double)time_ms / 100,
        .throughput_of = throughput_of,
        .next_limit = {TL_LIMIT_LOCK, "stats", "stats, which is always held"},
        .caveats = no_caveats,
    };
}

static char *written(const struct tl_forecast *forecast, enum tl_report_format format)
{
    char *text = NULL;
    size_t size = 0;
    struct tl_page page = {.out = open_memstream(&text, &size), .width = 1000};

    tl_forecast_write(&page, forecast, format, TL_OUTLOOK_SUGGESTIONS);
    fclose(page.out);
    return text;
}

static char *report_of(struct tl_prediction prediction, enum tl_report_format format)
{
    const struct tl_alteration change = {TL_ALTER_CORES, NULL, 8};

    return written(&(struct tl_forecast){told->results, &change, 1, &prediction}, format);
}

TEST(the_statement_gives_time_range_and_gain)
{
    g_autofree char *gain = report_of(predicted(50, NULL), TL_REPORT_TEXT);
    g_autofree char *loss = report_of(predicted(150, NULL), TL_REPORT_TEXT);
    g_autofree char *same = report_of(predicted(100, NULL), TL_REPORT_TEXT);

    assert_contains(gain, "50.0 ms (40.0 ms to 80.0 ms) against 100 ms unchanged: 50% less time.");
    assert_contains(gain, "takes 100 ms, 20% less than the program's own 125 ms");
    assert_contains(gain, "limited by stats, which is always held.");
    assert_contains(loss, ": 50% slower.");
    assert_contains(same, ": no gain.");
}

TEST(a_timed_run_gains_throughput)
{
    g_autofree char *gain = report_of(predicted(50, "clerk"), TL_REPORT_TEXT);
    g_autofree char *loss = report_of(predicted(200, "clerk"), TL_REPORT_TEXT);
    g_autofree char *data = report_of(predicted(50, "clerk"), TL_REPORT_JSON);
    g_autoptr(json_object) json = json_of(data);

    assert_contains(gain,
                    "throughput of clerk would be about 2.00× what it is now (1.25× to 2.50×).");
    assert_contains(loss, "0.50×");
    assert_contains(loss, ": slower.");
    assert_string_equal(json_text(json, "/throughput_of"), "clerk");
    assert_int_equal(json_int(json, "/throughput"), 2);
}

TEST(a_shell_reads_an_option_back_as_it_was_meant)
{
    static const char *const names[] = {"plain_lock", "a b", "it's", "shard[]*", "工作", HOSTILE};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *option =
            tl_alteration_spell(&(struct tl_alteration){TL_ALTER_SHORTEN, (char *)names[i], 1.5});
        g_autofree char *script = g_strconcat("printf '%s;' ", option, NULL);
        g_autofree char *expected = g_strdup_printf("--shorten;%s=1.5;", names[i]);
        g_autoptr(outcome) ended = run("bash", "-c", script);

        assert_string_equal(ended->out, expected);
        assert_null(strchr(option, '\033'));
    }
}

/* Amdahl's law, with a cost for each pair of threads. */
static GArray *scaling_of(double serial, double crosstalk)
{
    GArray *points = g_array_new(false, false, sizeof(struct tl_scaling_point));

    for (uint32_t cores = 1; cores <= 256; cores *= 2) {
        double speed_up = cores / (1 + (serial + crosstalk * cores) * (cores - 1));
        struct tl_scaling_point point = {cores, fmin(speed_up, 4), speed_up, speed_up * 0.8,
                                         fmin(speed_up * 1.2, cores)};

        g_array_append_val(points, point);
    }
    return points;
}

static void assert_curve(GArray *scaling, uint32_t recorded_cores, int width, const char *statement)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(struct tl_suggestion));
    struct tl_prediction unchanged = predicted(100, NULL);
    const struct tl_outlook outlook = {NULL,    &unchanged,           none,      recorded_cores,
                                       scaling, unchanged.next_limit, no_caveats};
    const struct tl_forecast forecast = {told->results, NULL, 0, &unchanged, &outlook};
    g_autofree char *text = written(&forecast, TL_REPORT_TEXT);
    g_autoptr(picture) drawn =
        picture_take(tl_forecast_draw(&forecast, &(struct tl_chart_options){width, 1}, true, NULL));

    assert_contains(text, statement);
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "limited by stats"));
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "recorded on"));
    assert_non_null(picture_text(drawn, TL_PART_AXIS, "256"));
}

TEST(every_shape_of_curve_fits_its_chart)
{
    static const struct {
        double serial, crosstalk;
        const char *statement;
    } shapes[] = {
        {0, 0, "256 cores give a speed-up of about 256× (205× to 256×) over one."},
        {0.25, 0, "32 cores give a speed-up of about 3.66×"},
        {1, 0, "at most 1.00×"},
        {0.1, 0.1, "over one, and many more threads slow it down."},
    };
    static const uint32_t recorded_cores[] = {1, 2, 6, 256, 384};

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(GArray) scaling = scaling_of(shapes[i].serial, shapes[i].crosstalk);

        for (size_t k = 0; k < G_N_ELEMENTS(recorded_cores); k++) {
            assert_curve(scaling, recorded_cores[k], TL_CHART_MIN_WIDTH, shapes[i].statement);
            assert_curve(scaling, recorded_cores[k], TL_CHART_DEFAULT_WIDTH, shapes[i].statement);
        }
    }
}

static void assert_stays_text(const struct tl_forecast *forecast)
{
    g_autofree char *text = written(forecast, TL_REPORT_TEXT);
    g_autofree char *markdown = written(forecast, TL_REPORT_MARKDOWN);
    g_autofree char *csv = written(forecast, TL_REPORT_CSV);
    g_autofree char *data = written(forecast, TL_REPORT_JSON), *page = NULL;
    g_autoptr(json_object) json = json_of(data);
    g_autoptr(picture) drawn =
        picture_take(tl_forecast_draw(forecast, &(struct tl_chart_options){1400, 1}, true, NULL));
    g_autoptr(GBytes) svg = g_bytes_new(drawn->svg, strlen(drawn->svg));
    size_t size = 0;
    FILE *out = open_memstream(&page, &size);

    tl_forecast_write_html(out, forecast, svg);
    fclose(out);

    const char *const outputs[] = {text, markdown, csv, data, drawn->svg, page};

    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        assert_contains(outputs[i], "img src=x");
        assert_null(strchr(outputs[i], '\033'));
    }
    assert_string_equal(json_text(json, "/suggestions/0/name"), HOSTILE);
    assert_contains(csv, ",\"'=</script>");
    assert_null(strstr(markdown, "><img"));
    assert_null(strstr(page, "<img"));
}

TEST(a_hostile_name_stays_text_in_every_output)
{
    g_autoptr(GPtrArray) caveats = g_ptr_array_new();
    g_autoptr(GArray) suggestions = g_array_new(false, false, sizeof(struct tl_suggestion));
    g_autoptr(GArray) scaling = scaling_of(0.25, 0);
    struct tl_prediction prediction = predicted(50, HOSTILE);
    struct tl_suggestion suggestion = {{TL_ALTER_SPLIT, HOSTILE, 4}, &prediction};

    g_ptr_array_add(caveats, HOSTILE);
    g_array_append_val(suggestions, suggestion);
    prediction.next_limit = (struct tl_limit){TL_LIMIT_LOCK, HOSTILE, HOSTILE};
    prediction.caveats = caveats;

    const struct tl_outlook outlook = {NULL,    &prediction,           suggestions, 2,
                                       scaling, prediction.next_limit, caveats};

    assert_stays_text(&(struct tl_forecast){told->results, NULL, 0, &prediction, &outlook});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_statement_gives_time_range_and_gain),
        cmocka_unit_test(a_timed_run_gains_throughput),
        cmocka_unit_test(a_shell_reads_an_option_back_as_it_was_meant),
        cmocka_unit_test(every_shape_of_curve_fits_its_chart),
        cmocka_unit_test(a_hostile_name_stays_text_in_every_output),
    };

    return cmocka_run_group_tests(tests, tell, forget);
}
