/* States from the threads' clocks, where no switch was seen. */
#include <threadlane/analyzer/utilization.h>

#include "tests/support/story.h"
#include "tests/support/testing.h"

static int64_t time_in(const struct story *told, int32_t tid, enum tl_state state)
{
    const struct tl_thread *thread = story_thread(told, tid);
    int64_t sum_ns = 0;

    for (uint32_t i = 0; i < thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(thread, i);

        sum_ns += segment.state == state ? segment.end_ns - segment.start_ns : 0;
    }
    return sum_ns;
}

TEST(time_in_the_queue_that_the_rest_cannot_hold_ends_a_wait)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 begin", "60 1 wait sleep - 20 60",
                                    "100 1 clocks 60 10 1 0 runnable", "100 1 end");

    assert_timeline(story_thread(s, 1), "running 0-20, sleep 20-50, ready 50-60, running 60-100");
}

TEST(a_wait_without_a_sleep_is_spinning)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 begin", "60 1 wait lock m 20 60",
                                    "100 1 clocks 100 0 0 0 runnable", "100 1 end");

    assert_timeline(story_thread(s, 1), "running 0-100");
}

TEST(a_sleep_is_not_placed_in_a_loop_of_failed_tries)
{
    g_autoptr(story) s =
        story_tell("clocks", "0 1 begin", "40 1 wait retry - 10 40", "90 1 wait sleep - 60 90",
                   "100 1 clocks 70 0 1 0 runnable", "100 1 end");

    assert_timeline(story_thread(s, 1), "running 0-60, sleep 60-90, running 90-100");
}

TEST(what_neither_clock_counted_is_a_block_and_a_look_names_it)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 begin", "50 1 clocks 10 0 1 0 asleep",
                                    "51 1 reason read read load<main",
                                    "100 1 clocks 30 0 1 0 runnable", "100 1 end");

    assert_timeline(story_thread(s, 1), "running 0-10, io 10-80, running 80-100");
    assert_string_equal(tl_thread_wait(story_thread(s, 1), 0).stack->caller->function, "load");
}

TEST(threads_that_shared_a_core_take_turns_on_it)
{
    g_autoptr(story) s =
        story_tell("clocks cpus=1", "0 1 begin", "0 2 begin 1",
                   "8000000 1 clocks 6000000 2000000 0 3 runnable", "8000000 1 end",
                   "8000000 2 clocks 2000000 6000000 0 3 runnable", "8000000 2 end");
    const struct tl_utilization *utilization = tl_utilization_of(s->results);

    assert_int_equal(time_in(s, 1, TL_STATE_RUNNING), 6000000);
    assert_int_equal(time_in(s, 2, TL_STATE_PREEMPTED), 6000000);
    for (unsigned bin = 0; bin < TL_SERIES_BINS; bin++)
        assert_float_equal(utilization->program->mean[bin], 1, 1e-3);
}

TEST(a_thread_that_no_look_met_queued_when_it_neither_ran_nor_waited)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 thread -", "60 1 wait sleep - 20 60",
                                    "100 1 clocks 45", "100 1 end");

    assert_int_equal(time_in(s, 1, TL_STATE_RUNNING), 45);
    assert_int_equal(time_in(s, 1, TL_STATE_SLEEP), 40);
    assert_int_equal(time_in(s, 1, TL_STATE_PREEMPTED), 15);
}

TEST(after_the_last_look_a_thread_blocks_as_it_did_before)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 begin", "100 1 clocks 20 20 5 1 asleep",
                                    "200 1 clocks 40", "200 1 end");

    assert_int_equal(time_in(s, 1, TL_STATE_RUNNING), 40);
    assert_int_equal(time_in(s, 1, TL_STATE_BLOCKED), 120);
}

TEST(a_thread_that_no_look_met_tells_how_long_it_queued_after_its_sleeps)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 thread -", "90 1 wait sleep - 10 90",
                                    "100 1 clocks 15 35 1 1 own", "100 1 end");

    assert_int_equal(time_in(s, 1, TL_STATE_RUNNING), 15);
    assert_int_equal(time_in(s, 1, TL_STATE_SLEEP), 50);
    assert_int_equal(time_in(s, 1, TL_STATE_PREEMPTED) + time_in(s, 1, TL_STATE_READY), 35);
}

TEST(a_thread_runs_no_longer_than_its_last_clock_says)
{
    g_autoptr(story) s = story_tell("clocks", "0 1 thread -", "40 1 clocks 40", "100 1 end");

    assert_timeline(story_thread(s, 1), "running 0-40, preempted 40-100");
}

