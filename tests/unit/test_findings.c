#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/utilization.h>

#include "tests/support/plot.h"
#include "tests/support/testing.h"

static const struct tl_finding *only(const struct story *told, enum tl_finding_kind kind,
                                     const char *subject)
{
    const GArray *rows = tl_findings_of(told->results)->rows;
    const struct tl_finding *finding = (const void *)rows->data;

    assert_int_equal(rows->len, 1);
    assert_string_equal(tl_finding_kind_name(finding->kind), tl_finding_kind_name(kind));
    assert_string_equal(finding->subject, subject);
    return finding;
}

static void assert_says(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

static void assert_silent(const struct story *told, const char *verdict)
{
    const struct tl_findings *findings = tl_findings_of(told->results);

    if (findings->rows->len > 0)
        fail_msg("%s", g_array_index(findings->rows, struct tl_finding, 0).message);
    assert_says(findings->verdict.message, verdict);
}

static void assert_cost_ms(const struct tl_finding *finding, int64_t ms)
{
    assert_in_range(finding->cost_ns, MAX(ms * MS - MS / 10, 0), ms * MS + MS / 10);
}

typedef void holding(struct plot *plot, int tid, double ms);

static void sleep_for(struct plot *plot, int tid, double ms)
{
    plot_wait(plot, tid, ms, "sleep -", "nap<pay");
}

static void poll_for(struct plot *plot, int tid, double ms)
{
    plot_wait(plot, tid, ms, "poll -", "next_job");
}

static void lose_core_for(struct plot *plot, int tid, double ms)
{
    plot_queue(plot, tid, ms, 0);
}

/* These threads each hold the lock once, in order. */
static void line_up(struct plot *plot, int first, int last, const char *lock, holding *hold,
                    double ms)
{
    g_autofree char *what = g_strconcat("lock ", lock, NULL);

    for (int tid = first; tid <= last; tid++) {
        plot_spawn(plot, tid, lock);
        plot_wait(plot, tid, (tid - first) * ms, what, "audit");
        hold(plot, tid, ms);
        plot_release(plot, tid, ms, lock, "pay");
    }
}

static struct story *queue_of_four(const char *settings, holding *hold)
{
    struct plot *plot = plot_begin(settings);

    line_up(plot, 2, 5, "ledger", hold, 120);
    return plot_join_and_tell(plot, 5);
}

TEST(contention_costs_what_the_free_cores_would_have_saved)
{
    g_autoptr(story) two = queue_of_four("switches cpus=2", plot_work);
    g_autoptr(story) many = queue_of_four("switches cpus=64", plot_work);
    g_autoptr(story) rationed = queue_of_four("switches cpus=64 quota=2", plot_work);
    const struct tl_finding *finding = only(two, TL_FINDING_CONTENTION, "ledger");

    assert_cost_ms(finding, 480 - 480 / 2);
    assert_true(finding->low_ns < finding->cost_ns && finding->cost_ns < finding->high_ns);
    assert_says(finding->next_limit, "the 2 cores");
    assert_int_equal(finding->thread_ns, 720 * MS);
    assert_says(finding->advice, "Shorten the critical section in pay");
    assert_cost_ms(only(many, TL_FINDING_CONTENTION, "ledger"), 480 - 120);
    assert_cost_ms(only(rationed, TL_FINDING_CONTENTION, "ledger"), 240);
}

TEST(the_hold_that_caused_the_wait_is_given_and_not_the_mean)
{
    struct plot *plot = plot_begin("switches cpus=4");

    for (int tid = 2; tid <= 5; tid++) {
        plot_spawn(plot, tid, "serve");
        plot_wait(plot, tid, tid > 2 ? 197 + tid : 0, "lock table", "get");
        plot_work(plot, tid, tid > 2 ? 1 : 200);
        plot_release(plot, tid, tid > 2 ? 1 : 200, "table", tid > 2 ? "get" : "rehash");
        plot_work(plot, tid, tid > 2 ? 100 : 0);
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 5);

    assert_says(only(told, TL_FINDING_CONTENTION, "table")->message, "in one hold of 200 ms");
}

TEST(waiting_is_free_while_every_core_works)
{
    g_autoptr(story) told = queue_of_four("switches cpus=1", plot_work);

    assert_silent(told, "CPU-bound: 1.00 of 1");
}

TEST(the_holders_state_decides_the_kind)
{
    g_autoptr(story) asleep = queue_of_four("switches cpus=2", sleep_for);
    g_autoptr(story) preempted = queue_of_four("switches cpus=2", lose_core_for);

    assert_says(only(asleep, TL_FINDING_BLOCKING_UNDER_LOCK, "ledger")->advice, "before sleeping");
    assert_says(only(preempted, TL_FINDING_CONVOY, "ledger")->advice, "fewer threads");
}

TEST(spinning_behind_a_holder_without_a_core_is_a_convoy)
{
    struct plot *plot = plot_begin("switches cpus=2");

    line_up(plot, 2, 2, "ledger", lose_core_for, 120);
    for (int tid = 3; tid <= 4; tid++) {
        plot_spawn(plot, tid, "teller");
        plot_work(plot, tid, 121);
        plot_say(plot, tid, "wait lock ledger 1 121000000 audit");
        plot_work(plot, tid, 1);
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 4);

    assert_says(only(told, TL_FINDING_CONVOY, "ledger")->advice, "fewer threads");
}

TEST(workers_behind_an_idle_leader_are_idle_too)
{
    g_autoptr(story) told = queue_of_four("switches cpus=4", poll_for);

    assert_silent(told, "0.00 of 4");
}

TEST(a_lock_off_the_critical_path_is_not_blamed)
{
    struct plot *plot = plot_begin("switches cpus=16");

    line_up(plot, 2, 3, "ledger", plot_work, 300);
    line_up(plot, 4, 11, "noisy", sleep_for, 50);

    g_autoptr(story) told = plot_join_and_tell(plot, 11);

    only(told, TL_FINDING_CONTENTION, "ledger");
    assert_says(tl_findings_of(told->results)->verdict.message, "waited most for noisy");
    assert_says(tl_findings_of(told->results)->verdict.message, "any lock, the replay gains 50%");
}

TEST(a_holder_that_never_waits_is_blamed_for_every_hold)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "auditor");
    for (int round = 0; round < 10; round++) {
        sleep_for(plot, 2, 20);
        plot_work(plot, 2, 10);
        plot_release(plot, 2, 10, "ledger", "audit");
        plot_work(plot, 1, 20);
        plot_wait(plot, 1, 10, "lock ledger", "pay");
    }
    plot_work(plot, 1, 20);
    plot_wait(plot, 2, 20, "sleep -", "nap<pay 0 unfinished");

    g_autoptr(story) told = plot_tell(plot);

    assert_cost_ms(only(told, TL_FINDING_CONTENTION, "ledger"), 10 * 10);
}

