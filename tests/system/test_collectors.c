/* Function timing and allocations, on programs whose calls and blocks are known. */
#include <signal.h>

#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#define TIMED FIXTURE("timed_calls")
#define PLUGINS FIXTURE("libtimed_plugin_a.so"), FIXTURE("libtimed_plugin_b.so")
#define NAP_NS 20000000

/* Of the latest run. */
static const char *recording;
static json_object *measured, *reported;

/* Records with these arguments, and keeps what the program printed and the report. */
#define RECORD(status, ...) \
    take_run(status, run(THREADLANE, "record", "-o", recording, __VA_ARGS__))

static void take_run(int status, struct outcome *ended)
{
    assert_status(ended, status);
    measured = *ended->out ? json_of(ended->out) : NULL;
    reported = report(recording);
    outcome_destroy(ended);
}

static int begin_run(void **state G_GNUC_UNUSED)
{
    g_clear_pointer(&measured, json_object_put);
    g_clear_pointer(&reported, json_object_put);
    recording = fresh_path();
    return 0;
}

static json_object *function(const char *name)
{
    return json_row(json_at(reported, "/calls"), "name", name);
}

static int64_t of(const char *name, const char *pointer)
{
    assert_non_null(function(name));
    return json_int(function(name), pointer);
}

static void assert_all_calls_are_known(void)
{
    static const struct {
        const char *name;
        int64_t count;
    } counts[] = {{"main", 1},    {"shop::tick", 1500}, {"descend", 100},      {"thrower", 1},
                  {"jumper", 3},  {"never_returns", 1}, {"forker", 1},         {"in_child", 1},
                  {"work_a", 10}, {"work_b", 20},       {"inlined_thrower", 6}};

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        assert_int_equal(of(counts[i].name, "/count"), counts[i].count);
    assert_in_range(of("descend", "/inclusive_ns"), NAP_NS, json_int(measured, "/descend_ns"));
    assert_int_equal(of("descend", "/exclusive_ns") + of("nap", "/inclusive_ns"),
                     of("descend", "/inclusive_ns"));
    assert_int_equal(of("use_plugins", "/exclusive_ns") + of("use_plugin", "/inclusive_ns"),
                     of("use_plugins", "/inclusive_ns"));
    /* The sleep after an exception or a longjmp is not charged to the function that was left. */
    assert_true(of("catcher", "/exclusive_ns") >= NAP_NS);
    assert_true(of("inlined_catcher", "/exclusive_ns") >= NAP_NS);
    assert_int_equal(of("inlined_thrower", "/inclusive_ns"),
                     of("inlined_thrower", "/exclusive_ns"));
    assert_true(of("lander", "/exclusive_ns") >= NAP_NS);
    assert_true(of("never_returns", "/exclusive_ns") >= 3LL * NAP_NS);
}

TEST(calls_are_counted_and_timed_however_they_end)
{
    require_scheduler("switches");
    RECORD(0, "--scheduler=switches", "--instrument=*timed*", "--", TIMED, "exit", PLUGINS);
    assert_all_calls_are_known();
    assert_true(of("nap", "/exclusive_ns") - of("nap", "/exclusive_on_core_ns") > NAP_NS / 2);
    assert_true(of("descend", "/inclusive_ns") - of("descend", "/inclusive_on_core_ns") >
                NAP_NS / 2);

    g_autoptr(json_object) plugin = report(recording, "--module", "libtimed_plugin_a.so");

    assert_int_equal(json_object_array_length(json_at(plugin, "/calls")), 2);

    /* A range is answered from the stored calls alone. */
    g_autoptr(json_object) range = report(recording, "--from", "1ns");

    assert_int_equal(
        json_int(json_row(json_at(range, "/calls"), "name", "descend"), "/inclusive_ns"),
        of("descend", "/inclusive_ns"));
}

TEST(a_kill_and_a_long_minimum_change_no_count)
{
    RECORD(128 + SIGKILL, "--collect=calls,allocations", "--min-call-duration=10m", "--", TIMED,
           "kill", PLUGINS);
    assert_all_calls_are_known();
    assert_null(json_at(function("nap"), "/exclusive_on_core_ns"));
}

TEST(lost_events_change_no_count)
{
    RECORD(0, "--instrument", TIMED, "--min-call-duration=0", "--buffer-size=4K", "--", TIMED,
           "flood");
    assert_int_equal(of("shop::tick", "/count"), 300000);
}

TEST(a_wait_is_not_on_core_when_a_recursion_has_taken_all_the_room)
{
    require_scheduler("switches");
    RECORD(0, "--collect=calls", "--min-call-duration=10m", "--", TIMED, "deep");
    assert_int_equal(of("plunge", "/count"), 700000);
    assert_lacks(recording, "for want of room");

    json_object *on_core = json_at(function("await_plunge"), "/inclusive_on_core_ns");

    assert_true(json_object_get_int64(on_core) < of("await_plunge", "/inclusive_ns") - NAP_NS / 2);
}

