/* Counters: their totals under filters, and their tracks. */
#include <threadlane/analyzer/counters.h>

#include "tests/support/command.h"
#include "tests/support/picture.h"
#include "tests/support/testing.h"

#include <math.h>

/* Flags, as a story gives them. */
#define PER_THREAD " 1"
#define PROCESS_BYTES " 10"
#define PER_PROCESS " 9"

/* The main thread of process 1 ends before its worker, and process 3 lives from 200 to 600. */
static struct story *two_processes(void)
{
    return story_tell("switches cpus=2 end=1000", "0 1 begin", "0 1 name boss", "0 2 begin 1",
                      "0 2 name worker", "200 3 begin 1 3", "200 3 name child", "600 3 end",
                      "800 1 end", "1000 2 end", "0 1 counter rss 100" PROCESS_BYTES,
                      "500 1 counter rss 300" PROCESS_BYTES, "200 3 counter rss 250" PROCESS_BYTES,
                      "400 1 counter faults 40" PER_PROCESS,
                      "1000 1 counter faults 100" PER_PROCESS, "650 3 counter faults 8" PER_PROCESS,
                      "0 0 counter cycles 0" PER_THREAD, "1000 0 counter cycles 5" PER_THREAD,
                      "800 1 counter cycles 80" PER_THREAD, "1000 2 counter cycles 1000" PER_THREAD,
                      "0 0 counter machine.busy_ns 0", "1000 0 counter machine.busy_ns 900",
                      "500 2 counter heap-bytes 64");
}

static const struct tl_counter_sum *sum_named(const struct story *told, const char *name)
{
    const GArray *sums = tl_counters_of(told->results);
    guint i = 0;

    while (i + 1 < sums->len &&
           !g_str_equal(g_array_index(sums, struct tl_counter_sum, i).name, name))
        i++;
    assert_string_equal(g_array_index(sums, struct tl_counter_sum, i).name, name);
    return &g_array_index(sums, struct tl_counter_sum, i);
}

TEST(levels_add_up_while_their_processes_live)
{
    g_autoptr(story) told = two_processes();
    const struct tl_counter_sum *rss = sum_named(told, "rss");

    assert_int_equal(rss->figures.peak, 550);
    assert_int_equal(llround(rss->figures.mean), (100 * 500 + 300 * 500 + 250 * 400) / 1000);
    assert_int_equal(rss->figures.total, TL_UNMEASURED);
    assert_int_equal(rss->parts->len, 2);

    story_filter(told, &(struct tl_filter){.from = "600ns"});
    assert_int_equal(sum_named(told, "rss")->figures.peak, 300);
    story_filter(told, &(struct tl_filter){.to = "500ns", .threads = ARGV("worker")});
    assert_int_equal(sum_named(told, "rss")->figures.peak, 100);
}

TEST(counts_of_adjoining_ranges_add_up)
{
    g_autoptr(story) told = two_processes();

    assert_int_equal(sum_named(told, "faults")->figures.total, 108);
    assert_int_equal(sum_named(told, "faults")->figures.peak, TL_UNMEASURED);
    story_filter(told, &(struct tl_filter){.to = "300ns"});
    assert_int_equal(sum_named(told, "faults")->figures.total, 30 + 2);
    story_filter(told, &(struct tl_filter){.from = "300ns"});
    assert_int_equal(sum_named(told, "faults")->figures.total, 70 + 6);
    story_filter(told, &(struct tl_filter){.processes = ARGV("3")});
    assert_int_equal(sum_named(told, "faults")->figures.total, 8);
}

TEST(the_rest_of_no_thread_counts_only_with_all_threads)
{
    g_autoptr(story) told = two_processes();

    assert_int_equal(sum_named(told, "cycles")->figures.total, 1085);
    story_filter(told, &(struct tl_filter){.threads = ARGV("boss")});
    assert_int_equal(sum_named(told, "cycles")->figures.total, 80);
    assert_int_equal(sum_named(told, "machine.busy_ns")->figures.total, 900);
    story_filter(told, &(struct tl_filter){.threads = ARGV("child")});
    assert_int_equal(sum_named(told, "cycles")->figures.total, TL_UNMEASURED);
}

TEST(each_counter_has_a_track_though_nothing_lists_its_name)
{
    g_autoptr(story) told = two_processes();
    g_autoptr(picture) drawn = picture_draw(told, "threads", NULL);
    struct tl_box rss = picture_row(drawn, "rss");
    int low = picture_count(drawn, rss, 0.1, TL_COLOR_MUTED);
    int top = picture_count(drawn, rss, 0.55, TL_COLOR_MUTED);

    assert_in_range(low * 550, top * 100 - 550, top * 100 + 550);
    assert_true(top > 20);
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "550 B"));
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "heap-bytes"));
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "64 B"));
    assert_null(picture_text(drawn, TL_PART_LABELS, "machine.busy_ns"));
}

TEST(a_level_has_no_track_in_a_pause)
{
    g_autoptr(story) told =
        story_tell("switches cpus=2", "0 1 begin", "0 1 counter rss 100" PROCESS_BYTES,
                   "250 1 pause process", "400 1 counter rss 900" PROCESS_BYTES,
                   "600 1 counter rss 300" PROCESS_BYTES, "750 1 resume process", "1000 1 end");
    const struct tl_counter_sum *rss = sum_named(told, "rss");
    g_autofree struct tl_series *series = tl_counter_series(rss, told->selection);
    static const int quarters[] = {100, 0, 0, 300};

    for (uint32_t i = 0; i < G_N_ELEMENTS(quarters); i++)
        assert_int_equal(llround(tl_series_part(series, i, 4)), quarters[i]);
    assert_int_equal(llround(rss->figures.mean), 200);
    assert_int_equal(rss->figures.peak, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_add_up_while_their_processes_live),
        cmocka_unit_test(counts_of_adjoining_ranges_add_up),
        cmocka_unit_test(the_rest_of_no_thread_counts_only_with_all_threads),
        cmocka_unit_test(each_counter_has_a_track_though_nothing_lists_its_name),
        cmocka_unit_test(a_level_has_no_track_in_a_pause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
