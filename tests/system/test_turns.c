/* File locks, semaphores and the mutexes of runtimes are locks; their idle waits are not. */
#include "tests/support/command.h"
#include "tests/support/events.h"
#include "tests/support/testing.h"

#include <unistd.h>

#define TURNS FIXTURE("turns_libc")
#define ABSEIL FIXTURE("turns_abseil")
#define TBB FIXTURE("turns_tbb")
#define LIBOMP FIXTURE("turns_libomp")

static void require_program(const char *program)
{
    if (!g_file_test(program, G_FILE_TEST_EXISTS)) {
        print_message("skipped: the library for %s is not installed\n", program);
        skip();
    }
}

static json_object *report_on(const char *program, const char *name, bool as_user)
{
    const char *recording = fresh_path();
    const char *const *words = ARGV(THREADLANE, "record", "-o", recording, "--", program, name);

    require_program(program);
    unlink(scratch_path("ledger"));
    g_autoptr(outcome) ended = as_user ? run_unprivileged_argv(words) : run_argv(words);

    assert_status(ended, 0);
    return report(recording);
}

/* The row of `list` that this function waited for, or NULL. */
static json_object *awaited_by(json_object *json, const char *list, const char *function)
{
    json_object *rows = json_at(json, list);

    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (json_row(json_at(row, "/waiters"), "function", function))
            return row;
    }
    return NULL;
}

static json_object *assert_lock(json_object *json, const char *name, const char *kind)
{
    g_autofree char *waiter = g_strconcat("wait_for_", name, NULL);
    g_autofree char *holder = g_strconcat("hold_", name, NULL);
    json_object *lock = awaited_by(json, "/locks", waiter);

    if (!lock)
        fail_msg("%s waited for no lock", waiter);
    assert_string_equal(json_text(lock, "/kind"), kind);
    assert_int_equal(json_object_array_length(json_at(lock, "/waiters")), 1);
    assert_int_equal(json_int(lock, "/unattributed_ns"), 0);
    assert_string_equal(json_text(lock, "/holders/0/function"), holder);
    return lock;
}

static void assert_no_lock(json_object *json, const char *kind)
{
    assert_null(json_row(json_at(json, "/locks"), "kind", kind));
    assert_non_null(json_row(json_at(json, "/waits"), "kind", kind));
}

TEST(a_file_lock_has_its_name_its_waiter_and_its_holder)
{
    static const char *const names[] = {"whole_file", "read_until_closed", "record", "description",
                                        "section"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(json_object) json = report_on(TURNS, names[i], i % 2);
        json_object *lock = assert_lock(json, names[i], "file_lock");

        assert_true(g_str_has_suffix(json_text(lock, "/name"), "/ledger"));
        assert_int_equal(json_int(lock, "/acquisitions"), 2);
        assert_int_equal(json_int(lock, "/contentions"), 1);
    }
}

static void assert_unharmed(const char *program, const char *name)
{
    require_program(program);
    g_autoptr(outcome) plain = run(program, name);
    g_autoptr(outcome) traced = run(THREADLANE, "record", "-o", fresh_path(), "--", program, name);

    assert_status(plain, 0);
    assert_status(traced, 0);
    assert_string_equal(traced->out, plain->out);
}

TEST(calls_on_file_locks_fail_as_they_do_untraced)
{
    unlink(scratch_path("ledger"));
    assert_unharmed(TURNS, "file_lock_errors");
}

TEST(a_semaphore_that_threads_take_in_turn_is_a_lock)
{
    for (int as_user = 0; as_user < 2; as_user++) {
        g_autoptr(json_object) json = report_on(TURNS, "as_mutex", as_user);
        json_object *lock = assert_lock(json, "turnstile", "semaphore");

        assert_string_equal(json_text(lock, "/name"), "turnstile");
        assert_int_equal(json_int(lock, "/acquisitions"), 4);
    }
}

TEST(a_semaphore_that_counts_or_signals_is_no_lock)
{
    for (const char *const *name = ARGV("as_pool", "as_job_count", "as_latch"); *name; name++) {
        g_autoptr(json_object) json = report_on(TURNS, *name, false);

        assert_no_lock(json, "semaphore");
    }
}

TEST(abseils_mutexes_are_told_from_each_other_and_from_its_conditions)
{
    g_autoptr(json_object) busy = report_on(ABSEIL, "mutexes", true);
    g_autoptr(json_object) idle = report_on(ABSEIL, "idle", false);

    assert_lock(busy, "index", "futex");
    assert_lock(busy, "cache", "futex");
    assert_null(awaited_by(idle, "/locks", "await_jobs"));
    assert_non_null(awaited_by(idle, "/waits", "await_jobs"));
}

TEST(tbbs_mutex_is_a_lock_and_its_idle_worker_waits_for_none)
{
    g_autoptr(json_object) busy = report_on(TBB, "mutexes", true);
    g_autoptr(json_object) idle = report_on(TBB, "idle", false);

    assert_lock(busy, "index", "futex");
    assert_no_lock(idle, "futex");
}

TEST(llvms_openmp_is_seen_whether_it_spins_or_sleeps)
{
    require_program(LIBOMP);
    for (const char *const *time = ARGV("KMP_BLOCKTIME=0", "KMP_BLOCKTIME=200"); *time; time++) {
        const char *recording = fresh_path();
        g_autoptr(outcome) ended = run("env", *time, THREADLANE, "record", "--scheduler=none", "-o",
                                       recording, "--", LIBOMP, "openmp");
        unsigned counts[TL_OBJECT_KIND_COUNT] = {0};

        assert_status(ended, 0);
        g_autoptr(events) all = events_read(recording);

        FOR_EVENTS (event, all, TL_EVENT_WAIT)
            if (event->wait.object && event->wait.outcome == TL_OUTCOME_DONE)
                counts[events_object(all, event->wait.object)->object.kind]++;
        assert_int_equal(counts[TL_OBJECT_OMP_CRITICAL], 1);
        assert_int_equal(counts[TL_OBJECT_OMP_LOCK], 1);
        /* Two threads, at one barrier of the program's and at the ends of two regions. */
        assert_int_equal(counts[TL_OBJECT_BARRIER], 6);
    }
}

TEST(llvms_regions_compute_what_they_do_untraced)
{
    assert_unharmed(LIBOMP, "many_variables");
    assert_unharmed(LIBOMP, "reductions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_lock_has_its_name_its_waiter_and_its_holder),
        cmocka_unit_test(calls_on_file_locks_fail_as_they_do_untraced),
        cmocka_unit_test(a_semaphore_that_threads_take_in_turn_is_a_lock),
        cmocka_unit_test(a_semaphore_that_counts_or_signals_is_no_lock),
        cmocka_unit_test(abseils_mutexes_are_told_from_each_other_and_from_its_conditions),
        cmocka_unit_test(tbbs_mutex_is_a_lock_and_its_idle_worker_waits_for_none),
        cmocka_unit_test(llvms_openmp_is_seen_whether_it_spins_or_sleeps),
        cmocka_unit_test(llvms_regions_compute_what_they_do_untraced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
