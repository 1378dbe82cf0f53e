#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/picture.h"
#include "tests/support/plot.h"
#include "tests/support/testing.h"
#include "tracer/preload/io/protocols.h"

#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/requests.h>
#include <threadlane/render/diff.h>
#include <threadlane/render/report.h>

/* Times below are in milliseconds where they end in "ms". The run lasts 2 s. */
#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define US 1000

struct load {
    int count;      /* thread 2 answers that many in the first second */
    int latency_ns; /* of each */
    bool polls;     /* between them, where it otherwise reads */
};

static const struct load quick = {200, 100 * US, false}, quick_loop = {200, 100 * US, true};

static struct story *tell(struct load load, const char *const *more)
{
    g_autoptr(GString) text = g_string_new("switches cpus=4 period=10000000 end=2000ms");

    for (int tid = 1; tid <= 4; tid++)
        g_string_append_printf(text, "\n0 %d begin\n0 %d thread serve\n0 %d in %d", tid, tid, tid,
                               tid - 1);
    for (int i = 0; i < load.count; i++) {
        int period_ns = 1000 * (int)MS / load.count, from_ns = i * period_ns;
        int end_ns = from_ns + period_ns, begin_ns = end_ns - load.latency_ns;

        g_string_append_printf(text, "\n%d 2 out\n%d 2 in 1\n%d 2 wait %s %d %d serve", from_ns + 2,
                               begin_ns - 1, begin_ns, load.polls ? "poll -" : "read peer",
                               from_ns + 1, begin_ns);
        g_string_append_printf(text, "\n%d 2 trip :80 %d %d", end_ns, begin_ns, end_ns);
    }
    g_string_append(text, "\n0 2 object peer socket");
    for (; more && *more; more++)
        g_string_append_printf(text, "\n%s", *more);

    g_autoptr(GRegex) unit = g_regex_new("(?<=[0-9])ms", 0, 0, NULL);
    g_autofree char *whole = g_regex_replace_literal(unit, text->str, -1, 0, "000000", 0, NULL);
    g_auto(GStrv) lines = g_strsplit(whole, "\n", -1);

    return story_tell_lines((const char *const *)lines);
}

static json_object *json_report(const struct story *told, const char *view)
{
    struct tl_page page = {.out = capture_begin(), .width = 100};
    struct tl_report_options options = {.format = TL_REPORT_JSON, .views = ARGV(view)};

    assert_true(tl_report_write(&page, told->results, &options, NULL));
    return json_of(capture_end());
}

static const struct tl_service *first_service(const struct story *told)
{
    assert_true(tl_services_of(told->results)->len > 0);
    return tl_services_of(told->results)->pdata[0];
}

static const struct tl_finding *stall_in(const struct story *told)
{
    const GArray *rows = tl_findings_of(told->results)->rows;

    for (guint i = 0; i < rows->len; i++) {
        if (g_array_index(rows, struct tl_finding, i).kind == TL_FINDING_STALL)
            return &g_array_index(rows, struct tl_finding, i);
    }
    return NULL;
}

static void assert_stall(struct load load, const char *const *lines, const char *words)
{
    g_autoptr(story) told = tell(load, lines);

    assert_non_null(stall_in(told));
    assert_contains(stall_in(told)->message, words);
}

static void assert_no_stall(struct load load, const char *const *lines)
{
    g_autoptr(story) told = tell(load, lines);

    if (stall_in(told))
        fail_msg("%s", stall_in(told)->message);
}

/* A request of thread 2 waits 200 ms for a lock that thread 3 holds. */
#define SLOW_REQUEST "1400ms 2 trip :80 1200ms 1400ms"
#define BEHIND_A_LOCK                                         \
    SLOW_REQUEST, "1201ms 2 out", "1400ms 2 in 1",            \
        "1400ms 2 wait lock table 1200ms 1400ms get:5<serve", \
        "1400ms 3 hold table 1200ms 1400ms put:9<serve"
#define REHASHING                                                                         \
    "1250ms 3 sample mix<rehash:38<put<serve", "1300ms 3 sample mix<rehash:38<put<serve", \
        "1350ms 3 sample mix<rehash:38<put<serve", "100ms 3 sample mix<put<serve",        \
        "200ms 3 sample mix<put<serve", "300ms 3 sample mix<put<serve"

