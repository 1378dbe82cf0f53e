#include <threadlane/analyzer/findings.h>

#include "tests/support/plot.h"
#include "tests/support/testing.h"

/* In each of ten periods of 100 ms, four threads run for 25 ms and then stand. */
static struct story *rationed(const char *settings, int throttled_periods)
{
    struct plot *plot = plot_begin(settings);

    for (int tid = 2; tid <= 5; tid++) {
        plot_spawn(plot, tid, "crunch");
        for (int period = 0; period < 10; period++) {
            plot_work(plot, tid, 12.5);
            plot_queue(plot, tid, 75, tid - 2);
            plot_work(plot, tid, 12.5);
        }
    }
    for (int end = 0; end <= 1; end++) {
        if (end)
            plot_join(plot, 1, 5);
        if (throttled_periods < 0)
            continue;
        plot_say(plot, 1, "counter " TL_QUOTA_PERIODS_COUNTER " %d %d", end * 10,
                 TL_COUNTER_CUMULATIVE);
        plot_say(plot, 1, "counter " TL_THROTTLED_PERIODS_COUNTER " %d %d", end * throttled_periods,
                 TL_COUNTER_CUMULATIVE);
    }
    return plot_tell(plot);
}

TEST(a_quota_costs_what_the_allowed_cores_would_have_saved)
{
    g_autoptr(story) told = rationed("switches cpus=4 quota=1", 10);
    const GArray *rows = tl_findings_of(told->results)->rows;
    const struct tl_finding *finding = (const void *)rows->data;

    /* Four threads on one core's worth would be oversubscription too. */
    assert_int_equal(rows->len, 1);
    assert_int_equal(finding->kind, TL_FINDING_THROTTLING);
    assert_in_range(finding->cost_ns, 740 * MS, 750 * MS);
    assert_int_equal(finding->thread_ns, 3000 * MS);
    assert_non_null(strstr(finding->message, "10 of 10 periods"));
    assert_non_null(strstr(finding->message, "75% of the time, for up to 75.0 ms"));
    assert_non_null(strstr(finding->advice, "to 4 cores"));
}

TEST(without_counters_the_quota_must_have_been_used_up)
{
    g_autoptr(story) used = rationed("switches cpus=4 quota=1", -1);
    g_autoptr(story) spared = rationed("switches cpus=4 quota=2", -1);

    assert_true(tl_has_finding(used->results, TL_FINDING_THROTTLING));
    assert_false(tl_has_finding(spared->results, TL_FINDING_THROTTLING));
}

TEST(stops_that_the_cgroup_did_not_count_are_not_its_doing)
{
    g_autoptr(story) told = rationed("switches cpus=4 quota=1", 0);

    assert_false(tl_has_finding(told->results, TL_FINDING_THROTTLING));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quota_costs_what_the_allowed_cores_would_have_saved),
        cmocka_unit_test(without_counters_the_quota_must_have_been_used_up),
        cmocka_unit_test(stops_that_the_cgroup_did_not_count_are_not_its_doing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