TEST(a_timed_run_loses_throughput_instead)
{
    struct plot *plot = plot_begin("switches cpus=2");

    line_up(plot, 2, 5, "ledger", plot_work, 120);
    sleep_for(plot, 1, 500);

    g_autoptr(story) told = plot_tell(plot);

    assert_cost_ms(only(told, TL_FINDING_CONTENTION, "ledger"), 240);
    assert_true(tl_findings_of(told->results)->is_timed);
    story_filter(told, &(struct tl_filter){.from = "360ms"});
    assert_silent(told, "0.86 of 2");
}

/* Two threads alternate for ten rounds, each waking the other. */
static struct story *take_turns(double first_ms, double second_ms)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "interpret");
    plot_spawn(plot, 3, "interpret");
    for (int round = 0; round < 10; round++) {
        plot_work(plot, 2, first_ms);
        plot_say(plot, 2, "wake turn yield");
        plot_wait(plot, 3, first_ms, "condition turn", "take");
        plot_work(plot, 3, second_ms);
        plot_say(plot, 3, "wake turn yield");
        plot_wait(plot, 2, second_ms, "condition turn", "take");
    }
    return plot_join_and_tell(plot, 3);
}

TEST(threads_that_take_turns_are_serialized)
{
    g_autoptr(story) even = take_turns(10, 10);
    g_autoptr(story) lopsided = take_turns(20, 0.5);

    assert_cost_ms(only(even, TL_FINDING_SERIALIZATION, "turn"), 100);
    assert_silent(lopsided, "CPU-bound on its critical path");
}