TEST(percentiles_are_within_one_percent_and_inside_their_intervals)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (int i = 1; i <= 1000; i++)
        g_ptr_array_add(lines, g_strdup_printf("%dms 3 trip :80 %d %dms", i, i * 999000, i));
    g_ptr_array_add(lines, NULL);

    g_autoptr(story) told = tell((struct load){0}, (const char *const *)lines->pdata);
    const struct tl_service *service = first_service(told);

    assert_int_equal(service->count, 1000);
    assert_in_range(service->p50.ns, 500 * US, 505 * US);
    assert_in_range(service->p90.ns, 900 * US, 909 * US);
    assert_in_range(service->p99.ns, 990 * US, 999 * US);
    assert_int_equal(service->max_ns, 1000 * US);
    /* 2.58 standard deviations of a binomial count of 1,000 are 41. */
    assert_in_range(service->p50.low_ns, 458 * US, 463 * US);
    assert_in_range(service->p50.high_ns, 541 * US, 547 * US);
}

TEST(a_request_counts_where_it_ends_and_is_never_clipped)
{
    g_autoptr(story) told = tell(quick, LINES(BEHIND_A_LOCK));

    story_filter(told, &(struct tl_filter){.from = "500ms", .to = "1300ms"});
    assert_int_equal(first_service(told)->count, 100);
    assert_int_equal(first_service(told)->max_ns, 200 * MS);
    story_filter(told, &(struct tl_filter){.from = "1300ms"});
    assert_int_equal(first_service(told)->count, 1);
    assert_int_equal(first_service(told)->p50.ns, 200 * MS);
    /* The whole run tells what is usual. */
    assert_int_equal(stall_in(told)->start_ns, 1200 * MS);
}

TEST(one_that_was_written_twice_counts_once_and_a_part_does_not_count)
{
    g_autoptr(story) told = tell(
        (struct load){0}, LINES("1 3 trip :80 -9ms -1ms", "5ms 3 trip :80 -2ms 5ms",
                                "20ms 3 trip :80 10ms 20ms 1", "30ms 3 trip :80 10ms 30ms",
                                "40ms 3 trip :80 10ms 30ms", "2000ms 3 trip :80 1900ms 2000ms 1"));
    g_autoptr(json_object) json = json_report(told, "requests");

    assert_int_equal(json_int(json, "/requests/0/count"), 1);
    assert_int_equal(json_int(json, "/requests/0/p99_ns"), 20 * MS);
    assert_int_equal(json_object_array_length(json_at(json, "/requests/0/slowest")), 3);
    assert_contains(json_text(json, "/requests/0/slowest/0/cause"), "Only a part");
}

TEST(spans_are_requests_but_not_inside_one_of_their_name)
{
    g_autoptr(story) told =
        tell((struct load){0},
             LINES("1ms 3 span mark job 1ms 9ms", "2ms 3 span mark job 2ms 3ms",
                   "9ms 4 span mark job 10ms 12ms", "20ms 4 span mark note 20ms 20ms"));

    assert_int_equal(tl_services_of(told->results)->len, 1);
    assert_int_equal(first_service(told)->count, 2);
    assert_int_equal(first_service(told)->max_ns, 8 * MS);
}

TEST(lost_events_withhold_the_count_and_unpaired_writes_all_figures)
{
    g_autoptr(story) lossy = tell(quick, LINES("600ms 0 loss wrappers 500ms 600ms 40"));
    g_autoptr(story) pushed =
        tell(quick, LINES("1900ms 3 trip :80 1ms 1900ms 16", "1990ms 3 trip :80 2ms 1990ms 16"));

    assert_int_equal(first_service(lossy)->count, TL_UNMEASURED);
    assert_int_equal(first_service(lossy)->p50.ns, 100 * US);
    story_filter(lossy, &(struct tl_filter){.to = "400ms"});
    assert_int_equal(first_service(lossy)->count, 80);
    assert_int_equal(first_service(pushed)->p50.ns, TL_UNMEASURED);
    assert_int_equal(first_service(pushed)->max_ns, 100 * US);
    assert_null(stall_in(pushed));
}

TEST(a_stall_names_the_code_that_is_unusual_and_who_suffered)
{
    g_autoptr(story) told = tell(quick, LINES(BEHIND_A_LOCK, REHASHING));
    g_autoptr(json_object) findings = json_report(told, "findings");
    g_autoptr(json_object) requests = json_report(told, "requests");
    json_object *stall = json_row(json_at(findings, "/findings"), "kind", "stall");

    assert_string_equal(json_text(stall, "/subject"), "table");
    assert_string_equal(json_text(stall, "/function"), "rehash");
    assert_int_equal(json_int(stall, "/line"), 38);
    assert_int_equal(json_int(stall, "/end_ns"), 1400 * MS);
    assert_int_equal(json_int(stall, "/stalled/0/tid"), 2);
    assert_string_equal(json_text(stall, "/stack/0/function"), "mix");
    assert_null(json_at(stall, "/cost_ns"));
    assert_contains(
        json_text(requests, "/requests/0/message"),
        "waiting for table, held in rehash (program.c:38). Typical ones spent 100% running");
    assert_int_equal(json_int(requests, "/requests/0/slowest/0/states/lock"), 199 * MS);
}

