/* `threadlane control`, --paused, --only and the marker API, in real recordings. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

/* `work N` returns once the fixture, which is recorded into "$r", has taken its lock N times. */
#define SERVE(options)                                                                        \
    "mkfifo in out; threadlane record " options " -o \"$r\" -- steered serve <in >out &\n"    \
    "exec 3>in 4<out; work() { echo $1 >&3; read -r <&4; }; c() { threadlane control \"$r\" " \
    "\"$@\"; }\n"                                                                             \
    "work 1\n"

static const char *folder;

static void assert_prints(const char *script, const char *expected)
{
    g_autoptr(outcome) ended = run_script(&folder, script);

    if (!g_str_equal(ended->out, expected))
        fail_msg("printed \"%s\", not \"%s\": %s", ended->out, expected, ended->err);
}

/* Sets `printed` to the fixture's output, if that is wanted. */
static const char *record(const char *option, const char *way, json_object **printed)
{
    const char *path = fresh_path();
    g_autoptr(outcome) ended =
        run(THREADLANE, "record", option, "-o", path, "--", FIXTURE("steered"), way);

    assert_status(ended, 0);
    if (printed)
        *printed = json_of(ended->out);
    return path;
}

static json_object *lock_named(json_object *reported, const char *name)
{
    json_object *lock = json_row(json_at(reported, "/locks"), "name", name);

    assert_non_null(lock);
    return lock;
}

