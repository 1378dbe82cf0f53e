/* Sampling, light and asked for, compared with what the fixture's own CPU clock measured. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#include <unistd.h>

#define SPLIT FIXTURE("split")
#define TOLERANCE 0.03

static const char *folder;

static int64_t inclusive(json_object *root, const char *list, const char *function)
{
    json_object *row = json_row(json_at(root, list), "name", function);

    return row ? json_int(row, "/inclusive_samples") : 0;
}

static double share_of(const int64_t parts[3], int index)
{
    return (double)parts[index] / (double)(parts[0] + parts[1] + parts[2]);
}

static void assert_split(json_object *root, const int64_t expected[3])
{
    const int64_t sampled[] = {inclusive(root, "/profile/functions", "heavy"),
                               inclusive(root, "/profile/functions", "medium"),
                               inclusive(root, "/profile/functions", "light")};

    assert_true(sampled[2] > 0);
    for (int i = 0; i < 3; i++)
        assert_float_equal(share_of(sampled, i), share_of(expected, i), TOLERANCE);
}

static void assert_split_as_printed(json_object *root, const char *printed)
{
    g_autoptr(json_object) own = json_of(printed);

    assert_split(root, (int64_t[]){json_int(own, "/heavy"), json_int(own, "/medium"),
                                   json_int(own, "/light")});
}

TEST(an_ordinary_user_gets_the_split_and_what_the_holder_ran)
{
    const char *path = fresh_path();

    require_scheduler("switches");

    g_autoptr(outcome) ended = run_unprivileged(THREADLANE, "record", "--sample", "-o", path, "--",
                                                SPLIT, "1200", "locked");

    assert_status(ended, 0);

    g_autoptr(json_object) root = report(path);
    int64_t held = json_int(root, "/holder_profile/0/samples");

    assert_split_as_printed(root, ended->out);
    assert_string_equal(json_text(root, "/profile/functions/0/name"), "burn");
    /* The C library has no frame pointers, and lies between these two. */
    assert_true(inclusive(root, "/profile/functions", "main") >=
                inclusive(root, "/profile/functions", "burn"));
    assert_string_equal(json_text(root, "/holder_profile/0/lock"), "table_lock");
    assert_in_range(inclusive(root, "/holder_profile/0/functions", "medium"), held - 4, held);
    assert_contains(json_text(root, "/lines/0/file"), "split.c");
    /* The wrappers' stacks are unharmed by the recorder's. */
    assert_string_equal(json_text(root, "/locks/0/waiters/0/function"), "want_lock");
}

TEST(a_forked_child_is_sampled_without_wrappers_or_scheduler_data)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_script(&folder, "threadlane record --sample=1999 --no-contention --scheduler none -o r "
                            "-- sh -c 'split 400; true'");

    assert_status(ended, 0);

    g_autoptr(json_object) root = report(recording_in(folder, "r"));

    assert_split_as_printed(root, ended->out);
}

TEST(diff_compares_cpu_time_across_rates)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_script(&folder, "R='threadlane record --no-contention --scheduler switches'\n"
                            "$R --sample=1999 -o a split 40 && $R --sample -o b split 120 &&\n"
                            "threadlane diff a b");

    assert_status(ended, 0);
    assert_true(count_matches(ended->out, "burn .*worse"));
}

TEST(page_faults_are_charged_to_the_code_that_touched_the_page)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_script(&folder, "threadlane record --sample-event page-faults --sample-period 10 "
                            "--sample-stack-size 4K --no-contention -o r -- split 0 faults");

    assert_status(ended, 0);

    g_autoptr(json_object) root = report(recording_in(folder, "r"));

    assert_split(root, (int64_t[]){6, 3, 1});
    assert_string_equal(json_text(root, "/profile/functions/0/name"), "touch");
    assert_in_range(json_int(root, "/profile/functions/0/exclusive_events"), 3900, 4100);
}

TEST(stacks_go_through_signals_and_say_where_they_end_early)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended = run_script(
        &folder, "threadlane record --sample=1999 --no-contention -o r -- odd_stacks &&\n"
                 "threadlane export r --format folded --stacks cpu &&\n"
                 "! grep -rq Secret-Secret r");

    assert_status(ended, 0);
    assert_true(count_matches(ended->out, ";main;in_handler;.*;on_signal;spin"));
    assert_true(count_matches(ended->out, ";main;with_untouched_buffer;spin"));
    assert_true(count_matches(ended->out, ";main;realigned;spin"));
    assert_true(count_matches(ended->out, ";\\[incomplete\\];with_huge_frame;spin"));
    assert_true(count_matches(ended->out, ";\\[incomplete\\];(recurse;){100,}spin"));
    assert_true(count_matches(ended->out, ";main;in_child;spin"));
    assert_true(count_matches(ended->out, ";main;read_clock;.*\\[vdso\\]"));
}

