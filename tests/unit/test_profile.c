/* Samples in the model, their analyses and views, and the states of threads found by attaching. */
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/profile.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/render/export.h>
#include <threadlane/render/report.h>

#define SAMPLED "switches cpus=2 period=10"
#define FOLDED "switches cpus=2 period=10 just-my-code"

/* `walk` calls itself, and the C library calls `compare` back. */
#define ONE_THREAD(settings)                                                                    \
    story_tell(settings, "0 1 begin", "0 1 in 0",                                               \
               "10 1 sample hash:5<walk:20<walk:21<walk:21<main:30<libc.so.6!start",            \
               "20 1 sample hash:5<walk:20<walk:21<walk:21<main:30<libc.so.6!start",            \
               "30 1 sample hash:6<main:31<libc.so.6!start",                                    \
               "40 1 sample compare:9<libc.so.6!merge<libc.so.6!qsort<main:32<libc.so.6!start", \
               "50 1 sample libc.so.6!copy<libc.so.6!qsort<[incomplete]![incomplete]",          \
               "100 1 end")

static json_object *json_report(const struct story *told)
{
    struct tl_page page = {.out = capture_begin()};

    assert_true(
        tl_report_write(&page, told->results, &(struct tl_report_options){TL_REPORT_JSON}, NULL));
    return json_of(capture_end());
}

static void assert_samples(json_object *root, const char *list, const char *name, int inclusive,
                           int exclusive)
{
    json_object *row = json_row(json_at(root, list), "name", name);

    assert_non_null(row);
    assert_int_equal(json_int(row, "/inclusive_samples"), inclusive);
    assert_int_equal(json_int(row, "/exclusive_samples"), exclusive);
}

static const char *cpu_stacks(const struct story *told)
{
    const struct tl_stack_kind *kind = tl_stack_kinds;

    while (!g_str_equal(kind->name, "cpu"))
        kind++;
    tl_export_folded(capture_begin(), told->results, kind);
    return capture_end();
}

TEST(a_sample_counts_once_for_each_function_module_line_and_call)
{
    g_autoptr(story) told = ONE_THREAD(SAMPLED);
    g_autoptr(json_object) root = json_report(told);
    json_object *walk = json_row(json_at(root, "/callers"), "name", "walk");

    assert_int_equal(json_int(root, "/profile/samples"), 5);
    assert_int_equal(json_int(root, "/profile/incomplete_samples"), 1);
    assert_float_equal(tl_profile_coverage(told->results), 0.5, 1e-6);
    assert_string_equal(json_text(root, "/profile/functions/0/name"), "hash");
    assert_int_equal(json_int(root, "/profile/functions/0/exclusive_ns"), 30);
    assert_samples(root, "/profile/functions", "walk", 2, 0);
    assert_samples(root, "/profile/functions", "main", 4, 0);
    assert_samples(root, "/modules", "libc.so.6", 5, 1);
    assert_int_equal(json_int(root, "/lines/0/line"), 5);
    assert_int_equal(json_int(root, "/lines/0/exclusive_samples"), 2);
    assert_int_equal(json_int(json_row(json_at(walk, "/callers"), "name", "walk"), "/samples"), 2);
    assert_int_equal(json_int(json_row(json_at(walk, "/callees"), "name", "hash"), "/samples"), 2);
}

TEST(the_hot_path_ends_where_a_functions_own_work_outweighs_its_calls)
{
    g_autoptr(story) told = story_tell(
        "switches period=10", "0 1 begin", "0 1 in 0", "10 1 sample parse<main",
        "20 1 sample parse<main", "30 1 sample lex<parse<main", "40 1 sample log<main", "50 1 end");
    g_autoptr(json_object) root = json_report(told);

    assert_int_equal(json_object_array_length(json_at(root, "/call_tree/hot_path")), 2);
    assert_samples(root, "/call_tree/hot_path", "parse", 3, 2);
    assert_string_equal(json_text(root, "/call_tree/nodes/2/name"), "lex");
    assert_int_equal(json_int(root, "/call_tree/nodes/2/depth"), 2);
}

