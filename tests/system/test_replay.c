/* Sampled holds and predictions, against what the programs themselves did. */
#include "tests/support/command.h"
#include "tests/support/testing.h"

static double json_real(json_object *root, const char *pointer)
{
    return json_object_get_double(json_at(root, pointer));
}

TEST(uncontended_holds_add_up_to_what_the_program_measured)
{
    require_scheduler("switches");
    for (const char *const *length = ARGV("30", "400"); *length; length++) {
        const char *recording = fresh_path();
        g_autoptr(outcome) ended =
            run(THREADLANE, "record", "-o", recording, "--", FIXTURE("lone_holder"), *length);

        assert_status(ended, 0);

        g_autoptr(json_object) own = json_of(ended->out);
        g_autoptr(json_object) json = report(recording);
        double ceiling = json_real(own, "/core_ns") / json_real(own, "/held_ns");

        assert_int_equal(json_int(json, "/locks/0/contentions"), 0);
        assert_true(json_real(json, "/locks/0/held_ns") > 0.8 * json_real(own, "/held_ns"));
        /* A host that steals the core in a sampled hold makes it count for many. */
        assert_float_equal(json_real(json, "/locks/0/ceiling"), ceiling, 0.35 * ceiling);
    }
}

static json_object *predict_sleepers(const char *scheduler, const char *version)
{
    const char *recording = fresh_path();
    g_autoptr(outcome) recorded =
        run(THREADLANE, "record", "-o", recording, "--scheduler", scheduler, "--",
            FIXTURE("finding_blocking_under_lock"), version);

    assert_status(recorded, 0);

    g_autoptr(outcome) predicted =
        run(THREADLANE, "predict", recording, "--without-lock", "journal_lock", "--format", "json");

    assert_status(predicted, 0);
    return json_of(predicted->out);
}

/* The program mostly sleeps, so other load on the machine changes little. */
static void predicts_the_gain_of_the_fix(void **state)
{
    require_scheduler(*state);

    g_autoptr(json_object) sick = predict_sleepers(*state, "sick");
    g_autoptr(json_object) fixed = predict_sleepers(*state, "healthy");
    double sick_ns = json_real(sick, "/recorded_ns") - json_real(sick, "/tracer_ns");
    double fixed_ns = json_real(fixed, "/recorded_ns") - json_real(fixed, "/tracer_ns");

    assert_float_equal(json_real(sick, "/baseline_ns"), sick_ns, 0.1 * sick_ns);
    assert_float_equal(json_real(sick, "/gain"), 1 - fixed_ns / sick_ns, 0.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uncontended_holds_add_up_to_what_the_program_measured),
        cmocka_unit_test_prestate(predicts_the_gain_of_the_fix, "tracepoints"),
        cmocka_unit_test_prestate(predicts_the_gain_of_the_fix, "switches"),
        cmocka_unit_test_prestate(predicts_the_gain_of_the_fix, "none"),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
