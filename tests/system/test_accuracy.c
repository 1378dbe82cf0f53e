/* A report agrees with what the program measured about itself in the same run. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/command.h"
#include "tests/support/testing.h"

#define assert_near(reported, own, share, slack) \
    check_near(#reported, reported, own, (int64_t)((double)(own) * (share)) + (slack))

static void check_near(const char *what, int64_t reported, int64_t own, int64_t allowed)
{
    print_message("%s: %" PRId64 " reported, %" PRId64 " by the program\n", what, reported, own);
    if (llabs(reported - own) > allowed)
        fail_msg("they differ by more than %" PRId64, allowed);
}

static void check_states_sum_to_lives(json_object *threads)
{
    for (size_t i = 0; i < json_object_array_length(threads); i++) {
        json_object *thread = json_object_array_get_idx(threads, i);
        int64_t sum_ns = 0;

        json_object_object_foreach(json_at(thread, "/states"), state, time_ns)
        {
            assert_non_null(state);
            sum_ns += json_object_get_int64(time_ns);
        }
        assert_int_equal(sum_ns, json_int(thread, "/end_ns") - json_int(thread, "/start_ns"));
    }
}

static json_object *thread_of(json_object *root, json_object *own)
{
    return json_row(json_at(root, "/threads"), "tid", json_object_get_string(json_at(own, "/tid")));
}

/* The kernel publishes steal in whole ticks, so up to one of them is not seen. */
static int64_t most_steal_ns(json_object *root)
{
    return json_int(root, "/recording/steal_ns") + 1000000000 / sysconf(_SC_CLK_TCK);
}

static void check_scheduling(json_object *root, json_object *fighters)
{
    int64_t steal_ns = most_steal_ns(root);

    for (size_t i = 0; i < json_object_array_length(fighters); i++) {
        json_object *own = json_object_array_get_idx(fighters, i);
        json_object *thread = thread_of(root, own);
        int64_t running_ns = json_int(thread, "/states/running");
        int64_t switches = json_int(thread, "/context_switches");
        int64_t migrations = json_int(thread, "/migrations");

        assert_string_equal(json_text(thread, "/role"), "fight");
        assert_near(running_ns, json_int(own, "/cpu_ns"), 0.03, steal_ns);
        assert_near(switches, json_int(own, "/switches"), 0.02, 0);
        if (json_int(own, "/migrations") >= 0)
            assert_near(migrations, json_int(own, "/migrations"), 0.02, 0);
    }
}

static void check_estimates(json_object *root, json_object *fighters)
{
    int64_t steal_ns = most_steal_ns(root);

    assert_true(json_object_get_boolean(json_at(root, "/recording/estimated")));
    for (size_t i = 0; i < json_object_array_length(fighters); i++) {
        json_object *own = json_object_array_get_idx(fighters, i);
        json_object *thread = thread_of(root, own);
        int64_t running_ns = json_int(thread, "/states/running");
        int64_t queued_ns =
            json_int(thread, "/states/ready") + json_int(thread, "/states/preempted");

        assert_near(running_ns, json_int(own, "/cpu_ns"), 0.05, steal_ns);
        assert_near(queued_ns, json_int(own, "/queued_ns"), 0.10, steal_ns);
        assert_null(json_at(thread, "/context_switches"));
    }
    assert_string_not_equal(json_text(root, "/verdict/kind"), "unknown");
}

static void check_locks(json_object *root, json_object *own)
{
    json_object *fought = json_at(root, "/locks/0"), *fighters = json_at(own, "/fighters");
    json_object *peaceful = json_row(json_at(root, "/locks"), "name", "peaceful_lock");
    int64_t wait_ns = json_int(fought, "/wait_ns"), own_wait_ns = 0;

    for (size_t i = 0; i < json_object_array_length(fighters); i++)
        own_wait_ns += json_int(json_object_array_get_idx(fighters, i), "/wait_ns");
    assert_string_equal(json_text(fought, "/name"), "fought_lock");
    assert_int_equal(json_int(fought, "/acquisitions"), json_int(own, "/fought"));
    /* Time that is stolen between a thread's clock and its call is in its own figure only. */
    assert_near(wait_ns, own_wait_ns, 0.03,
                most_steal_ns(root) * (int64_t)json_object_array_length(fighters));
    assert_string_equal(json_text(fought, "/holders/0/function"), "hold_for_a_while");
    assert_int_equal(json_int(fought, "/holders/0/line"), json_int(own, "/holder_line"));
    assert_int_equal(json_int(peaceful, "/acquisitions"), json_int(own, "/peaceful"));
    assert_int_equal(json_int(peaceful, "/contentions"), 0);
    assert_null(json_row(json_at(root, "/locks"), "name", "work_arrived"));
    assert_non_null(json_row(json_at(root, "/waits"), "name", "work_arrived"));
}

/* The program is a copy, which is deleted before the report is made. */
static void check_source(const char *source, struct outcome *(*runner)(const char *const *))
{
    const char *program = fresh_path(), *recording = fresh_path();

    bool refuses_perf = strcmp(source, "none") == 0;

    require_scheduler(source);
    g_autoptr(outcome) copied = run("install", "-m755", FIXTURE("self_timed"), program);
    g_autoptr(outcome) ended = runner(
        refuses_perf
            ? ARGV(FIXTURE("without_perf"), THREADLANE, "record", "-o", recording, "--", program)
            : ARGV(THREADLANE, "record", "-o", recording, "--scheduler", source, "--", program));

    assert_status(copied, 0);
    assert_status(ended, 0);
    assert_int_equal(unlink(program), 0);
    g_autoptr(json_object) own = json_of(ended->out);
    g_autoptr(json_object) root = report(recording);

    assert_string_equal(json_text(root, "/recording/scheduler"), source);
    assert_int_equal(json_int(root, "/recording/lost_events"), 0);
    assert_int_equal(json_object_array_length(json_at(root, "/threads")),
                     json_object_array_length(json_at(own, "/fighters")) + 2);
    check_states_sum_to_lives(json_at(root, "/threads"));
    check_locks(root, own);
    if (strcmp(source, "none") == 0)
        check_estimates(root, json_at(own, "/fighters"));
    else
        check_scheduling(root, json_at(own, "/fighters"));
}

TEST(with_tracepoints)
{
    check_source("tracepoints", run_argv);
}

TEST(with_switches_as_an_ordinary_user)
{
    g_autofree char *paranoia = NULL;

    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoia, NULL, NULL);
    bool allowed = paranoia && g_ascii_strtoll(paranoia, NULL, 10) <= 2;

    check_source("switches", allowed ? run_unprivileged_argv : run_argv);
}

TEST(where_perf_is_refused)
{
    check_source("none", run_unprivileged_argv);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_tracepoints),
        cmocka_unit_test(with_switches_as_an_ordinary_user),
        cmocka_unit_test(where_perf_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
