#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/picture.h"
#include "tests/support/testing.h"

#include <math.h>
#include <threadlane/render/diff.h>

#define DURATION_NS 100000

/* A thread of its own waits once for a lock, which the stack also takes a few times. */
struct waiter {
    const char *lock, *stack;
    int wait_ns;
};

#define WAITERS(...) ((const struct waiter[]){__VA_ARGS__, {0}})

static struct story *tell_on(const char *machine, int duration_ns, const struct waiter *waiters)
{
    g_autoptr(GString) text = g_string_new(machine);

    g_string_append_printf(text, "\n0 1 begin\n0 1 thread main\n0 1 in 0\n%d 1 end", duration_ns);
    for (int tid = 2; waiters->lock; waiters++, tid++) {
        const char *routine = strrchr(waiters->stack, '<') + 1;
        int end_ns = 100 + waiters->wait_ns;

        g_string_append_printf(text, "\n1 %d begin 1\n1 %d thread %s\n2 %d in 1", tid, tid, routine,
                               tid);
        if (waiters->wait_ns)
            g_string_append_printf(text, "\n100 %d out\n%d %d in 1\n%d %d wait lock %s 100 %d %s",
                                   tid, end_ns, tid, end_ns, tid, waiters->lock, end_ns,
                                   waiters->stack);
        g_string_append_printf(text, "\n%d %d tally lock %s 5 %s\n%d %d end", end_ns + 1, tid,
                               waiters->lock, waiters->stack, end_ns + 2, tid);
    }

    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);

    return story_tell_lines((const char *const *)lines);
}

static struct story *tell(int duration_ns, const struct waiter *waiters)
{
    return tell_on("switches cpus=2", duration_ns, waiters);
}

/* Takes the story, so that whatever the comparison kept of it would be used after it was freed. */
static void add(struct tl_diff *diff, enum tl_side side, struct story *told)
{
    tl_diff_add_views(diff, side, "run", told->results);
    story_destroy(told);
}

static struct tl_diff *compare_stories(struct story *before, struct story *after)
{
    struct tl_diff *diff = tl_diff_create("old", "new");

    add(diff, TL_BEFORE, before);
    add(diff, TL_AFTER, after);
    tl_diff_finish(diff);
    return diff;
}

static struct tl_diff *compare(const struct waiter *before, const struct waiter *after)
{
    return compare_stories(tell(DURATION_NS, before), tell(DURATION_NS, after));
}

static const char *written(const struct tl_diff *diff, enum tl_report_format format)
{
    struct tl_page page = {.out = capture_begin(), .width = 200};

    tl_diff_write(&page, diff, format, TL_DIFF_DEFAULT_TOP, NULL);
    return capture_end();
}

static const struct tl_diff_row *row_in(const struct tl_diff *diff, const char *key,
                                        const char *label)
{
    for (guint i = 0; i < diff->sections->len; i++) {
        const struct tl_diff_section *section = diff->sections->pdata[i];

        for (guint k = 0; g_str_equal(section->key, key) && k < section->rows->len; k++)
            if (g_str_equal(((const struct tl_diff_row *)section->rows->pdata[k])->label, label))
                return section->rows->pdata[k];
    }
    fail_msg("%s has no row '%s' in:\n%s", key, label, written(diff, TL_REPORT_CSV));
    return NULL;
}

static void assert_row(const struct tl_diff *diff, const char *key, const char *label, int before,
                       int after, const char *verdict)
{
    const struct tl_change *change = row_in(diff, key, label)->changes;

    assert_int_equal(llround(change->median[TL_BEFORE]), before);
    assert_int_equal(llround(change->median[TL_AFTER]), after);
    assert_string_equal(tl_verdict_name(change->verdict), verdict);
}

static struct tl_change change_of(const double *before, const double *after, unsigned count,
                                  double floor)
{
    g_autoptr(GArray) earlier = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) later = g_array_new(false, false, sizeof(double));

    g_array_append_vals(earlier, before, count);
    g_array_append_vals(later, after, count);
    return tl_change_of((GArray *[]){earlier, later}, TL_GOOD_FALL, floor);
}