TEST(a_signal_handlers_calls_are_counted_or_said_to_be_missing)
{
    RECORD(0, "--collect=calls", "--", TIMED, "alarms");

    int64_t missing = json_int(measured, "/alarms") - of("on_alarm", "/count");
    g_autofree char *notice = g_strdup_printf("the timing of another: %d.", (int)missing);

    if (missing)
        assert_lacks(recording, notice);
}

TEST(globs_choose_modules_and_functions)
{
    RECORD(0, "--instrument=timed_calls", "--instrument=libtimed_plugin_b*", "--instrument=libc.*",
           "--include-function=*tick*", "--include-function=work_?", "--include-function=absent",
           "--exclude-function=shop::*", "--", TIMED, "exit", PLUGINS);
    assert_int_equal(json_object_array_length(json_at(reported, "/calls")), 2);
    assert_int_equal(of("tick_often", "/count"), 2);
    assert_int_equal(of("work_b", "/count"), 20);
    assert_lacks(recording, "'libc.*'. Compile it with -finstrument-functions");
    assert_lacks(recording, "that ran matches 'absent'");
}

TEST(a_pause_is_neither_counted_nor_timed)
{
    RECORD(0, "--collect=calls", "--", TIMED, "pause");
    assert_int_equal(of("shop::tick", "/count"), 10);
    assert_null(function("nap"));
    assert_true(of("pause_halfway", "/inclusive_ns") <=
                json_int(reported, "/recording/duration_ns") - 2LL * NAP_NS);
}

/* Adds up the rows of a function, which has one for each line. */
static int64_t heap_total(const char *name, const char *pointer)
{
    json_object *rows = json_at(reported, "/allocations");
    int64_t total = 0;

    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (g_strcmp0(json_object_get_string(json_at(row, "/function")), name) == 0)
            total += json_int(row, pointer);
    }
    return total;
}

static void assert_all_blocks_are_known(void)
{
    static const struct {
        const char *name;
        int64_t count, bytes, live_bytes, freed_by_other_thread;
    } sites[] = {{"churn", 1000, 100000, 0, 0},  {"leak", 16, 1 << 20, 1 << 20, 0},
                 {"grow", 10, 55000, 10000, 0},  {"align", 3, 384, 0, 0},
                 {"construct", 4, 180, 0, 0},    {"produce", 200, 10000, 0, 200},
                 {"branch", 16384, 16384, 0, 0}, {"in_child", 1, 11, 11, 0}};

    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        assert_int_equal(heap_total(sites[i].name, "/count"), sites[i].count);
        assert_int_equal(heap_total(sites[i].name, "/bytes"), sites[i].bytes);
        assert_int_equal(heap_total(sites[i].name, "/live_bytes"), sites[i].live_bytes);
        assert_int_equal(heap_total(sites[i].name, "/freed_by_other_thread"),
                         sites[i].freed_by_other_thread);
    }

    json_object *linger = json_row(json_at(reported, "/allocations"), "bytes", "7");

    assert_in_range(json_int(linger, "/median_lifetime_ns"), 30000000,
                    json_int(measured, "/lifetime_ns"));
    assert_null(strstr(json_object_to_json_string(json_at(reported, "/allocations")), "lttng"));
    assert_null(strstr(json_object_to_json_string(json_at(reported, "/recording")), "malloc of"));
}

TEST(blocks_are_counted_by_call_site)
{
    RECORD(0, "--collect=allocations", "--", FIXTURE("heap_user"), "fork");
    assert_all_blocks_are_known();

    g_autofree char *events = events_of(recording);

    /* The mebibyte that leaks, and a little more. */
    assert_true(count_matches(events, "threadlane:heap: .* bytes = 1[0-9]{6} ") > 0);
}

TEST(jemalloc_gives_the_same_counts)
{
    require_script("test -z \"$(LD_PRELOAD=libjemalloc.so.2 env true 2>&1)\"", "no jemalloc");
    take_run(0, run("env", "LD_PRELOAD=libjemalloc.so.2", THREADLANE, "record", "-o", recording,
                    "--collect=allocations", "--", FIXTURE("heap_user"), "fork"));
    assert_all_blocks_are_known();
}

TEST(wrong_options_are_refused)
{
    static const char *const options[] = {"--collect=bogus", "--instrument=", "--no-contention",
                                          "--min-call-duration=soon"};

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(outcome) ended =
            run(THREADLANE, "record", "-o", recording, "--collect=calls", options[i], "--", "true");

        assert_status(ended, 125);
    }
}

#define CASE(test) cmocka_unit_test_setup(test, begin_run)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(calls_are_counted_and_timed_however_they_end),
        CASE(a_kill_and_a_long_minimum_change_no_count),
        CASE(lost_events_change_no_count),
        CASE(a_wait_is_not_on_core_when_a_recursion_has_taken_all_the_room),
        CASE(a_signal_handlers_calls_are_counted_or_said_to_be_missing),
        CASE(globs_choose_modules_and_functions),
        CASE(a_pause_is_neither_counted_nor_timed),
        CASE(blocks_are_counted_by_call_site),
        CASE(jemalloc_gives_the_same_counts),
        CASE(wrong_options_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