TEST(filters_choose_samples_and_trim_rows)
{
    g_autoptr(story) told = ONE_THREAD(SAMPLED);

    story_filter(told, &(struct tl_filter){.from = "20ns", .to = "40ns"});
    assert_int_equal(tl_profile_of(told->results)->samples, 2);
    story_filter(told, &(struct tl_filter){.functions = ARGV("qs*")});

    g_autoptr(json_object) around = json_report(told);

    assert_int_equal(json_int(around, "/profile/samples"), 2);
    assert_int_equal(json_object_array_length(json_at(around, "/callers")), 1);
    story_filter(told, &(struct tl_filter){.min_percent = "30"});

    g_autoptr(json_object) trimmed = json_report(told);

    assert_samples(trimmed, "/profile/functions", "qsort", 2, 0);
    assert_null(json_row(json_at(trimmed, "/profile/functions"), "name", "compare"));
    assert_string_equal(cpu_stacks(told), "main;start;main;walk;walk;walk;hash 20\n");
    story_filter(told, &(struct tl_filter){.min_percent = "100"});

    g_autoptr(json_object) bare = json_report(told);

    assert_int_equal(json_int(bare, "/utilization/program_ns"),
                     json_int(trimmed, "/utilization/program_ns"));
    assert_null(tl_selection_create(told->model, &(struct tl_filter){.min_percent = "x"}, NULL));
}

TEST(just_my_code_keeps_only_the_call_into_a_library)
{
    g_autoptr(story) told = ONE_THREAD(FOLDED);

    assert_string_equal(cpu_stacks(told), "main;[incomplete];[system code] 10\n"
                                          "main;main;hash 10\n"
                                          "main;main;qsort;compare 10\n"
                                          "main;main;walk;walk;walk;hash 20\n");
}

#define HELD(settings, hold)                                                                     \
    story_tell(settings, "0 1 begin", "0 1 in 0", "0 2 begin 1", "0 2 thread serve", "0 2 in 1", \
               "10 1 sample early<main", "31 2 out", "40 1 sample rehash<main",                  \
               "50 1 sample rehash<main", hold, "62 2 in 1",                                     \
               "63 2 wait lock table 30 63 libc.so.6!sleep<libc.so.6!lock<get<libc.so.6!start",  \
               "70 1 sample aside<main", "75 1 end", "80 2 sample reply<serve", "100 2 end")

TEST(only_what_ran_against_a_waiter_is_charged_to_a_lock)
{
    g_autoptr(story) told = HELD(SAMPLED, "61 1 hold table 5 60 grow<main");
    g_autoptr(json_object) root = json_report(told);

    assert_string_equal(json_text(root, "/holder_profile/0/lock"), "table");
    assert_int_equal(json_int(root, "/holder_profile/0/samples"), 2);
    assert_samples(root, "/holder_profile/0/functions", "rehash", 2, 2);
}

TEST(samples_among_short_holds_are_not_charged)
{
    g_autoptr(story) told = HELD(SAMPLED, "61 1 hold table 30 60 grow<main count=9 held=10");
    g_autoptr(json_object) root = json_report(told);

    assert_int_equal(json_int(root, "/holder_profile/0/samples"), 0);
    assert_int_equal(json_int(root, "/holder_profile/0/uncertain_samples"), 2);
}

TEST(the_critical_path_has_the_samples_of_the_thread_that_it_is_on)
{
    g_autoptr(story) told =
        story_tell("tracepoints cpus=2 period=10", "0 1 begin", "0 1 in 0", "1 2 begin 1",
                   "1 2 in 1", "1 3 begin 1", "5 1 out", "6 3 in 0", "20 2 sample long<work",
                   "21 3 sample short<work", "25 3 end", "30 2 sample long<work", "40 1 waking 2",
                   "41 2 end", "42 1 in 0", "45 1 sample finish<main", "50 1 end");
    g_autoptr(json_object) root = json_report(told);

    assert_int_equal(json_int(root, "/path_profile/samples"), 3);
    assert_null(json_row(json_at(root, "/path_profile/functions"), "name", "short"));
}

TEST(just_my_code_folds_wait_stacks_too)
{
    g_autoptr(story) told = HELD(FOLDED, "61 1 hold table 5 60 grow<main");
    g_autoptr(json_object) root = json_report(told);

    assert_string_equal(json_text(root, "/locks/0/waiters/0/function"), "get");
    assert_int_equal(json_object_array_length(json_at(root, "/locks/0/waiters/0/stack")), 2);
}

