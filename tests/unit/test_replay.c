/* From a story to a prediction. */
#include <threadlane/analyzer/error.h>
#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/predict.h>

#include <inttypes.h>

#include "tests/support/plot.h"
#include "tests/support/testing.h"

#define CHANGE(kind, name, amount) \
    (&(struct tl_alteration){TL_ALTER_##kind, (char *)(name), amount})

static struct tl_prediction *predict(const struct story *told, const struct tl_alteration *change)
{
    g_autoptr(GError) error = NULL;
    struct tl_prediction *prediction = tl_predict(told->results, change, 1, &error);

    if (error)
        fail_msg("%s", error->message);
    assert_float_equal(prediction->baseline_ns, prediction->recorded_ns,
                       0.01 * prediction->recorded_ns);
    assert_true(prediction->low_ns < prediction->predicted_ns);
    assert_true(prediction->high_ns > prediction->predicted_ns);
    return prediction;
}

static void assert_takes_ms(const struct story *told, const struct tl_alteration *change, double ms)
{
    g_autoptr(tl_prediction) prediction = predict(told, change);

    assert_float_equal((double)prediction->predicted_ns / MS, ms, 0.03 * ms);
}

static void assert_refused(const struct story *told, const struct tl_alteration *change, int code,
                           const char *words)
{
    g_autoptr(GError) error = NULL;

    assert_null(tl_predict(told->results, change, 1, &error));
    assert_int_equal(error->code, code);
    if (!strstr(error->message, words))
        fail_msg("'%s' is not in '%s'", words, error->message);
}

static void nap(struct plot *plot, int tid, double ms)
{
    plot_wait(plot, tid, ms, "sleep -", "nap");
}

/* Two threads hold a lock for a quarter of their time, and never meet. */
static struct story *quarter_under_lock(int holds_per_sample)
{
    struct plot *plot = plot_begin("switches cpus=2");

    for (int tid = 2; tid <= 3; tid++) {
        plot_spawn(plot, tid, "worker");
        for (int round = 0; round < 100; round++) {
            plot_work(plot, tid, tid == 2 ? 4 : 2);
            plot_say(plot, tid, "timed stats %" PRId64 " %d merge", MS / holds_per_sample,
                     holds_per_sample);
            plot_work(plot, tid, tid == 2 ? 0 : 2);
        }
        plot_say(plot, tid, "tally lock stats %d merge", 100 * holds_per_sample);
    }
    return plot_join_and_tell(plot, 3);
}

TEST(a_lock_that_nobody_waits_for_caps_the_speed_up)
{
    for (int holds = 1; holds <= 1000; holds *= 1000) {
        g_autoptr(story) told = quarter_under_lock(holds);
        const struct tl_lock *lock = (const void *)tl_locks_of(told->results)->rows->data;
        const struct tl_outlook *outlook = tl_outlook_of(told->results);
        const struct tl_scaling_point *most =
            &g_array_index(outlook->scaling, struct tl_scaling_point, outlook->scaling->len - 1);

        assert_int_equal(lock->held_ns, 200 * MS);
        assert_float_equal(lock->ceiling, 4, 0.01);
        assert_int_equal(tl_findings_of(told->results)->rows->len, 0);
        assert_non_null(strstr(tl_findings_of(told->results)->verdict.message,
                               "stats would cap the speed-up at about 4 times"));
        assert_int_equal(most->cores, 256);
        assert_float_equal(most->same_threads, 2, 0.05);
        assert_float_equal(most->speed_up, 4, 0.1);
        assert_string_equal(outlook->scaling_limit.name, "stats");
    }
}

/* A worker computes for 400 ms, beside a thread that naps for 10 ms and computes for 10. */
static struct story *beside_a_reporter(int rounds)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, "reporter");
    plot_work(plot, 2, 395);
    while (rounds-- > 0) {
        nap(plot, 3, 10);
        plot_work(plot, 3, 10);
    }
    return plot_join_and_tell(plot, 3);
}

TEST(a_thread_that_stops_with_the_others_follows_them)
{
    g_autoptr(story) follows = beside_a_reporter(20);
    g_autoptr(story) goes_on = beside_a_reporter(25);

    assert_takes_ms(follows, CHANGE(SPEED_UP, "worker", 2), 395.0 / 2 + 5);
    assert_takes_ms(follows, CHANGE(SPEED_UP, "reporter", 2), 397.5);
    assert_takes_ms(goes_on, CHANGE(SPEED_UP, "worker", 2), 500);
}

