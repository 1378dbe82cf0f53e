#include "tests/support/bank.h"
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/testing.h"

#include <math.h>
#include <threadlane/render/export.h>

static const char *folded(const struct story *told, const char *name)
{
    const struct tl_stack_kind *kind = tl_stack_kinds;

    while (!g_str_equal(kind->name, name))
        kind++;
    tl_export_folded(capture_begin(), told->results, kind);
    return capture_end();
}

TEST(folded_waiters_and_holders_have_the_same_total)
{
    g_autoptr(story) told = bank_story();

    assert_string_equal(folded(told, "waiters"), "ledger;serve;pay 600\n");
    assert_string_equal(folded(told, "holders"), "ledger;[hand-off] 100\n"
                                                 "ledger;check;audit;[preempted] 400\n"
                                                 "ledger;check;audit;[running] 100\n");
    assert_string_equal(folded(told, "waits"), "main;main;finish;[done] 955\n"
                                               "serve;serve;pay;[ledger] 600\n");
}

TEST(folded_lines_merge_and_names_cannot_split_them)
{
    g_autoptr(story) told = bank_story("730 2 wait lock a;b 720 730 f\033:1<serve",
                                       "760 2 wait lock a;b 740 760 f\033:2<serve");

    assert_string_equal(folded(told, "waiters"), "a:b;serve;f\\x1b 30\nledger;serve;pay 600\n");
}

static json_object *trace_events(const struct story *told)
{
    tl_export_perfetto(capture_begin(), told->results);

    g_autoptr(json_object) root = json_of(capture_end());

    return json_object_get(json_at(root, "/traceEvents"));
}

static int64_t time_ns(json_object *event)
{
    return llround(json_object_get_double(json_at(event, "/ts")) * 1000);
}

/* Checks that a thread's slices nest and that its states leave no gap, and sums those. */
static int64_t check_slices(json_object *events, int32_t tid)
{
    json_object *open[2] = {0};
    size_t depth = 0;
    int64_t last_ns = -1, total_ns = 0;

    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        char phase = json_text(event, "/ph")[0];

        if (json_int(event, "/tid") != tid || !strchr("BE", phase))
            continue;
        if (phase == 'B') {
            assert_true(last_ns < 0 || time_ns(event) == last_ns);
            assert_in_range(depth, 0, 1);
            open[depth++] = event;
        } else {
            assert_in_range(depth--, 1, 2);
            assert_string_equal(json_text(event, "/name"), json_text(open[depth], "/name"));
            if (g_str_equal(json_text(event, "/cat"), "state"))
                total_ns += time_ns(event) - time_ns(open[depth]);
        }
        last_ns = time_ns(event);
    }
    assert_int_equal(depth, 0);
    return total_ns;
}

TEST(slices_nest_and_cover_each_life)
{
    g_autoptr(story) told = bank_story();
    g_autoptr(json_object) whole = trace_events(told);

    assert_int_equal(check_slices(whole, 1), 1000);
    assert_int_equal(check_slices(whole, 2), 890);
    assert_int_equal(check_slices(whole, 3), 780);
    assert_int_equal(time_ns(json_row(whole, "name", "lock: ledger")), 100);

    story_filter(told,
                 &(struct tl_filter){.from = "200ns", .to = "650ns", .threads = ARGV("teller")});

    g_autoptr(json_object) part = trace_events(told);

    assert_int_equal(check_slices(part, 2), 450);
    assert_string_equal(json_text(json_row(part, "name", "thread_name"), "/args/name"), "teller");
    assert_null(json_row(part, "tid", "3"));
    assert_null(json_row(part, "ph", "s"));
}