TEST(a_found_threads_first_switch_tells_whether_it_was_on_a_core)
{
    g_autoptr(story) told =
        story_tell("switches cpus=2 end=100", "0 1 begin 0 1 preexisting", "0 1 found runnable",
                   "0 2 begin 0 1 preexisting", "0 2 found runnable", "30 2 preempt",
                   "0 3 begin 0 1 preexisting", "0 3 found runnable", "30 3 in 1",
                   "0 4 begin 0 1 preexisting", "0 4 found asleep");
    const struct tl_thread_times *rows = (const void *)tl_threads_of(told->results)->rows->data;

    assert_int_equal(rows[0].state_ns[TL_STATE_RUNNING], 100);
    assert_int_equal(rows[1].state_ns[TL_STATE_RUNNING], 30);
    assert_int_equal(rows[2].state_ns[TL_STATE_PREEMPTED], 30);
    assert_int_equal(rows[3].state_ns[TL_STATE_BLOCKED], 100);
    assert_int_equal(rows[1].context_switches, 1);
    assert_int_equal(rows[2].context_switches + rows[3].context_switches, 0);
}

TEST(an_incomplete_stack_names_no_role_and_many_are_pointed_out)
{
    g_autoptr(story) told = story_tell(
        SAMPLED, "0 1 begin", "0 2 begin 1", "0 2 in 0",
        "1 2 sample send<[incomplete]![incomplete]", "2 2 sample send<[incomplete]![incomplete]",
        "3 2 sample serve", "4 2 sample serve", "5 2 sample serve", "6 2 sample serve",
        "7 2 sample serve", "8 2 sample serve", "9 2 sample serve", "10 2 sample serve",
        "100 2 end", "100 1 end");
    g_autoptr(json_object) root = json_report(told);
    struct tl_page page = {.out = capture_begin(), .width = 200};

    assert_non_null(json_row(json_at(root, "/threads"), "role", "serve"));
    assert_true(
        tl_report_write(&page, told->results, &(struct tl_report_options){TL_REPORT_TEXT}, NULL));
    assert_contains(capture_end(),
                    "20% have an incomplete stack, so outer functions have too few.");
}

TEST(a_futexs_holder_counts_only_within_the_function_that_released_it)
{
    g_autoptr(story) told =
        story_tell(SAMPLED, "0 1 begin", "0 2 begin 1", "0 1 in 0", "0 2 thread serve",
                   "20 1 sample parse<main", "30 1 sample find<lookup<main",
                   "40 1 wake cache libc.so.6!pthread_mutex_unlock<lookup<main",
                   "41 2 wait futex cache 10 41 libc.so.6!pthread_mutex_lock<lookup<serve 2",
                   "100 2 end", "100 1 end");
    g_autoptr(json_object) root = json_report(told);

    assert_int_equal(json_int(root, "/holder_profile/0/samples"), 1);
    assert_int_equal(json_int(root, "/holder_profile/0/uncertain_samples"), 1);
    assert_string_equal(json_text(root, "/holder_profile/0/functions/0/name"), "find");
}

static const char *summarize_light_samples(int count)
{
    g_autoptr(GString) text = g_string_new(SAMPLED "\n0 1 begin\n0 1 in 0\n1000 1 end");

    for (int i = 1; i <= count; i++)
        g_string_append_printf(text, "\n%d 1 sample hash<[incomplete]![incomplete]", 10 * i);

    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    g_autoptr(story) told = story_tell_lines((const char *const *)lines);
    struct tl_page page = {.out = capture_begin(), .width = 200};

    told->model->run->sampling.light = true;
    assert_true(
        tl_report_write(&page, told->results, &(struct tl_report_options){TL_REPORT_TEXT}, NULL));
    return capture_end();
}

TEST(light_samples_are_summarized_only_when_many_and_without_warnings)
{
    assert_null(strstr(summarize_light_samples(3), "Profile"));
    assert_contains(summarize_light_samples(50),
                    ", covering 50% of the running time\n- Overall: hash 100%\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_counts_once_for_each_function_module_line_and_call),
        cmocka_unit_test(the_hot_path_ends_where_a_functions_own_work_outweighs_its_calls),
        cmocka_unit_test(filters_choose_samples_and_trim_rows),
        cmocka_unit_test(just_my_code_keeps_only_the_call_into_a_library),
        cmocka_unit_test(only_what_ran_against_a_waiter_is_charged_to_a_lock),
        cmocka_unit_test(samples_among_short_holds_are_not_charged),
        cmocka_unit_test(the_critical_path_has_the_samples_of_the_thread_that_it_is_on),
        cmocka_unit_test(just_my_code_folds_wait_stacks_too),
        cmocka_unit_test(a_found_threads_first_switch_tells_whether_it_was_on_a_core),
        cmocka_unit_test(an_incomplete_stack_names_no_role_and_many_are_pointed_out),
        cmocka_unit_test(light_samples_are_summarized_only_when_many_and_without_warnings),
        cmocka_unit_test(a_futexs_holder_counts_only_within_the_function_that_released_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
