/* Lock figures and blame. */
#include <inttypes.h>

#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/signals.h>

#include "tests/support/story.h"
#include "tests/support/testing.h"

static const struct tl_lock *lock_at(const struct story *told, guint rank)
{
    const GArray *rows = tl_locks_of(told->results)->rows;

    assert_true(rank < rows->len);
    return &g_array_index(rows, struct tl_lock, rank);
}

/* As "pay:12 30", costliest first. */
static void assert_sites(const struct tl_sites *sites, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < sites->by_caller->len; i++) {
        const struct tl_site *site = &g_array_index(sites->by_caller, struct tl_site, i);

        g_string_append_printf(text, "%s%s:%u %" PRId64, i ? ", " : "",
                               site->stack->caller->function, site->stack->caller->line,
                               site->wait_ns);
    }
    assert_string_equal(text->str, expected);
}

#define FOUR_THREADS "0 1 begin", "0 2 begin", "0 3 begin", "0 4 begin"

/* Thread 2 holds while running and then preempted; 3 gets the lock next; 1 waits throughout. */
static struct story *queue_of_two(void)
{
    return story_tell("switches cpus=2 end=100", FOUR_THREADS, "0 1 in 1", "10 1 out", "0 2 in 0",
                      "20 2 preempt", "35 2 in 0", "41 2 hold ledger - 40 audit:7", "44 3 in 1",
                      "45 3 wait lock ledger 30 45 pay:3", "61 3 hold ledger 45 60 pay:3",
                      "70 1 wait lock ledger 10 70 refund:5", "99 1 tally lock ledger 4",
                      "99 3 tally lock ledger 6");
}

TEST(a_wait_is_divided_among_holders_and_the_hand_off)
{
    g_autoptr(story) s = queue_of_two();
    const struct tl_lock *lock = lock_at(s, 0);

    assert_int_equal(lock->acquisitions, 10);
    assert_int_equal(lock->contentions, 2);
    assert_int_equal(lock->wait_ns, 75);
    assert_int_equal(lock->max_waiters, 2);
    assert_int_equal(lock->median_wait_ns, 15);
    assert_int_equal(lock->p99_wait_ns, 60);
    assert_sites(&lock->waiters, "refund:5 60, pay:3 15");
    assert_sites(&lock->holders, "audit:7 40, pay:3 15");
    assert_int_equal(lock->handoff_ns, 20);
    assert_int_equal(lock->unattributed_ns, 0);
    assert_int_equal(lock->holder_state_ns[TL_STATE_PREEMPTED], 20);
    assert_int_equal(lock->holder_state_ns[TL_STATE_RUNNING], 35);
    assert_int_equal(lock->contended_holds, 2);
    assert_int_equal(lock->hold_ns, 45);
    assert_int_equal(lock->max_hold_ns, 30);
    assert_int_equal(lock->idle_core_wait_ns, 10 + 10 + 5 + 5 + 4);
}

TEST(a_thread_that_is_filtered_out_is_still_a_holder)
{
    g_autoptr(story) s = queue_of_two();

    story_filter(s, &(struct tl_filter){.threads = (const char *[]){"1", NULL}});
    assert_sites(&lock_at(s, 0)->holders, "audit:7 30, pay:3 15");
    assert_int_equal(lock_at(s, 0)->acquisitions, 4);
}

TEST(a_range_clips_durations_and_counts_a_wait_where_it_starts)
{
    g_autoptr(story) s = queue_of_two();

    story_filter(s, &(struct tl_filter){.from = "25ns", .to = "42ns"});
    assert_int_equal(lock_at(s, 0)->contentions, 1);
    assert_int_equal(lock_at(s, 0)->wait_ns, 17 + 12);
    assert_int_equal(lock_at(s, 0)->handoff_ns, 4);
    assert_int_equal(lock_at(s, 0)->acquisitions, TL_UNMEASURED);
}

TEST(readers_share_the_blame_equally)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "30 2 hold index - 30 scan:1 shared",
                   "50 3 hold index - 50 peek:2 shared", "50 1 wait lock index 10 50 insert:3");

    assert_sites(&lock_at(s, 0)->holders, "peek:2 30, scan:1 10");
}

TEST(summed_holds_take_their_duty_and_leave_the_rest_to_the_hand_off)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "100 1 wait lock m 0 100 slow:1",
                                    "100 2 hold m 0 100 spin:2 count=50 held=70");

    assert_sites(&lock_at(s, 0)->holders, "spin:2 70");
    assert_int_equal(lock_at(s, 0)->handoff_ns, 30);
    assert_int_equal(lock_at(s, 0)->contended_holds, 50);
}

