/* Pauses, marks and spans, from the model to the charts and the export. */
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/picture.h"
#include "tests/support/testing.h"

#include <threadlane/analyzer/critical_path.h>
#include <threadlane/analyzer/io.h>
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/marks.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/utilization.h>
#include <threadlane/render/export.h>

static const struct tl_thread_times *times_of(const struct story *told, int32_t tid)
{
    return &g_array_index(tl_threads_of(told->results)->rows, struct tl_thread_times,
                          story_thread(told, tid)->index);
}

/* Thread 2 waits from 100 to 900 for a lock that thread 1 holds; 300 to 700 are paused. */
static struct story *paused_wait(void)
{
    return story_tell("switches cpus=2", "0 1 begin", "0 1 in 0", "1000 1 end", "0 2 begin 1",
                      "0 2 in 1", "100 2 out", "300 0 pause run", "700 0 resume run", "700 1 in 1",
                      "700 2 out", "900 2 in 0", "1000 2 end",
                      "900 2 wait lock ledger 100 900 pay<serve",
                      "890 1 hold ledger - 890 audit<main", "800 1 transfer read data 200 800 64");
}

TEST(a_pause_is_a_state_and_no_switch)
{
    g_autoptr(story) told = paused_wait();

    assert_int_equal(times_of(told, 1)->state_ns[TL_STATE_RUNNING], 600);
    assert_int_equal(times_of(told, 1)->state_ns[TL_STATE_PAUSED], 400);
    assert_int_equal(times_of(told, 1)->migrations, 0);
    assert_int_equal(times_of(told, 2)->state_ns[TL_STATE_LOCK], 390);
    assert_int_equal(times_of(told, 2)->context_switches, 1);
    assert_int_equal(tl_threads_of(told->results)->total_ns, 1200);
}

TEST(what_crosses_a_pause_counts_once_without_it)
{
    g_autoptr(story) told = paused_wait();
    const struct tl_lock *lock = (const void *)tl_locks_of(told->results)->rows->data;

    assert_int_equal(lock->contentions, 1);
    assert_int_equal(lock->wait_ns, 400);
    assert_int_equal(g_array_index(lock->holders.by_caller, struct tl_site, 0).wait_ns, 390);
    assert_int_equal(lock->handoff_ns, 10);
    assert_int_equal(tl_thread_wait(story_thread(told, 2), 0).outcome, TL_OUTCOME_PAUSED);
    assert_int_equal(tl_io_of(told->results)->busy_ns, 200);
}

TEST(totals_are_of_the_collected_time)
{
    g_autoptr(story) told = paused_wait();
    const struct tl_utilization *use = tl_utilization_of(told->results);

    assert_int_equal(told->selection->collected_ns, 600);
    assert_int_equal(use->program_ns + use->idle_ns, 1200);
    assert_int_equal(g_array_index(use->level_ns, int64_t, 0), 0);
    assert_int_equal(tl_model_spare_core_ns(told->model, 300, 700), 0);
    assert_int_equal(tl_critical_path_of(told->results)->length_ns, 600);
    story_filter(told, &(struct tl_filter){.from = "400ns", .to = "600ns"});
    assert_int_equal(told->selection->collected_ns, 0);
    assert_int_equal(tl_critical_path_of(told->results)->length_ns, 0);
}

TEST(the_last_order_counts_and_a_threads_own_comes_on_top)
{
    g_autoptr(story) told = story_tell(
        "none", "0 1 begin", "0 2 begin 1", "0 3 begin 1 3", "1 0 pause run",
        "100 1 resume process", "200 2 pause thread", "300 0 pause run", "400 0 resume run",
        "500 2 resume thread", "600 3 pause process", "700 1 end", "700 2 end", "700 3 end");

    assert_int_equal(times_of(told, 1)->state_ns[TL_STATE_PAUSED], 99 + 100);
    assert_int_equal(times_of(told, 2)->state_ns[TL_STATE_PAUSED], 99 + 300);
    assert_int_equal(times_of(told, 3)->state_ns[TL_STATE_PAUSED], 399 + 100);
    assert_int_equal(told->selection->collected_ns, 700 - 99 - 100);
}

TEST(a_condition_wait_across_a_pause_is_no_contention)
{
    g_autoptr(story) told = story_tell(
        "switches", "0 1 begin", "0 1 in 0", "0 2 begin 1", "0 2 in 1", "100 2 out",
        "300 0 pause run", "700 0 resume run", "700 1 in 0", "700 2 out",
        "800 1 hold ledger 750 800 audit", "900 2 in 1",
        "900 2 wait condition work 100 900 take ledger timeout", "1000 1 end", "1000 2 end");

    assert_int_equal(times_of(told, 2)->state_ns[TL_STATE_LOCK], 0);
    assert_int_equal(times_of(told, 2)->state_ns[TL_STATE_WAIT], 400);
}