TEST(lost_samples_are_counted_and_spoil_no_thread_state)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended = run_script(
        &folder,
        "threadlane record --sample=1999 --no-contention --scheduler switches -o r "
        "--scheduler-buffer-size 256K sh -c 'kill -STOP $PPID; split 150; kill -CONT $PPID'");

    assert_status(ended, 0);
    assert_lacks(recording_in(folder, "r"), "samples");

    g_autoptr(json_object) root = report(recording_in(folder, "r"));

    assert_true(json_int(root, "/profile/lost_samples") > 100);
    assert_int_equal(json_int(root, "/recording/lost_events"), 0);
}

static void assert_refused(const char *command, const char *reason)
{
    g_autofree char *script = g_strconcat(command, " -o r -- touch ran", NULL);
    g_autoptr(outcome) ended = run_script(&folder, script);

    assert_status(ended, 125);
    assert_contains(ended->err, reason);
    assert_false(g_file_test(recording_in(folder, "r"), G_FILE_TEST_EXISTS));
    assert_false(g_file_test(recording_in(folder, "ran"), G_FILE_TEST_EXISTS));
}

TEST(what_cannot_be_sampled_is_refused_before_the_program_runs)
{
    g_autoptr(outcome) doctor = run(THREADLANE, "doctor");

    assert_refused("threadlane record --sample=0", "from 1 to");
    assert_refused("threadlane record --sample-stack-size 1M", "from 4K to 64K");
    assert_refused("threadlane record --sample --symbol-path absent", "symbol path absent");
    assert_refused("threadlane record --sample-event heat", "choose from cpu-clock");
    assert_refused("threadlane record --sample=99 --sample-event page-faults", "--sample-period");
    assert_refused("threadlane record --no-sample --sample-event page-faults", "does not go with");
    assert_refused("without_perf threadlane record --no-contention --sample", "cannot sample");
    if (strstr(doctor->out, "events: cpu-clock") && !strstr(doctor->out, "cycles"))
        assert_refused("threadlane record --sample-event cycles", "no such counter");
}

TEST(the_wrappers_own_work_is_one_function)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended = run_script(
        &folder, "echo 2000000 | threadlane record --sample=4999 -o r -- steered serve &&\n"
                 "threadlane export r --format folded --stacks cpu");

    assert_status(ended, 0);
    assert_true(count_matches(ended->out, ";main;.*take;\\[threadlane\\] "));
    assert_false(count_matches(ended->out, "\\[threadlane\\];|;tl_"));
}

TEST(a_bare_sample_option_leaves_the_program_its_words)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_script(&folder, "R='threadlane record --no-contention --scheduler none'\n"
                            "$R --sample echo --sample x && $R --sample 99 echo y");

    assert_status(ended, 0);
    assert_string_equal(ended->out, "--sample x\ny\n");
}

static void assert_unsampled(const char *recording, const char *scheduler, const char *reason)
{
    g_autoptr(json_object) manifest = manifest_of(recording);
    g_autoptr(json_object) root = report(recording);
    g_autoptr(outcome) summary = run(THREADLANE, "report", recording);
    g_autoptr(outcome) profile = run(THREADLANE, "report", recording, "--view", "profile");

    assert_null(json_at(manifest, "/sampling"));
    assert_string_equal(json_text(manifest, "/scheduler"), scheduler);
    assert_contains(json_text(root, "/recording/sampling_note"), reason);
    assert_contains(summary->out, "\nThere are no samples: ");
    assert_status(profile, 1);
    assert_contains(profile->err, reason);
}

TEST(an_ordinary_user_gets_light_samples_without_asking)
{
    const char *path = fresh_path();

    require_scheduler("switches");

    g_autoptr(outcome) ended = run_unprivileged(THREADLANE, "record", "-o", path, SPLIT, "600");

    assert_status(ended, 0);
    assert_complete(path);

    g_autoptr(json_object) root = report(path);

    assert_int_equal(json_int(root, "/profile/period_ns"), 1000000000 / 99);
    assert_string_equal(json_text(root, "/profile/functions/0/name"), "burn");
    assert_null(json_at(root, "/recording/sampling_note"));
}

