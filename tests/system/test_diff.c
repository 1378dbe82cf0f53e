#include "tests/support/recorded.h"
#include "tests/support/testing.h"

static const char *folder;

/* Each version is built at the same path, and is gone by the time of the comparison. */
static int record_versions(void **state G_GNUC_UNUSED)
{
    g_autoptr(outcome) recorded =
        run_script(&folder, "set -e\n"
                            "version() { cp \"$(command -v \"$1\")\" store\n"
                            "    threadlane record -o \"${@:3}\" -- ./store \"$2\"; rm store; }\n"
                            "version store_before 4 before --repeat 2\n"
                            "version store_after 6 after --repeat 2\n"
                            "version store_before_stripped 4 before_stripped\n"
                            "version store_after_stripped 6 after_stripped");

    assert_status(recorded, 0);
    return 0;
}

#define diff(before, after, ...)                                                       \
    run(THREADLANE, "diff", recording_in(folder, before), recording_in(folder, after), \
        ##__VA_ARGS__)

static json_object *diff_as_json(const char *before, const char *after)
{
    g_autoptr(outcome) ended = diff(before, after, "--format", "json");

    assert_status(ended, 0);
    return json_of(ended->out);
}

static void assert_sharded(json_object *json)
{
    json_object *clerks = json_row(json_at(json, "/threads"), "before_count", "4");
    json_object *locks = json_at(json, "/locks");
    size_t matched = 0;

    for (size_t i = 0; i < json_object_array_length(locks); i++)
        matched += g_strcmp0(json_object_get_string(
                                 json_at(json_object_array_get_idx(locks, i), "/matched_by")),
                             "use") == 0;
    assert_int_equal(matched, 2);
    assert_int_equal(json_object_array_length(json_at(json, "/threads")), 2);
    assert_int_equal(json_int(clerks, "/after_count"), 6);

    json_object *store = json_row(json_at(json, "/locks"), "after_count", "6");

    assert_int_equal(json_int(store, "/before_count"), 1);
    assert_int_equal(json_int(store, "/after_ns"), 0);
    assert_true(json_int(store, "/before_ns") > 0);
}

TEST(a_rebuilt_program_matches_without_its_binary)
{
    g_autoptr(json_object) json = diff_as_json("before", "after");
    g_autoptr(json_object) first = report(recording_in(folder, "before/run-1.threadlane"));
    g_autoptr(json_object) second = report(recording_in(folder, "before/run-2.threadlane"));
    json_object *store = json_row(json_at(json, "/locks"), "name", "store_lock");
    int64_t sum_ns =
        json_int(first, "/recording/duration_ns") + json_int(second, "/recording/duration_ns");

    assert_sharded(json);
    assert_string_equal(json_text(store, "/after_names/0"), "shard_locks[]");
    assert_true(json_int(store, "/low_ns") <= json_int(store, "/high_ns"));
    assert_int_equal(json_int(json, "/duration/before_ns"), (sum_ns + 1) / 2);
}

TEST(a_stripped_program_matches_after_a_rebuild)
{
    g_autoptr(json_object) json = diff_as_json("before_stripped", "after_stripped");

    assert_sharded(json);
}

TEST(a_regression_fails_the_gate_and_still_gets_its_report)
{
    g_autoptr(outcome) worse = diff("after", "before", "--fail-above=10", "--format=markdown");
    g_autoptr(outcome) same = diff("before", "before", "--fail-above=0");

    assert_status(worse, 3);
    assert_contains(worse->err, "lock wait rose");
    assert_contains(worse->out, "| Lock wait |");
    assert_contains(worse->out, "differ in command");
    assert_status(same, 0);
    assert_true(g_str_has_prefix(same->out, "No change"));
}

TEST(a_rise_within_the_noise_passes_the_gate_with_a_word)
{
    const char *here;
    g_autoptr(outcome) ended = run_script(
        &here, "set -e; mkdir calm mixed\n"
               "for run in calm/{1,2} mixed/{1,2,3}; do\n"
               "    cp -r '" TEST_SOURCE_DIR "/fixtures/recordings/version-1' $run; done\n"
               "sed -i 's/\"end_ns\": 2795/\"end_ns\": 2799/' mixed/{1,2}/manifest.json\n"
               "threadlane diff calm mixed --fail-above 10");

    assert_status(ended, 0);
    assert_contains(ended->err, "by more than 10%, but within the noise, so it passes");
}

TEST(pictures_and_pages_hold_the_verdict)
{
    static const char *const files[][2] = {
        {"diff.png", "\x89PNG"}, {"diff.svg", "No change"}, {"diff.html", "<svg"}};

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(outcome) ended = diff("before", "before", "-o", scratch_path(files[i][0]));
        g_autofree char *contents = NULL;

        assert_status(ended, 0);
        assert_contains(ended->out, "No change");
        assert_true(g_file_get_contents(scratch_path(files[i][0]), &contents, NULL, NULL));
        assert_contains(contents, files[i][1]);
    }
}

TEST(bad_input_is_named_and_leaves_no_file)
{
    g_autoptr(outcome) absent = diff("before", "nowhere", "-o", scratch_path("none.png"));
    g_autoptr(outcome) limit = diff("before", "after", "--fail-above", "much");
    g_autoptr(outcome) alone = run(THREADLANE, "diff", folder);

    assert_status(absent, 1);
    assert_contains(absent->err, "nowhere");
    assert_false(g_file_test(scratch_path("none.png"), G_FILE_TEST_EXISTS));
    assert_status(limit, 2);
    assert_status(alone, 2);
}

TEST(repeats_start_alike_and_end_when_interrupted)
{
    const char *here;
    g_autoptr(outcome) ended = run_script(
        &here,
        "set -e; record() { threadlane record --no-contention --repeat \"$@\"; }\n"
        "record 2 -o r -- sh -c 'grep ^SigIgn /proc/self/status; exit 7' >signals || echo $?\n"
        "uniq signals | wc -l\n"
        "record 2 -o r -- true || echo $?\n"
        "record 0 -- true || echo $?\n"
        "record 2 -o unborn -- ./absent || echo $?\n"
        "record 9 -o cut -- sh -c 'kill -TERM $PPID; sleep 0.1'\n"
        "echo r/* cut/* unborn*");

    assert_string_equal(ended->out, "7\n1\n125\n125\n127\n"
                                    "r/run-1.threadlane r/run-2.threadlane cut/run-1.threadlane "
                                    "unborn*\n");
    assert_false(g_file_test(recording_in(here, "unborn"), G_FILE_TEST_EXISTS));
}

TEST(a_run_that_was_paused_throughout_is_refused)
{
    const char *here;
    g_autoptr(outcome) ended =
        run_script(&here, "threadlane record --no-contention --paused -o idle -- true\n"
                          "threadlane diff idle idle --fail-above 10");

    assert_status(ended, 1);
    assert_contains(ended->err, "idle has nothing to compare: collection was paused throughout");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rebuilt_program_matches_without_its_binary),
        cmocka_unit_test(a_stripped_program_matches_after_a_rebuild),
        cmocka_unit_test(a_regression_fails_the_gate_and_still_gets_its_report),
        cmocka_unit_test(a_rise_within_the_noise_passes_the_gate_with_a_word),
        cmocka_unit_test(pictures_and_pages_hold_the_verdict),
        cmocka_unit_test(bad_input_is_named_and_leaves_no_file),
        cmocka_unit_test(repeats_start_alike_and_end_when_interrupted),
        cmocka_unit_test(a_run_that_was_paused_throughout_is_refused),
    };

    return cmocka_run_group_tests(tests, record_versions, NULL);
}