TEST(a_pool_fed_one_job_at_a_time_is_idle)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, "worker");
    for (int job = 0; job < 20; job++) {
        sleep_for(plot, 1, 10);
        plot_say(plot, 1, "wake jobs submit");
        plot_wait(plot, 2 + job % 2, job == 0 ? 10 : job == 1 ? 20 : 16, "condition jobs", "take");
        plot_work(plot, 2 + job % 2, 4);
    }

    g_autoptr(story) told = plot_join_and_tell(plot, 3);

    assert_silent(told, "Mostly idle");
}

static struct story *fork_and_join(const char *settings, const double *work_ms, int threads)
{
    struct plot *plot = plot_begin(settings);

    for (int i = 0; i < threads; i++) {
        plot_spawn(plot, 2 + i, "crunch");
        plot_work(plot, 2 + i, work_ms[i]);
    }
    return plot_join_and_tell(plot, 1 + threads);
}

TEST(a_straggler_costs_its_excess_over_the_mean)
{
    g_autoptr(story) uneven = fork_and_join("switches cpus=4", (double[]){100, 400, 100, 200}, 4);
    g_autoptr(story) even = fork_and_join("switches cpus=4", (double[]){100, 110, 95, 105}, 4);

    assert_cost_ms(only(uneven, TL_FINDING_IMBALANCE, "crunch"), 200);
    assert_silent(even, "CPU-bound");
}

/* At each of five barriers, one of two threads is 30 ms late. */
static struct story *meet(holding *delay)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "step");
    plot_spawn(plot, 3, "step");
    for (int round = 0; round < 5; round++) {
        int late = 2 + round % 2, early = 5 - late;

        plot_work(plot, early, 10);
        plot_wait(plot, early, 30.0001, "barrier phase", "step");
        delay(plot, late, 30);
        plot_work(plot, late, 10);
        plot_wait(plot, late, 0.0001, "barrier phase", "step");
    }
    return plot_join_and_tell(plot, 3);
}

TEST(imbalance_is_in_the_work_and_not_in_who_got_a_core)
{
    g_autoptr(story) uneven = meet(plot_work);
    g_autoptr(story) crowded = meet(lose_core_for);
    const struct tl_finding *finding = only(uneven, TL_FINDING_IMBALANCE, "phase");

    assert_cost_ms(finding, 5 * 15);
    assert_says(finding->message, "not always the same");
    assert_silent(crowded, "CPU-bound");
}

static struct story *share_one_core(int threads)
{
    struct plot *plot = plot_begin("switches cpus=1");

    for (int i = 0; i < threads; i++) {
        plot_spawn(plot, 2 + i, "crunch");
        for (int slice = 0; slice < 20; slice++) {
            plot_queue(plot, 2 + i, slice ? 3 * (threads - 1) : 3 * i + 1, 0);
            plot_work(plot, 2 + i, 3);
        }
    }
    return plot_join_and_tell(plot, 1 + threads);
}

TEST(oversubscription_takes_three_threads_a_core)
{
    g_autoptr(story) crowd = share_one_core(6);
    g_autoptr(story) pair = share_one_core(2);

    /* Fewer threads would do the same work on the same core. */
    assert_cost_ms(only(crowd, TL_FINDING_OVERSUBSCRIPTION, "6 threads on 1 core"), 0);
    assert_silent(pair, "CPU-bound");
}

static struct story *read_and_compute(const char *kind, double work_ms, bool accepts)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_say(plot, 1, "object input %s", kind);
    if (accepts)
        plot_wait(plot, 1, 1, "peer -", "main");
    for (int block = 0; block < 10; block++) {
        plot_wait(plot, 1, 20, "read input", "load 4096");
        plot_work(plot, 1, work_ms);
    }
    return plot_tell(plot);
}

TEST(serial_io_is_a_disk_or_a_peer_that_work_could_hide)
{
    g_autoptr(story) disk = read_and_compute("file", 10, false);
    g_autoptr(story) client = read_and_compute("socket", 10, false);
    g_autoptr(story) server = read_and_compute("socket", 10, true);
    g_autoptr(story) idle = read_and_compute("socket", 0.1, false);

    assert_cost_ms(only(disk, TL_FINDING_SERIAL_IO, "input"), 200);
    assert_cost_ms(only(client, TL_FINDING_SERIAL_IO, "input"), 100);
    assert_silent(server, "Mostly idle, awaiting requests");
    assert_silent(idle, "waiting for I/O");
}