TEST(a_wait_that_met_no_recorded_hold_is_unattributed)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "20 2 hold m - 18 a:1",
                                    "20 1 wait lock m 10 20 b:2", "60 1 wait lock m 50 60 b:2");

    assert_int_equal(lock_at(s, 0)->handoff_ns, 2);
    assert_int_equal(lock_at(s, 0)->unattributed_ns, 10);
}

TEST(a_hold_that_is_stated_again_counts_once)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "20 2 hold m - 20 a:1 unfinished",
                                    "30 2 hold m - 30 a:1 unfinished", "40 2 hold m - 40 a:1",
                                    "40 1 wait lock m 10 40 b:2");

    assert_sites(&lock_at(s, 0)->holders, "a:1 30");
    assert_int_equal(lock_at(s, 0)->contended_holds, 1);
}

TEST(a_busy_lock_and_an_idle_worker_rank_below_a_fought_one)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "90 1 tally lock busy 1000000",
                   "90 2 wait condition work 0 90 idle:1", "20 3 wait lock fought 10 20 pay:2");

    assert_string_equal(lock_at(s, 0)->family->name, "fought");
    assert_string_equal(lock_at(s, 1)->family->name, "busy");
    assert_int_equal(lock_at(s, 1)->max_wait_ns, TL_UNMEASURED);
    assert_int_equal(tl_locks_of(s->results)->rows->len, 2);
    assert_int_equal(g_array_index(tl_signals_of(s->results)->rows, struct tl_signal, 0).wait_ns,
                     90);
}

TEST(a_futex_is_a_lock_by_its_name_or_its_word_and_its_waker_held_it)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "30 2 wake named std::Mutex::wake<credit:9",
                   "35 1 wait futex named 10 35 std::Mutex::lock_contended<debit:4 7",
                   "50 1 wait futex stripped 40 50 program+0x10 2",
                   "70 1 wait futex signal 60 70 std::Condvar::wait<std::Mutex::guard<idle:1 2");

    assert_sites(&lock_at(s, 0)->holders, "credit:9 20");
    assert_int_equal(lock_at(s, 0)->acquisitions, TL_UNMEASURED);
    assert_string_equal(lock_at(s, 1)->family->name, "stripped");
    assert_int_equal(tl_locks_of(s->results)->rows->len, 2);
}

#define PARK "parking_lot_core::park<parking_lot::raw_mutex::RawMutex::lock_slow<"
#define UNPARK "parking_lot_core::unpark_one<parking_lot::raw_mutex::RawMutex::unlock_slow<"

TEST(threads_that_park_on_their_own_words_wait_for_the_lock_of_their_code)
{
    g_autoptr(story) s = story_tell(
        "none", FOUR_THREADS, "30 1 wake @two " UNPARK "post:9<run:1",
        "30 2 wait futex @two 10 30 " PARK "post:7<run:1 1",
        "50 2 wake @three " UNPARK "post:9<run:1",
        "50 3 wait futex @three 10 50 " PARK "audit:3<run:2 1",
        "65 1 wake @two " UNPARK "log:22<run:3",
        "65 2 wait futex @two 60 65 " PARK "log:20<run:3 1",
        "90 2 wait futex @two 70 90 parking_lot_core::park<parking_lot::Condvar::wait<idle:4 1");

    assert_int_equal(tl_locks_of(s->results)->rows->len, 2);
    assert_sites(&lock_at(s, 0)->waiters, "audit:3 40, post:7 20");
    assert_sites(&lock_at(s, 0)->holders, "post:7 60");
    assert_sites(&lock_at(s, 1)->holders, "log:20 5");
    assert_int_equal(tl_signals_of(s->results)->rows->len, 1);
}

TEST(a_word_for_each_thread_is_no_lock_whatever_it_holds)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "50 2 wait futex @two 10 50 pool+0x10 2",
                                    "50 3 wait futex @three 10 50 pool+0x10 2");

    assert_int_equal(tl_locks_of(s->results)->rows->len, 0);
}

TEST(a_holder_whose_release_was_a_tail_call_is_named_by_where_it_waited)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "25 1 wait sleep - 5 25 reload:4<main:9",
                                    "30 1 wake @two " UNPARK "main:9",
                                    "30 2 wait futex @two 10 30 " PARK "serve:7<run:1 1");

    assert_sites(&lock_at(s, 0)->holders, "reload:4 20");
}

TEST(a_file_lock_ends_with_its_process_unless_the_waiter_sleeps_on)
{
    g_autoptr(story) s = story_tell(
        "none", FOUR_THREADS, "0 1 object exited file_lock", "0 1 object passed_on file_lock",
        "50 1 hold exited 10 50 build:3 unfinished", "52 2 wait lock exited 20 52 build:3",
        "12 3 hold passed_on 10 12 helper:5 unfinished", "31 4 wait lock passed_on 11 31 helper:5");

    assert_sites(&lock_at(s, 0)->holders, "build:3 30");
    assert_int_equal(lock_at(s, 1)->unattributed_ns, 20);
}

