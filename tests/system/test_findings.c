/* Each kind of finding on a program that shows it, and on its healthy twin. */
#include <stdio.h>

#include "tests/support/command.h"
#include "tests/support/testing.h"

struct ailment {
    const char *kind;
    const char *subject; /* a part of it */
    const char *scheduler;
};

static json_object *diagnose(const char *scheduler, const char *duration, const char *fixture,
                             const char *argument, int status)
{
    require_scheduler(scheduler);
    require_two_cores();

    const char *recording = fresh_path();
    g_autofree char *program = g_strconcat(FIXTURE("finding_"), fixture, NULL);
    g_autoptr(outcome) ended = run(THREADLANE, "record", "-o", recording, "--scheduler", scheduler,
                                   "--duration", duration, "--", program, argument);

    assert_status(ended, status);
    return report(recording);
}

/* The subject of the first finding, which must be of this kind. */
static const char *first_subject(json_object *json, const char *kind)
{
    json_object *findings = json_at(json, "/findings");

    if (json_object_array_length(findings) == 0 ||
        !g_str_equal(json_text(findings, "/0/kind"), kind))
        fail_msg("no %s leads %s; %s", kind, json_object_to_json_string(findings),
                 json_text(json, "/verdict/message"));
    return json_text(findings, "/0/subject");
}

static void assert_no_findings(json_object *json)
{
    if (json_object_array_length(json_at(json, "/findings")) > 0)
        fail_msg("%s", json_object_to_json_string(json_at(json, "/findings")));
}

static void shows(void **state)
{
    const struct ailment *ailment = *state;
    g_autoptr(json_object) sick = diagnose(ailment->scheduler, "50s", ailment->kind, "sick", 0);

    assert_contains(first_subject(sick, ailment->kind), ailment->subject);
    /* The same work on fewer threads takes as long. */
    assert_in_range(json_int(sick, "/findings/0/cost_ns"),
                    g_str_equal(ailment->kind, "oversubscription") ? 0 : 1,
                    json_int(sick, "/recording/duration_ns"));
    assert_in_range(json_int(sick, "/findings/0/cost_ns"), json_int(sick, "/findings/0/low_ns"),
                    json_int(sick, "/findings/0/high_ns"));
}

static void twin_is_silent(void **state)
{
    const struct ailment *ailment = *state;
    g_autoptr(json_object) twin = diagnose(ailment->scheduler, "50s", ailment->kind, "healthy", 0);

    assert_no_findings(twin);
}

static void assert_cycle(json_object *json)
{
    assert_contains(first_subject(json, "deadlock"), "savings_lock");
    assert_null(json_at(json, "/findings/0/cost_ns"));

    json_object *cycle = json_at(json, "/findings/0/cycle");

    assert_int_equal(json_object_array_length(cycle), 2);
    assert_string_equal(json_text(cycle, "/0/wants"), json_text(cycle, "/1/holds"));
    assert_string_equal(json_text(cycle, "/1/wants"), json_text(cycle, "/0/holds"));
    assert_string_equal(json_text(cycle, "/0/taken_at/0/function"), "transfer");
    assert_true(json_int(cycle, "/0/taken_at/0/line") < json_int(cycle, "/0/stack/0/line"));
}

TEST(a_hang_that_is_interrupted_yields_its_cycle)
{
    g_autoptr(json_object) hung = diagnose("switches", "50s", "deadlock", "interrupt", 130);
    g_autoptr(json_object) twin = diagnose("switches", "50s", "deadlock", "healthy", 0);

    assert_cycle(hung);
    assert_no_findings(twin);
}

TEST(a_hang_that_runs_out_of_time_yields_its_cycle)
{
    g_autoptr(json_object) hung = diagnose("none", "2s", "deadlock", "hang", 0);

    assert_cycle(hung);
}

TEST(the_lock_with_the_most_waiting_is_not_the_one_to_fix)
{
    g_autoptr(json_object) json = diagnose("switches", "50s", "decoy", NULL, 0);

    assert_string_equal(json_text(json, "/locks/0/name"), "chatter_lock");
    assert_string_equal(json_text(json, "/critical_path/locks/0/name"), "report_lock");
    assert_string_equal(first_subject(json, "blocking_under_lock"), "report_lock");
    assert_null(json_row(json_at(json, "/findings"), "subject", "chatter_lock"));
}

TEST(an_idle_server_has_nothing_to_fix)
{
    g_autoptr(json_object) json = diagnose("switches", "50s", "idle", NULL, 0);

    assert_no_findings(json);
    assert_int_equal(json_int(json, "/io/busy_ns"), 0);
}

#define CASE(check, scheduler, kind, subject)                                    \
    {                                                                            \
        kind " " #check " with " scheduler, check, NULL, NULL, &(struct ailment) \
        {                                                                        \
            kind, subject, scheduler                                             \
        }                                                                        \
    }
#define AILMENT(kind, subject)                                                         \
    CASE(shows, "switches", kind, subject), CASE(shows, "tracepoints", kind, subject), \
        CASE(twin_is_silent, "switches", kind, subject)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AILMENT("contention", "ledger_lock"),
        AILMENT("blocking_under_lock", "journal_lock"),
        AILMENT("convoy", "counter_lock"),
        AILMENT("serialization", "turn_changed"),
        AILMENT("imbalance", "render_tiles"),
        AILMENT("oversubscription", "2 cores"),
        AILMENT("serial_io", "pipe"),
        AILMENT("migration", "wander"),
        cmocka_unit_test(a_hang_that_is_interrupted_yields_its_cycle),
        cmocka_unit_test(a_hang_that_runs_out_of_time_yields_its_cycle),
        cmocka_unit_test(the_lock_with_the_most_waiting_is_not_the_one_to_fix),
        cmocka_unit_test(an_idle_server_has_nothing_to_fix),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
