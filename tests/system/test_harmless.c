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

TEST(a_loader_that_finds_the_oldest_versions)
{
    static const char script[] = "for case in submits_lists_of_every_version starts_programs "
                                 "cancels_threads; do \"$0\" $case || exit; done";
    compare_runs(ARGV("env", "LD_PRELOAD=" TEST_BUILD_DIR "/fixtures/libold_loader.so"),
                 ARGV("sh", "-c", script, HAZARDS), 0);
}

/* A wrapper with no version would stand in for both functions. */
TEST(a_name_with_two_functions_is_wrapped_by_version)
{
    const char *folder;
    assert_script_prints(
        &folder,
        "list() { nm -D --defined-only \"$1\" | awk '{ print $3, $1 }'; }\n"
        "list $(ldd /bin/sh | grep -o '/[^ ]*/libc.so.6') | sed 's/@[^ ]*//' | sort -u |\n"
        "  cut -d' ' -f1 | uniq -d >twofold; grep -x fmemopen twofold\n"
        "for one in $(threadlane record -o r --collect allocations,queries printenv LD_PRELOAD |\n"
        "  tr : ' '); do list $one; done |\n"
        "  cut -d' ' -f1 >ours; grep -x read ours; grep -Fxf twofold ours",
        "fmemopen\nread\n");
}

TEST(only_the_collectors_that_were_asked_for_put_wrappers_in_the_program)
{
    const char *folder;
    assert_script_prints(
        &folder,
        "for asked in '' --collect={calls,queries,allocations\\,queries}; do\n"
        "  nm -D --defined-only $(threadlane record $asked printenv LD_PRELOAD | tr : ' ') |\n"
        "    grep -oE ' (malloc|__cyg_profile_func_enter|PQexec@|read$|tl_)' | tr -d '\\n'; echo\n"
        "done",
        " read\n __cyg_profile_func_enter read\n PQexec@ read\n PQexec@ malloc read\n");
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
        "threadlane record -o r --collect allocations,queries sh -c 'as_if_for_musl\n"
        "  env as_if_for_musl; ./script\n"
        "  LD_PRELOAD=$LD_PRELOAD:libm.so.6 as_if_for_musl; ./narrow LD_PRELOAD\n"
        "  printenv LD_PRELOAD | grep -c threadlane'");
    assert_string_equal(ended->out, "none\nnone\nnone\nlibm.so.6\n1\n");
    assert_lacks(recording_in(folder, "r"), "as_if_for_musl");
}

TEST(a_mount_that_a_program_ran_from_can_be_unmounted)
{
    const char *folder;
    require_script("unshare -rm mount -t tmpfs none t", "needs the right to mount");
    /* The recorder holds the second file open, and so has heard of the first. */
    assert_script_prints(
        &folder,
        "mkdir m; cp \"$(command -v token_ring)\" ring\n"
        "unshare -rm threadlane record -o r --scheduler none sh -c '\n"
        "  mount -t tmpfs none m; cp ring m/first; m/first 2 1 >out; ./ring 2 1 >out\n"
        "  until ls -l /proc/$PPID/fd | grep -q /ring; do sleep 0.01; done; umount m; echo $?'",
        "0\n");
}

/* LTTng would fork to make the page on which it awaits the system's daemon. */
TEST(the_first_recording_after_boot_gives_the_program_no_child)
{
    require_script("unshare -rm mount -t tmpfs none /dev/shm", "needs the right to mount");
    compare_runs(
        ARGV("unshare", "-rm", "sh", "-c", "mount -t tmpfs none /dev/shm && \"$@\"; exit", "sh"),
        ARGV(HAZARDS, "has_no_children"), 0);
}

/* The manual states this limit. The second run uses the queue. */
TEST(a_wrapper_takes_at_most_5_kib_of_its_callers_stack)
{
    const char *folder;
    assert_script_prints(
        &folder,
        "measure() { LD_BIND_NOW=1 \"$@\" awkward measures_a_fibers_stack | tail -1; }\n"
        "own=$(measure); for limit in --core=0 --as=4000000000; do\n"
        "  bytes=$(($(measure threadlane record prlimit $limit) - own))\n"
        "  ((bytes > 0 && bytes <= 5120)) && echo fits || echo $bytes\n"
        "done",
        "fits\nfits\n");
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
        cmocka_unit_test(a_loader_that_finds_the_oldest_versions),
        cmocka_unit_test(a_name_with_two_functions_is_wrapped_by_version),
        cmocka_unit_test(only_the_collectors_that_were_asked_for_put_wrappers_in_the_program),
        cmocka_unit_test(a_sanitized_descendant),
        cmocka_unit_test(an_allocator_that_expects_one_thread),
        cmocka_unit_test(memory_is_locked_within_the_usual_limit),
        cmocka_unit_test(the_wrappers_are_kept_from_a_loader_that_cannot_use_them),
        cmocka_unit_test(a_mount_that_a_program_ran_from_can_be_unmounted),
        cmocka_unit_test(the_first_recording_after_boot_gives_the_program_no_child),
        cmocka_unit_test(a_wrapper_takes_at_most_5_kib_of_its_callers_stack),
        cmocka_unit_test(the_highest_descriptor_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
