/* A recorded program prints what it prints untraced, ends as it ends untraced, and leaves a
 * recording that reads. */
#include "tests/support/command.h"
#include "tests/support/events.h"
#include "tests/support/recorded.h"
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
    assert_null(strstr(traced->err, "LD_PRELOAD"));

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
    compare_runs(ARGV("env"), ARGV("env", FIXTURE("address_sanitized"), "asks_every_kind_of_lock"),
                 0);
    compare_runs(ARGV("env"),
                 ARGV("sh", "-c", "ASAN_OPTIONS=detect_leaks=0 \"$0\" 2 10 >/dev/null",
                      FIXTURE("token_ring_asan")),
                 0);
}

TEST(an_allocator_that_expects_one_thread)
{
    compare_runs(ARGV("env"), ARGV(FIXTURE("own_allocator")), 0);
}

TEST(memory_is_locked_within_the_usual_limit)
{
    g_autoptr(outcome) plain = run_unprivileged(HAZARDS, "locks_its_memory");
    g_autoptr(outcome) traced = run_unprivileged(THREADLANE, "record", "-o", fresh_path(), "--",
                                                 HAZARDS, "locks_its_memory");
    assert_status(traced, 0);
    assert_string_equal(traced->out, plain->out);
}

/* The fifth byte of an ELF file says that it is a 32-bit one. The kernel does not look at it. */
TEST(the_wrappers_are_kept_from_a_loader_that_cannot_use_them)
{
    const char *folder;
    g_autoptr(outcome) ended = run_script(
        &folder,
        "ln -s \"$(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*' | tail -1)\" ld-musl.so\n"
        "echo \"#!$(command -v as_if_for_musl)\" >script; chmod +x script\n"
        "cp /usr/bin/printenv narrow; printf '\\1' | dd of=narrow bs=1 seek=4 conv=notrunc\n"
        "threadlane record -o r sh -c 'as_if_for_musl; env as_if_for_musl; ./script\n"
        "  LD_PRELOAD=$LD_PRELOAD:libm.so.6 as_if_for_musl; ./narrow LD_PRELOAD\n"
        "  printenv LD_PRELOAD | grep -c threadlane'");
    assert_string_equal(ended->out, "none\nnone\nnone\nlibm.so.6\n1\n");
    assert_lacks(recording_in(folder, "r"), "as_if_for_musl");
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
        HAZARD(confines_what_it_starts, 0),
        HAZARD(main_exits_from_a_signal_handler, 0),
        HAZARD(looks_for_openmp, 0),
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
        cmocka_unit_test(an_allocator_that_expects_one_thread),
        cmocka_unit_test(memory_is_locked_within_the_usual_limit),
        cmocka_unit_test(the_wrappers_are_kept_from_a_loader_that_cannot_use_them),
        cmocka_unit_test(the_highest_descriptor_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