TEST(the_chain_leads_to_fsync_a_page_fault_or_a_thread_without_a_core)
{
    assert_stall(quick,
                 LINES(BEHIND_A_LOCK, "1202ms 3 out", "1398ms 3 in 2",
                       "1398ms 3 wait lock log 1201ms 1398ms append<put<serve",
                       "1397ms 4 hold log 1201ms 1397ms flush<serve", "1190ms 4 out",
                       "1396ms 4 in 3", "1396ms 4 wait sync journal 1189ms 1396ms flush:70<serve"),
                 "thread 4 (serve) was in fsync of journal, called from flush (program.c:70)");
    assert_stall(
        quick,
        LINES(BEHIND_A_LOCK, "1202ms 3 out", "1203ms 3 reason memory page_fault", "1398ms 3 in 2"),
        "was held up by page faults, while it held table, taken in put");
    assert_stall(quick, LINES(BEHIND_A_LOCK, "1202ms 3 preempt", "1398ms 3 in 2"),
                 "was runnable but off its core, while it held table");
}

/* Thread 2 blocks for 20 us in each of its page faults, which come at that period. */
static void assert_faulting_stall(int period_ns, const char *words)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (int at_ns = 1200 * MS; at_ns < 1260 * MS; at_ns += period_ns)
        g_ptr_array_add(lines, g_strdup_printf("%d 2 out\n%d 2 reason memory page_fault\n%d 2 in 1",
                                               at_ns, at_ns + 1, at_ns + 20 * US));
    g_ptr_array_add(lines, g_strdup("1260ms 2 trip :80 1200ms 1260ms"));
    g_ptr_array_add(lines, NULL);
    assert_stall(quick, (const char *const *)lines->pdata, words);
}

TEST(the_time_on_a_core_between_quick_page_faults_is_theirs)
{
    assert_faulting_stall(60 * US, "was held up by page faults");
    assert_faulting_stall(600 * US,
                          "was computing. No samples show its code. They leave out the kernel");
}

TEST(a_lock_wait_is_a_stall_without_requests_if_the_lock_is_usually_quick)
{
#define WAITING                                                                            \
    "1201ms 4 out", "1400ms 4 in 3", "1400ms 4 wait lock table 1200ms 1400ms get:5<serve", \
        "1400ms 3 hold table 1200ms 1400ms put:9<serve"
    assert_stall((struct load){0}, LINES(WAITING, "1900ms 4 tally lock table 5000 get:5<serve"),
                 "1 thread waited 200 ms for a lock that it takes often");
    assert_no_stall((struct load){0}, LINES(WAITING, "1900ms 4 tally lock table 2 get:5<serve"));
}

TEST(an_event_loop_stalls_between_requests_but_not_in_its_shutdown)
{
    assert_stall(quick_loop,
                 LINES("1301ms 2 out", "1999ms 2 in 1", "1999ms 2 wait poll - 1300ms 1999ms serve"),
                 "an event loop stood still for 300 ms");
    assert_no_stall(quick_loop, LINES("1300ms 2 end"));
    assert_no_stall(quick_loop, LINES("1301ms 2 out", "1999ms 2 in 1",
                                      "1999ms 2 wait poll - 1300ms 1999ms serve",
                                      "1300ms 0 loss wrappers 1000ms 1300ms 900"));
}

/* Input wakes a loop every 5 ms, but for a sleep of 300 ms in the middle. No request is seen. */
static struct story *sleep_in_a_loop(const char *settings)
{
    struct plot *plot = plot_begin(settings);

    for (int turn = 0; turn < 200; turn++) {
        plot_wait(plot, 1, 5, "poll -", "loop");
        plot_work(plot, 1, 0.1);
        plot_wait(plot, 1, turn == 100 ? 300 : 0, "sleep -", "command<loop");
    }
    return plot_tell(plot);
}

