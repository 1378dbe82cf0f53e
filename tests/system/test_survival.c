/* However a run ends, the program is unharmed, the recording reads, and nothing is left behind. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

/*
 * `start` records a program that notes its daemon, makes events, and then waits for a line on the
 * pipe `go` before it makes more and prints "done". `clean` succeeds once nothing is left.
 */
#define SCENE                                                                                  \
    "mkfifo go; set -m\n"                                                                      \
    "start() {\n"                                                                              \
    "  threadlane record --scheduler none \"$@\" -- sh -c 'token_ring 2 100 >/dev/null\n"      \
    "    cat $LTTNG_HOME/.lttng/*.pid >pid; mv pid daemon; read x <go\n"                       \
    "    token_ring 2 100 >/dev/null; echo done' &\n"                                          \
    "  recorder=$!; await test -e daemon; daemon=$(cat daemon); rm daemon\n"                   \
    "  read -r _ _ _ keeper _ </proc/$daemon/stat\n"                                           \
    "}\n"                                                                                      \
    "alive() { cat /proc/[0-9]*/stat 2>/dev/null | grep -qE \"\\) [^Z] [0-9]+ $daemon \"; }\n" \
    "segment() { awk -v pid=$recorder '$5 == pid' /proc/sysvipc/shm; }\n"                      \
    "clean() { ! alive && [ -z \"$(ls t)\" ]; }\n"

static const char *folder;

static void assert_plays(const char *script, const char *expected)
{
    g_autofree char *whole = g_strconcat(SCENE, script, NULL);

    assert_script_prints(&folder, whole, expected);
}

/* The recording `name` reads, and has the threads of that many runs of the fixture. */
static void assert_has_rings(const char *name, unsigned runs)
{
    g_autofree char *events = events_of(recording_in(folder, name));
    g_autoptr(json_object) json = report(recording_in(folder, name));

    assert_int_equal(count_matches(events, "threadlane:thread:.* routine = [1-9].* tracer = 0"),
                     2 * runs);
    assert_non_null(json_row(json_at(json, "/threads"), "name", "ring"));
}

TEST(an_interrupt_ends_the_program_and_finishes_the_recording)
{
    assert_plays(
        "start -o r; kill -INT -- -$recorder; wait $recorder; echo $?; clean && echo clean",
        "130\nclean\n");
    assert_has_rings("r", 1);

    g_autoptr(json_object) manifest = manifest_of(recording_in(folder, "r"));

    assert_int_equal(json_int(manifest, "/exit_status"), 130);
}

TEST(the_duration_ends_a_stubborn_program_and_its_children)
{
    /* The duration doubles until the program has had the time to start its child. */
    assert_plays(
        "for ((ms = 500; ; ms *= 2)); do rm -rf r\n"
        "  threadlane record -o r --scheduler none --duration ${ms}ms sh -c 'trap \"\" TERM\n"
        "    token_ring 2 100 >/dev/null; sleep 100 & echo $! >child; wait'\n"
        "  status=$?; test -s child && break\n"
        "done; echo $status; kill -0 $(cat child) || echo gone",
        "0\ngone\n");
    assert_has_rings("r", 1);
}

TEST(a_program_killed_in_a_flood_leaves_a_recording)
{
    assert_plays(
        "threadlane record -o r --scheduler none sh -c 'echo $$ >pid\n"
        "  exec token_ring 2 1000000000' & recorder=$!\n"
        "flooded() { grep -qP '^voluntary\\S+\\s\\d{5}' /proc/$(cat pid)/task/*/status; }\n"
        "await flooded; kill -KILL $(cat pid); wait $recorder; echo $?; ls t",
        "137\n");

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    assert_int_equal(json_int(json, "/recording/exit_status"), 137);
}

TEST(a_killed_recorder_frees_the_program_and_takes_its_daemon_along)
{
    assert_plays("stored() { babeltrace2 r >seen && grep -q 'name = \"ring\"' seen &&\n"
                 "  [ $(grep -c 'thread:.* routine = [1-9].* tracer = 0' seen) = 2 ]; }\n"
                 "start -o r >out; await stored; kill -KILL $recorder; await clean\n"
                 "segment | wc -l; echo >go; await test -s out; cat out\n"
                 "await eval '[ -z \"$(segment)\" ]'",
                 "1\ndone\n");
    assert_has_rings("r", 1);

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    assert_false(json_object_get_boolean(json_at(json, "/recording/complete")));
}

TEST(the_next_recording_clears_up_after_a_killed_keeper)
{
    assert_plays("start -o r >out; kill -STOP $recorder; kill -KILL $keeper $recorder\n"
                 "echo >go; await test -s out; cat out; await eval '! alive'\n"
                 "clean || echo left; threadlane record --scheduler none true; clean && echo clean",
                 "done\nleft\nclean\n");
}

TEST(a_killed_daemon_does_not_harm_the_program)
{
    assert_plays("start -o r; kill -KILL -- -$daemon; echo >go; wait $recorder; echo $?\n"
                 "clean && echo clean",
                 "done\n0\nclean\n");
    assert_lacks(recording_in(folder, "r"), "Some of the wrappers' events are absent");
}

