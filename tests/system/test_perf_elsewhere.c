/* The recorder's use of perf on machines unlike this one, which a mount namespace makes up. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#include "tracer/record/system/cgroup.h"

#define OTHER_KERNEL "LD_PRELOAD=" TEST_BUILD_DIR "/fixtures/libother_kernel.so OTHER_KERNEL="
/* Prints how many of perf's events the recorder has open. */
#define COUNT_EVENTS "sh -c 'ls -l /proc/$PPID/fd | grep -c perf_event'"
#define ONLY_CORE_0                                                        \
    "mount -t tmpfs none /sys/fs/cgroup; mkdir /sys/fs/cgroup/cpuset\n"    \
    "echo 0 | tee /sys/fs/cgroup/{,cpuset/}cpuset.cpus.effective >cores\n" \
    "taskset -pc 0 $$ >cores\n"
#define HYBRID                                                                \
    "units=/sys/bus/event_source/devices; mount -t tmpfs none $units\n"       \
    "for core in 0 1; do mkdir $units/$core; echo $core >$units/$core/cpus\n" \
    "echo 10$core >$units/$core/type; done\n"                                 \
    "export " OTHER_KERNEL "hybrid\n"
/* A tracefs that can be changed, with the real one's formats for the scheduler and io_uring. */
#define OWN_TRACEFS                                                                       \
    "mkdir real; mount -t tracefs none real; mount -t tmpfs none /sys/kernel/tracing\n"   \
    "(cd real; cp --parents events/{sched,task,io_uring}/*/format /sys/kernel/tracing)\n" \
    "formats=/sys/kernel/tracing/events/io_uring\n"

static const char *folder;

static struct outcome *run_elsewhere(const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *whole = g_strconcat("unshare -m bash -ec ", quoted, NULL);

    require_script("unshare -m true", "mount namespaces are not allowed");
    require_scheduler("switches");

    struct outcome *ended = run_script(&folder, whole);

    assert_status(ended, 0);
    return ended;
}

static void require_cores_0_and_1(void)
{
    require_script("taskset -c 0 true && taskset -c 1 true && [ $(nproc --all) = 2 ]",
                   "the machine to be made up has just the cores 0 and 1");
}

TEST(only_cores_that_the_program_can_reach_get_events)
{
    g_autoptr(outcome) ended = run_elsewhere(
        "count() { threadlane record --no-contention --scheduler switches --sample -o "
        "$1 " COUNT_EVENTS "; }\n"
        "cores=$(taskset -c 0-255 nproc); echo \"[$(($(count real) / cores)), \"\n"
        "echo 0-255 >list; mount --bind list /sys/devices/system/cpu/possible\n"
        "echo \"$(($(count offline) / cores)), \"\n" ONLY_CORE_0 "echo \"$(count cpuset)]\"");
    g_autoptr(json_object) counts = json_of(ended->out);

    assert_true(json_int(counts, "/0") > 0);
    assert_int_equal(json_int(counts, "/1"), json_int(counts, "/0"));
    assert_int_equal(json_int(counts, "/2"), json_int(counts, "/0"));
    assert_complete(recording_in(folder, "offline"));
    assert_complete(recording_in(folder, "cpuset"));
}

TEST(a_core_that_comes_later_is_reported)
{
    require_cores_0_and_1();
    outcome_destroy(run_elsewhere(ONLY_CORE_0 "threadlane record --no-contention --scheduler "
                                              "switches -o r taskset -c 1 true"));
    assert_lacks(recording_in(folder, "r"), "outside its cpuset");
}

