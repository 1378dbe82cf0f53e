/* Java programs, from the command to the report, on each JDK that is installed. */
#include <glob.h>
#include <stdio.h>

#include "tests/support/languages.h"
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

/* The folders of one JDK for each version: from /usr/lib/jvm, and THREADLANE_TEST_JDKS. */
static GPtrArray *known_jdks, *other_jdks;

static const char *tool(const char *jdk, const char *name)
{
    g_autofree char *path = g_build_filename(jdk, "bin", name, NULL);

    return g_intern_string(path);
}

static void add_jdk(const char *folder, GHashTable *versions)
{
    g_autofree char *path = g_build_filename(folder, "release", NULL);
    g_autofree char *release = NULL;
    const char *key = "JAVA_VERSION=\"";

    if (!g_file_test(tool(folder, "javac"), G_FILE_TEST_IS_EXECUTABLE) ||
        !g_file_get_contents(path, &release, NULL, NULL) || !strstr(release, key))
        return;

    int version = (int)g_ascii_strtoll(strstr(release, key) + strlen(key), NULL, 10);
#if defined(THREADLANE_JAVA) && defined(__x86_64__)
    bool is_known = version == 17 || version == 21;
#else
    bool is_known = false;
#endif

    if (version >= 17 && g_hash_table_add(versions, GINT_TO_POINTER(version)))
        g_ptr_array_add(is_known ? known_jdks : other_jdks, g_strdup(folder));
}

static int compile_programs(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) listed = g_strsplit(g_getenv("THREADLANE_TEST_JDKS") ?: "", ":", -1);
    g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
    glob_t found = {0};

    known_jdks = g_ptr_array_new_with_free_func(g_free);
    other_jdks = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = listed; *folder; folder++)
        add_jdk(*folder, versions);
    glob("/usr/lib/jvm/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_jdk(found.gl_pathv[i], versions);
    globfree(&found);
    if (g_hash_table_size(versions) == 0)
        return 0;

    const char *jdk = (known_jdks->len ? known_jdks : other_jdks)->pdata[0];
    g_autoptr(outcome) ended = run("sh", "-c", "\"$0\" --release 17 -g -d \"$1\" \"$2\"/*.java",
                                   tool(jdk, "javac"), scratch_path("classes"), (JAVA_SOURCES));

    assert_status(ended, 0);
    return !g_setenv("CLASSPATH", scratch_path("classes"), true);
}

/* Declares a test that runs once for each JDK of a version that is known. */
#define JAVA_TEST(name)                                              \
    static void name##_in(const char *jdk);                          \
    TEST(name)                                                       \
    {                                                                \
        require(known_jdks->len, "no JDK 17 or 21 can be recorded"); \
        for (guint i = 0; i < known_jdks->len; i++) {                \
            printf("with %s\n", (char *)known_jdks->pdata[i]);       \
            name##_in(known_jdks->pdata[i]);                         \
        }                                                            \
    }                                                                \
    static void name##_in(const char *jdk)

#define JAVA tool(jdk, "java")

static void assert_near(int64_t found_ns, const char *measured)
{
    int64_t measured_ns = g_ascii_strtoll(measured, NULL, 10);

    assert_in_range(found_ns, measured_ns * 9 / 10, measured_ns * 11 / 10);
}

static char *fold(const struct recorded *recorded)
{
    g_autoptr(outcome) folded =
        run(THREADLANE, "export", recorded->path, "--format", "folded", "--stacks", "cpu");

    assert_status(folded, 0);
    return g_strdup(folded->out);
}

JAVA_TEST(a_sleep_in_a_monitor_has_its_class_its_line_and_its_wait)
{
    RECORDED run = record(0, JAVA, "Warehouse");
    json_object *lock = require_row(run.json, "/locks", "name", "Warehouse$Stock");

    assert_string_equal(json_text(lock, "/kind"), "monitor");
    assert_string_equal(json_text(lock, "/waiters/0/function"), "Warehouse$Stock.pick");
    assert_string_equal(
        json_text(require_row(run.json, "/threads", "name", "pool-2-thread-3"), "/role"),
        "pool-2-thread");
    assert_first_finding(run.json, "blocking_under_lock", "Warehouse$Stock");
    assert_near(json_int(lock, "/wait_ns"), run.ended->out);
}