TEST(a_lock_in_shared_memory_is_one_lock_in_all_processes)
{
    g_autoptr(story) s = story_tell("none", FOUR_THREADS, "0 1 object @here mutex setup:1 77",
                                    "0 2 object @there mutex - 77", "30 2 hold @there - 30 a:1",
                                    "30 1 wait lock @here 10 30 b:2");

    assert_int_equal(s->model->objects->len, 1);
    assert_sites(&lock_at(s, 0)->holders, "a:1 20");
}

TEST(a_holder_is_named_by_the_line_that_took_the_lock)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "30 2 hold m - 30 audit:7<first:1 released=audit:9<now:2",
                   "30 1 wait lock m 10 30 pay:3");
    const struct tl_site *holder = (const void *)lock_at(s, 0)->holders.by_stack->data;

    assert_sites(&lock_at(s, 0)->holders, "audit:7 20");
    assert_string_equal(holder->stack->frames[1]->function, "now");
}

TEST(a_release_in_a_tail_call_does_not_hide_the_holder)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "30 2 hold m - 30 audit:7<work:2 released=work:2",
                   "30 1 wait lock m 10 30 audit:7<work:2");

    assert_sites(&lock_at(s, 0)->holders, "audit:7 20");
    assert_sites(&lock_at(s, 0)->waiters, "audit:7 20");
}

TEST(behind_a_wrapper_the_release_tells_who_held)
{
    g_autoptr(story) s =
        story_tell("none", FOUR_THREADS, "30 1 wait lock m 10 30 Lock:1<Lookup:20<Get:50",
                   "30 2 hold m - 30 Lock:1<Lookup:20<Get:50 released=Unlock:2<Insert:35<Get:51",
                   "50 1 wait lock m 40 50 Lock:1<Insert:31<Get:51",
                   "45 2 hold m - 45 Lock:1<Lookup:20<Get:50 released=Unlock:2<Lookup:25<Get:50");

    assert_sites(&lock_at(s, 0)->waiters, "Lookup:20 20, Insert:31 10");
    assert_sites(&lock_at(s, 0)->holders, "Insert:31 20, Lookup:20 5");
}

TEST(a_hand_off_says_what_the_foremost_waiter_was_doing)
{
    g_autoptr(story) s = story_tell(
        "tracepoints cpus=2 end=100", FOUR_THREADS, "0 1 in 0", "0 3 in 1", "5 3 out", "10 1 out",
        "12 2 in 0", "41 2 hold ledger - 40 audit", "43 1 waking 2", "60 1 in 1",
        "65 1 wait lock ledger 9 65 pay", "65 3 wait lock ledger 4 65 pay 0 timeout");
    const struct tl_lock *lock = lock_at(s, 0);

    assert_int_equal(lock->handoff_ns, 2 * 25);
    assert_int_equal(lock->handoff_state_ns[TL_STATE_LOCK], 2 * 3);
    assert_int_equal(lock->handoff_state_ns[TL_STATE_READY], 2 * 17);
    assert_int_equal(lock->handoff_state_ns[TL_STATE_RUNNING], 2 * 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_is_divided_among_holders_and_the_hand_off),
        cmocka_unit_test(a_thread_that_is_filtered_out_is_still_a_holder),
        cmocka_unit_test(a_range_clips_durations_and_counts_a_wait_where_it_starts),
        cmocka_unit_test(readers_share_the_blame_equally),
        cmocka_unit_test(summed_holds_take_their_duty_and_leave_the_rest_to_the_hand_off),
        cmocka_unit_test(a_wait_that_met_no_recorded_hold_is_unattributed),
        cmocka_unit_test(a_hold_that_is_stated_again_counts_once),
        cmocka_unit_test(a_busy_lock_and_an_idle_worker_rank_below_a_fought_one),
        cmocka_unit_test(a_futex_is_a_lock_by_its_name_or_its_word_and_its_waker_held_it),
        cmocka_unit_test(threads_that_park_on_their_own_words_wait_for_the_lock_of_their_code),
        cmocka_unit_test(a_word_for_each_thread_is_no_lock_whatever_it_holds),
        cmocka_unit_test(a_holder_whose_release_was_a_tail_call_is_named_by_where_it_waited),
        cmocka_unit_test(a_file_lock_ends_with_its_process_unless_the_waiter_sleeps_on),
        cmocka_unit_test(a_lock_in_shared_memory_is_one_lock_in_all_processes),
        cmocka_unit_test(a_holder_is_named_by_the_line_that_took_the_lock),
        cmocka_unit_test(a_release_in_a_tail_call_does_not_hide_the_holder),
        cmocka_unit_test(behind_a_wrapper_the_release_tells_who_held),
        cmocka_unit_test(a_hand_off_says_what_the_foremost_waiter_was_doing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
