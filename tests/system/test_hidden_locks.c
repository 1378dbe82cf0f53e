/* The C library's locks and the kernel's, on real recordings. */
#include <unistd.h>

#include "tests/support/command.h"
#include "tests/support/testing.h"

static const char *record(const char *scheduler, const char *mode)
{
    const char *recording = fresh_path();
    const char *const *argv = ARGV(THREADLANE, "record", "-o", recording, "--scheduler", scheduler,
                                   "--", FIXTURE("hidden_locks"), mode);

    require_scheduler(scheduler);

    g_autoptr(outcome) ended =
        g_str_equal(scheduler, "switches") ? run_unprivileged_argv(argv) : run_argv(argv);

    assert_status(ended, 0);
    return recording;
}

static json_object *require_row(json_object *json, const char *list, const char *key,
                                const char *value)
{
    json_object *row = json_row(json_at(json, list), key, value);

    if (!row)
        fail_msg("no %s in %s", value, json_object_to_json_string(json_at(json, list)));
    return row;
}

static void check_dice(const char *scheduler)
{
    const char *recording = record(scheduler, "dice");
    g_autoptr(json_object) json = report(recording);
    json_object *finding = require_row(json, "/findings", "subject", "random");
    g_autoptr(outcome) predicted =
        run(THREADLANE, "predict", recording, "--without-lock", "random");

    assert_string_equal(json_text(finding, "/kind"), "contention");
    assert_contains(json_text(finding, "/message"), "roll_dice (hidden_locks.c:");
    assert_contains(json_text(finding, "/advice"), "rand_r");
    assert_status(predicted, 0);
}

TEST(threads_that_share_the_random_generator_are_found_by_any_user)
{
    check_dice("switches");
}

TEST(threads_that_share_the_random_generator_are_found_with_tracepoints)
{
    check_dice("tracepoints");
}

static void check_journal(const char *scheduler)
{
    g_autoptr(json_object) json = report(record(scheduler, "journal"));
    json_object *lock = require_row(json, "/locks", "name", "fprintf");

    assert_string_equal(json_text(lock, "/kind"), "libc_lock");
    assert_contains(json_text(lock, "/top_waiter"), "add_entry (hidden_locks.c:");
}

TEST(a_sleep_for_a_stream_has_its_line_though_nothing_ran)
{
    check_journal("switches");
    check_journal("tracepoints");
}

TEST(one_thread_alone_meets_no_lock)
{
    g_autoptr(json_object) json = report(record("switches", "calendar"));

    assert_int_equal(json_object_array_length(json_at(json, "/locks")), 0);
    assert_null(json_row(json_at(json, "/findings"), "kind", "contention"));
#ifdef __x86_64__
    /* It ends in a jump, so only the caller's instruction tells of it. */
    json_object *entry = require_row(json, "/profile/functions", "name", "localtime_r");

    assert_true(2 * json_int(entry, "/inclusive_samples") > json_int(json, "/profile/samples"));
#endif
}

TEST(threads_that_map_memory_wait_for_the_address_space)
{
    if (geteuid() != 0) {
        print_message("skipped: the kernel's symbols need root\n");
        skip();
    }

    g_autoptr(json_object) json = report(record("tracepoints", "regions"));
    json_object *lock = require_row(json, "/locks", "name", "mmap_lock");

    assert_string_equal(json_text(lock, "/kind"), "kernel_lock");
    assert_contains(json_text(lock, "/top_waiter"), "map_regions (hidden_locks.c:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_share_the_random_generator_are_found_by_any_user),
        cmocka_unit_test(threads_that_share_the_random_generator_are_found_with_tracepoints),
        cmocka_unit_test(a_sleep_for_a_stream_has_its_line_though_nothing_ran),
        cmocka_unit_test(one_thread_alone_meets_no_lock),
        cmocka_unit_test(threads_that_map_memory_wait_for_the_address_space),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