static struct story *read_from_a_child(bool asks)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_say(plot, 1, "object answers pipe");
    plot_say(plot, 1, "object requests pipe");
    plot_spawn(plot, 2, "serve");
    plot_say(plot, 2, "tally write answers 10");
    if (asks) {
        plot_say(plot, 1, "tally write requests 10");
        plot_say(plot, 2, "tally read requests 10");
    }
    for (int block = 0; block < 10; block++) {
        plot_wait(plot, 1, 20, "read answers", "load 4096");
        plot_work(plot, 1, 10);
    }
    return plot_tell(plot);
}

TEST(a_slow_producer_is_not_serial_io)
{
    g_autoptr(story) exchange = read_from_a_child(true);
    g_autoptr(story) stream = read_from_a_child(false);

    only(exchange, TL_FINDING_SERIAL_IO, "answers");
    assert_silent(stream, "waiting for I/O");
}

static struct story *hop(double slice_ms)
{
    struct plot *plot = plot_begin("switches cpus=2");

    for (int move = 1; move <= 100; move++) {
        plot_work(plot, 1, slice_ms);
        plot_queue(plot, 1, 0.01, move % 2);
    }
    plot_work(plot, 1, slice_ms);
    return plot_tell(plot);
}

TEST(migration_counts_only_when_it_is_frequent)
{
    g_autoptr(story) restless = hop(0.5);
    g_autoptr(story) balanced = hop(50);

    assert_cost_ms(only(restless, TL_FINDING_MIGRATION, "main"), 1);
    assert_silent(balanced, "CPU-bound");
}

TEST(a_run_that_was_mostly_lost_gets_no_verdict)
{
    g_autoptr(story) told =
        story_tell("switches cpus=2", "0 1 begin", "0 1 in 0", "0 1 counter machine.busy_ns 0",
                   "90 1 loss scheduler 10 90 5", "95 1 in 0", "100 1 counter machine.busy_ns 100",
                   "100 1 end");

    assert_silent(told, "Too little was recorded");
    assert_int_equal(tl_utilization_of(told->results)->others_ns, TL_UNMEASURED);
}

static void hang(struct plot *plot, int tid, double ms, const char *holds, const char *wants)
{
    plot_work(plot, tid, 10);
    plot_wait(plot, tid, ms, wants, "second:7<run 3 unfinished");
    if (holds)
        plot_release(plot, tid, ms + 5, holds, "first:5<run unfinished");
}

static struct story *hang_three(double ms, const char *second_wants, const char *third_holds,
                                const char *third_wants)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_spawn(plot, 2, "run");
    plot_spawn(plot, 3, "run");
    hang(plot, 1, ms, NULL, "lock a");
    hang(plot, 2, ms, "a", second_wants);
    hang(plot, 3, ms, third_holds, third_wants);
    return plot_tell(plot);
}

TEST(a_deadlock_lists_its_cycle_and_no_bystander)
{
    g_autoptr(story) told = hang_three(500, "lock b", "b", "lock a");
    const struct tl_finding *finding = only(told, TL_FINDING_DEADLOCK, "a, b");
    const struct tl_deadlock_link *links = (const void *)finding->cycle->data;

    assert_int_equal(finding->cost_ns, TL_UNMEASURED);
    assert_int_equal(finding->cycle->len, 2);
    assert_int_equal(links[0].thread->tid, 2);
    assert_string_equal(links[0].holds->name, "a");
    assert_int_equal(links[0].taken_at->caller->line, 5);
    assert_ptr_equal(links[0].wants, links[1].holds);
    assert_ptr_equal(links[1].wants, links[0].holds);
    assert_int_equal(links[1].stack->caller->line, 7);
    assert_ptr_equal(finding->place, links[links[1].since_ns >= links[0].since_ns].stack->caller);
}

TEST(a_deadlock_can_run_through_a_join_or_one_thread)
{
    g_autoptr(story) joined = hang_three(500, "join -", NULL, "lock a");
    g_autoptr(story) relocked = hang_three(500, "lock a", NULL, "condition jobs");

    assert_says(only(joined, TL_FINDING_DEADLOCK, "a")->advice, "before joining");
    assert_says(only(relocked, TL_FINDING_DEADLOCK, "a")->advice, "already holds");
}