TEST(the_program_marks_names_and_pauses)
{
    const char *path = record("--paused", "phases", NULL);
    g_autoptr(json_object) all = report(path);
    g_autoptr(json_object) part = report(path, "--from", "mark:outer", "--to", "mark:outer");
    g_autofree char *events = events_of(path);
    const char *const names[] = {"start", "outer", "inner <b>&\"", "crossing", "done"};
    json_object *marks = json_at(all, "/marks");

    assert_int_equal(json_int(lock_named(all, "ledger"), "/acquisitions"), 120);
    assert_int_equal(json_int(lock_named(all, "shard"), "/acquisitions"), 30);
    assert_int_equal(json_object_array_length(json_at(lock_named(all, "shard"), "/instances")), 2);
    assert_int_equal(json_object_array_length(marks), G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(json_text(json_object_array_get_idx(marks, i), "/name"), names[i]);
    assert_int_equal(json_int(marks, "/2/depth"), 1);
    assert_int_equal(json_int(part, "/recording/to_ns"), json_int(marks, "/1/end_ns"));
    assert_int_equal(json_int(all, "/threads/0/states/unknown"), 0);
    /* The pause held 200 sleeps and spans. */
    assert_int_equal(count_matches(events, "hidden"), 0);
    assert_in_range(count_matches(events, "threadlane:wait:"), 2, 10);
    assert_in_range(count_matches(events, "switch_out:|sched_switch:"), 0, 100);
}

static void check_crossing(const char *option)
{
    g_autoptr(json_object) measured = NULL;
    g_autoptr(json_object) all = report(record(option, "across", &measured));
    json_object *lock = lock_named(all, "ledger");
    json_object *waiter = json_row(json_at(all, "/threads"), "role", "queue_up");

    assert_int_equal(json_int(lock, "/contentions"), 1);
    /* A recorder that hears of a resume late makes the pause longer. */
    assert_in_range(json_int(lock, "/wait_ns"), json_int(measured, "/least_ns") / 2,
                    json_int(measured, "/most_ns"));
    assert_string_equal(json_text(lock, "/holders/0/function"), "hold_across_pauses");
    assert_int_equal(json_int(lock, "/holders/0/wait_ns"), json_int(lock, "/wait_ns"));
    assert_int_equal(json_int(waiter, "/states/unknown"), 0);
    assert_true(json_int(waiter, "/states/lock") > 0);
}

TEST(a_wait_and_its_hold_cross_pauses_without_scheduler_data)
{
    check_crossing("--scheduler=none");
}

TEST(a_wait_and_its_hold_cross_pauses_with_switches)
{
    require_scheduler("switches");
    check_crossing("--scheduler=switches");
}

TEST(a_thread_that_alone_is_paused_is_still_blamed)
{
    g_autoptr(json_object) all = report(record("--scheduler=auto", "alone", NULL));
    json_object *lock = lock_named(all, "ledger");

    assert_int_equal(json_int(lock, "/acquisitions"), 4);
    assert_string_equal(json_text(lock, "/holders/0/function"), "hold_while_paused_alone");
    assert_int_equal(
        json_int(json_row(json_at(all, "/threads"), "role", "queue_up"), "/states/paused"), 0);
    assert_true(json_int(lock, "/holder_states/paused") > 0);
}

TEST(a_child_inherits_a_resume_and_a_new_program_does_not)
{
    g_autoptr(json_object) all = report(record("--paused", "fork", NULL));

    assert_int_equal(json_int(lock_named(all, "ledger"), "/acquisitions"), 11);
}

TEST(orders_take_effect_before_the_command_returns)
{
    assert_prints("r=$(printf 'long%.0s' {1..50})\n" SERVE(
                      "--paused") "c resume; work 20; c mark '-= é'; c pause; c pause; work 300; c "
                                  "resume; work 4000\n"
                                  "c stop; c stop; work 50000; c resume 2>&1 | grep -o 'its.*'; cp "
                                  "-r \"$r\" early\n"
                                  "exec 3>&-; wait $!; echo $?; c pause 2>&1 | grep -o 'the.*'; mv "
                                  "\"$r\" late",
                  "its collection has stopped\n0\nthe recording has finished\n");

    g_autoptr(json_object) early = report(recording_in(folder, "early"));
    g_autoptr(json_object) late = report(recording_in(folder, "late"));

    assert_int_equal(json_int(lock_named(early, "ledger"), "/acquisitions"), 4020);
    assert_int_equal(json_int(lock_named(late, "ledger"), "/acquisitions"), 4020);
    assert_int_equal(json_object_array_length(json_at(late, "/recording/pauses")), 2);
    assert_string_equal(json_text(late, "/marks/0/name"), "-= é");
    assert_null(json_at(late, "/marks/0/tid"));
    assert_complete(recording_in(folder, "late"));
}

TEST(wrong_use_and_a_dead_recorder_are_explained)
{
    assert_prints("exec 2>&1; r=run\n" SERVE(
                      "--no-contention --scheduler none") "{ c mark; echo $?; c stop now; echo $?; "
                                                          "c go; echo $?; } 2>/dev/null\n"
                                                          "{ kill -9 $!; wait $!; } 2>/dev/null; c "
                                                          "pause; echo $?; r=.; c pause",
                  "2\n2\n2\nthreadlane: cannot control run: its recorder has died\n1\n"
                  "threadlane: cannot control .: it is not a recording, or has not started yet\n");
}

TEST(another_user_is_refused)
{
    require_script("setpriv --reuid=65534 true", "only root can act as another user");
    assert_prints(
        "r=run; cp \"$(command -v threadlane)\" copy\n" SERVE(
            "--no-contention --scheduler none") "other() { setpriv --reuid=65534 --regid=65534 "
                                                "--clear-groups ./copy control run stop 2>&1; }\n"
                                                "other; chmod 666 run/control.sock; other; c pause "
                                                "&& echo running; exec 3>&-; wait",
        "threadlane: cannot control run: it belongs to another user\n"
        "threadlane: cannot control run: it belongs to another user\nrunning\n");
}

TEST(an_attached_recording_obeys)
{
    require_scheduler("switches");
    assert_prints(
        "mkfifo in; steered serve <in & exec 3>in\n"
        "threadlane record --paused --pid $! -o run 3>&- & await test -e run/manifest.json\n"
        "threadlane control run resume; threadlane control run stop; wait $!; echo $?",
        "0\n");

    g_autoptr(json_object) all = report(recording_in(folder, "run"));

    assert_true(json_int(all, "/threads/0/states/paused") > 0);
    assert_int_equal(json_int(all, "/threads/0/states/unknown"), 0);
}

TEST(only_records_the_named_programs)
{
    assert_prints("ln -s \"$(command -v steered)\" a-program-with-a-long-name\n"
                  "threadlane record --only ./a-program-with-a-long-name -o run -- sh -c '"
                  "steered once; ./a-program-with-a-long-name once; sleep 0; exec ./a-prog* once'\n"
                  "threadlane record --only 'x*' --no-contention -o nothing -- true; echo $?",
                  "0\n");

    g_autoptr(json_object) all = report(recording_in(folder, "run"));

    assert_int_equal(json_object_array_length(json_at(all, "/threads")), 2);
    assert_int_equal(json_int(lock_named(all, "ledger"), "/acquisitions"), 200);
    assert_lacks(recording_in(folder, "nothing"), "No process ran a program that --only names");
}

TEST(the_installed_header_works_in_every_kind_of_build)
{
    assert_prints(
        "set -e; cmake --install '" TEST_BUILD_DIR "' --prefix \"$PWD/usr\" >/dev/null\n"
        "cp '" TEST_SOURCE_DIR
        "'/fixtures/consumer/* .; cp uses_markers.c as.cpp; mv project.cmake CMakeLists.txt\n"
        "flags=\"$(PKG_CONFIG_PATH=usr/share/pkgconfig pkg-config --cflags --libs threadlane) "
        "-Wall -Wextra -pedantic -Werror\"\n"
        "cc $flags -std=c89 -fno-pie -no-pie uses_markers.c -o fixed\n"
        "c++ $flags -Wold-style-cast -Wzero-as-null-pointer-constant -O2 -fPIE -pie as.cpp -o cxx\n"
        "cc $flags -fPIC -shared uses_markers.c -o libmain.so; cc ./libmain.so -o shared\n"
        "cc $flags -DTHREADLANE_DISABLE uses_markers.c -o disabled\n"
        "{ cmake -G Ninja -B b -DCMAKE_PREFIX_PATH=\"$PWD/usr\" . && cmake --build b; } >&2\n"
        "all='./fixed && ./cxx && ./shared && ./disabled && b/uses_markers'; sh -c \"$all\"\n"
        "usr/bin/threadlane record -o run -- sh -c \"$all\"; echo done",
        "done\n");

    g_autoptr(json_object) all = report(recording_in(folder, "run"));

    assert_int_equal(json_object_array_length(json_at(all, "/marks")), 4 * 2);
    assert_int_equal(json_int(lock_named(all, "named"), "/acquisitions"), 4);
}

TEST(control_waits_for_a_recording_that_is_about_to_start)
{
    assert_prints(
        "mkdir -p run/recorder; threadlane control run resume & C=$!\n"
        "mkfifo in; threadlane record --paused --no-contention -o next -- cat <in 2>err &\n"
        "exec 3>in; await test -e next/manifest.json\n"
        "ln -s ../next/control.sock ../next/manifest.json run\n"
        "wait $C; echo $?; exec 3>&-; wait; grep -c 'Nothing was collected' err",
        "0\n0\n");
}

TEST(record_says_when_nothing_resumed_it)
{
    assert_prints(
        "threadlane record --paused --no-contention true 2>&1 | grep -c 'Nothing was collected'\n"
        "threadlane report | grep -c '^Paused for all'",
        "1\n1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_marks_names_and_pauses),
        cmocka_unit_test(a_wait_and_its_hold_cross_pauses_without_scheduler_data),
        cmocka_unit_test(a_wait_and_its_hold_cross_pauses_with_switches),
        cmocka_unit_test(a_thread_that_alone_is_paused_is_still_blamed),
        cmocka_unit_test(a_child_inherits_a_resume_and_a_new_program_does_not),
        cmocka_unit_test(orders_take_effect_before_the_command_returns),
        cmocka_unit_test(wrong_use_and_a_dead_recorder_are_explained),
        cmocka_unit_test(another_user_is_refused),
        cmocka_unit_test(an_attached_recording_obeys),
        cmocka_unit_test(only_records_the_named_programs),
        cmocka_unit_test(the_installed_header_works_in_every_kind_of_build),
        cmocka_unit_test(control_waits_for_a_recording_that_is_about_to_start),
        cmocka_unit_test(record_says_when_nothing_resumed_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
