/* Programs in Python, JavaScript, Go and Rust, from the command to the report. */
#include <glob.h>
#include <stdio.h>

#include "tests/support/languages.h"
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#define SOURCE(name) (TEST_SOURCE_DIR "/fixtures/languages/" name)
#define SYSTEM_PYTHON "/usr/bin/python3"

/* The system's, the newest of pyenv's of each version, and those in THREADLANE_TEST_PYTHONS. */
static GPtrArray *known_pythons, *other_pythons;

#ifdef THREADLANE_CPYTHON
#define IS_BUILT_IN true
#else
#define IS_BUILT_IN false
#endif

static void add_python(const char *path)
{
    if (!IS_BUILT_IN)
        return;

    g_autoptr(outcome) ended =
        run(path, "-c",
            "import sys; print(int((3, 11) <= sys.version_info < (3, 14) and "
            "'t' not in getattr(sys, 'abiflags', '')))");

    assert_status(ended, 0);
    g_ptr_array_add(ended->out[0] == '1' ? known_pythons : other_pythons, g_strdup(path));
}

static int find_pythons(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) listed = g_strsplit(g_getenv("THREADLANE_TEST_PYTHONS") ?: "", ":", -1);

    known_pythons = g_ptr_array_new_with_free_func(g_free);
    other_pythons = g_ptr_array_new_with_free_func(g_free);
    if (g_file_test(SYSTEM_PYTHON, G_FILE_TEST_IS_EXECUTABLE))
        add_python(SYSTEM_PYTHON);
    for (int minor = 10; minor <= 14; minor++) {
        g_autofree char *pattern = g_strdup_printf("~/.pyenv/versions/3.%d.*/bin/python3", minor);
        glob_t found;

        if (glob(pattern, GLOB_TILDE, NULL, &found) == 0 && (minor != 11 || !known_pythons->len))
            add_python(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    for (char **path = listed; *path; path++)
        add_python(*path);
    return 0;
}

static const char *any_python(void)
{
    require(known_pythons->len, "CPython 3.11 to 3.13 is not installed, or not built in");
    return known_pythons->pdata[0];
}

/* Declares a test that runs once for each interpreter of a version that is known. */
#define PYTHON_TEST(name)                                         \
    static void name##_with(const char *python);                  \
    TEST(name)                                                    \
    {                                                             \
        any_python();                                             \
        for (guint i = 0; i < known_pythons->len; i++) {          \
            printf("with %s\n", (char *)known_pythons->pdata[i]); \
            name##_with(known_pythons->pdata[i]);                 \
        }                                                         \
    }                                                             \
    static void name##_with(const char *python)

PYTHON_TEST(a_sleep_under_a_lock_has_its_variable_its_line_and_its_wait)
{
    RECORDED run = record(0, python, SOURCE("journal.py"));
    json_object *lock = require_row(run.json, "/locks", "name", "Journal._lock");
    int64_t measured_ns = g_ascii_strtoll(run.ended->out, NULL, 10);

    assert_string_equal(json_text(lock, "/kind"), "mutex");
    assert_int_equal(json_int(lock, "/acquisitions"), 80);
    assert_is_cause(json_at(lock, "/waiters/0"));
    assert_is_cause(json_at(lock, "/holders/0"));
    assert_string_equal(
        json_text(require_row(run.json, "/threads", "name", "écrivain-du-journal-3"), "/role"),
        "écrivain-du-journal");
    assert_string_equal(json_text(require_row(run.json, "/waits", "kind", "join"), "/name"),
                        "écrivain-du-journal");
    assert_first_finding(run.json, "blocking_under_lock", "Journal._lock");
    assert_in_range(json_int(lock, "/wait_ns"), measured_ns * 0.9, measured_ns);
}

PYTHON_TEST(the_gil_is_named_with_the_line_that_held_it)
{
    RECORDED run = record(0, python, SOURCE("scoring.py"));

    assert_string_equal(json_text(run.json, "/locks/0/name"), "GIL");
    assert_string_equal(json_text(run.json, "/locks/0/kind"), "interpreter_lock");
    assert_is_cause(json_at(run.json, "/locks/0/holders/0"));
    assert_string_equal(json_text(require_row(run.json, "/threads", "name", "scorer_1"), "/role"),
                        "scorer");
    assert_first_finding(run.json, "serialization", "GIL");
    assert_string_equal(json_text(run.json, "/profile/functions/0/name"), "score");
}

PYTHON_TEST(a_deadlock_has_both_locks_and_both_lines)
{
    RECORDED run = record(137, python, SOURCE("transfers.py"));

    assert_string_equal(json_text(run.json, "/findings/0/kind"), "deadlock");
    assert_contains(json_text(run.json, "/findings/0/subject"), "transfers.savings");
    assert_contains(json_text(run.json, "/findings/0/subject"), "transfers.checking");
    assert_is_cause(json_at(run.json, "/findings/0/cycle/0/stack/0"));
    assert_is_cause(json_at(run.json, "/findings/0/cycle/1/stack/0"));
}

PYTHON_TEST(queues_are_waits_and_the_slow_stage_is_the_finding)
{
    RECORDED run = record(0, python, SOURCE("thumbnails.py"));

    require_row(run.json, "/locks", "name", "thumbnails.loaded.mutex");
    require_row(run.json, "/locks", "name", "thumbnails.shrunk.mutex");
    assert_string_equal(
        json_text(require_row(run.json, "/waits", "kind", "condition"), "/wakers/0/function"),
        "shrink");
    assert_first_finding(run.json, "bottleneck", "shrink");
}

PYTHON_TEST(python_and_native_frames_are_in_the_order_of_their_calls)
{
    RECORDED run = record(0, python, SOURCE("callback.py"));
    g_autoptr(outcome) folded =
        run(THREADLANE, "export", run.path, "--format", "folded", "--stacks", "waits");

    assert_status(folded, 0);
    assert_true(g_regex_match_simple("callback.<module>;sort_in_c;.*ffi_call.*;qsort.*;compare[; ]",
                                     folded->out, 0, 0));
}

TEST(a_thread_that_computes_delays_one_that_mostly_waits)
{
    RECORDED run = record(0, any_python(), SOURCE("heartbeat.py"));

    assert_first_finding(run.json, "serialization", "GIL");
}

TEST(a_lock_that_is_taken_twice_is_a_deadlock)
{
    RECORDED run = record_for("1s", any_python(), SOURCE("stuck.py"), "update");

    assert_string_equal(json_text(run.json, "/findings/0/kind"), "deadlock");
    assert_is_cause(json_at(run.json, "/findings/0/cycle/0/stack/0"));
}

TEST(a_deadlock_can_run_through_the_gil)
{
    RECORDED run = record_for("1s", any_python(), SOURCE("stuck.py"), "call_native");

    assert_string_equal(json_text(run.json, "/findings/0/kind"), "deadlock");
    assert_contains(json_text(run.json, "/findings/0/subject"), "GIL");
}

TEST(the_gil_does_not_hide_the_cost_of_a_lock_around_native_work)
{
    RECORDED run = record(0, any_python(), SOURCE("checksums.py"));

    assert_first_finding(run.json, "contention", "checksums.index");
    assert_true(5 * json_int(run.json, "/findings/0/cost_ns") >
                json_int(run.json, "/recording/duration_ns"));
}

TEST(a_task_that_awaits_its_own_pool_is_a_hang)
{
    RECORDED run = record_for("1s", any_python(), SOURCE("stuck.py"), "gather");

    assert_first_finding(run.json, "hang", "gather");
}

TEST(the_timers_of_an_event_loop_are_no_lost_signals)
{
    const char *path = fresh_path();

    /* Only tracepoints tell that a thread woke the loop. */
    require_scheduler("tracepoints");

    g_autoptr(outcome) ended =
        run(THREADLANE, "record", "-o", path, "--", any_python(), SOURCE("timers.py"));
    g_autoptr(json_object) json = report(path);

    assert_status(ended, 0);
    assert_null(json_row(json_at(json, "/findings"), "kind", "polling"));
}

static struct recorded record_hazards(const char *python)
{
    g_autoptr(outcome) native = run(python, SOURCE("hazards.py"));
    struct recorded traced = record(3, python, SOURCE("hazards.py"));

    assert_string_equal(traced.ended->out, native->out);
    assert_true(g_str_has_prefix(traced.ended->err, "threadlane: recorded"));
    assert_null(json_row(json_at(traced.json, "/findings"), "kind", "deadlock"));
    return traced;
}

PYTHON_TEST(forks_signals_and_finalisation_do_no_harm_and_freed_code_leaves_no_name)
{
    RECORDED run = record_hazards(python);
    g_autoptr(outcome) frames =
        run("sh", "-c", "babeltrace2 \"$0\" | grep -a 'threadlane:frame.*[0-9].py\"'", run.path);

    for (int number = 0; number < 200; number++) {
        g_autofree char *frame =
            g_strdup_printf("line = %d, language = \"python\", [^}]*file = \"[ü🧵]*%d.py\"",
                            number % 7 + 1, number);

        assert_true(count_matches(frames->out, frame) > 0);
    }
}

TEST(an_unknown_python_gets_a_sentence_and_no_harm)
{
    require(other_pythons->len, "no CPython of another version was found");
    for (guint i = 0; i < other_pythons->len; i++) {
        RECORDED run = record_hazards(other_pythons->pdata[i]);

        assert_contains(json_text(run.json, "/verdict/message"), "has only native frames");
        assert_null(json_row(json_at(run.json, "/locks"), "name", "GIL"));
    }
}

TEST(the_standard_http_server_serves_all_and_its_waits_have_python_lines)
{
    RECORDED run = record(0, any_python(), SOURCE("downloads.py"), "200");
    g_autofree char *text = NULL;
    gsize size = 0;

    assert_true(g_file_get_contents(SOURCE("downloads.py"), &text, &size, NULL));
    assert_int_equal(g_ascii_strtoll(run.ended->out + strlen("bytes: "), NULL, 10), 200 * size);
    assert_true(json_object_get_boolean(json_at(run.json, "/recording/complete")));
    assert_true(g_str_has_suffix(
        json_text(require_row(run.json, "/locks", "name", "GIL"), "/waiters/0/file"), ".py"));
    require_row(run.json, "/threads", "role", "ThreadPoolExecutor-0");
}

TEST(a_perf_map_names_generated_code_for_good)
{
    require_program("node");

    g_autofree char *log = g_strconcat("--logfile=", fresh_path(), NULL);
    RECORDED run = record(0, "node", "--perf-basic-prof", "--no-logfile-per-isolate", log,
                          SOURCE("primes.js"));
    g_autofree char *map =
        g_strdup_printf("/tmp/perf-%d.map", (int)json_int(run.json, "/recording/processes/0/pid"));

    assert_int_equal(remove(map), 0);

    g_autoptr(json_object) later = report(run.path);
    json_object *function = require_row(later, "/profile/functions", "name", "countPrimes");

    assert_string_equal(json_text(function, "/module"), "jit");
}

TEST(the_verdict_on_go_says_what_is_not_seen)
{
    RECORDED run = record(0, "sh", "-c", "\"$0\"; true", FIXTURE("like_go"));

    assert_contains(json_text(run.json, "/verdict/message"),
                    "goroutines' locks and channels are not seen");
    assert_contains(json_text(run.json, "/verdict/message"), "mutex and block profiles");
}

TEST(ripgrep_finds_the_same_lines_on_all_its_threads)
{
    require_program("rg");

    const char *folder = TEST_SOURCE_DIR "/analyzer";
    g_autoptr(outcome) native = run("rg", "--threads=4", "--count", "struct", folder);
    RECORDED traced = record(0, "rg", "--threads=4", "--count", "struct", folder);
    g_auto(GStrv) lines = g_strsplit(native->out, "\n", -1);

    assert_int_equal(strlen(traced.ended->out), strlen(native->out));
    for (char **line = lines; *line; line++)
        assert_contains(traced.ended->out, *line);
    assert_in_range(json_object_array_length(json_at(traced.json, "/threads")), 5, 6);
    assert_true(json_object_get_boolean(json_at(traced.json, "/recording/complete")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_under_a_lock_has_its_variable_its_line_and_its_wait),
        cmocka_unit_test(the_gil_is_named_with_the_line_that_held_it),
        cmocka_unit_test(a_deadlock_has_both_locks_and_both_lines),
        cmocka_unit_test(queues_are_waits_and_the_slow_stage_is_the_finding),
        cmocka_unit_test(python_and_native_frames_are_in_the_order_of_their_calls),
        cmocka_unit_test(a_thread_that_computes_delays_one_that_mostly_waits),
        cmocka_unit_test(a_lock_that_is_taken_twice_is_a_deadlock),
        cmocka_unit_test(a_deadlock_can_run_through_the_gil),
        cmocka_unit_test(the_gil_does_not_hide_the_cost_of_a_lock_around_native_work),
        cmocka_unit_test(a_task_that_awaits_its_own_pool_is_a_hang),
        cmocka_unit_test(the_timers_of_an_event_loop_are_no_lost_signals),
        cmocka_unit_test(forks_signals_and_finalisation_do_no_harm_and_freed_code_leaves_no_name),
        cmocka_unit_test(an_unknown_python_gets_a_sentence_and_no_harm),
        cmocka_unit_test(the_standard_http_server_serves_all_and_its_waits_have_python_lines),
        cmocka_unit_test(a_perf_map_names_generated_code_for_good),
        cmocka_unit_test(the_verdict_on_go_says_what_is_not_seen),
        cmocka_unit_test(ripgrep_finds_the_same_lines_on_all_its_threads),
    };

    return cmocka_run_group_tests(tests, find_pythons, NULL);
}
