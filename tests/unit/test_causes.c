/* The findings that are not about a busy lock, each beside the healthy program that is most like
 * it. */
#include <threadlane/analyzer/findings.h>

#include <inttypes.h>

#include "analyzer/common/activity.h"
#include "tests/support/plot.h"
#include "tests/support/testing.h"

static const struct tl_finding *first(const struct story *told, enum tl_finding_kind kind,
                                      const char *function)
{
    const struct tl_findings *findings = tl_findings_of(told->results);
    const struct tl_finding *finding = (const void *)findings->rows->data;

    if (findings->rows->len == 0)
        fail_msg("no finding: %s", findings->verdict.message);
    assert_string_equal(tl_finding_kind_name(finding->kind), tl_finding_kind_name(kind));
    assert_string_equal(finding->place->function, function);
    return finding;
}

static void assert_cost_ms(const struct tl_finding *finding, double ms)
{
    assert_float_equal((double)finding->cost_ns / MS, ms, 0.05 * ms);
}

static void assert_silent(const struct story *told, const char *words)
{
    const struct tl_findings *findings = tl_findings_of(told->results);

    if (findings->rows->len > 0)
        fail_msg("%s", g_array_index(findings->rows, struct tl_finding, 0).message);
    if (!strstr(findings->verdict.message, words))
        fail_msg("'%s' is not in '%s'", words, findings->verdict.message);
}

/* Two threads work side by side for 10 ms, and then one goes on alone for 30, ten times. */
static struct story *phases(const char *settings, const char *alone)
{
    struct plot *plot = plot_begin(settings);

    plot_spawn(plot, 2, "solve");
    plot_spawn(plot, 3, "solve");
    for (int step = 0; step < 10; step++) {
        plot_work_in(plot, 2, 10, "burn<relax<solve");
        plot_work_in(plot, 3, 10, "burn<relax<solve");
        plot_work_in(plot, 2, 30, alone);
        plot_say(plot, 2, "wake next solve");
        plot_wait(plot, 3, 30, "condition next", "solve");
    }
    return plot_join_and_tell(plot, 3);
}

TEST(a_serial_phase_is_named_by_its_own_function)
{
    g_autoptr(story) serial = phases("switches cpus=2 period=1000000", "burn<renumber<solve");
    g_autoptr(story) uneven = phases("switches cpus=2 period=1000000", "burn<relax<solve");

    assert_cost_ms(first(serial, TL_FINDING_BOTTLENECK, "renumber"), 300 / 2.0);
    first(uneven, TL_FINDING_IMBALANCE, "burn");
}

TEST(a_peer_that_lost_its_core_for_a_while_is_not_blamed)
{
    struct plot *plot = plot_begin("switches cpus=2 period=1000000");

    plot_spawn(plot, 2, "solve");
    plot_spawn(plot, 3, "solve");
    plot_queue(plot, 2, 80, 0);
    plot_work_in(plot, 2, 100, "solve");
    plot_work_in(plot, 3, 100, "solve");

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    assert_silent(told, "CPU-bound");
}

TEST(a_lone_thread_is_no_bottleneck_but_its_function_is_named)
{
    struct plot *plot = plot_begin("switches cpus=8 period=1000000");

    plot_work_in(plot, 1, 100, "libc.so.6!memcpy<deflate:7<main");

    g_autoptr(story) told = plot_tell(plot);

    assert_silent(told, "The hottest function is deflate");
}

/* A thread naps for 10 ms and works for 1, and another works for 1 ms in between. */
static struct story *nap_and_work(const char *nap)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    for (int round = 0; round < 20; round++) {
        plot_wait(plot, 2, 10, "sleep -", nap);
        plot_work(plot, 2, 1);
        plot_say(plot, 2, "wake done reply");
        plot_work(plot, 1, 1);
        plot_wait(plot, 1, 10, "semaphore done", "main");
    }
    return plot_join_and_tell(plot, 2);
}

TEST(a_nap_between_looks_is_polling_and_any_other_is_pacing)
{
    g_autoptr(story) polls = nap_and_work("next_job~looks");
    g_autoptr(story) polls_above = nap_and_work("doze~forwards<take~looks");
    g_autoptr(story) paces = nap_and_work("next_job<serve~looks");

    assert_cost_ms(first(polls, TL_FINDING_POLLING, "next_job"), 20 * 9);
    first(polls_above, TL_FINDING_POLLING, "take");
    assert_silent(paces, "The timer is in next_job");
}