TEST(a_change_counts_from_both_floors)
{
    static const struct {
        double after, floor;
        enum tl_verdict verdict;
    } cases[] = {{1049, 0, TL_VERDICT_SAME},
                 {1050, 0, TL_VERDICT_WORSE},
                 {950, 0, TL_VERDICT_BETTER},
                 {1099, 100, TL_VERDICT_SAME},
                 {1100, 100, TL_VERDICT_WORSE}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct tl_change change = change_of((double[]){1000}, &cases[i].after, 1, cases[i].floor);

        assert_int_equal(change.verdict, cases[i].verdict);
        assert_true(isnan(change.low) && isnan(change.high));
    }
}

TEST(an_interval_spans_the_differences_between_runs)
{
    const double before[] = {104, 100, 102, 101, 103};
    struct tl_change clear = change_of(before, (double[]){200, 210, 220, 230, 900}, 5, 0);
    struct tl_change noisy = change_of(before, (double[]){90, 95, 220, 230, 240}, 5, 0);

    assert_int_equal(clear.verdict, TL_VERDICT_WORSE);
    assert_true(clear.median[TL_AFTER] == 220 && clear.low == 96 && clear.high == 190);
    assert_int_equal(noisy.verdict, TL_VERDICT_INCONCLUSIVE);
    /* From the tables of the Mann-Whitney test. */
    assert_float_equal(tl_change_confidence(3, 3), 1 - 2.0 / 20, 1e-6);
    assert_float_equal(tl_change_confidence(5, 5), 1 - 2.0 / 252, 1e-6);
    assert_float_equal(tl_change_confidence(10, 10), 1 - 2 * 0.00447, 1e-4);
    assert_true(isnan(tl_change_confidence(1, 5)));
}

TEST(all_of_an_interval_must_pass_the_threshold)
{
    const double before[] = {96, 98, 100, 102, 104};
    const double drifted[] = {108, 110, 112, 114, 116}, slower[] = {109, 111, 113, 115, 117};

    assert_true(change_of(before, drifted, 5, 0).low == 4);
    assert_int_equal(change_of(before, drifted, 5, 0).verdict, TL_VERDICT_INCONCLUSIVE);
    assert_int_equal(change_of(drifted, before, 5, 0).verdict, TL_VERDICT_INCONCLUSIVE);
    assert_int_equal(change_of(before, slower, 5, 0).verdict, TL_VERDICT_WORSE);
    assert_int_equal(change_of(before, slower, 5, 6).verdict, TL_VERDICT_INCONCLUSIVE);
}

TEST(one_stray_run_in_five_hides_no_clear_change)
{
    const double steady[] = {100, 101, 102, 103, 104}, doubled[] = {200, 202, 204, 206, 208};
    const double one_slow[] = {100, 101, 500, 103, 102}, one_quick[] = {200, 50, 204, 206, 202};
    struct tl_change rise = change_of(one_slow, doubled, 5, 0);

    assert_int_equal(rise.verdict, TL_VERDICT_WORSE);
    assert_true(rise.low == 200 - (103 + 2 * 3));
    assert_int_equal(change_of(doubled, one_slow, 5, 0).verdict, TL_VERDICT_BETTER);
    assert_int_equal(change_of(steady, one_quick, 5, 0).verdict, TL_VERDICT_WORSE);
    assert_int_equal(change_of(one_quick, steady, 5, 0).verdict, TL_VERDICT_BETTER);
    /* A stray on each side, one among four, and one among scattered runs may all be noise. */
    assert_false(change_of(one_slow, one_quick, 5, 0).counts);
    assert_false(change_of(one_slow, doubled, 4, 0).counts);
    assert_false(change_of((double[]){80, 100, 120, 140, 500}, doubled, 5, 0).counts);
}

TEST(an_interval_misses_as_often_as_the_confidence_says)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (unsigned runs = 5; runs <= 25; runs += 20) {
        unsigned missed = 0;

        for (int trial = 0; trial < 2000; trial++) {
            double values[50];

            for (unsigned i = 0; i < 2 * runs; i++)
                values[i] = exp(g_rand_double_range(random, 0, 5));

            struct tl_change change = change_of(values, values + runs, runs, 0);

            missed += change.low > 0 || change.high < 0;
        }
        assert_in_range(missed, 8, 35);
    }
}