TEST(a_loop_that_sleeps_is_stalled_only_if_it_may_be_a_servers)
{
    g_autoptr(story) bare = sleep_in_a_loop("switches cpus=2 bare");
    g_autoptr(story) wrapped = sleep_in_a_loop("switches cpus=2");

    assert_non_null(stall_in(bare));
    assert_contains(stall_in(bare)->message, "asleep in command");
    assert_null(strstr(stall_in(bare)->message, "usually takes"));
    assert_null(stall_in(wrapped));
}

TEST(what_is_slow_by_design_or_by_the_client_is_no_stall)
{
    assert_no_stall((struct load){20, 45 * MS, false}, LINES(SLOW_REQUEST));
    assert_no_stall(quick_loop, LINES(SLOW_REQUEST, "1201ms 2 out", "1399ms 2 in 1",
                                      "1399ms 2 wait poll - 1000000001 1399ms serve"));
    assert_no_stall(quick, LINES(SLOW_REQUEST, "1201ms 2 out", "1399ms 2 in 1",
                                 "1399ms 2 wait write peer 1200ms 1399ms serve"));
    /* A long poll, which a timer's thread ends. */
    assert_no_stall(quick, LINES(SLOW_REQUEST, "1201ms 2 out", "1399ms 2 in 1",
                                 "1399ms 2 wait condition news 1200ms 1399ms serve", "1100ms 3 out",
                                 "1397ms 3 in 2", "1397ms 3 wait sleep - 1099ms 1397ms tick",
                                 "1398ms 3 wake news tick"));
}

TEST(idle_waits_come_last_among_the_events)
{
    g_autoptr(story) told = tell(quick, LINES("1400ms 2 trip :80 1200ms 1400ms",
                                              "1300ms 2 wait condition pool 1200ms 1300ms get",
                                              "1900ms 1 wait peer - 0 1900ms main",
                                              "1900ms 4 wait condition jobs 0 1900ms rest",
                                              "9ms 3 wait lock table 1ms 2ms put"));
    g_autoptr(json_object) json = json_report(told, "events");

    assert_string_equal(json_text(json, "/events/0/object"), "pool");
    assert_string_equal(json_text(json, "/events/1/object"), "table");
    assert_int_equal(json_int(json, "/events/2/wait_ns"), 1900 * MS);
}

static struct tl_diff *compare(struct load before, struct load after, const char *const *more)
{
    struct tl_diff *diff = tl_diff_create("old", "new");
    g_autoptr(story) earlier = tell(before, NULL), later = tell(after, more);

    tl_diff_add_views(diff, TL_BEFORE, "old", earlier->results);
    tl_diff_add_views(diff, TL_AFTER, "new", later->results);
    tl_diff_finish(diff);
    return diff;
}

TEST(requests_decide_a_comparison_of_equally_long_runs)
{
    g_autoptr(tl_diff) slower = compare(quick, (struct load){200, 843 * US, false}, NULL);
    g_autoptr(tl_diff) stalled =
        compare(quick, (struct load){200, 50 * US, false}, LINES(SLOW_REQUEST));
    g_autoptr(tl_diff) alike = compare(quick, quick, NULL);
    const struct tl_change *p99 =
        &((const struct tl_diff_row *)stalled->requests->rows->pdata[0])->changes[TL_REQUESTS_P99];

    assert_contains(slower->message,
                    "Worse: the p99 of requests to :80 rose to 8.4 times (100 µs → "
                    "843 µs); wall time is about the same");
    assert_contains(stalled->message, "Worse: the longest request to :80 rose to 2000 times");
    /* With 201 requests, the true p99 may be as high as the slowest. */
    assert_int_equal(p99->verdict, TL_VERDICT_INCONCLUSIVE);
    assert_true(p99->low == -50 * US && p99->high == 200 * MS - 100 * US);
    assert_true(g_str_has_prefix(alike->message, "No change: "));
}

/* One function accepts and reads, so by their use alone the sockets are all alike. */
TEST(a_listening_socket_is_matched_with_no_connection)
{
    g_autoptr(tl_diff) diff = tl_diff_create("old", "new");
    g_autoptr(story) earlier =
        tell((struct load){0}, LINES("0 2 object :80 socket", "0 2 object a socket",
                                     "1ms 2 wait peer :80 0 1ms serve",
                                     "3ms 2 wait read a 2ms 3ms serve", "4ms 2 trip :80 3ms 4ms"));
    g_autoptr(story) later =
        tell((struct load){0},
             LINES("0 2 object b socket", "0 2 object :81 socket", "1ms 2 wait read b 0 1ms serve",
                   "3ms 2 wait peer :81 2ms 3ms serve", "9ms 2 trip :81 3ms 9ms"));

    tl_diff_add_views(diff, TL_BEFORE, "old", earlier->results);
    tl_diff_add_views(diff, TL_AFTER, "new", later->results);
    tl_diff_finish(diff);
    assert_int_equal(diff->requests->rows->len, 1);
}