/* The main thread works for 20 ms, and joins a thread that sleeps for 100. */
static struct story *join_a_sleeper(const char *nap)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "beat");
    plot_wait(plot, 2, 100, "sleep -", nap);
    plot_work(plot, 2, 0.01);
    plot_work(plot, 1, 20);
    return plot_join_and_tell(plot, 2);
}

TEST(a_sleep_that_delays_a_stop_is_polling_and_a_timer_is_not)
{
    g_autoptr(story) stops_late = join_a_sleeper("doze~forwards<beat:9~checks");
    g_autoptr(story) keeps_time = join_a_sleeper("beat");

    assert_cost_ms(first(stops_late, TL_FINDING_POLLING, "beat"), 80);
    assert_silent(keeps_time, "The timer is in beat");
}

TEST(a_ticker_is_on_the_path_only_once_it_is_joined)
{
    struct plot *plot = plot_begin("switches cpus=2 period=1000000");

    plot_spawn(plot, 2, "tick");
    plot_wait(plot, 2, 105, "sleep -", "tick");
    plot_wait(plot, 2, 105, "sleep -", "tick");
    plot_work(plot, 2, 0.01);
    plot_work_in(plot, 1, 200, "std::__invoke<solve");
    plot_join(plot, 1, 2);
    plot_work(plot, 1, 0.01);

    g_autoptr(story) told = plot_tell(plot);

    assert_silent(told, "95% computing");
    assert_silent(told, "The hottest function is solve");
}

TEST(work_that_nobody_awaits_is_not_late)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "saver");
    for (int round = 0; round < 10; round++) {
        plot_wait(plot, 1, round ? 32 : 5, "sleep -", "main");
        plot_work(plot, 1, 1);
        plot_wait(plot, 2, 30, "sleep -", "autosave~looks");
        plot_work(plot, 2, 3);
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 2);

    assert_silent(told, "Mostly idle");
}

/* Thread 3 takes a request during most naps of thread 2, and one of the two answers it. */
static struct story *serve_beside_naps(bool answers_at_once)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_say(plot, 1, "object peer socket");
    plot_spawn(plot, 2, "writer");
    plot_spawn(plot, 3, "serve");
    for (int round = 0; round < 20; round++) {
        plot_wait(plot, 2, 30, "sleep -", "flush~looks");
        plot_work(plot, 2, 3);
    }
    for (int round = 0; round < 16; round++) {
        plot_wait(plot, 3, round ? 32 : 5, "read peer", "serve");
        plot_work(plot, 3, 1);
        plot_say(plot, answers_at_once ? 3 : 2, "trip :80 %d000000 %d000000", 33 * round + 5,
                 33 * round + (answers_at_once ? 6 : 33));
    }
    return plot_join_and_tell(plot, 2);
}

TEST(a_nap_delays_a_server_only_if_a_request_awaits_its_end)
{
    g_autoptr(story) writes_behind = serve_beside_naps(true);
    g_autoptr(story) hands_over = serve_beside_naps(false);

    assert_silent(writes_behind, "Mostly idle");
    first(hands_over, TL_FINDING_POLLING, "flush");
}

TEST(a_pool_that_gets_one_job_at_a_time_is_blamed_on_its_client)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, "worker");
    for (int job = 0; job < 20; job++) {
        plot_work(plot, 1, 0.1);
        plot_say(plot, 1, "wake jobs submit");
        plot_wait(plot, 2 + job % 2, job ? 10.2 : 0.1, "condition jobs", "worker");
        plot_work(plot, 2 + job % 2, 10);
        plot_say(plot, 2 + job % 2, "wake result worker");
        plot_wait(plot, 1, 10, "condition result", "render_page<main");
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    first(told, TL_FINDING_BOTTLENECK, "render_page");
}

