/* What the thread chart singles out: lock lanes, lock waits in any state, and the first finding. */
#include "tests/support/picture.h"
#include "tests/support/testing.h"

#include <threadlane/render/causes.h>

#define COLOR(state) (tl_state_paint(TL_STATE_##state).color)

static const struct tl_chart_options marked = {1000, TL_CHART_DEFAULT_LANES};

/* While `auditor` holds `ledger`, `payer` sleeps for it and `spinner` spins for half as long. */
#define CONTENTION                                                                           \
    "tracepoints cpus=3 end=1000000000", "0 1 begin", "0 1 name auditor", "0 1 in 0",        \
        "0 2 begin 1", "0 2 name payer", "0 2 in 1", "300000000 2 out",                      \
        "700000000 1 hold ledger 200000000 700000000 audit:30<main", "700000000 2 waking 1", \
        "700000000 2 in 1", "700000000 2 wait lock ledger 300000000 700000000 pay:12<main",  \
        "0 3 begin 1", "0 3 name spinner", "0 3 in 2",                                       \
        "700000000 3 wait lock ledger 500000000 700000000 spin:5<main", "750000000 3 end",   \
        "750000000 1 end", "1000000000 2 end"

static struct tl_box band_above(const struct picture *drawn, const char *label)
{
    struct tl_box lane = picture_row(drawn, label);

    return (struct tl_box){lane.x, lane.y - 5, lane.width, 4};
}

TEST(a_lock_lane_shows_who_held_it_and_how_many_waited)
{
    g_autoptr(story) told = story_tell(CONTENTION);
    g_autoptr(picture) drawn = picture_draw(told, "threads", NULL);
    struct tl_box holders = picture_row(drawn, "ledger"), waiters = picture_row(drawn, "waiting");

    assert_int_equal(picture_count(drawn, holders, 0.25, tl_category_color(0)), 0);
    assert_int_equal(picture_count(drawn, holders, 0.69, tl_category_color(0)), holders.height);
    assert_int_equal(picture_count(drawn, waiters, 0.45, COLOR(LOCK)), waiters.height / 2);
    assert_int_equal(picture_count(drawn, waiters, 0.65, COLOR(LOCK)), waiters.height);
    assert_non_null(picture_text(drawn, TL_PART_LEGEND, "auditor 1"));
    assert_non_null(strstr(drawn->svg, "auditor 1 held ledger while 2 threads waited\naudit ("));
}

TEST(spinning_and_the_briefest_wait_show_as_lock_waits)
{
    g_autoptr(story) told =
        story_tell(CONTENTION, "100600360 3 wait lock ledger 100600000 100600360 spin:5<main");
    g_autoptr(picture) drawn = picture_draw(told, "threads", NULL);
    struct tl_box lane = picture_row(drawn, "spinner"), band = band_above(drawn, "spinner");

    assert_int_equal(picture_count(drawn, lane, 0.65, COLOR(RUNNING)), lane.height);
    assert_int_equal(picture_count(drawn, band, 0.65, TL_COLOR_LOCK_WAIT), band.height);
    assert_int_equal(picture_count(drawn, band, 0.45, TL_COLOR_LOCK_WAIT), 0);
    assert_true(picture_count(drawn, band, 0.1006, TL_COLOR_LOCK_WAIT) > 0);
    assert_true(picture_count(drawn, picture_row(drawn, "waiting"), 0.1006, COLOR(LOCK)) > 0);
}

TEST(a_trifling_lock_gets_no_lane)
{
    g_autoptr(story) told = story_tell(CONTENTION, "1000 3 wait lock other 100 1000 spin:9<main");
    g_autoptr(GPtrArray) locks = tl_lane_locks(told->results);

    assert_int_equal(locks->len, 1);
    assert_string_equal(((const struct tl_lock *)locks->pdata[0])->family->name, "ledger");
}

TEST(the_first_finding_is_marked_at_its_longest_wait_with_its_line)
{
    g_autoptr(story) told = story_tell(CONTENTION);
    g_autoptr(picture) drawn = picture_draw(told, "threads", &marked);
    g_autoptr(picture) plain = picture_draw(told, "threads", NULL);
    const struct tl_drawn_shape *frame = picture_shape(drawn, TL_PART_FINDING, TL_SHAPE_LINE, 0);
    struct tl_box lane = picture_row(drawn, "payer");

    assert_non_null(picture_text(drawn, TL_PART_FINDING, " in audit ("));
    assert_non_null(picture_text(drawn, TL_PART_FINDING, ":30): the longest wait, 400 ms"));
    assert_float_equal(frame->points[0].x, lane.x + 0.3 * lane.width, 4);
    assert_float_equal(frame->points[2].x, lane.x + 0.7 * lane.width, 4);
    assert_float_equal(frame->points[0].y, lane.y, 4);
    assert_null(picture_shape(plain, TL_PART_FINDING, TL_SHAPE_LINE, 0));
}

TEST(a_deadlock_marks_the_stuck_threads_and_no_path)
{
    g_autoptr(story) told = story_tell(
        "switches cpus=2 end=1000000000", "0 1 begin", "0 1 in 0", "0 2 begin 1", "0 3 begin 1",
        "1000000000 2 hold a 1000 1000000000 pay unfinished",
        "1000000000 3 hold b 1000 1000000000 refund unfinished",
        "1000000000 2 wait lock b 200000000 1000000000 pay:7<main 0 unfinished endless",
        "1000000000 3 wait lock a 300000000 1000000000 refund:9<main 0 unfinished endless");
    g_autoptr(picture) drawn = picture_draw(told, "threads", &marked);
    g_autoptr(GArray) stuck = tl_stuck_spots(told->results);

    assert_int_equal(stuck->len, 2);
    assert_int_equal(g_array_index(stuck, struct tl_spot, 0).thread->tid +
                         g_array_index(stuck, struct tl_spot, 1).thread->tid,
                     5);
    assert_non_null(picture_text(drawn, TL_PART_FINDING, "Deadlock in "));
    assert_null(picture_text(drawn, TL_PART_LEGEND, "critical path"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_lane_shows_who_held_it_and_how_many_waited),
        cmocka_unit_test(spinning_and_the_briefest_wait_show_as_lock_waits),
        cmocka_unit_test(a_trifling_lock_gets_no_lane),
        cmocka_unit_test(the_first_finding_is_marked_at_its_longest_wait_with_its_line),
        cmocka_unit_test(a_deadlock_marks_the_stuck_threads_and_no_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