static unsigned flags_of(const char *data)
{
    return tl_protocol_flags((const unsigned char *)data, strlen(data));
}

TEST(redis_commands_of_any_number_of_words_show_pipelining)
{
    assert_int_equal(flags_of("*1\r\n$4\r\nPING\r\n*1\r\n$4\r\nPING\r\n"), TL_TRIP_PIPELINED);
    assert_int_equal(flags_of("*1\r\n$4\r\nPING\r\n*21\r\n$4\r\nMSET\r\n"), TL_TRIP_PIPELINED);
    assert_int_equal(flags_of("*2\r\n$4\r\nKEYS\r\n$3\r\n*1*\r\n"), 0);
}

TEST(a_servers_requests_matter_more_than_how_long_it_ran)
{
    g_autoptr(tl_diff) diff = tl_diff_create("old", "new");
    g_autoptr(story) earlier = tell(quick, NULL);
    g_autoptr(story) later = tell((struct load){200, 300 * US, false}, NULL);

    story_filter(later, &(struct tl_filter){.from = "500ms"});
    tl_diff_add_views(diff, TL_BEFORE, "old", earlier->results);
    tl_diff_add_views(diff, TL_AFTER, "new", later->results);
    tl_diff_finish(diff);
    assert_int_equal(tl_diff_total(diff, TL_TOTAL_DURATION)->verdict, TL_VERDICT_BETTER);
    assert_contains(diff->message, "Worse: the p99 of requests to :80 rose to 3.0 times");
}

TEST(the_chart_has_the_slow_request_at_its_time_and_the_percentiles)
{
    g_autoptr(story) told = tell(quick, LINES(BEHIND_A_LOCK, REHASHING));
    g_autoptr(story) none = tell((struct load){0}, NULL);
    g_autoptr(picture) drawn =
        picture_draw(told, "requests", &(struct tl_chart_options){.width = 1200});
    g_autoptr(picture) narrow =
        picture_draw(told, "requests", &(struct tl_chart_options){.width = TL_CHART_MIN_WIDTH});
    g_autoptr(picture) empty = picture_draw(none, "requests", NULL);
    struct tl_box plot = picture_shape(drawn, TL_PART_TRACKS, TL_SHAPE_BOX, 0)->box;
    tl_color red = tl_state_paint(TL_STATE_LOCK).color;

    assert_true(picture_count(drawn, plot, 0.65, red) > 0);
    assert_int_equal(picture_count(drawn, plot, 0.55, red), 0);
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "p99 100 µs"));
    assert_non_null(picture_text(narrow, TL_PART_LABELS, "201 requests"));
    assert_non_null(picture_text(empty, TL_PART_HEADING, "No request"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_one_percent_and_inside_their_intervals),
        cmocka_unit_test(a_request_counts_where_it_ends_and_is_never_clipped),
        cmocka_unit_test(one_that_was_written_twice_counts_once_and_a_part_does_not_count),
        cmocka_unit_test(spans_are_requests_but_not_inside_one_of_their_name),
        cmocka_unit_test(lost_events_withhold_the_count_and_unpaired_writes_all_figures),
        cmocka_unit_test(a_stall_names_the_code_that_is_unusual_and_who_suffered),
        cmocka_unit_test(the_chain_leads_to_fsync_a_page_fault_or_a_thread_without_a_core),
        cmocka_unit_test(the_time_on_a_core_between_quick_page_faults_is_theirs),
        cmocka_unit_test(a_lock_wait_is_a_stall_without_requests_if_the_lock_is_usually_quick),
        cmocka_unit_test(an_event_loop_stalls_between_requests_but_not_in_its_shutdown),
        cmocka_unit_test(a_loop_that_sleeps_is_stalled_only_if_it_may_be_a_servers),
        cmocka_unit_test(what_is_slow_by_design_or_by_the_client_is_no_stall),
        cmocka_unit_test(idle_waits_come_last_among_the_events),
        cmocka_unit_test(requests_decide_a_comparison_of_equally_long_runs),
        cmocka_unit_test(a_listening_socket_is_matched_with_no_connection),
        cmocka_unit_test(redis_commands_of_any_number_of_words_show_pipelining),
        cmocka_unit_test(a_servers_requests_matter_more_than_how_long_it_ran),
        cmocka_unit_test(the_chart_has_the_slow_request_at_its_time_and_the_percentiles),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