TEST(the_path_crosses_a_pipe_without_the_kernels_word)
{
    struct plot *plot = plot_begin("switches cpus=1");

    plot_spawn(plot, 2, "compress");
    plot_say(plot, 2, "object pipe:[1] pipe");
    plot_say(plot, 2, "tally write pipe:[1] 10");
    for (int block = 0; block < 10; block++) {
        plot_work(plot, 2, 10);
        plot_wait(plot, 1, block ? 9.9 : 10, "read pipe:[1]", "main");
        plot_work(plot, 1, 0.1);
    }

    g_autoptr(story) told = plot_tell(plot);

    assert_silent(told, "100% computing");
}

TEST(a_spin_lock_with_cores_to_spare_is_a_busy_lock)
{
    struct plot *plot = plot_begin("switches cpus=4 period=1000000");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, "worker");
    for (int round = 0; round < 20; round++) {
        plot_work_in(plot, 2 + round % 2, 5, "update");
        plot_work_in(plot, 3 - round % 2, 5, "tbb::spin_mutex::lock~spins<update");
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    assert_cost_ms(first(told, TL_FINDING_CONTENTION, "update"), 50);
}

/* The main thread is woken 50 times for each time that it gets on, by one that takes `lock`. */
static struct story *wake_in_vain(const char *lock, int entries)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "backfill");
    for (int round = 0; round < 100; round++) {
        plot_work(plot, 2, 2);
        plot_say(plot, 2, "wake released release<backfill");
        plot_wait(plot, 1, round == 50 ? 1 : 2, "condition released", "acquire<main");
        if (round == 49)
            plot_work(plot, 1, 1);
    }
    plot_say(plot, 1, "tally lock pool %d acquire<main", 100 + entries);
    plot_say(plot, 2, "tally lock %s", lock);
    return plot_join_and_tell(plot, 2);
}

TEST(a_waiter_starves_at_a_condition_only_if_others_pass_through_its_function)
{
    g_autoptr(story) barged = wake_in_vain("pool 100 acquire<backfill", 2);
    g_autoptr(story) counts_jobs = wake_in_vain("pool 100 release<backfill", 2);
    g_autoptr(story) next_queue = wake_in_vain("other 100 acquire<backfill", 2);
    g_autoptr(story) tiny_jobs = wake_in_vain("pool 100 acquire<backfill", 100);

    first(barged, TL_FINDING_STARVATION, "acquire");
    assert_false(tl_has_finding(counts_jobs->results, TL_FINDING_STARVATION));
    assert_false(tl_has_finding(next_queue->results, TL_FINDING_STARVATION));
    assert_false(tl_has_finding(tiny_jobs->results, TL_FINDING_STARVATION));
}

/* A writer times out waiting for room, while the main thread may sleep through all of it. */
static struct story *time_out(int takes_by_others, double main_sleeps_ms)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "send");
    plot_spawn(plot, 3, "fill");
    for (int round = 0; round < 20; round++) {
        plot_work(plot, 3, 1);
        plot_say(plot, 3, "wake data fill");
        plot_wait(plot, 3, 10, "condition room", "reserve 0 timeout");
        plot_wait(plot, 2, round ? 9 : 1, "condition data", "send");
        plot_work(plot, 2, 2);
    }
    plot_wait(plot, 1, main_sleeps_ms, "sleep -", "main");
    plot_say(plot, 3, "tally lock window 100 reserve");
    plot_say(plot, 2, "tally lock window %d send", takes_by_others);
    return plot_join_and_tell(plot, 3);
}

TEST(a_timeout_hides_a_signal_only_if_others_change_what_it_awaits)
{
    g_autoptr(story) forgets = time_out(20, 0);
    g_autoptr(story) paces = time_out(1, 0);
    g_autoptr(story) idles = time_out(20, 300);

    assert_cost_ms(first(forgets, TL_FINDING_POLLING, "reserve"), 20 * 8);
    assert_silent(paces, "The timer is in reserve");
    assert_silent(idles, "Mostly idle");
}

/* The main thread waits for 100 ms, in which another holds the lock that often. */
static struct story *wait_behind(int holds)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "emulate");
    for (int i = 0; i < holds; i++) {
        plot_work(plot, 2, 100.0 / holds);
        plot_release(plot, 2, 100.0 / holds, "state", "step");
    }
    plot_wait(plot, 1, 100, "lock state", "copy_frame");
    plot_work(plot, 1, 100);
    return plot_tell(plot);
}