TEST(a_lock_can_outlive_its_holder)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "run");
    plot_work(plot, 2, 20);
    plot_release(plot, 2, 15, "a", "first unfinished");
    hang(plot, 1, 500, NULL, "lock a");

    g_autoptr(story) told = plot_tell(plot);

    assert_says(only(told, TL_FINDING_DEADLOCK, "a")->message, "has ended");
}

TEST(a_chain_or_a_passing_cycle_is_no_deadlock)
{
    g_autoptr(story) chain = hang_three(500, "lock b", "b", "poll -");
    g_autoptr(story) brief = hang_three(2, "lock b", "b", "lock a");
    const GArray *rows = tl_findings_of(chain->results)->rows;

    for (guint i = 0; i < rows->len; i++)
        assert_int_not_equal(g_array_index(rows, struct tl_finding, i).kind, TL_FINDING_DEADLOCK);
    assert_silent(brief, "cores in use");
}

static struct story *hang_on_futexes(const char *main_awaits)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_spawn(plot, 2, "run");
    plot_spawn(plot, 3, "run");
    plot_wait(plot, 1, 500, main_awaits, "main 0 unfinished");
    plot_wait(plot, 2, 500, "futex a", "run 2 unfinished");
    plot_wait(plot, 3, 500, "futex b", "run 2 unfinished");
    return plot_tell(plot);
}

TEST(futex_locks_that_nobody_is_left_to_release_are_a_deadlock)
{
    g_autoptr(story) stuck = hang_on_futexes("condition jobs");
    g_autoptr(story) slow = hang_on_futexes("sleep -");

    assert_int_equal(only(stuck, TL_FINDING_DEADLOCK, "a, b")->cycle->len, 2);
    assert_null(strstr(tl_findings_of(slow->results)->verdict.message, "Deadlocked"));
}

TEST(without_wrappers_a_futex_is_neither_a_timer_nor_known_not_to_be_a_lock)
{
    g_autoptr(story) told = story_tell("switches cpus=2 bare", "0 1 begin", "0 1 in 0", "10 1 out",
                                       "20 1 reason futex futex", "90 1 in 0", "100 1 end");

    assert_silent(told, "reasons not recorded");
    assert_false(tl_state_is_measured(told->model->run, TL_STATE_LOCK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contention_costs_what_the_free_cores_would_have_saved),
        cmocka_unit_test(the_hold_that_caused_the_wait_is_given_and_not_the_mean),
        cmocka_unit_test(waiting_is_free_while_every_core_works),
        cmocka_unit_test(the_holders_state_decides_the_kind),
        cmocka_unit_test(spinning_behind_a_holder_without_a_core_is_a_convoy),
        cmocka_unit_test(workers_behind_an_idle_leader_are_idle_too),
        cmocka_unit_test(a_lock_off_the_critical_path_is_not_blamed),
        cmocka_unit_test(a_holder_that_never_waits_is_blamed_for_every_hold),
        cmocka_unit_test(a_timed_run_loses_throughput_instead),
        cmocka_unit_test(threads_that_take_turns_are_serialized),
        cmocka_unit_test(a_pool_fed_one_job_at_a_time_is_idle),
        cmocka_unit_test(a_straggler_costs_its_excess_over_the_mean),
        cmocka_unit_test(imbalance_is_in_the_work_and_not_in_who_got_a_core),
        cmocka_unit_test(oversubscription_takes_three_threads_a_core),
        cmocka_unit_test(serial_io_is_a_disk_or_a_peer_that_work_could_hide),
        cmocka_unit_test(a_slow_producer_is_not_serial_io),
        cmocka_unit_test(migration_counts_only_when_it_is_frequent),
        cmocka_unit_test(a_run_that_was_mostly_lost_gets_no_verdict),
        cmocka_unit_test(a_deadlock_lists_its_cycle_and_no_bystander),
        cmocka_unit_test(a_deadlock_can_run_through_a_join_or_one_thread),
        cmocka_unit_test(a_lock_can_outlive_its_holder),
        cmocka_unit_test(a_chain_or_a_passing_cycle_is_no_deadlock),
        cmocka_unit_test(futex_locks_that_nobody_is_left_to_release_are_a_deadlock),
        cmocka_unit_test(without_wrappers_a_futex_is_neither_a_timer_nor_known_not_to_be_a_lock),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
