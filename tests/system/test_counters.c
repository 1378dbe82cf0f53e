/* `--counter` and `--event`, against what the fixtures measured or did themselves. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

static const char *folder;

static json_object *counter_in(json_object *whole, const char *name)
{
    json_object *row = json_row(json_at(whole, "/counters"), "name", name);

    assert_non_null(row);
    return row;
}

TEST(totals_equal_the_kernels_with_children_counted_once)
{
    g_autoptr(outcome) ended = run_script(
        &folder, "threadlane record -o r --scheduler none --no-contention --counter-interval 10ms "
                 "--counter rss,faults --counter all consume");
    g_autoptr(json_object) own = json_of(ended->out);
    g_autoptr(json_object) whole = report(recording_in(folder, "r"), "--view", "counters");
    int64_t faults = json_int(own, "/faults"), written_bytes = json_int(own, "/written_bytes");
    json_object *disk = json_row(json_at(whole, "/counters"), "name", "disk-write");

    /* Some came before the exec, and a few after the fixture's last look. */
    assert_in_range(json_int(counter_in(whole, "minor-faults"), "/count"),
                    faults - json_int(own, "/early_faults"), faults + 100);
    assert_in_range(json_int(counter_in(whole, "rss"), "/peak_bytes"), json_int(own, "/held_bytes"),
                    json_int(own, "/peak_bytes") + (8 << 20));
    assert_null(json_at(counter_in(whole, "rss"), "/bytes"));
    assert_true(json_int(counter_in(whole, "available-memory"), "/peak_bytes") > 0);
    if (disk)
        assert_in_range(json_int(disk, "/bytes"), written_bytes, written_bytes + (256 << 10));
}

TEST(a_comparison_shows_counters_of_every_unit)
{
    g_autoptr(outcome) ended = run_script(
        &folder,
        "r() { threadlane record --scheduler none --no-contention --counter rss,faults \"$@\"; }\n"
        "r -o a sleep 0.2; r -o b consume; threadlane diff a b");

    assert_true(count_matches(ended->out, "minor-faults +Count .* worse") > 0);
    assert_int_equal(count_matches(ended->out, "rss +Peak size .* changed"), 1);
}

TEST(an_ordinary_user_gets_each_threads_counts)
{
    const char *recording = fresh_path();

    require_scheduler("switches");

    g_autoptr(outcome) ended =
        run_unprivileged(THREADLANE, "record", "-o", recording, "--no-contention", "--counter",
                         "software,faults", FIXTURE("consume"));

    if (strstr(ended->err, "perf_event_open is refused")) {
        print_message("skipped: an ordinary user may not use perf here\n");
        skip();
    }

    g_autoptr(json_object) own = json_of(ended->out);
    g_autoptr(json_object) holder = report(recording, "--view", "counters", "--thread", "holder");
    g_autoptr(json_object) whole = report(recording, "--view", "counters");
    int64_t faults = json_int(own, "/holder_faults");

    assert_in_range(json_int(counter_in(holder, "page-faults"), "/count"), faults - 50,
                    faults + 50);
    assert_true(json_int(counter_in(holder, "task-clock"), "/time_ns") > 0);
    /* Eleven children touch 256 pages each, however briefly they live. */
    assert_true(json_int(counter_in(whole, "page-faults"), "/count") >=
                faults - 50 + INT64_C(11) * 256);
}

TEST(a_pause_is_left_out_of_totals)
{
    g_autoptr(outcome) ended = run_script(
        &folder, "threadlane record -o r --paused --scheduler none --counter faults consume");
    g_autoptr(json_object) whole = report(recording_in(folder, "r"), "--view", "counters");

    assert_status(ended, 0);
    assert_in_range(json_object_get_int64(json_at(counter_in(whole, "minor-faults"), "/count")), 0,
                    100);
}