TEST(the_nearest_cpuset_counts)
{
    struct tl_core_set inner = {0}, outer = {0};

    outcome_destroy(run_script(&folder, "mkdir -p a/b cpuset; echo 0-63 >cpuset.cpus.effective\n"
                                        "echo 2-4,9 >a/cpuset.cpus.effective\n"
                                        "echo 7 >cpuset/cpuset.effective_cpus"));
    assert_true(tl_cgroup_add_cpuset("0::/a/b\n", folder, &inner));
    assert_int_equal(tl_cores_count(&inner), 4);
    assert_true(tl_cores_have(&inner, 4) && tl_cores_have(&inner, 9));
    assert_true(tl_cgroup_add_cpuset("3:cpuset:/docker/1\n2:cpu:/a\n", folder, &outer));
    assert_int_equal(tl_cores_count(&outer), 1);
    assert_false(tl_cgroup_add_cpuset("2:cpu:/a\n", folder, &outer));
}

TEST(samples_fit_the_kernels_allowance_with_big_pages)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_script(&folder, OTHER_KERNEL "big-pages threadlane record --no-contention "
                                         "--scheduler switches --sample -o r short_threads 20");

    assert_status(ended, 0);

    g_autofree char *events = events_of(recording_in(folder, "r"));

    assert_true(count_matches(events, "threadlane:sample:") > 0);
}

/* The made-up hardware counts page faults, so both counters must agree. */
TEST(hardware_events_count_on_every_kind_of_core)
{
    require_cores_0_and_1();
    outcome_destroy(run_elsewhere(
        HYBRID "threadlane record --no-contention -o r --counter cycles,page-faults --sample-event "
               "cycles --sample-period 50 sh -c 'taskset -c 0 sleep 0.02; taskset -c 1 consume'"));

    g_autoptr(json_object) whole = report(recording_in(folder, "r"), "--view", "counters");
    g_autofree char *events = events_of(recording_in(folder, "r"));
    json_object *counters = json_at(whole, "/counters");
    int64_t faults = json_int(json_row(counters, "name", "page-faults"), "/count");

    assert_in_range(json_int(json_row(counters, "name", "cycles"), "/count"), faults * 0.98,
                    faults * 1.02);
    assert_true(count_matches(events, "threadlane:sample:.*cpu_id = 1") > 0);
}

static void require_io_uring(void)
{
    require_scheduler("tracepoints");
    require_script("uring_multishot", "needs io_uring with multishot receives, and liburing");
}

TEST(each_completion_of_a_multishot_receive_counts_under_either_name)
{
    require_io_uring();
    outcome_destroy(run_elsewhere("threadlane record -o own uring_multishot\n" OWN_TRACEFS
                                  "mv $formats/io_uring_submit_* renamed\n"
                                  "mv renamed $formats/io_uring_submit_sqe\n"
                                  "threadlane record -o older uring_multishot"));
    for (const char *const *name = ARGV("own", "older"); *name; name++) {
        g_autofree char *events = events_of(recording_in(folder, *name));

        assert_int_equal(count_matches(events, "threadlane:transfer:"), 50);
        assert_int_equal(count_matches(events, "threadlane:transfer:.*bytes = 1000"), 50);
    }
}

TEST(io_uring_that_cannot_be_traced_is_reported_where_it_is_used)
{
    require_io_uring();
    outcome_destroy(run_elsewhere(OWN_TRACEFS "rm -r $formats/io_uring_submit_*\n"
                                              "threadlane record -o used uring_multishot\n"
                                              "threadlane record -o unused true"));
    assert_lacks(recording_in(folder, "used"), "io_uring");
    assert_complete(recording_in(folder, "unused"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_cores_that_the_program_can_reach_get_events),
        cmocka_unit_test(a_core_that_comes_later_is_reported),
        cmocka_unit_test(the_nearest_cpuset_counts),
        cmocka_unit_test(samples_fit_the_kernels_allowance_with_big_pages),
        cmocka_unit_test(hardware_events_count_on_every_kind_of_core),
        cmocka_unit_test(each_completion_of_a_multishot_receive_counts_under_either_name),
        cmocka_unit_test(io_uring_that_cannot_be_traced_is_reported_where_it_is_used),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