TEST(rows_match_through_lines_and_thread_counts)
{
    g_autoptr(tl_diff) diff =
        compare(WAITERS({"ledger", "pay:12<serve", 30000}, {"ledger", "pay:14<serve", 20000}),
                WAITERS({"ledger", "pay:90<serve", 3000}, {"ledger", "pay:90<serve", 3000},
                        {"ledger", "pay:90<serve", 4000}));

    assert_row(diff, "locks", "ledger", 50000, 10000, "better");
    assert_row(diff, "locks.waiters", "ledger: pay", 50000, 10000, "better");
    assert_row(diff, "states", "lock", 50000, 10000, "changed");
    assert_true(row_in(diff, "threads", "serve")->changes[TL_MEASURE_MEMBERS].median[1] == 3);
    assert_string_equal(diff->message,
                        "Better: lock wait fell 80% (50.0 µs → 10.0 µs), above all on ledger; "
                        "wall time is about the same (100 µs → 100 µs).");
}

TEST(a_renamed_lock_is_known_by_its_users_and_no_other_is_taken_for_it)
{
    g_autoptr(tl_diff) diff =
        compare(WAITERS({"big", "pay<serve", 9000}, {"journal", "log<serve", 5000}),
                WAITERS({"cache", "fetch<serve", 0}, {"ledger", "pay<serve", 18000}));

    assert_row(diff, "locks", "big → ledger", 9000, 18000, "worse");
    assert_row(diff, "locks.waiters", "big → ledger: pay", 9000, 18000, "worse");
    assert_row(diff, "locks", "journal", 5000, 0, "gone");
    assert_row(diff, "locks", "cache", 0, 0, "new");
}

TEST(an_offset_that_a_rebuild_gave_to_other_code_does_not_mislead)
{
    g_autoptr(tl_diff) diff = compare(WAITERS({"@a", "program+0x10<program+0x50", 9000},
                                              {"@b", "program+0x20<program+0x50", 2000}),
                                      WAITERS({"@a", "program+0x20<program+0x60", 9000},
                                              {"@b", "program+0x30<program+0x60", 6000}));

    assert_row(diff, "locks", "program+0x10 → +0x20", 9000, 9000, "same");
    assert_row(diff, "locks", "program+0x20 → +0x30", 2000, 6000, "worse");
    assert_int_equal(diff->threads->rows->len, 2);
}

TEST(one_lock_becomes_many_and_many_become_one)
{
    const struct waiter *one = WAITERS({"big", "get<serve", 20000}, {"big", "put<serve", 20000},
                                       {"big", "scan<serve", 20000});
    const struct waiter *shards =
        WAITERS({"shard[0]", "get<serve", 1000}, {"shard[1]", "put<serve", 0},
                {"shard[2]", "scan<serve", 0});
    const struct waiter *apart =
        WAITERS({"a", "get<serve", 1000}, {"b", "put<serve", 2000}, {"c", "scan<serve", 0});
    g_autoptr(tl_diff) sharded = compare(one, shards), split = compare(one, apart);
    g_autoptr(tl_diff) merged = compare(apart, one);
    g_autoptr(tl_diff) relieved =
        compare(one, WAITERS({"big", "get<serve", 900}, {"c", "scan<serve", 0}));

    assert_contains(sharded->message, "big went from one lock to 3 (shard[])");
    assert_row(split, "locks", "big → a, b, c", 60000, 3000, "better");
    assert_row(merged, "locks", "a, b, c → big", 3000, 60000, "worse");
    assert_contains(merged->message, "went from 3 locks to one (big)");
    assert_row(relieved, "locks", "big", 60000, 900, "better");
    assert_string_equal(relieved->notes->pdata[0], "c was split off from big.");
}

TEST(contention_that_only_moved_is_no_gain)
{
    g_autoptr(tl_diff) diff =
        compare(WAITERS({"queue", "pop<serve", 40000}, {"journal", "log<serve", 1000}),
                WAITERS({"queue", "pop<serve", 2000}, {"journal", "log<serve", 38000}));

    assert_int_equal(diff->verdict, TL_VERDICT_SAME);
    assert_contains(diff->message, "contention only moved from queue to journal");
    assert_true(g_str_has_prefix(diff->message, "Same totals: "));
    assert_contains(diff->message, "Worst row: wait of journal under \"Locks\" rose to 38 times");
}

