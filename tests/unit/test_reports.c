#include "render/views/cells.h"
#include "render/views/wait_order.h"
#include "tests/support/bank.h"
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/testing.h"

#include <threadlane/analyzer/code.h>
#include <threadlane/render/report.h>
#include <threadlane/render/text.h>

static const char *write_report(const struct story *told, unsigned width,
                                struct tl_report_options options)
{
    struct tl_page page = {.out = capture_begin(), .width = width};

    assert_true(tl_report_write(&page, told->results, &options, NULL));
    return capture_end();
}

static json_object *json_report(const struct story *told, const char *const *views)
{
    return json_of(write_report(told, 100, (struct tl_report_options){TL_REPORT_JSON, views}));
}

static void assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, 0, 0))
        fail_msg("/%s/ is not in:\n%s", pattern, text);
}

TEST(the_summary_names_the_waiter_the_holder_and_what_it_did)
{
    g_autoptr(story) told = bank_story();
    const char *text = write_report(told, 100, (struct tl_report_options){0});

    assert_contains(text, "1. ledger (mutex)\n   600 ns waited in 1 of 10 acquisitions");
    assert_matches(text, "waiter +600 ns +100% +pay \\(.*:12\\)");
    assert_matches(text, "holder +500 ns +83% +audit \\(.*:40\\) +preempted 80%, running 20%");
    assert_matches(text, "hand-off +100 ns +17%");
    assert_null(strstr(text, "quiet"));
}

TEST(the_summary_says_why_to_doubt_it)
{
    g_autoptr(story) told = bank_story("700 0 loss scheduler 650 700 12", "300 9 begin 1 9",
                                       "300 9 name gzip", "400 9 end");

    told->model->run->steal_ns = 200;
    tl_run_add_missing(told->model->run, "The disk was full.");
    story_filter(told, &(struct tl_filter){.from = "100ns"});

    const char *text = write_report(told, 100, (struct tl_report_options){0});

    assert_contains(text, "Filtered: from 100 ns to 1.00 µs");
    assert_contains(text, "! The disk was full.");
    assert_contains(text, "12 events");
    assert_contains(text, "stole 200 ns (10% of");
    assert_matches(text, "1 process ran without wrappers.*gzip");
}

/* Each thread has a role of its own, and waits for a lock of its own. */
static struct story *tell_crowd(int threads)
{
    g_autoptr(GString) text = g_string_new("switches cpus=2");

    for (int tid = 1; tid <= threads; tid++)
        g_string_append_printf(
            text,
            "\n0 %1$d begin\n0 %1$d thread role%1$d\n0 %1$d in 0\n10 %1$d out\n900 %1$d in 0\n"
            "901 %1$d wait lock lock%1$d %2$d 901 "
            "a_function_with_a_name_as_long_as_some_in_C++_are_"
            "and_longer_than_that_by_a_good_deal%1$d<main\n950 %1$d wait sleep - 940 950\n999 %1$d "
            "end",
            tid, tid % 7);

    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);

    return story_tell_lines((const char *const *)lines);
}

TEST(a_crowd_fits_a_screen_and_is_whole_in_json)
{
    g_autoptr(story) told = tell_crowd(300);
    g_auto(GStrv) lines =
        g_strsplit(write_report(told, 100, (struct tl_report_options){0}), "\n", -1);
    g_autoptr(json_object) root = json_report(told, NULL);

    assert_in_range(g_strv_length(lines), 10, 46);
    for (size_t i = 0; lines[i]; i++)
        assert_in_range(tl_text_width(lines[i]), 0, 100);
    assert_contains(write_report(told, 100, (struct tl_report_options){.views = ARGV("threads")}),
                    "… and 260 more");
    assert_int_equal(json_object_array_length(json_at(root, "/threads")), 300);
    assert_int_equal(json_object_array_length(json_at(root, "/locks")), 300);
}

TEST(json_has_the_documented_keys)
{
    static const struct {
        const char *pointer, *json;
    } expected[] = {
        {"/schema", "1"},
        {"/recording/duration_ns", "1000"},
        {"/recording/cpus", "2"},
        {"/recording/scheduler", "\"switches\""},
        {"/recording/exit_status", "0"},
        {"/recording/lost_events", "0"},
        {"/recording/complete", "true"},
        {"/recording/missing", "[ ]"},
        {"/threads/0/name", "\"teller\""},
        {"/threads/0/role", "\"serve\""},
        {"/threads/0/states/running", "260"},
        {"/threads/0/states/active", "null"},
        {"/threads/0/context_switches", "1"},
        {"/threads/0/migrations", "0"},
        {"/locks/0/name", "\"ledger\""},
        {"/locks/0/acquisitions", "10"},
        {"/locks/0/contentions", "1"},
        {"/locks/0/wait_ns", "600"},
        {"/locks/0/handoff_ns", "100"},
        {"/locks/0/unattributed_ns", "0"},
        {"/locks/0/holder_states/preempted", "400"},
        {"/locks/0/instances/0/wait_ns", "600"},
        {"/locks/0/waiters/0/line", "12"},
        {"/locks/0/waiters/0/stack/1/function", "\"serve\""},
        {"/locks/0/waiters/0/stack/1/line", "null"},
        {"/locks/0/holders/0/function", "\"audit\""},
        {"/locks/0/holders/0/wait_ns", "500"},
        {"/locks/1/max_wait_ns", "null"},
        {"/waits/0/kind", "\"condition\""},
        {"/waits/0/wait_ns", "955"},
        {"/waits/0/wakers/0/function", "\"close\""},
    };
    g_autoptr(story) told = bank_story();
    g_autoptr(json_object) root = json_report(told, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const char *found = json_object_to_json_string(json_at(root, expected[i].pointer));

        if (!g_str_equal(found, expected[i].json))
            fail_msg("%s is %s, not %s", expected[i].pointer, found, expected[i].json);
    }
    assert_null(json_object_object_get(root, "events"));
    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++)
        assert_string_equal(tl_state_columns[state].key, tl_state_name(state));
}