JAVA_TEST(readers_wait_for_the_line_that_took_the_write_lock)
{
    RECORDED run = record(0, JAVA, "Prices");
    json_object *lock = require_row(run.json, "/locks", "name", "ReentrantReadWriteLock in Prices");

    assert_is_cause(require_row(lock, "/waiters", "function", "Prices.quote"));
    assert_is_cause(require_row(lock, "/holders", "function", "Prices.rebuild"));
    require_row(run.json, "/threads", "name", "a trader with a long name-2");
    assert_first_finding(run.json, "contention", "ReentrantReadWriteLock");
}

JAVA_TEST(a_monitor_and_a_reentrant_lock_deadlock)
{
    RECORDED run = record(3, JAVA, "Transfers");

    assert_string_equal(json_text(run.json, "/findings/0/kind"), "deadlock");
    assert_contains(json_text(run.json, "/findings/0/subject"), "Transfers.ACCOUNTS");
    assert_contains(json_text(run.json, "/findings/0/subject"), "Transfers.JOURNAL");
    assert_is_cause(json_at(run.json, "/findings/0"));
}

JAVA_TEST(a_latch_that_is_never_counted_down_is_a_hang)
{
    RECORDED run = record(124, "timeout", "1.5", JAVA, "Forgotten");

    assert_first_finding(run.json, "hang", "CountDownLatch in Forgotten");
}

JAVA_TEST(a_lone_reader_that_wants_the_write_lock_is_a_hang)
{
    RECORDED run = record(124, "timeout", "1.5", JAVA, "Upgrade");

    assert_first_finding(run.json, "hang", "Upgrade.LOCK");
}

JAVA_TEST(a_holder_that_awaits_a_child_process_is_not_idle)
{
    RECORDED run = record(0, JAVA, "Converter");

    assert_first_finding(run.json, "blocking_under_lock", "Converter.class");
}

JAVA_TEST(queues_are_waits_and_the_slow_stage_is_the_finding)
{
    RECORDED run = record(0, JAVA, "Pipeline");

    assert_string_equal(json_text(require_row(run.json, "/waits", "name", "Object in Pipeline"),
                                  "/wakers/0/function"),
                        "Pipeline.encode");
    assert_first_finding(run.json, "bottleneck", "encoder");
}

JAVA_TEST(a_collection_is_the_cause_of_a_stall)
{
    RECORDED run = record(0, JAVA, "-XX:+UseSerialGC", "-Xms512m", "Sessions");

    assert_first_finding(run.json, "stall", "garbage collection");
}

JAVA_TEST(the_pauses_add_up_to_what_the_jvm_logs)
{
    RECORDED run = record(0, JAVA, "-XX:+UseSerialGC", "-Xms64m", "-Xlog:safepoint", "Hoard");
    g_autofree char *events = events_of(run.path);
    g_autoptr(GRegex) pause =
        g_regex_new("begin_ns = (\\d+), end_ns = (\\d+), .*\"garbage", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int64_t found_ns = 0, logged_ns = 0;

    for (const char *line = run.ended->out; (line = strstr(line, "Total: ")); line++)
        logged_ns += g_ascii_strtoll(line + strlen("Total: "), NULL, 10);
    for (g_regex_match(pause, events, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) times = g_match_info_fetch_all(match);

        found_ns += g_ascii_strtoll(times[2], NULL, 10) - g_ascii_strtoll(times[1], NULL, 10);
    }
    assert_in_range(found_ns, logged_ns * 9 / 10, logged_ns * 11 / 10);
    require(logged_ns > 300000000, "the collections were too quick for a finding");
    require(!g_str_equal(json_text(run.json, "/verdict/kind"), "busy_machine"),
            "other work took the cores");
    assert_string_equal(json_text(run.json, "/findings/0/subject"), "garbage collection");
}

JAVA_TEST(a_stack_is_the_one_that_java_itself_gives)
{
    static const char *const modes[] = {"-XX:-TieredCompilation", "-XX:TieredStopAtLevel=1",
                                        "-Xint"};

    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        RECORDED run = record(0, JAVA, modes[i], "-Xbatch", "Traces");
        json_object *stack = json_at(
            require_row(run.json, "/waits", "name", "LockSupport in Traces"), "/waiters/0/stack");
        g_autoptr(GString) text = g_string_new(NULL);

        for (size_t depth = 0; depth < json_object_array_length(stack); depth++) {
            json_object *frame = json_object_array_get_idx(stack, depth);

            if (g_str_has_prefix(json_text(frame, "/function"), "Traces."))
                g_string_append_printf(text, "%s:%d\n", json_text(frame, "/function"),
                                       (int)json_int(frame, "/line"));
        }
        assert_string_equal(text->str, run.ended->out);
    }
}