TEST(repeats_give_medians_and_join_a_lock_that_a_rare_user_renames)
{
    g_autoptr(tl_diff) diff = tl_diff_create("old", "new");

    for (int i = 0; i < 5; i++) {
        add(diff, TL_BEFORE,
            tell(DURATION_NS + i, WAITERS({"@m", "pay<serve", 10000 + i},
                                          {i == 3 ? "@m" : NULL, "audit<serve", 0})));
        add(diff, TL_AFTER, tell(2 * DURATION_NS - i, WAITERS({"@m", "pay<serve", 20000 + i})));
    }
    tl_diff_finish(diff);

    g_autoptr(json_object) json = json_of(written(diff, TL_REPORT_JSON));

    assert_int_equal(diff->locks->rows->len, 1);
    assert_string_equal(json_text(json, "/verdict"), "worse");
    assert_string_equal(json_text(json, "/locks/0/name"), "pay");
    assert_int_equal(json_int(json, "/locks/0/before_ns"), 10002);
    assert_int_equal(json_int(json, "/locks/0/low_ns"), 9996);
    assert_int_equal(json_int(json, "/locks/0/high_ns"), 10004);
    assert_int_equal(json_int(json, "/duration/after_ns"), 2 * DURATION_NS - 2);
    assert_int_equal(tl_diff_typical_run(diff, TL_AFTER), 2);
    assert_true(tl_change_rose_by(tl_diff_total(diff, TL_TOTAL_DURATION), 0.99));
    assert_false(tl_change_rose_by(tl_diff_total(diff, TL_TOTAL_DURATION), 1.01));
}

TEST(what_one_side_did_not_collect_is_not_zero)
{
    struct story *bare =
        story_tell("switches cpus=4 bare", "0 1 begin", "0 1 in 0", "100000 1 end");

    tl_run_add_missing(bare->model->run, "The disk was full.");

    g_autoptr(tl_diff) diff =
        compare_stories(tell(DURATION_NS, WAITERS({"ledger", "pay<serve", 9000})), bare);
    g_autoptr(json_object) json = json_of(written(diff, TL_REPORT_JSON));
    const char *text = written(diff, TL_REPORT_TEXT);

    assert_null(json_at(json, "/locks/0/after_ns"));
    assert_null(json_at(json, "/duration/low_ns"));
    assert_string_equal(json_text(json, "/locks/0/verdict"), "inconclusive");
    assert_string_equal(json_text(json, "/verdict"), "inconclusive");
    assert_contains(text, "differ in CPUs: '2' before, '4' after");
    assert_contains(text, "lock data: 'collected' before, 'not collected' after");
    assert_contains(text, "The run after is incomplete. The disk was full.");
    assert_contains(text, "thresholds apply");
}

static struct tl_diff *compare_lacking(int after_ns, const char *before_lack,
                                       const char *after_lack)
{
    struct story *sides[] = {tell(DURATION_NS, WAITERS({"ledger", "pay<serve", 9000})),
                             tell(after_ns, WAITERS({"audit", "check<inspect", 2000}))};
    const char *lacks[] = {before_lack, after_lack};

    for (int side = 0; side < TL_SIDES; side++)
        if (lacks[side])
            tl_run_add_missing(sides[side]->model->run, "%s", lacks[side]);
    return compare_stories(sides[TL_BEFORE], sides[TL_AFTER]);
}

TEST(missing_data_come_first_and_nothing_is_better)
{
    g_autoptr(tl_diff) later = compare_lacking(DURATION_NS / 2, NULL, "A file is gone.");
    g_autoptr(tl_diff) earlier = compare_lacking(DURATION_NS / 2, "A file is gone.", NULL);
    g_autoptr(tl_diff) slower = compare_lacking(DURATION_NS * 2, NULL, "A file is gone.");
    g_autoptr(tl_diff) alike = compare_lacking(DURATION_NS / 2, "It is static.", "It is static.");

    assert_true(g_str_has_prefix(later->message, "Data are missing from the later side. Inconc"));
    assert_contains(later->warnings->pdata[0], "A file is gone.");
    assert_null(strstr(written(later, TL_REPORT_CSV), "better"));
    assert_row(later, "locks", "ledger", 9000, 0, "inconclusive");
    assert_null(strstr(written(earlier, TL_REPORT_CSV), "better"));
    assert_row(earlier, "locks", "audit", 0, 2000, "inconclusive");
    assert_int_equal(slower->verdict, TL_VERDICT_WORSE);
    assert_int_equal(alike->verdict, TL_VERDICT_BETTER);
}