/* The daemon goes with it, and the second ring's events come through the queue. */
TEST(a_killed_consumer_is_a_loss_that_diff_states_first)
{
    assert_plays("start -o whole; echo >go; wait $recorder; start -o r\n"
                 "for child in $(cat /proc/$daemon/task/*/children); do\n"
                 "  grep -q consumerd /proc/$child/comm && kill -KILL $child; done\n"
                 "await eval '! alive'; echo >go; wait $recorder; echo $?\n"
                 "threadlane diff whole r | grep -o -m1 '^Data are missing'",
                 "done\ndone\n0\nData are missing\n");
    assert_lacks(recording_in(folder, "r"), "lttng-consumerd was killed");

    g_autofree char *queued = events_of(recording_in(folder, "r/recorder"));

    assert_true(count_matches(queued, "threadlane:thread:.* routine = [1-9].* tracer = 0") >= 2);
    assert_int_equal(count_matches(queued, "threadlane:loss:"), 1);
}

TEST(a_frozen_daemon_is_given_up)
{
    assert_plays("start -o r; kill -STOP -- -$daemon; kill -TERM $recorder; wait $recorder\n"
                 "echo $?; clean && echo clean",
                 "143\nclean\n");
    assert_lacks(recording_in(folder, "r"), "did not answer in time");
}

TEST(two_recordings_at_once_stay_apart)
{
    assert_plays("start -o long; threadlane record -o short token_ring 2 100 >/dev/null\n"
                 "alive && echo >go; wait $recorder; clean && echo clean",
                 "done\nclean\n");
    assert_has_rings("long", 2);
    assert_has_rings("short", 1);
}

/* A mount namespace stands in for the machine, so that its real daemon is not involved. */
TEST(the_systems_daemon_is_left_alone)
{
    require_script("unshare -m mount -t tmpfs none /var/run", "needs the right to mount");
    assert_plays("export -f await; unshare -m bash -c '\n"
                 "  mount -t tmpfs none /var/run; mount -t tmpfs none /dev/shm\n"
                 "  lttng-sessiond --no-kernel --quiet & system=$!\n"
                 "  await lttng -q --no-sessiond create theirs --no-output\n"
                 "  threadlane record -o r --scheduler none token_ring 2 100 >/dev/null\n"
                 "  threadlane record -o asks --scheduler none lttng list -u | grep -c ^PID\n"
                 "  lttng list | grep -o \"[0-9]) [a-z]*\"; kill -KILL $system'",
                 "0\n1) theirs\n");
    assert_has_rings("r", 1);
}

TEST(events_that_overflow_small_buffers_are_counted)
{
    assert_plays("threadlane record -o r --scheduler none --buffer-size 64K sh -c '\n"
                 "  exec token_ring 2 20000 -$(cat $LTTNG_HOME/.lttng/*.pid)' >/dev/null",
                 "");
    assert_lacks(recording_in(folder, "r"), "--buffer-size");

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    assert_true(json_int(json, "/recording/lost_events") > 1000);
}

TEST(collection_stops_before_the_disk_is_full)
{
    require_script("unshare -rm mount -t tmpfs none t", "needs the right to mount");
    assert_plays("mkdir disk; unshare -rm sh -c 'mount -t tmpfs -o size=4m none disk\n"
                 "  threadlane record -o disk/r --buffer-size 256K token_ring 2 200000 >/dev/null\n"
                 "  echo $?; cp -r disk/r .'",
                 "0\n");
    assert_lacks(recording_in(folder, "r"), "Collection stopped");

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    assert_non_null(json_row(json_at(json, "/threads"), "name", "ring"));
}

TEST(a_disk_that_the_program_fills_still_takes_the_manifest)
{
    require_script("unshare -rm mount -t tmpfs none t", "needs the right to mount");
    assert_plays("mkdir disk; unshare -rm sh -c 'mount -t tmpfs -o size=4m none disk\n"
                 "  threadlane record -o disk/r sh -c \"token_ring 2 100; cat /dev/zero >disk/big\n"
                 "    until grep -q Collection.stopped disk/r/manifest.json; do\n"
                 "      token_ring 2 100; done\" >/dev/null\n"
                 "  echo $?; cp -r disk/r .'",
                 "0\n");
    assert_lacks(recording_in(folder, "r"), "Collection stopped");

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    assert_int_equal(json_int(json, "/recording/exit_status"), 0);
}

TEST(a_failed_write_ends_the_recording_where_it_is_whole)
{
    assert_plays("ulimit -f 300; threadlane record -o r token_ring 2 30000 >/dev/null; echo $?",
                 "0\n");
    assert_lacks(recording_in(folder, "r"), "File too large");
    assert_has_rings("r", 1);
}

