/* A recorded program prints what it prints untraced, ends as it ends untraced, and leaves a
 * recording that reads. */
#include "tests/support/command.h"
#include "tests/support/events.h"
#include "tests/support/testing.h"

#define HAZARDS FIXTURE("awkward")
#define JEMALLOC "libjemalloc.so.2"

/* `launcher` comes before both the recorder and the untraced program. */
static void compare_runs(const char *const *launcher, const char *const *program, int status)
{
    const char *folder = fresh_path();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)launcher);
    g_strv_builder_addv(builder, (const char **)program);
    g_auto(GStrv) plain_words = g_strv_builder_end(builder);
    g_strv_builder_addv(builder, (const char **)launcher);
    g_strv_builder_add_many(builder, THREADLANE, "record", "-o", folder, "--", NULL);
    g_strv_builder_addv(builder, (const char **)program);
    g_auto(GStrv) traced_words = g_strv_builder_end(builder);

    g_autoptr(outcome) plain = run_argv((const char *const *)plain_words);
    assert_status(plain, status);
    g_autoptr(outcome) traced = run_argv((const char *const *)traced_words);
    assert_status(traced, status);
    assert_string_equal(traced->out, plain->out);

    g_autoptr(events) recorded = events_read(folder);
    assert_non_null(events_next(recorded, NULL, TL_EVENT_THREAD));
}

struct hazard {
    const char *name;
    int status;
};

static void compare_hazard(void **state)
{
    const struct hazard *hazard = *state;
    compare_runs(ARGV("env"), ARGV(HAZARDS, hazard->name), hazard->status);
}

#define HAZARD(case_name, status)                                                          \
    {                                                                                      \
        .name = #case_name, .test_func = compare_hazard, .initial_state = &(struct hazard) \
        {                                                                                  \
#case_name, status                                                             \
        }                                                                                  \
    }

/* There, LTTng is loaded at the first thread or not at all. */
TEST(hazards_in_descendants)
{
    static const char script[] =
        "for case in main_exits_first closes_every_descriptor overwrites_every_descriptor "
        "enters_a_user_namespace forks_beside_busy_threads cancels_threads throws_exceptions; "
        "do \"$0\" $case || exit; done";
    compare_runs(ARGV("env"), ARGV("sh", "-c", script, HAZARDS), 0);
}

TEST(another_allocator_in_either_order)
{
    g_autoptr(outcome) probe = run("env", "LD_PRELOAD=" JEMALLOC, "true");
    if (probe->err[0]) {
        print_message("skipped: %s is not installed\n", JEMALLOC);
        skip();
    }
    compare_runs(ARGV("env", "LD_PRELOAD=" JEMALLOC), ARGV(HAZARDS, "allocates_and_forks"), 0);
    static const char script[] = "export MALLOC_CONF=background_thread:true; LD_PRELOAD=\"$1 "
                                 "$LD_PRELOAD\" \"$0\" allocates_and_forks";
    compare_runs(ARGV("env"), ARGV("sh", "-c", script, HAZARDS, JEMALLOC), 0);
}

TEST(a_sanitized_descendant)
{
    compare_runs(ARGV("env", "ASAN_OPTIONS=detect_leaks=0"),
                 ARGV("env", FIXTURE("address_sanitized"), "asks_every_kind_of_lock"), 0);
}

TEST(the_highest_descriptor_limit)
{
    compare_runs(ARGV("sh", "-c", "ulimit -n \"$(ulimit -H -n)\" && exec \"$@\"", "sh"),
                 ARGV(HAZARDS, "closes_every_descriptor"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HAZARD(main_exits_first, 0),
        HAZARD(has_no_children, 0),
        HAZARD(enters_a_user_namespace, 0),
        HAZARD(changes_user_keeping_capabilities, 0),
        HAZARD(forks_beside_busy_threads, 0),
        HAZARD(becomes_a_daemon, 0),
        HAZARD(starts_programs, 0),
        HAZARD(exits_beside_busy_threads, 3),
        HAZARD(is_killed_beside_busy_threads, 137),
        HAZARD(confines_itself, 0),
        HAZARD(overwrites_every_descriptor, 0),
        HAZARD(looks_at_errno, 0),
        HAZARD(cancels_threads, 0),
        HAZARD(writes_in_a_signal_handler, 0),
        HAZARD(jumps_out_of_a_read, 0),
        HAZARD(asks_every_kind_of_lock, 0),
        HAZARD(uses_old_condition_variables, 0),
        HAZARD(runs_on_odd_stacks, 0),
        HAZARD(loads_openmp_privately, 0),
        HAZARD(throws_exceptions, 0),
        cmocka_unit_test(hazards_in_descendants),
        cmocka_unit_test(another_allocator_in_either_order),
        cmocka_unit_test(a_sanitized_descendant),
        cmocka_unit_test(the_highest_descriptor_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