static struct story *marked(void)
{
    return story_tell("switches", "0 1 begin", "0 1 name server", "0 1 in 0", "1000 1 end",
                      "100 1 span mark load 100 -", "200 1 span mark load 150 200",
                      "400 1 span call parse 250 400 parse<main", "500 1 close mark",
                      "600 0 span mark tick 600 600", "800 0 span mark tick 800 800",
                      "700 1 span mark <done> 700 700", "420 0 pause run", "470 0 resume run",
                      "470 1 in 0");
}

TEST(a_range_goes_from_mark_to_mark)
{
    g_autoptr(story) told = marked();
    g_autoptr(GError) error = NULL;

    story_filter(told, &(struct tl_filter){.from = "mark:load", .to = "mark:load"});
    assert_int_equal(told->selection->from_ns, 100);
    assert_int_equal(told->selection->to_ns, 500);
    story_filter(told, &(struct tl_filter){.from = "mark:tick", .to = "mark:tick"});
    assert_int_equal(told->selection->from_ns, 600);
    assert_int_equal(told->selection->to_ns, 800);
    assert_null(
        tl_selection_create(told->model, &(struct tl_filter){.from = "mark:parse"}, &error));
    assert_contains(error->message, "no mark in the recording is named 'parse'");
    g_clear_error(&error);
    assert_null(tl_selection_create(
        told->model, &(struct tl_filter){.from = "mark:tick", .to = "mark:load"}, &error));
    assert_contains(error->message, "no mark named 'load' comes after");
}

TEST(a_spans_total_leaves_out_pauses_and_recursion)
{
    g_autoptr(story) told = marked();
    const struct tl_marks *marks = tl_marks_of(told->results);
    const struct tl_span_total *load = (const void *)marks->totals->data;

    assert_int_equal(marks->rows->len, 5);
    assert_int_equal(marks->totals->len, 1);
    assert_int_equal(load->count, 1);
    assert_int_equal(load->time_ns, 350);
    assert_int_equal(load->state_ns[TL_STATE_RUNNING], 350);
}

TEST(spans_of_every_kind_stand_under_their_lane)
{
    g_autoptr(story) told = marked();
    g_autoptr(picture) drawn = picture_draw(told, "threads", NULL);
    struct tl_box outer = picture_row(drawn, "spans, calls"), inner = outer;

    inner.y += outer.height + 1;
    assert_true(outer.y > picture_row(drawn, "server").y);
    assert_true(picture_count(drawn, outer, 0.35, tl_span_color(tl_span_color_index("load"))) > 10);
    assert_true(picture_count(drawn, inner, 0.39, tl_span_color(tl_span_color_index("parse"))) >
                10);
    assert_non_null(picture_text(drawn, TL_PART_CAPTIONS, "<done>"));
    assert_non_null(picture_text(drawn, TL_PART_CAPTIONS, "tick"));
    assert_non_null(picture_text(drawn, TL_PART_LEGEND, "950 ns (100%)"));
}

TEST(spans_and_marks_are_exported)
{
    g_autoptr(story) told = marked();

    tl_export_perfetto(capture_begin(), told->results);

    g_autoptr(json_object) trace = json_of(capture_end());
    json_object *events = json_at(trace, "/traceEvents");

    assert_string_equal(json_text(json_row(events, "name", "parse"), "/cat"), "call");
    assert_int_not_equal(json_int(json_row(events, "name", "parse"), "/tid"),
                         json_int(json_row(events, "name", "load"), "/tid"));
    assert_float_equal(json_object_get_double(json_at(json_row(events, "name", "load"), "/dur")),
                       0.4, 1e-6);
    assert_string_equal(json_text(json_row(events, "name", "tick"), "/s"), "g");
    assert_string_equal(json_text(json_row(events, "name", "<done>"), "/s"), "t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_is_a_state_and_no_switch),
        cmocka_unit_test(what_crosses_a_pause_counts_once_without_it),
        cmocka_unit_test(totals_are_of_the_collected_time),
        cmocka_unit_test(the_last_order_counts_and_a_threads_own_comes_on_top),
        cmocka_unit_test(a_condition_wait_across_a_pause_is_no_contention),
        cmocka_unit_test(a_range_goes_from_mark_to_mark),
        cmocka_unit_test(a_spans_total_leaves_out_pauses_and_recursion),
        cmocka_unit_test(spans_of_every_kind_stand_under_their_lane),
        cmocka_unit_test(spans_and_marks_are_exported),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