TEST(failing_early_is_no_improvement)
{
    struct story *crashed = tell(DURATION_NS / 2, WAITERS({"ledger", "pay<serve", 0}));

    crashed->model->run->exit_status = 139;

    g_autoptr(tl_diff) diff =
        compare_stories(tell(DURATION_NS, WAITERS({"ledger", "pay<serve", 9000})), crashed);

    assert_true(g_str_has_prefix(diff->message, "Worse: the program now fails"));
}

static struct story *tell_deadlock(void)
{
    return story_tell("switches cpus=2 end=5000000000", "0 1 begin", "0 1 thread main", "0 1 in 0",
                      "20 1 out", "5000000000 1 hold a 10 5000000000 first<main unfinished",
                      "5000000000 1 wait lock a 15 5000000000 again<main 0 unfinished");
}

TEST(a_new_deadlock_is_a_finding_that_came)
{
    g_autoptr(tl_diff) diff =
        compare_stories(story_tell("switches cpus=2", "0 1 begin", "0 1 thread main", "0 1 in 0",
                                   "9000000000 1 end"),
                        tell_deadlock());

    assert_true(g_str_has_prefix(diff->message, "Worse: there is a new deadlock"));
    assert_int_equal(row_in(diff, "findings", "deadlock: a")->changes->verdict, TL_VERDICT_NEW);
    assert_contains(written(diff, TL_REPORT_MARKDOWN), "| deadlock | a |");
}

TEST(a_deadlock_in_some_runs_is_not_lost_in_the_median)
{
    g_autoptr(tl_diff) diff = tl_diff_create("old", "new");

    for (int i = 0; i < 5; i++) {
        add(diff, TL_BEFORE, tell(DURATION_NS, WAITERS({0})));
        add(diff, TL_AFTER, i < 2 ? tell_deadlock() : tell(DURATION_NS, WAITERS({0})));
    }
    tl_diff_finish(diff);
    assert_contains(diff->message, "Worse: the program now deadlocks in 2 of 5 runs; ");
}

TEST(totals_that_disagree_are_told_apart)
{
    g_autoptr(tl_diff) diff =
        compare_stories(tell(DURATION_NS, WAITERS({"ledger", "pay<serve", 9000})),
                        tell(2 * DURATION_NS, WAITERS({"ledger", "pay<serve", 3000})));

    assert_int_equal(diff->verdict, TL_VERDICT_WORSE);
    assert_contains(diff->message, "though lock wait fell 67%");
}

TEST(the_method_states_a_floor_that_a_filter_raised)
{
    struct story *sides[] = {tell(DURATION_NS, WAITERS({0})), tell(DURATION_NS, WAITERS({0}))};

    for (int side = 0; side < TL_SIDES; side++)
        story_filter(sides[side], &(struct tl_filter){.min_percent = "7.5"});

    g_autoptr(tl_diff) diff = compare_stories(sides[TL_BEFORE], sides[TL_AFTER]);

    assert_contains(written(diff, TL_REPORT_JSON), "7.5% of the earlier duration (7.50 µs)");
}

TEST(a_range_says_nothing_of_how_long_the_run_is)
{
    for (int cut = 0; cut < 2; cut++) {
        struct story *before = tell(DURATION_NS, WAITERS({"ledger", "pay<serve", 9000}));
        struct story *after = tell_on("switches cpus=2\n1 9 begin 1\n1 9 in 1\n9000 9 end",
                                      DURATION_NS, WAITERS({"ledger", "pay<serve", 0}));

        story_filter(before, &(struct tl_filter){.to = cut ? "50us" : NULL});
        story_filter(after, &(struct tl_filter){.to = cut ? "50us" : NULL});

        g_autoptr(tl_diff) diff = compare_stories(before, after);

        assert_int_equal(!strstr(written(diff, TL_REPORT_TEXT), "The run is no shorter"), cut);
    }
}