TEST(doctor_and_record_agree_on_what_can_be_counted)
{
    g_autoptr(outcome) ended = run_script(
        &folder,
        "r() { threadlane record --scheduler none --no-contention \"$@\" true; echo $?; }\n"
        "threadlane doctor | awk '$1 == \"cycles\" { print $3 }'\n"
        "r --counter cycles; r --counter rs; r --counter-interval 1ms");

    if (g_str_has_prefix(ended->out, "yes")) {
        assert_string_equal(ended->out, "yes\n0\n125\n125\n");
    } else {
        assert_string_equal(ended->out, "no\n125\n125\n125\n");
        assert_contains(ended->err, "cycles cannot be counted here: ");
    }
    assert_contains(ended->err, "unknown counter 'rs'");
}

static void assert_sales(const char *recording, const char *clerk)
{
    static const char *const fields[] = {
        "change=0 item=\"tea\" price=0 paid=cash till=0xbeef sizes=[]",
        "change=-1 item=\"\" price=1.25 paid=card till=0xbeef sizes=[7]",
        "change=-2 item=\"<b>\\\"&\" price=2.5 paid=cash till=0xbeef sizes=[7, 8]",
    };
    g_autoptr(json_object) whole = report(recording, "--view", "marks");
    json_object *marks = json_at(whole, "/marks");

    assert_int_equal(json_object_array_length(marks), G_N_ELEMENTS(fields) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        json_object *mark = json_object_array_get_idx(marks, i);

        assert_string_equal(json_text(mark, "/name"), "shop:sale");
        assert_string_equal(json_text(mark, "/fields"), fields[i]);
        assert_int_equal(json_int(mark, "/tid"), g_ascii_strtoll(clerk, NULL, 10));
    }
    assert_string_equal(json_text(marks, "/3/name"), "shop:closed");
}

TEST(the_programs_own_tracepoints_become_marks)
{
    const char *recording = fresh_path();
    g_autoptr(outcome) ended =
        run_unprivileged(THREADLANE, "record", "-o", recording, "--event", "*,shop:sale", "--event",
                         "shop:robbed,bank:*", FIXTURE("shop"));

    assert_status(ended, 3);
    assert_sales(recording, ended->out);
    assert_lacks(recording, "--event 'bank:*' matched no");
    assert_int_equal(count_matches(ended->err, "matched no"), 1);
}

TEST(they_need_no_wrappers)
{
    require_scheduler("switches");

    g_autoptr(outcome) ended = run_script(
        &folder,
        "threadlane record -o r --no-contention --scheduler switches --event 'shop:*' shop");

    assert_status(ended, 3);
    assert_sales(recording_in(folder, "r"), ended->out);
    assert_complete(recording_in(folder, "r"));
}

TEST(kernel_tracepoints_are_kept_for_the_program_alone)
{
    require_scheduler("tracepoints");

    /* The loop forks outside the program for as long as that runs. */
    g_autoptr(outcome) ended = run_script(
        &folder,
        "while [ ! -e done ]; do sleep 0.01; done &\n"
        "threadlane record -o r --no-contention --event sched_process_fork,task:task_newtask shop\n"
        "touch done; wait; threadlane record --event no_such true");
    g_autoptr(json_object) whole = report(recording_in(folder, "r"), "--view", "marks");
    g_autofree char *child = g_strdup_printf("child_pid=%s", g_strchomp(ended->out));
    json_object *marks = json_at(whole, "/marks");
    size_t count = json_object_array_length(marks);

    /* LTTng starts up to two threads, and may fork once for each, before the clerk. */
    assert_in_range(count, 2, 10);
    assert_non_null(json_row(marks, "name", "task:task_newtask"));
    assert_int_equal(count_matches(json_object_to_json_string(marks), child), 1);
    assert_int_equal(count_matches(json_object_to_json_string(marks), "comm=bash"), 0);
    assert_status(ended, 125);
    assert_contains(ended->err, "'no_such' matches nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_equal_the_kernels_with_children_counted_once),
        cmocka_unit_test(a_comparison_shows_counters_of_every_unit),
        cmocka_unit_test(an_ordinary_user_gets_each_threads_counts),
        cmocka_unit_test(a_pause_is_left_out_of_totals),
        cmocka_unit_test(doctor_and_record_agree_on_what_can_be_counted),
        cmocka_unit_test(the_programs_own_tracepoints_become_marks),
        cmocka_unit_test(they_need_no_wrappers),
        cmocka_unit_test(kernel_tracepoints_are_kept_for_the_program_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