TEST(starvation_takes_being_overtaken)
{
    g_autoptr(story) overtaken = wait_behind(50);
    g_autoptr(story) behind_one = wait_behind(1);

    assert_cost_ms(first(overtaken, TL_FINDING_STARVATION, "copy_frame"), 100);
    first(behind_one, TL_FINDING_CONTENTION, "step");
}

static bool is_ready(enum tl_state state)
{
    return state == TL_STATE_READY;
}

TEST(a_loop_of_yields_costs_the_core_that_it_takes)
{
    struct plot *plot = plot_begin("switches cpus=1");

    plot_spawn(plot, 2, "helper");
    for (int slice = 0; slice < 50; slice++) {
        plot_work(plot, 1, 3);
        plot_queue(plot, 1, 1, 0);
        plot_queue(plot, 2, 3, 0);
        plot_work(plot, 2, 1);
    }
    plot_say(plot, 2, "wait yield - 1 %" PRId64 " await_job", 200 * MS);
    plot_work(plot, 1, 5);

    g_autoptr(story) told = plot_join_and_tell(plot, 2);

    assert_cost_ms(first(told, TL_FINDING_SPINNING, "await_job"), 50);
    assert_int_equal(tl_thread_states_ns(story_thread(told, 2), 1, 200 * MS, is_ready) / MS, 147);
    assert_int_equal(tl_findings_of(told->results)->rows->len, 1);
}

/* A helper is in a loop of yields for the whole run, and hardly ever gets the core. */
static struct story *yield_for_free(const char *stack)
{
    struct plot *plot = plot_begin("switches cpus=1");

    plot_spawn(plot, 2, "helper");
    plot_spawn(plot, 3, "helper");
    plot_work(plot, 1, 200);
    for (int tid = 2; tid <= 3; tid++) {
        plot_work(plot, tid, 0.1);
        plot_queue(plot, tid, 199, 0);
        plot_say(plot, tid, "wait yield - 1 %" PRId64 " %s", 199 * MS, stack);
    }
    return plot_join_and_tell(plot, 3);
}

TEST(only_the_programs_own_yields_are_a_fault_whatever_they_cost)
{
    g_autoptr(story) own = yield_for_free("std::this_thread::yield<await_job");
    g_autoptr(story) runtime = yield_for_free("__gthread_yield<std::__atomic_spin<await_job");

    first(own, TL_FINDING_SPINNING, "await_job");
    assert_false(tl_has_finding(runtime->results, TL_FINDING_SPINNING));
}

/* Each of 200 messages wakes that many of eight threads. One of them has a job. */
static struct story *wake_for_one(int woken)
{
    struct plot *plot = plot_begin("switches cpus=1");
    double asleep_ms[10] = {0};

    for (int tid = 2; tid <= 9; tid++)
        plot_spawn(plot, tid, "dispatch");
    for (int message = 0; message < 200; message++) {
        double at_ms = 0.2 * message + 0.01;

        plot_work(plot, 1, 0.01);
        plot_say(plot, 1, "wake ready enqueue %s", woken > 1 ? "all" : "1");
        plot_wait(plot, 1, 0.19, "read -", "receive");
        for (int i = 0; i < woken; i++) {
            int tid = 2 + (message + i) % 8;
            double start_ms = at_ms + 0.001 + (i ? 0.1 + 0.011 * (i - 1) : 0),
                   work_ms = i ? 0.011 : 0.1;

            plot_wait(plot, tid, start_ms - asleep_ms[tid], "condition ready", "dispatch");
            plot_work(plot, tid, work_ms);
            asleep_ms[tid] = start_ms + work_ms;
        }
    }
    return plot_tell(plot);
}

TEST(a_herd_is_woken_by_one_call_for_one_job)
{
    g_autoptr(story) all = wake_for_one(8);
    g_autoptr(story) one = wake_for_one(1);

    first(all, TL_FINDING_HERD, "enqueue");
    assert_silent(one, "of 1 cores");
}

/* A helper runs that code for as long as the main thread needs for 200 ms of work. */
static struct story *beside_a_helper(int cpus, const char *code)
{
    g_autofree char *settings = g_strdup_printf("switches cpus=%d period=1000000", cpus);
    struct plot *plot = plot_begin(settings);