TEST(little_or_no_shared_memory_is_enough)
{
    require_script("unshare -rm mount -t tmpfs none t", "needs the right to mount");
    assert_plays("for size in 2m 8k; do unshare -rm sh -c \"\n"
                 "  mount -t tmpfs -o size=$size none /dev/shm\n"
                 "  threadlane record -o $size --scheduler none token_ring 2 100\" 2>&1 |\n"
                 "  grep -o 'lost sooner: [^ ]*'; done",
                 "lost sooner: /dev/shm\n");
    assert_has_rings("2m", 1);
    assert_has_rings("8k", 1);
}

/* As another user than root, whose daemon has a /dev/shm of its own. */
TEST(shared_memory_that_fills_in_mid_run_harms_no_later_process)
{
    require_script("unshare -rm unshare --map-user=1 --map-group=1 true", "needs user namespaces");
    assert_plays("unshare -rm sh -c 'mount -t tmpfs -o size=8m none /dev/shm\n"
                 "  unshare --map-user=1 --map-group=1 threadlane record -o r --scheduler none \\\n"
                 "    sh -c \"cat /dev/zero >/dev/shm/big; token_ring 2 100 >/dev/null\"\n"
                 "  echo $?'; ls t; ls r/program",
                 "0\nust\n");

    g_autoptr(json_object) json = report(recording_in(folder, "r"));

    if (json_object_get_boolean(json_at(json, "/recording/complete")))
        assert_has_rings("r", 1);
    else
        assert_lacks(recording_in(folder, "r"), "/dev/shm is full");
}

TEST(a_reader_that_is_killed_leaves_no_copy_of_a_damaged_trace)
{
    assert_plays("threadlane record -o r --scheduler none token_ring 2 20000 >/dev/null\n"
                 "truncate -s -3 r/program/ust/pid/*/metadata\n"
                 "until [ \"$caught\" ]; do\n"
                 "  threadlane report r >/dev/null & reader=$!\n"
                 "  until compgen -G 't/*/*' >/dev/null; do kill -0 $reader || continue 2; done\n"
                 "  kill -KILL $reader; wait $reader || caught=yes\n"
                 "done; await rmdir t; echo clean",
                 "clean\n");
}

/* LTTng names a folder after the program, whatever bytes that takes. */
TEST(every_file_of_a_recording_is_accounted_for)
{
    assert_plays("cp $(command -v token_ring) $'.r\\xff %41'\n"
                 "threadlane record -o r --no-sample ./.r?' %41' 2 100 >/dev/null\n"
                 "see() { threadlane report c --format json | grep -v '\"path\"'; rm -r c; }\n"
                 "cp -r r c; see >whole; grep -c '\"complete\": true' whole\n"
                 "cp -r r c; find c/*/ -name 'events_?' -exec cp {} {}.bak ';'\n"
                 "cp -r c/recorder c/copy; see | cmp - whole\n"
                 "(cd r; find program recorder -size +0 ! -path '*/index*') | while read -r f; do\n"
                 "  cp -r r c; rm -r \"c/$f\"; see | grep -q 'deleted or emptied' || echo $f\n"
                 "done; cp -r r c; rm -r c/program; threadlane diff r c >diff\n"
                 "grep -o '^Data are missing' diff; grep -i better diff",
                 "1\nData are missing\n");
}

TEST(the_daemon_does_not_inherit_a_huge_descriptor_limit)
{
    assert_plays("ulimit -n 1000000000 || ulimit -n 1048576 || ulimit -n hard\n"
                 "start -o r; read -r _ _ _ _ hard _ < <(grep 'open files' /proc/$daemon/limits)\n"
                 "echo >go; wait $recorder; echo $((hard <= 65536))",
                 "done\n1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupt_ends_the_program_and_finishes_the_recording),
        cmocka_unit_test(the_duration_ends_a_stubborn_program_and_its_children),
        cmocka_unit_test(a_program_killed_in_a_flood_leaves_a_recording),
        cmocka_unit_test(a_killed_recorder_frees_the_program_and_takes_its_daemon_along),
        cmocka_unit_test(the_next_recording_clears_up_after_a_killed_keeper),
        cmocka_unit_test(a_killed_daemon_does_not_harm_the_program),
        cmocka_unit_test(a_killed_consumer_is_a_loss_that_diff_states_first),
        cmocka_unit_test(a_frozen_daemon_is_given_up),
        cmocka_unit_test(two_recordings_at_once_stay_apart),
        cmocka_unit_test(the_systems_daemon_is_left_alone),
        cmocka_unit_test(events_that_overflow_small_buffers_are_counted),
        cmocka_unit_test(collection_stops_before_the_disk_is_full),
        cmocka_unit_test(a_disk_that_the_program_fills_still_takes_the_manifest),
        cmocka_unit_test(a_failed_write_ends_the_recording_where_it_is_whole),
        cmocka_unit_test(little_or_no_shared_memory_is_enough),
        cmocka_unit_test(shared_memory_that_fills_in_mid_run_harms_no_later_process),
        cmocka_unit_test(a_reader_that_is_killed_leaves_no_copy_of_a_damaged_trace),
        cmocka_unit_test(every_file_of_a_recording_is_accounted_for),
        cmocka_unit_test(the_daemon_does_not_inherit_a_huge_descriptor_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