TEST(names_stay_text_in_every_format)
{
    g_autoptr(tl_diff) diff = compare(WAITERS({"=<b>|\033[2J", "pay<serve", 9000}),
                                      WAITERS({"=<b>|\033[2J", "pay<serve", 0}));
    g_autoptr(json_object) json = json_of(written(diff, TL_REPORT_JSON));

    assert_string_equal(json_text(json, "/locks/0/name"), "=<b>|\033[2J");
    assert_null(strchr(written(diff, TL_REPORT_TEXT), '\033'));
    assert_null(strstr(written(diff, TL_REPORT_MARKDOWN), "<b>"));
    assert_null(strstr(written(diff, TL_REPORT_CSV), ",=<b>"));
}

TEST(the_picture_has_one_time_scale_and_pairs_the_lanes)
{
    g_autoptr(story) before = tell(DURATION_NS, WAITERS({"big", "pay<serve", 80000}));
    g_autoptr(story) after = tell(DURATION_NS / 2, WAITERS({"ledger", "pay<serve", 20000}));
    g_autoptr(tl_diff) diff = tl_diff_create("old", "new");
    tl_color red = tl_state_paint(TL_STATE_LOCK).color;

    tl_diff_add_views(diff, TL_BEFORE, "old", before->results);
    tl_diff_add_views(diff, TL_AFTER, "new", after->results);
    tl_diff_finish(diff);

    g_autoptr(picture) drawn =
        picture_take(tl_diff_draw(diff, (struct tl_results *[]){before->results, after->results},
                                  &(struct tl_chart_options){900, TL_CHART_DEFAULT_LANES}));
    struct tl_box lanes[4];

    for (unsigned i = 0; i < G_N_ELEMENTS(lanes); i++)
        lanes[i] = picture_shape(drawn, TL_PART_TRACKS, TL_SHAPE_BOX, i)->box;
    assert_int_equal(picture_count(drawn, lanes[2], 0.78, red), lanes[2].height);
    assert_int_equal(picture_count(drawn, lanes[2], 0.82, red), 0);
    assert_int_equal(picture_count(drawn, lanes[3], 0.18, red), lanes[3].height);
    assert_int_equal(picture_count(drawn, lanes[3], 0.22, red), 0);
    assert_non_null(picture_text(drawn, TL_PART_LABELS, "-60.0 µs"));
}

TEST(counters_and_samples_that_one_side_lacks_are_not_gone)
{
    struct story *before = tell_on("switches cpus=2 period=1000\n50 1 sample hash<main\n"
                                   "50 1 counter faults 900 9\n50 1 counter cycles 800 1",
                                   DURATION_NS, WAITERS({0}));
    struct story *after = tell_on("switches cpus=2 period=1000\n50 1 sample touch<main\n"
                                  "50 1 counter faults 100 9",
                                  DURATION_NS, WAITERS({0}));

    after->model->run->sampling.event = "page-faults";

    g_autoptr(tl_diff) diff = compare_stories(before, after);
    const char *csv = written(diff, TL_REPORT_CSV);

    assert_row(diff, "counters", "faults", 900, 100, "better");
    assert_contains(csv, "counters,cycles,count,count,800,,,,inconclusive");
    assert_null(strstr(csv, "gone"));
    assert_null(strstr(csv, "touch"));
    assert_contains(written(diff, TL_REPORT_TEXT), "counters: 'cycles, faults' before, 'faults'");
    assert_contains(written(diff, TL_REPORT_TEXT), "differ in samples: 'cpu-clock");
}

static struct story *tell_light_samples(int hashes, int parses)
{
    g_autoptr(GString) machine = g_string_new("switches cpus=2 period=1000");

    for (int i = 0; i < hashes + parses; i++)
        g_string_append_printf(machine, "\n%d 1 sample %s<main", 50 + 1000 * i,
                               i < hashes ? "hash" : "parse");

    struct story *told = tell_on(machine->str, DURATION_NS, WAITERS({0}));

    told->model->run->sampling.light = true;
    return told;
}