TEST(the_stronger_or_later_option_sets_the_rate)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended = run_script(
        &folder,
        "r() { rm -rf r; threadlane record --no-contention --scheduler switches -o r \"$@\" -- "
        "true\n"
        "      p=$(grep -oP '\"period\": *\\K\\d+' r/manifest.json) || p=2000000000\n"
        "      printf '%d ' $((1000000000 / p)); }\n"
        "r; r --no-sample; r --sample=false; r --sample; r --no-sample=false\n"
        "r --no-sample --sample=200; r --sample=200 --no-sample; r --sample-stack-size 8K; echo\n"
        "for line in no-sample=true sample=false sample=200 sample-stack-size=8K; do\n"
        "    printf '%s\\n' '[record]' $line >c; r -c c; r -c c --sample; r -c c --no-sample; "
        "echo\n"
        "done");

    assert_string_equal(ended->out, "99 0 0 499 99 200 0 499 \n"
                                    "0 499 0 \n0 499 0 \n200 499 0 \n499 499 0 \n");
}

TEST(a_recording_goes_on_without_light_samples_and_says_why)
{
    g_autoptr(outcome) ended =
        run_script(&folder, "threadlane record --no-contention --scheduler none -o chosen true &&\n"
                            "without_perf threadlane record -o refused sh -c 'exit 3'");

    assert_status(ended, 3);
    assert_null(strstr(ended->err, "sampl"));
    assert_unsampled(recording_in(folder, "chosen"), "none", "only with --sample");
    assert_complete(recording_in(folder, "chosen"));
    assert_unsampled(recording_in(folder, "refused"), "none", "scheduler data");
}

TEST(light_samples_leave_the_scheduler_its_locked_memory)
{
    require_scheduler("switches");

    /* The program is a second recorder, so that the first has used this user's own allowance up. */
    const char *inner = fresh_path();
    /* The rings of `switches` at their smallest: two for each core, each with a page of header. */
    g_autofree char *limit =
        g_strdup_printf("--memlock=%ld", 4 * sysconf(_SC_PAGESIZE) * sysconf(_SC_NPROCESSORS_CONF));
    g_autoptr(outcome) ended =
        run_unprivileged(THREADLANE, "record", "--no-contention", "-o", fresh_path(), "prlimit",
                         limit, THREADLANE, "record", "--no-contention", "-o", inner, "true");
    g_autoptr(json_object) manifest = manifest_of(inner);

    assert_status(ended, 0);
    /* The limit does not hold where perf is open to all, and may be too low for the first. */
    if (json_at(manifest, "/sampling"))
        require_script("false", "locked memory cannot be used up here");
    assert_unsampled(inner, "switches", "ulimit -l");
    assert_complete(inner);
}

TEST(lost_light_samples_leave_the_recording_complete)
{
    require_scheduler("switches");

    /* On one core, so that one ring takes all the samples. */
    g_autoptr(outcome) ended = run_script(
        &folder, "core=$(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status)\n"
                 "threadlane record --no-contention --scheduler switches -o r taskset -c $core "
                 "sh -c 'kill -STOP $PPID; split 400; kill -CONT $PPID; exit 4'");

    assert_status(ended, 4);
    assert_null(strstr(ended->err, "sampl"));
    assert_complete(recording_in(folder, "r"));

    g_autoptr(json_object) root = report(recording_in(folder, "r"));

    assert_true(json_int(root, "/profile/lost_samples") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_user_gets_the_split_and_what_the_holder_ran),
        cmocka_unit_test(a_forked_child_is_sampled_without_wrappers_or_scheduler_data),
        cmocka_unit_test(diff_compares_cpu_time_across_rates),
        cmocka_unit_test(page_faults_are_charged_to_the_code_that_touched_the_page),
        cmocka_unit_test(stacks_go_through_signals_and_say_where_they_end_early),
        cmocka_unit_test(lost_samples_are_counted_and_spoil_no_thread_state),
        cmocka_unit_test(what_cannot_be_sampled_is_refused_before_the_program_runs),
        cmocka_unit_test(the_wrappers_own_work_is_one_function),
        cmocka_unit_test(a_bare_sample_option_leaves_the_program_its_words),
        cmocka_unit_test(an_ordinary_user_gets_light_samples_without_asking),
        cmocka_unit_test(the_stronger_or_later_option_sets_the_rate),
        cmocka_unit_test(a_recording_goes_on_without_light_samples_and_says_why),
        cmocka_unit_test(light_samples_leave_the_scheduler_its_locked_memory),
        cmocka_unit_test(lost_light_samples_leave_the_recording_complete),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