TEST(wake_ups_are_flows_and_overlaps_are_async)
{
    g_autoptr(story) told =
        bank_story("790 3 transfer read data 700 790 4096", "500 0 counter rss 7");

    story_filter(told, &(struct tl_filter){.threads = ARGV("teller", "auditor")});

    g_autoptr(json_object) events = trace_events(told);
    json_object *start = json_row(events, "ph", "s"), *finish = json_row(events, "ph", "f");

    assert_int_equal(json_int(start, "/tid"), 3);
    assert_int_equal(time_ns(start), 600);
    assert_int_equal(json_int(finish, "/tid"), 2);
    assert_in_range(time_ns(finish), 691, 699);
    assert_int_equal(json_int(start, "/id"), json_int(finish, "/id"));
    assert_string_equal(json_text(finish, "/bp"), "e");
    assert_int_equal(json_int(json_row(events, "cat", "io"), "/args/bytes"), 4096);
    assert_string_equal(json_text(json_row(events, "name", "held: ledger"), "/ph"), "b");
    assert_int_equal(json_int(json_row(events, "name", "rss"), "/args/value"), 7);
    assert_non_null(json_row(events, "name", "cores in use"));
}

TEST(a_reused_tid_gets_a_track_of_its_own)
{
    g_autoptr(story) told = bank_story("920 3 begin 1", "920 3 in 1", "950 3 end");
    g_autoptr(json_object) events = trace_events(told);

    assert_int_equal(check_slices(events, 3), 780);
    assert_int_equal(check_slices(events, (1 << 22) + 3), 30);
}

TEST(samples_are_instants_and_the_recorders_own_counter_stays_out)
{
    g_autoptr(story) told =
        story_tell("switches cpus=2 period=10", "0 1 begin", "0 1 in 0", "20 1 sample early<main",
                   "60 1 sample hash<main", "0 0 counter machine.busy_ns 0",
                   "100 0 counter machine.busy_ns 90", "100 1 end");

    story_filter(told, &(struct tl_filter){.from = "50ns"});

    g_autoptr(json_object) events = trace_events(told);
    json_object *sample = json_row(events, "cat", "sample");

    assert_string_equal(json_text(sample, "/name"), "hash");
    assert_int_equal(time_ns(sample), 60);
    assert_null(strstr(json_object_to_json_string(events), "busy_ns"));
}

/* "TIME=VALUE " for each reading of a counter's track. */
static char *readings_of(json_object *events, const char *name)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);

        if (g_str_equal(json_text(event, "/name"), name))
            g_string_append_printf(text, "%" G_GINT64_FORMAT "=%g ", time_ns(event),
                                   json_object_get_double(json_at(event, "/args/value")));
    }
    return g_string_free(text, false);
}

TEST(a_counter_falls_to_zero_when_its_owner_ends)
{
    g_autofree char *heap = g_strdup_printf("200 2 counter heap 4096 %d", TL_COUNTER_BYTES);
    g_autofree char *faults = g_strdup_printf("500 2 counter faults 4 %d", TL_COUNTER_CUMULATIVE);
    g_autoptr(story) told = story_tell("switches cpus=2", "0 1 begin", "0 1 in 0", "1000 1 end",
                                       "100 2 begin 1", "100 2 in 1", "500 2 end", heap, faults);
    g_autoptr(json_object) events = trace_events(told);
    g_autofree char *level = readings_of(events, "heap (bytes)");
    g_autofree char *rate = readings_of(events, "faults (count per second)");

    assert_string_equal(level, "200=4096 500=0 ");
    assert_string_equal(rate, "100=1e+07 500=0 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folded_waiters_and_holders_have_the_same_total),
        cmocka_unit_test(folded_lines_merge_and_names_cannot_split_them),
        cmocka_unit_test(slices_nest_and_cover_each_life),
        cmocka_unit_test(wake_ups_are_flows_and_overlaps_are_async),
        cmocka_unit_test(a_reused_tid_gets_a_track_of_its_own),
        cmocka_unit_test(samples_are_instants_and_the_recorders_own_counter_stays_out),
        cmocka_unit_test(a_counter_falls_to_zero_when_its_owner_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