static void assert_idle(const char *jdk)
{
    RECORDED run = record(0, JAVA, "Idle", "700");

    assert_int_equal(json_object_array_length(json_at(run.json, "/findings")), 0);
    assert_null(json_row(json_at(run.json, "/threads"), "name", "Finalizer"));
    assert_null(json_row(json_at(run.json, "/threads"), "name", "VM Periodic Tas"));
}

JAVA_TEST(an_idle_jvm_has_no_finding_and_few_threads)
{
    assert_idle(jdk);
}

/* -Xcheck:jni prints a warning for any misuse of JNI. Returns the verdict. */
static char *assert_unharmed(const char *jdk)
{
    g_autoptr(outcome) native = run(JAVA, "-Xcheck:jni", "Stress", "2");
    RECORDED traced = record(7, JAVA, "-Xcheck:jni", "Stress", "2");

    assert_string_equal(traced.ended->out, native->out);
    assert_true(g_str_has_prefix(traced.ended->err, "done\nthreadlane: "));
    assert_null(json_row(json_at(traced.json, "/findings"), "kind", "deadlock"));
    return g_strdup(json_text(traced.json, "/verdict/message"));
}

JAVA_TEST(every_way_to_block_does_no_harm)
{
    g_free(assert_unharmed(jdk));
}

TEST(javac_writes_the_same_classes_and_its_samples_name_its_methods)
{
    require(known_jdks->len, "no JDK 17 or 21 can be recorded");

    const char *folder = fresh_path();
    RECORDED traced = record(0, tool(known_jdks->pdata[0], "javac"), "--release", "17", "-g",
                             "-implicit:none", "-d", folder, (JAVA_SOURCES "/Stress.java"));
    g_autofree char *made = g_build_filename(folder, "Stress.class", NULL);
    g_autoptr(outcome) compared = run("cmp", made, scratch_path("classes/Stress.class"));
    g_autofree char *samples = fold(&traced);

    assert_status(compared, 0);
    assert_contains(samples, "com.sun.tools.javac.Main.main;com.sun.tools.javac.Main.compile;");
}

TEST(an_unknown_jvm_gets_a_sentence_and_no_harm)
{
    require(other_jdks->len, "no JDK of another version was found");

    const char *jdk = g_ptr_array_index(other_jdks, other_jdks->len - 1);
    g_autofree char *verdict = assert_unharmed(jdk);

    assert_contains(verdict, "its locks");
    assert_idle(jdk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_in_a_monitor_has_its_class_its_line_and_its_wait),
        cmocka_unit_test(readers_wait_for_the_line_that_took_the_write_lock),
        cmocka_unit_test(a_monitor_and_a_reentrant_lock_deadlock),
        cmocka_unit_test(a_latch_that_is_never_counted_down_is_a_hang),
        cmocka_unit_test(a_lone_reader_that_wants_the_write_lock_is_a_hang),
        cmocka_unit_test(a_holder_that_awaits_a_child_process_is_not_idle),
        cmocka_unit_test(queues_are_waits_and_the_slow_stage_is_the_finding),
        cmocka_unit_test(a_collection_is_the_cause_of_a_stall),
        cmocka_unit_test(the_pauses_add_up_to_what_the_jvm_logs),
        cmocka_unit_test(a_stack_is_the_one_that_java_itself_gives),
        cmocka_unit_test(an_idle_jvm_has_no_finding_and_few_threads),
        cmocka_unit_test(every_way_to_block_does_no_harm),
        cmocka_unit_test(javac_writes_the_same_classes_and_its_samples_name_its_methods),
        cmocka_unit_test(an_unknown_jvm_gets_a_sentence_and_no_harm),
    };

    return cmocka_run_group_tests(tests, compile_programs, NULL);
}