TEST(a_view_keeps_the_recording_and_follows_the_filter)
{
    g_autoptr(story) told = bank_story();

    story_filter(told, &(struct tl_filter){.from = "200ns", .to = "900ns"});

    g_autoptr(json_object) root = json_report(told, ARGV("events", "locks"));

    assert_int_equal(json_object_object_length(root), 4);
    assert_int_equal(json_int(root, "/recording/from_ns"), 200);
    assert_null(json_at(root, "/locks/0/acquisitions"));
    /* The main thread's longer wait is a join, and so idle. */
    assert_int_equal(json_int(root, "/events/0/wait_ns"), 500);
    assert_int_equal(json_int(root, "/events/0/waker_tid"), 3);
}

TEST(every_view_prints_in_every_format)
{
    g_autoptr(story) told = bank_story();
    g_autofree const char **names = tl_view_names();

    for (size_t i = 0; names[i]; i++) {
        for (enum tl_report_format format = 0; format <= TL_REPORT_MARKDOWN; format++) {
            struct tl_page page = {.out = capture_begin(), .width = 60};
            const struct tl_report_options options = {format, ARGV(names[i])};
            bool written = tl_report_write(&page, told->results, &options, NULL);

            assert_int_equal(strlen(capture_end()) > 0, written);
        }
    }
    assert_contains(
        write_report(told, 100, (struct tl_report_options){TL_REPORT_CSV, .table = "holders"}),
        ",ledger,audit,");
}

TEST(waits_come_in_order_across_batches)
{
    g_autoptr(story) told = tell_crowd(500);
    g_autoptr(tl_wait_order) order = tl_wait_order_create(told->selection, TL_LONGEST_FIRST, 256);

    assert_int_equal(tl_wait_order_count(order), 1000);
    for (int pass = 0; pass < 2; pass++) {
        bool seen[500][2] = {0};
        int64_t last_ns = INT64_MAX;

        for (size_t i = 0; i < 1000; i++) {
            struct tl_selected_wait wait = tl_wait_order_get(order, i);

            assert_true(wait.to_ns - wait.from_ns <= last_ns);
            assert_false(seen[wait.thread->index][wait.index]);
            seen[wait.thread->index][wait.index] = true;
            last_ns = wait.to_ns - wait.from_ns;
        }
    }
}

TEST(stripped_code_has_an_offset_a_build_id_and_a_named_caller)
{
    const struct tl_frame stripped = {"libz.so+0x4f0", NULL, 0, "libz.so", "ab12", 0x51c};
    const struct tl_frame named = {"deflate", .module = "libz.so", .named = true};
    const struct tl_stack stack = {.depth = 3,
                                   .caller = &stripped,
                                   .frames =
                                       (const struct tl_frame *[]){&stripped, &stripped, &named}};
    g_autofree char *caller = tl_caller_describe(&stack);
    g_autofree char *frame = tl_frame_describe_fully(&stripped);

    assert_string_equal(caller, "libz.so+0x4f0 < deflate");
    assert_string_equal(frame, "libz.so+0x4f0 (at +0x51c)");

    g_autoptr(tl_table) table =
        tl_table_create((const struct tl_column[]){{"stack", "", TL_STACK}, {0}});
    struct tl_page page = {.out = capture_begin(), .width = 100};

    TL_TABLE_ADD(table, tl_frames(&stack));
    tl_page_list(&page, table, 1);
    tl_page_footnotes(&page);
    assert_contains(capture_end(), "deflate (libz.so)\n\nThe build id of libz.so is ab12.\n");
}

TEST(the_summary_offers_only_views_that_hold_something)
{
    g_autoptr(story) plain = bank_story();
    g_autoptr(story) rich = bank_story("5 0 counter rss 7", "20 2 span mark load 10 20");
    const char *text = strstr(write_report(plain, 200, (struct tl_report_options){0}), "More:");

    assert_contains(text, "threads, locks, waits, critical-path");
    assert_false(g_regex_match_simple("profile|lines|counters|marks|queries", text, 0, 0));
    assert_matches(write_report(rich, 200, (struct tl_report_options){0}),
                   "counters, spans, marks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_names_the_waiter_the_holder_and_what_it_did),
        cmocka_unit_test(the_summary_says_why_to_doubt_it),
        cmocka_unit_test(a_crowd_fits_a_screen_and_is_whole_in_json),
        cmocka_unit_test(json_has_the_documented_keys),
        cmocka_unit_test(a_view_keeps_the_recording_and_follows_the_filter),
        cmocka_unit_test(every_view_prints_in_every_format),
        cmocka_unit_test(waits_come_in_order_across_batches),
        cmocka_unit_test(stripped_code_has_an_offset_a_build_id_and_a_named_caller),
        cmocka_unit_test(the_summary_offers_only_views_that_hold_something),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