/* One worker parses and the other renders, for as long as each other. */
static struct story *two_workers(int second_turns)
{
    struct plot *plot = plot_begin("switches cpus=2 period=1000000");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, "worker");
    plot_work_in(plot, 2, 200, "parse<worker");
    plot_work_in(plot, 3, 200, "render<worker");
    plot_say(plot, 2, "tally lock queue 50 next");
    plot_say(plot, 3, "tally lock queue %d next", second_turns);
    return plot_join_and_tell(plot, 3);
}

TEST(work_moves_only_between_workers_that_take_jobs_as_they_come)
{
    g_autoptr(story) queued = two_workers(80);
    g_autoptr(story) dealt = two_workers(50);

    assert_takes_ms(queued, CHANGE(SPEED_UP, "parse", 4), (50 + 200) / 2.0);
    assert_takes_ms(dealt, CHANGE(SPEED_UP, "parse", 4), 200);
    assert_takes_ms(queued, CHANGE(THREADS, "worker", 1), 400);
    assert_takes_ms(queued, CHANGE(THREADS, "worker", 8), 200);
}

TEST(a_timed_run_gains_throughput)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    plot_work(plot, 2, 501);
    nap(plot, 1, 500);

    g_autoptr(story) told = plot_join_and_tell(plot, 2);
    g_autoptr(tl_prediction) prediction = predict(told, CHANGE(SPEED_UP, "worker", 4));

    assert_string_equal(prediction->throughput_of, "worker");
    assert_float_equal(prediction->gain, 0.75, 0.01);
}

TEST(a_run_that_ends_in_mid_join_is_timed)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    plot_work(plot, 2, 400);
    plot_wait(plot, 1, 398, "join -", "main 2 failed");

    g_autoptr(story) told = plot_tell(plot);

    assert_takes_ms(told, CHANGE(SPEED_UP, "worker", 4), 100);
}

TEST(roles_that_end_together_leave_the_gain_open)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "left");
    plot_spawn(plot, 3, "right");
    plot_work(plot, 2, 400);
    plot_work(plot, 3, 405);

    g_autoptr(story) told = plot_join_and_tell(plot, 3);
    g_autoptr(tl_prediction) prediction = predict(told, CHANGE(SPEED_UP, "left", 2));

    assert_float_equal(prediction->gain, 0, 0.001);
    assert_true(prediction->low_ns <= 200 * MS);
}

TEST(more_threads_on_the_same_cores_leave_a_lock_as_it_is)
{
    g_autoptr(story) told = quarter_under_lock(1);

    assert_takes_ms(told, CHANGE(THREADS, "worker", 64), 400);
}

TEST(a_sleep_that_outlasts_the_work_is_the_limit)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    plot_work(plot, 2, 300);
    nap(plot, 1, 500);

    g_autoptr(story) told = plot_join_and_tell(plot, 2);
    g_autoptr(tl_prediction) prediction = predict(told, CHANGE(SPEED_UP, "worker", 4));

    assert_null(prediction->throughput_of);
    assert_float_equal(prediction->gain, 0, 0.001);
    assert_int_equal(prediction->next_limit.kind, TL_LIMIT_SLEEP);
}

TEST(a_server_keeps_its_clients_time_to_think)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "serve");
    plot_spawn(plot, 3, "client");
    plot_say(plot, 1, "object peer socket");
    for (int request = 0; request < 50; request++) {
        plot_work(plot, 3, 1);
        plot_wait(plot, 2, 1, "read peer", "serve");
        plot_work(plot, 2, 9);
        plot_wait(plot, 3, 9, "read peer", "client");
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    assert_takes_ms(told, CHANGE(SPEED_UP, "serve", 3), 50 * (1 + 3));
}

TEST(whoever_is_last_after_a_change_opens_the_barrier)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "slow");
    plot_spawn(plot, 3, "quick");
    for (int round = 0; round < 10; round++) {
        plot_work(plot, 2, 20);
        plot_wait(plot, 2, 0.001, "barrier step", "meet");
        plot_work(plot, 3, 15);
        plot_wait(plot, 3, 5.001, "barrier step", "meet");
    }
    plot_work(plot, 2, 100);

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    assert_takes_ms(told, CHANGE(SPEED_UP, "slow", 4), 10 * 15 + 25);
}