TEST(a_clock_was_no_later_than_what_it_went_on_to_count)
{
    g_autoptr(story) s =
        story_tell("clocks", "0 1 thread -", "90 1 clocks 10 0 1 0 runnable",
                   "95 1 wait sleep - 40 95", "100 1 clocks 15 1 1 0 own", "100 1 end");

    assert_int_equal(time_in(s, 1, TL_STATE_RUNNING), 15);
}

TEST(what_the_clocks_count_after_the_end_is_left_out)
{
    g_autoptr(story) s =
        story_tell("clocks end=300", "0 1 thread -", "40 1 clocks 40 1 0 0 own", "50 1 end",
                   "200 1 begin 0 1 preexisting", "200 1 clocks 45 150 0 1 runnable");

    assert_in_range(time_in(s, 1, TL_STATE_RUNNING), 39, 40);
}

TEST(a_thread_that_is_first_listed_while_it_exits_is_one_thread)
{
    g_autoptr(story) s =
        story_tell("clocks end=90", "0 1 begin", "10 2 thread work", "30 2 clocks 20", "30 2 end",
                   "40 2 begin 0 1 preexisting", "40 2 clocks 21 0 1 0 asleep", "50 2 end");

    assert_int_equal(s->model->threads->len, 2);
    assert_timeline(story_thread(s, 2), "running 10-30");
}

TEST(a_thread_that_is_listed_before_it_starts_has_the_role_of_its_siblings)
{
    g_autoptr(story) s =
        story_tell("clocks end=90", "0 1 begin", "0 1 name app exec", "10 2 thread - spawn<main 1",
                   "20 3 begin 0 1 preexisting", "20 3 name app", "30 3 thread - spawn<main 1");

    assert_string_equal(story_thread(s, 2)->role, "code started by spawn");
    assert_string_equal(story_thread(s, 3)->role, "code started by spawn");
}

TEST(a_static_programs_thread_is_named_after_its_own_routine)
{
    g_autoptr(story) s =
        story_tell("clocks end=90", "0 1 begin", "0 2 begin 0 1 preexisting",
                   "50 2 clocks 10 0 1 0 asleep", "51 2 reason read read work<start_thread<clone3");

    assert_string_equal(story_thread(s, 2)->role, "work");
}

TEST(a_thread_that_no_look_met_asleep_stays_with_its_siblings)
{
    g_autoptr(story) s =
        story_tell("clocks end=90", "0 1 begin", "0 1 name app exec", "0 2 begin 0 1 preexisting",
                   "0 2 name app", "0 3 begin 0 1 preexisting", "0 3 name app",
                   "50 2 clocks 10 0 1 0 asleep", "51 2 reason read read work");

    assert_string_equal(story_thread(s, 2)->role, story_thread(s, 3)->role);
}

TEST(clocks_that_make_no_sense_still_partition_the_life)
{
    g_autoptr(story) s = story_tell(
        "clocks", "0 1 begin", "10 1 clocks 9000000000000000000 9000000000000000000 0 0 runnable",
        "20 1 clocks 5 -7 4000000000 1 asleep", "45 1 wait sleep - 5 45", "50 1 end");
    int64_t sum_ns = 0;

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++)
        sum_ns += time_in(s, 1, state);
    assert_int_equal(sum_ns, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_in_the_queue_that_the_rest_cannot_hold_ends_a_wait),
        cmocka_unit_test(a_wait_without_a_sleep_is_spinning),
        cmocka_unit_test(a_sleep_is_not_placed_in_a_loop_of_failed_tries),
        cmocka_unit_test(what_neither_clock_counted_is_a_block_and_a_look_names_it),
        cmocka_unit_test(threads_that_shared_a_core_take_turns_on_it),
        cmocka_unit_test(a_thread_that_no_look_met_queued_when_it_neither_ran_nor_waited),
        cmocka_unit_test(after_the_last_look_a_thread_blocks_as_it_did_before),
        cmocka_unit_test(a_thread_that_no_look_met_tells_how_long_it_queued_after_its_sleeps),
        cmocka_unit_test(a_thread_runs_no_longer_than_its_last_clock_says),
        cmocka_unit_test(a_clock_was_no_later_than_what_it_went_on_to_count),
        cmocka_unit_test(what_the_clocks_count_after_the_end_is_left_out),
        cmocka_unit_test(a_thread_that_is_first_listed_while_it_exits_is_one_thread),
        cmocka_unit_test(a_thread_that_is_listed_before_it_starts_has_the_role_of_its_siblings),
        cmocka_unit_test(a_static_programs_thread_is_named_after_its_own_routine),
        cmocka_unit_test(a_thread_that_no_look_met_asleep_stays_with_its_siblings),
        cmocka_unit_test(clocks_that_make_no_sense_still_partition_the_life),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