TEST(light_samples_must_differ_by_more_than_chance)
{
    g_autoptr(tl_diff) diff = compare_stories(tell_light_samples(4, 10), tell_light_samples(9, 40));

    assert_row(diff, "profile.functions", "hash", 4000, 9000, "same");
    assert_row(diff, "profile.functions", "parse", 10000, 40000, "worse");
}

TEST(a_sampled_function_is_one_row_though_it_waits_on_one_side_only)
{
    static const char machine[] = "switches cpus=2 period=1000\n50 1 sample pay<main";
    g_autoptr(tl_diff) diff =
        compare_stories(tell_on(machine, DURATION_NS, WAITERS({"ledger", "pay<teller", 5000})),
                        tell_on(machine, DURATION_NS, WAITERS({0})));

    assert_row(diff, "profile.functions", "pay", 1000, 1000, "same");
}

TEST(a_pause_is_told_and_left_out_of_lives)
{
    g_autoptr(tl_diff) diff =
        compare_stories(tell(DURATION_NS, WAITERS({0})),
                        tell_on("switches cpus=2\n1000 0 pause run\n101000 0 resume run",
                                2 * DURATION_NS, WAITERS({0})));

    assert_row(diff, "threads", "main", DURATION_NS, DURATION_NS, "same");
    assert_contains(written(diff, TL_REPORT_TEXT), "differ in pauses: 'none' before");
}

TEST(detaching_sooner_is_no_improvement)
{
    struct story *brief = tell(DURATION_NS / 2, WAITERS({0}));

    brief->model->run->attached = true;

    g_autoptr(tl_diff) diff = compare_stories(tell(DURATION_NS, WAITERS({0})), brief);

    assert_true(g_str_has_prefix(diff->message, "Inconclusive: attached runs compare only if"));
}

TEST(a_longer_window_is_no_regression)
{
    struct story *window = tell(DURATION_NS, WAITERS({0}));

    window->model->run->is_window = true;

    g_autoptr(tl_diff) diff = compare_stories(tell(DURATION_NS / 2, WAITERS({0})), window);

    assert_true(g_str_has_prefix(diff->message, "Inconclusive: windows compare only if"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_counts_from_both_floors),
        cmocka_unit_test(an_interval_spans_the_differences_between_runs),
        cmocka_unit_test(all_of_an_interval_must_pass_the_threshold),
        cmocka_unit_test(one_stray_run_in_five_hides_no_clear_change),
        cmocka_unit_test(an_interval_misses_as_often_as_the_confidence_says),
        cmocka_unit_test(rows_match_through_lines_and_thread_counts),
        cmocka_unit_test(a_renamed_lock_is_known_by_its_users_and_no_other_is_taken_for_it),
        cmocka_unit_test(an_offset_that_a_rebuild_gave_to_other_code_does_not_mislead),
        cmocka_unit_test(one_lock_becomes_many_and_many_become_one),
        cmocka_unit_test(contention_that_only_moved_is_no_gain),
        cmocka_unit_test(repeats_give_medians_and_join_a_lock_that_a_rare_user_renames),
        cmocka_unit_test(what_one_side_did_not_collect_is_not_zero),
        cmocka_unit_test(missing_data_come_first_and_nothing_is_better),
        cmocka_unit_test(failing_early_is_no_improvement),
        cmocka_unit_test(a_new_deadlock_is_a_finding_that_came),
        cmocka_unit_test(a_deadlock_in_some_runs_is_not_lost_in_the_median),
        cmocka_unit_test(totals_that_disagree_are_told_apart),
        cmocka_unit_test(the_method_states_a_floor_that_a_filter_raised),
        cmocka_unit_test(a_range_says_nothing_of_how_long_the_run_is),
        cmocka_unit_test(names_stay_text_in_every_format),
        cmocka_unit_test(the_picture_has_one_time_scale_and_pairs_the_lanes),
        cmocka_unit_test(counters_and_samples_that_one_side_lacks_are_not_gone),
        cmocka_unit_test(light_samples_must_differ_by_more_than_chance),
        cmocka_unit_test(a_sampled_function_is_one_row_though_it_waits_on_one_side_only),
        cmocka_unit_test(a_pause_is_told_and_left_out_of_lives),
        cmocka_unit_test(detaching_sooner_is_no_improvement),
        cmocka_unit_test(a_longer_window_is_no_regression),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