TEST(a_join_that_did_not_wait_may_have_to)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "helper");
    plot_work(plot, 2, 80);
    plot_work(plot, 1, 100);
    plot_wait(plot, 1, 0.001, "join -", "main");
    plot_work(plot, 1, 100);

    g_autoptr(story) told = plot_tell(plot);

    assert_takes_ms(told, CHANGE(SPEED_UP, "main", 10), 80 + 10);
}

TEST(a_pipe_links_its_ends_without_the_kernels_word)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_say(plot, 1, "object data pipe");
    plot_spawn(plot, 2, "produce");
    plot_say(plot, 2, "tally write data 10");
    for (int block = 0; block < 10; block++) {
        plot_work(plot, 2, 20);
        plot_wait(plot, 1, block ? 15 : 20, "read data", "load 4096");
        plot_work(plot, 1, 5);
    }

    g_autoptr(story) told = plot_tell(plot);

    assert_takes_ms(told, CHANGE(SPEED_UP, "produce", 2), 105);
}

TEST(a_wrong_name_or_factor_is_an_error)
{
    g_autoptr(story) told = two_workers(50);

    assert_refused(told, CHANGE(WITHOUT_LOCK, "qeue", 0), TL_ERROR_USAGE, "the nearest: queue");
    assert_refused(told, CHANGE(SPEED_UP, "rendr", 2), TL_ERROR_USAGE, "the nearest: render,");
    assert_refused(told, CHANGE(THREADS, "workers", 2), TL_ERROR_USAGE, "the nearest: worker,");
    assert_refused(told, CHANGE(SPEED_UP, "parse", 0), TL_ERROR_USAGE, "not 0");
}

static struct story *lose_ms(int ms)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_work(plot, 1, 100);
    plot_say(plot, 1, "loss wrappers 0 %" PRId64 " 7", ms * MS);
    return plot_tell(plot);
}

TEST(losses_widen_the_interval_and_at_last_end_it)
{
    g_autoptr(story) some = lose_ms(20);
    g_autoptr(story) most = lose_ms(80);
    g_autoptr(tl_prediction) prediction = predict(some, CHANGE(CORES, NULL, 4));

    assert_true(prediction->high_ns >= 120 * MS);
    assert_non_null(strstr(prediction->caveats->pdata[0], "Events were lost in 20%"));
    assert_refused(most, CHANGE(CORES, NULL, 4), TL_ERROR_FAILED, "events were lost");
}

TEST(a_deadlock_has_no_prediction)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "run");
    for (int tid = 1; tid <= 2; tid++) {
        plot_work(plot, tid, 10);
        plot_wait(plot, tid, 500, tid == 1 ? "lock a" : "lock b", "second 0 unfinished");
        plot_release(plot, tid, 505, tid == 1 ? "b" : "a", "first unfinished");
    }

    g_autoptr(story) told = plot_tell(plot);

    assert_refused(told, CHANGE(CORES, NULL, 4), TL_ERROR_FAILED, "deadlocked");
    assert_non_null(tl_outlook_of(told->results)->refusal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_that_nobody_waits_for_caps_the_speed_up),
        cmocka_unit_test(a_thread_that_stops_with_the_others_follows_them),
        cmocka_unit_test(work_moves_only_between_workers_that_take_jobs_as_they_come),
        cmocka_unit_test(a_timed_run_gains_throughput),
        cmocka_unit_test(a_run_that_ends_in_mid_join_is_timed),
        cmocka_unit_test(roles_that_end_together_leave_the_gain_open),
        cmocka_unit_test(more_threads_on_the_same_cores_leave_a_lock_as_it_is),
        cmocka_unit_test(a_sleep_that_outlasts_the_work_is_the_limit),
        cmocka_unit_test(a_server_keeps_its_clients_time_to_think),
        cmocka_unit_test(whoever_is_last_after_a_change_opens_the_barrier),
        cmocka_unit_test(a_join_that_did_not_wait_may_have_to),
        cmocka_unit_test(a_pipe_links_its_ends_without_the_kernels_word),
        cmocka_unit_test(a_wrong_name_or_factor_is_an_error),
        cmocka_unit_test(losses_widen_the_interval_and_at_last_end_it),
        cmocka_unit_test(a_deadlock_has_no_prediction),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
