/* Times of day, as reports print them and filters take them. */
#include <threadlane/analyzer/time_of_day.h>

#include "tests/support/command.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#define SECOND_NS INT64_C(1000000000)

/* Ten seconds across midnight, two hours east of UTC. */
static struct story *tell_midnight(void)
{
    struct story *told = story_tell("switches end=10000000000", "0 1 begin", "0 1 in 0");

    tl_run_parse_start(told->model->run, "2025-06-03T23:59:55.250000+02:00");
    return told;
}

static void assert_refused(const struct story *told, struct tl_filter filter, const char *reason)
{
    g_autoptr(GError) error = NULL;

    assert_null(tl_selection_create(told->model, &filter, &error));
    assert_contains(error->message, reason);
}

TEST(instants_are_told_in_the_zone_of_the_recording)
{
    g_autoptr(story) s = tell_midnight();
    g_autofree char *start = tl_run_format_start(s->model->run);
    g_autofree char *dates = tl_run_describe_dates(s->model->run, 0, 10 * SECOND_NS);

    assert_string_equal(start, "2025-06-03T23:59:55.250000+02:00");
    assert_string_equal(tl_run_time_of_day(s->model->run, 5 * SECOND_NS).text, "00:00:00.250");
    assert_string_equal(dates, "2025-06-03 23:59:55.250 to 2025-06-04 00:00:05.250 +02:00");
}

TEST(a_filter_takes_the_spellings_of_logs)
{
    static const char *const midnights[] = {
        "00:00",    "0:00:00",       "00:00:00,000",        "22:00:00Z",
        "17:00-05", "03:30:00+0530", "2025-06-04 00:00:00", "2025-06-03T22:00:00.000000000Z"};
    g_autoptr(story) s = tell_midnight();

    for (size_t i = 0; i < G_N_ELEMENTS(midnights); i++) {
        story_filter(s, &(struct tl_filter){.from = "23:59:56.5", .to = midnights[i]});
        assert_int_equal(s->selection->from_ns, 1250000000);
        assert_int_equal(s->selection->to_ns, 4750000000);
    }
    story_filter(s, &(struct tl_filter){.from = "23:59", .to = "00:01"});
    assert_int_equal(s->selection->from_ns, 0);
    assert_int_equal(s->selection->to_ns, 10 * SECOND_NS);
}

TEST(a_time_that_cannot_be_placed_is_refused_with_the_reason)
{
    g_autoptr(story) s = tell_midnight();
    g_autoptr(story) undated = story_tell("switches end=10", "0 1 begin");

    assert_refused(s, (struct tl_filter){.from = "00:05"},
                   "after the recording, which is of 2025-06-03 23:59:55.250 to");
    assert_refused(s, (struct tl_filter){.to = "23:00"}, "before the recording");
    assert_refused(s, (struct tl_filter){.from = "9999-01-01T00:00"}, "after the recording");
    assert_refused(s, (struct tl_filter){.from = "00:00:02", .to = "23:59:58"}, "is not after");
    assert_refused(s, (struct tl_filter){.from = "25:00"}, "is not a time of day");
    assert_refused(s, (struct tl_filter){.from = "1:2\xff"}, "is not a time of day");
    assert_refused(undated, (struct tl_filter){.from = "12:00"}, "does not tell the time of day");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instants_are_told_in_the_zone_of_the_recording),
        cmocka_unit_test(a_filter_takes_the_spellings_of_logs),
        cmocka_unit_test(a_time_that_cannot_be_placed_is_refused_with_the_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