    plot_spawn(plot, 2, "helper");
    for (int slice = 0; slice < 50; slice++) {
        plot_work_in(plot, 1, 4, "solve");
        if (cpus == 1) {
            plot_queue(plot, 1, 4, 0);
            plot_queue(plot, 2, 4, 0);
        }
        plot_work_in(plot, 2, 4, code);
    }
    return plot_join_and_tell(plot, 2);
}

TEST(a_loop_that_only_looks_costs_time_where_it_takes_a_core_from_another)
{
    g_autoptr(story) crowded = beside_a_helper(1, "await_job~spins");
    g_autoptr(story) roomy = beside_a_helper(2, "await_job~spins");
    g_autoptr(story) working = beside_a_helper(1, "relax");

    assert_cost_ms(first(crowded, TL_FINDING_SPINNING, "await_job"), 200);
    assert_cost_ms(first(roomy, TL_FINDING_SPINNING, "await_job"), 0);
    assert_silent(working, "CPU-bound");
}

/* The main thread sleeps on a futex 50 times. If it `wins`, it has the lock after each. */
static struct story *race_for_a_futex(bool wins)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "parser");
    for (int round = 0; round < 50; round++) {
        plot_work(plot, 2, 2);
        plot_say(plot, 2, "wake screen parse");
        plot_wait(plot, 1, 2, "futex screen", "draw 2");
        plot_work(plot, 1, 0.005);
        if (wins)
            plot_say(plot, 1, "wake screen draw");
        plot_work(plot, 1, 0.005);
        plot_work(plot, 2, 0.01);
    }
    plot_work(plot, 1, 100);
    return plot_tell(plot);
}

TEST(a_futex_waiter_that_wakes_only_to_sleep_again_was_overtaken)
{
    g_autoptr(story) loses = race_for_a_futex(false);
    g_autoptr(story) wins = race_for_a_futex(true);

    assert_cost_ms(first(loses, TL_FINDING_STARVATION, "draw"), 100);
    first(wins, TL_FINDING_CONTENTION, "parse");
}

TEST(a_finding_in_a_system_library_points_at_the_line_that_leads_there)
{
    g_autoptr(story) told =
        phases("switches cpus=2 period=1000000", "libz.so.1!deflate<pack:7<solve");
    const struct tl_finding *finding = first(told, TL_FINDING_BOTTLENECK, "pack");

    assert_int_equal(finding->place->line, 7);
    assert_non_null(strstr(finding->message, "gets to deflate mostly from pack (program.c:7)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_serial_phase_is_named_by_its_own_function),
        cmocka_unit_test(a_peer_that_lost_its_core_for_a_while_is_not_blamed),
        cmocka_unit_test(a_ticker_is_on_the_path_only_once_it_is_joined),
        cmocka_unit_test(work_that_nobody_awaits_is_not_late),
        cmocka_unit_test(a_pool_that_gets_one_job_at_a_time_is_blamed_on_its_client),
        cmocka_unit_test(the_path_crosses_a_pipe_without_the_kernels_word),
        cmocka_unit_test(a_spin_lock_with_cores_to_spare_is_a_busy_lock),
        cmocka_unit_test(only_the_programs_own_yields_are_a_fault_whatever_they_cost),
        cmocka_unit_test(a_lone_thread_is_no_bottleneck_but_its_function_is_named),
        cmocka_unit_test(a_nap_between_looks_is_polling_and_any_other_is_pacing),
        cmocka_unit_test(a_nap_delays_a_server_only_if_a_request_awaits_its_end),
        cmocka_unit_test(a_sleep_that_delays_a_stop_is_polling_and_a_timer_is_not),
        cmocka_unit_test(a_waiter_starves_at_a_condition_only_if_others_pass_through_its_function),
        cmocka_unit_test(a_timeout_hides_a_signal_only_if_others_change_what_it_awaits),
        cmocka_unit_test(starvation_takes_being_overtaken),
        cmocka_unit_test(a_loop_of_yields_costs_the_core_that_it_takes),
        cmocka_unit_test(a_herd_is_woken_by_one_call_for_one_job),
        cmocka_unit_test(a_loop_that_only_looks_costs_time_where_it_takes_a_core_from_another),
        cmocka_unit_test(a_futex_waiter_that_wakes_only_to_sleep_again_was_overtaken),
        cmocka_unit_test(a_finding_in_a_system_library_points_at_the_line_that_leads_there),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
