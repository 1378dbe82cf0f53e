/* The options, formats and pictures of `predict`. Its accuracy has tests of its own. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#include <math.h>
#include <png.h>

static const char *folder;

static int record_programs(void **state G_GNUC_UNUSED)
{
    g_autoptr(outcome) recorded = run_script(
        &folder, "set -e\n"
                 "threadlane record -o bank -- bank\n"
                 "threadlane record -o odd -- odd_names '</title><img src=x>'\n"
                 "threadlane record -o hung -- finding_deadlock interrupt || test $? = 130");

    assert_status(recorded, 0);
    return 0;
}

#define predict(name, ...) run(THREADLANE, "predict", recording_in(folder, name), ##__VA_ARGS__)

static json_object *take_json(struct outcome *ended)
{
    g_autoptr(outcome) owned = ended;

    assert_status(owned, 0);
    return json_of(owned->out);
}

#define predict_json(...) take_json(predict(__VA_ARGS__, "--format=json"))

static char *contents_of(const char *path)
{
    char *contents = NULL;

    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    return contents;
}

static double json_real(json_object *root, const char *pointer)
{
    return json_object_get_double(json_at(root, pointer));
}

static size_t json_length(json_object *root, const char *pointer)
{
    return json_object_array_length(json_at(root, pointer));
}

static void assert_prediction(json_object *json)
{
    static const char *const times[] = {"/recorded_ns",  "/tracer_ns", "/baseline_ns",
                                        "/predicted_ns", "/low_ns",    "/high_ns"};
    double share = json_real(json, "/predicted_ns") / json_real(json, "/baseline_ns");

    assert_int_equal(json_int(json, "/schema"), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        assert_true(json_object_is_type(json_at(json, times[i]), json_type_int));
    assert_in_range(json_int(json, "/predicted_ns"), json_int(json, "/low_ns"),
                    json_int(json, "/high_ns"));
    assert_true(fabs(json_real(json, "/gain") - (1 - share)) < 1e-6);
    assert_int_equal(!json_at(json, "/throughput"), !json_at(json, "/throughput_of"));
    assert_true(*json_text(json, "/next_limit/kind") && *json_text(json, "/next_limit/text"));
    assert_true(json_object_is_type(json_at(json, "/caveats"), json_type_array));
}

TEST(changes_repeat_and_combine)
{
    g_autoptr(json_object) json = predict_json(
        "bank", "--cores=2", "--cores", "8", "--speed-up", "teller=4x", "--speed-up=auditor=1.5",
        "--split", "ledger_*=16", "--shorten=ledger_lock=2", "--threads", "teller=6");
    static const char *const options[] = {"--shorten ledger_lock=2",
                                          "--split 'ledger_*=16'",
                                          "--speed-up teller=4",
                                          "--speed-up auditor=1.5",
                                          "--cores 8",
                                          "--threads teller=6"};

    assert_prediction(json);
    assert_int_equal(json_length(json, "/changes"), G_N_ELEMENTS(options));
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        assert_non_null(json_row(json_at(json, "/changes"), "option", options[i]));
}

TEST(a_suggested_option_gives_the_suggested_prediction)
{
    g_autoptr(json_object) json = predict_json("bank");
    g_autofree char *script = g_strconcat("\"$0\" predict \"$1\" --format json ",
                                          json_text(json, "/suggestions/0/option"), NULL);
    g_autoptr(json_object) asked =
        take_json(run("bash", "-c", script, THREADLANE, recording_in(folder, "bank")));

    assert_prediction(json);
    assert_int_equal(json_length(json, "/changes"), 0);
    assert_int_equal(json_int(json, "/predicted_ns"), json_int(json, "/baseline_ns"));
    assert_int_equal(json_int(json, "/scaling/points/0/cores"), 1);
    assert_non_null(json_row(json_at(json, "/scaling/points"), "cores", "256"));
    assert_int_equal(json_int(asked, "/predicted_ns"),
                     json_int(json, "/suggestions/0/predicted_ns"));
}

TEST(every_format_holds_the_prediction)
{
    g_autoptr(json_object) json = predict_json("bank", "--speed-up=teller=0.01");
    g_autoptr(outcome) text = run("env", "COLUMNS=1000", THREADLANE, "predict",
                                  recording_in(folder, "bank"), "--speed-up=teller=0.01");
    g_autoptr(outcome) filed =
        predict("bank", "--speed-up=teller=0.01", "-o", scratch_path("p.csv"));
    g_autofree char *csv = contents_of(scratch_path("p.csv"));

    assert_true(json_real(json, "/gain") < 0);
    assert_true(g_str_has_prefix(text->out, json_text(json, "/message")));
    assert_contains(text->out, "slower.\nSelf-check: ");
    assert_contains(text->out, json_text(json, "/next_limit/text"));
    assert_string_equal(filed->out, "");
    assert_int_equal(count_matches(csv, "\n"), 2);
    assert_contains(csv, ",predicted_ns,");
    assert_contains(csv, json_object_get_string(json_at(json, "/predicted_ns")));
}

TEST(every_format_holds_the_outlook)
{
    g_autoptr(json_object) json = predict_json("bank");
    g_autoptr(outcome) text = predict("bank");
    g_autoptr(outcome) markdown = predict("bank", "--format=markdown");
    g_autoptr(outcome) best = predict("bank", "--format=csv");
    g_autoptr(outcome) scaling = predict("bank", "--format=csv", "--table=scaling");

    assert_contains(text->out, json_text(json, "/suggestions/0/option"));
    assert_contains(markdown->out, "| Change | Option | Gain |");
    assert_contains(markdown->out, "\n| 256 | ");
    assert_int_equal(count_matches(best->out, "\n"), 1 + json_length(json, "/suggestions"));
    assert_true(g_str_has_prefix(scaling->out, "cores,same_threads,speed_up,low,high\n1,"));
}

TEST(a_wrong_change_is_named_before_the_recording_is_read)
{
    static const char *const refusals[][2] = {
        {"--speed-up=f=0", "above 0"},
        {"--speed-up=f=0x", "above 0"},
        {"--speed-up=f=-2", "above 0"},
        {"--speed-up=f=nan", "a number such as 4, 4x or 1.5, not 'nan'"},
        {"--speed-up=f=inf", "not 'inf'"},
        {"--speed-up=f=0x10", "not '0x10'"},
        {"--speed-up=f=1,5", "not '1,5'"},
        {"--speed-up=f=4xx", "not '4xx'"},
        {"--speed-up=f=1e999", "too large"},
        {"--shorten=f=", "the factor is missing"},
        {"--shorten=f", "expected GLOB=FACTOR"},
        {"--shorten==2", "the name is missing"},
        {"--without-lock=", "the name is missing"},
        {"--split=f=2.5", "a whole number from 1 to 4096, not '2.5'"},
        {"--split=f=", "N is missing"},
        {"--cores=0", "a whole number"},
        {"--cores=4097", "from 1 to 4096"},
        {"--threads=f=99999999999999999999", "from 1 to 4096"},
        {"--threads=teller", "the filter is --thread"},
        {"--table=scaling", "--format csv"},
        {"--format=xml", "markdown"},
        {"--output=curve.gif", "cannot tell the format"},
        {"--width=5", "--width must be"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(outcome) ended = predict("absent", refusals[i][0]);

        assert_status(ended, 2);
        assert_contains(ended->err, refusals[i][1]);
    }
}

TEST(a_factor_beyond_the_replay_is_refused)
{
    g_autoptr(outcome) longer = predict("bank", "--shorten=ledger_lock=0.5");
    g_autoptr(outcome) stopped = predict("bank", "--speed-up=teller=1e-300");

    assert_status(longer, 2);
    assert_contains(longer->err, "from 1 to");
    assert_status(stopped, 2);
}

TEST(an_unknown_name_ends_at_the_last_equals_sign_and_leaves_no_file)
{
    const char *path = scratch_path("none.png");
    g_autoptr(outcome) ended = predict("bank", "--speed-up", "Row::operator==2", "-o", path);

    assert_status(ended, 2);
    assert_contains(ended->err, "\"Row::operator=\"");
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

TEST(a_deadlocked_run_is_refused_and_still_gets_its_page)
{
    const char *path = scratch_path("hung.html");
    g_autoptr(outcome) outlook = predict("hung");
    g_autoptr(outcome) changed = predict("hung", "--cores=4");
    g_autoptr(outcome) rendered =
        run(THREADLANE, "render", recording_in(folder, "hung"), "-o", path);
    g_autofree char *page = contents_of(path);

    assert_status(outlook, 1);
    assert_contains(outlook->err, "deadlock");
    assert_string_equal(outlook->out, "");
    assert_status(changed, 1);
    assert_status(rendered, 0);
    assert_contains(page, "No prediction: ");
}

static char *drawn(const char *name, const char *file, const char *option)
{
    g_autoptr(outcome) ended =
        predict(name, "-o", scratch_path(file), "--width=900", "--lanes=40", option);

    assert_status(ended, 0);
    assert_contains(ended->out, "Self-check");
    return contents_of(scratch_path(file));
}

TEST(pictures_show_the_curve_or_both_timelines)
{
    g_autofree char *curve = drawn("bank", "curve.svg", NULL);
    g_autofree char *lanes = drawn("bank", "lanes.svg", "--without-lock=ledger_lock");
    g_autofree char *page = drawn("bank", "lanes.html", "--without-lock=ledger_lock");
    g_autofree char *png = drawn("bank", "curve.png", NULL);
    g_autoptr(outcome) few =
        predict("bank", "--cores=4", "--lanes=6", "-o", scratch_path("few.svg"));
    g_autofree char *folded = contents_of(scratch_path("few.svg"));
    png_image image = {.version = PNG_IMAGE_VERSION};

    assert_contains(curve, ">recorded on ");
    assert_contains(curve, ">limited by ");
    assert_contains(lanes, ">Recorded: ");
    assert_contains(lanes, ">Predicted: ");
    assert_int_equal(count_matches(lanes, ">teller</text>"), 2 * 3);
    assert_contains(page, ">Predicted: ");
    assert_status(few, 0);
    assert_true(count_matches(folded, ">teller</text>") <= 2);
    assert_contains(png, "\x89PNG");
    assert_true(png_image_begin_read_from_file(&image, scratch_path("curve.png")));
    assert_int_equal(image.width, 900);
    png_image_free(&image);
}

TEST(hostile_names_stay_text)
{
    static const char *const files[] = {"odd.svg", "odd.html"};

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *contents = drawn("odd", files[i], "--cores=4");

        assert_contains(contents, "&lt;img src=x&gt;");
        assert_null(strstr(contents, "<img"));
        assert_null(strchr(contents, '\033'));
    }

    g_autoptr(outcome) refused = predict("odd", "--threads", "\033[2Jnobody=2");

    assert_status(refused, 2);
    assert_null(strchr(refused->err, '\033'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_repeat_and_combine),
        cmocka_unit_test(a_suggested_option_gives_the_suggested_prediction),
        cmocka_unit_test(every_format_holds_the_prediction),
        cmocka_unit_test(every_format_holds_the_outlook),
        cmocka_unit_test(a_wrong_change_is_named_before_the_recording_is_read),
        cmocka_unit_test(a_factor_beyond_the_replay_is_refused),
        cmocka_unit_test(an_unknown_name_ends_at_the_last_equals_sign_and_leaves_no_file),
        cmocka_unit_test(a_deadlocked_run_is_refused_and_still_gets_its_page),
        cmocka_unit_test(pictures_show_the_curve_or_both_timelines),
        cmocka_unit_test(hostile_names_stay_text),
    };

    return cmocka_run_group_tests(tests, record_programs, NULL);
}
