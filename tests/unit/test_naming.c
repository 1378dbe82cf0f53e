/* Callers, families and roles, and the filters that select by them. */
#include "tests/support/plot.h"
#include "tests/support/testing.h"

static const char *first_caller(const struct story *told)
{
    return tl_thread_wait(story_thread(told, 1), 0).stack->caller->function;
}

static void assert_families(const struct story *told, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < told->model->families->len; i++) {
        const struct tl_family *family = told->model->families->pdata[i];

        g_string_append_printf(text, "%s%s x%u", i ? ", " : "", family->name, family->objects->len);
    }
    assert_string_equal(text->str, expected);
}

TEST(standard_libraries_are_never_the_caller)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin",
                   "9 1 wait lock m 1 9 libc.so.6!x<__gthread_mutex_lock<std::mutex::lock<pay");

    assert_string_equal(first_caller(s), "pay");
}

TEST(a_frame_can_be_skipped_by_a_glob)
{
    g_autoptr(story) s =
        story_tell("none skip=my_*", "0 1 begin", "9 1 wait lock m 1 9 my_lock<pay<main");

    assert_string_equal(first_caller(s), "pay");
}

TEST(a_stripped_function_that_serves_unrelated_objects_is_a_wrapper)
{
    g_autoptr(story) s = story_tell("none", "0 1 begin", "2 1 wait condition a 1 2 p+0x10<p+0x20",
                                    "4 1 wait condition b 3 4 p+0x10<p+0x30",
                                    "6 1 wait condition c 5 6 p+0x10<p+0x40");

    assert_string_equal(first_caller(s), "p+0x20");
}

TEST(a_function_that_leaves_the_mutex_to_its_caller_is_a_wrapper)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "5 1 wait condition ready 1 5 Wait:1<drain:8 m",
                   "6 1 tally lock m 1 drain:7");

    assert_string_equal(first_caller(s), "drain");
}

TEST(a_function_with_its_own_critical_section_is_no_wrapper)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 2 begin", "2 1 wait lock a 1 2 push:1<read",
                   "4 1 wait lock b 3 4 push:1<parse", "6 1 wait lock c 5 6 push:1<write",
                   "6 2 hold c - 6 push:1<write released=push:5<write");

    assert_string_equal(first_caller(s), "push");
}

TEST(contention_on_one_lock_makes_no_wrappers_of_the_users_of_another)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 2 begin", "0 1 object @1 mutex Shard:1<open:2",
                   "1 1 tally lock @1 1 Shard:2<open:2", "6 1 wait lock log 5 6 Lock:1<open:3",
                   "6 2 hold log - 6 Lock:1<open:3 released=Unlock:1<open:4");

    assert_string_equal(first_caller(s), "open");
    assert_families(s, "Shard x1, log x1");
}

TEST(a_task_is_no_wrapper_of_the_loop_that_runs_it)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 2 begin", "2 1 wait lock q 1 2 submit:1<task:4<loop:9",
                   "6 1 wait lock q 5 6 loop:7", "6 2 hold q - 6 loop:7 released=loop:8");

    assert_string_equal(first_caller(s), "submit");
}

TEST(objects_made_by_the_same_code_are_one_family)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 1 object @1 mutex Shard:1<Cache:5<blocks:9",
                   "0 1 object @2 mutex Shard:1<Cache:6<blocks:9",
                   "0 1 object @3 mutex Shard:1<Cache:5<tables:3", "0 1 object slot[0] mutex",
                   "0 1 object slot[1] mutex", "5 1 tally lock @4 1 zebra",
                   "6 1 tally lock @4 1 apple", "7 1 tally lock @5 1 apple");

    assert_families(s, "Shard via blocks x2, Shard via tables x1, apple/zebra x2, slot[] x2");
}

TEST(locks_of_different_kinds_from_one_function_get_different_names)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 1 object @1 mutex setup:1",
                   "0 1 object @2 rwlock setup:2", "0 1 object @3 condition setup:3");

    assert_families(s, "setup (mutex) x1, setup (rwlock) x1, setup x1");
}

TEST(a_lock_goes_by_its_class_and_by_no_offset)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "0 1 object @1 mutex db::Shard::Shard:1<p+0x10",
                   "0 1 object @2 mutex db::Shard::Shard:1<p+0x20<open:3",
                   "5 1 tally lock @3 1 Store::read", "6 1 tally lock @3 1 Store::rebuild",
                   "7 1 tally lock @4 1 app::get", "8 1 tally lock @4 1 app::put");

    assert_families(s, "Store x1, app::get/app::put x1, db::Shard x1, db::Shard via open x1");
}

TEST(a_stripped_role_goes_by_what_it_calls_and_keeps_its_key)
{
    struct plot *plot = plot_begin("switches cpus=2 period=1000000");

    plot_spawn(plot, 2, "p+0x10");
    for (int i = 0; i < 12; i++) {
        plot_say(plot, 2, "sample %s<p+0x40<p+0x10", i ? "longest_match<deflate" : "crc32");
        plot_work(plot, 2, 1);
    }
    plot_join(plot, 1, 2);

    g_autoptr(story) s = plot_tell(plot);

    assert_string_equal(story_thread(s, 2)->role, "caller of deflate");
    assert_string_equal(story_thread(s, 2)->role_key, "p+0x10");
}

static struct story *crew(void)
{
    return story_tell("none end=50", "0 1 begin", "1 2 begin 1", "1 2 thread crunch", "2 3 begin 1",
                      "2 3 thread libstdc++.so.6!run spawn:4", "3 4 begin 1",
                      "3 4 thread libstdc++.so.6!run spawn:4",
                      "9 3 wait lock m 5 9 pay<teller<libstdc++.so.6!run", "4 5 begin 1",
                      "4 5 thread libstdc++.so.6!run spawn:8", "5 6 begin 1 6", "6 6 name cc1 exec",
                      "7 7 begin 1", "7 7 thread entry", "8 7 name gc-0", "7 8 begin 1",
                      "7 8 thread entry", "8 8 name jit", "20 8 end");
}

TEST(threads_that_run_the_same_code_share_a_role)
{
    g_autoptr(story) s = crew();
    const char *const roles[] = {"main", "crunch", "teller", "teller", "code started by spawn",
                                 "cc1",  "gc",     "jit"};

    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        assert_string_equal(story_thread(s, (int32_t)i + 1)->role, roles[i]);
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static guint selected(struct story *told, struct tl_filter filter)
{
    story_filter(told, &filter);
    return told->selection->threads->len;
}

TEST(threads_are_chosen_by_tid_name_role_process_and_time)
{
    g_autoptr(story) s = crew();

    assert_int_equal(selected(s, (struct tl_filter){.threads = LIST("tell*", "gc-?", "2")}), 4);
    assert_int_equal(selected(s, (struct tl_filter){.threads = LIST("0")}), 1);
    assert_int_equal(selected(s, (struct tl_filter){.processes = LIST("cc1")}), 1);
    assert_int_equal(selected(s, (struct tl_filter){.from = "20ns"}), 7);
}

static void assert_refused(const struct story *told, struct tl_filter filter, const char *reason)
{
    g_autoptr(GError) error = NULL;

    assert_null(tl_selection_create(told->model, &filter, &error));
    assert_non_null(strstr(error->message, reason));
}

TEST(a_filter_that_can_select_nothing_is_an_error)
{
    g_autoptr(story) s = crew();

    assert_refused(s, (struct tl_filter){.threads = LIST("nobody")}, "no thread");
    assert_refused(s, (struct tl_filter){.locks = LIST("m", "none")}, "'none'");
    assert_refused(s, (struct tl_filter){.modules = LIST("libz*")}, "no module");
    assert_refused(s, (struct tl_filter){.from = "1s"}, "after the recording's end");
    assert_refused(s, (struct tl_filter){.from = "9ns", .to = "9ns"}, "is not after");
}

TEST(a_time_needs_a_number_and_a_unit)
{
    const char *const bad[] = {"", "5", "s", "-1s", "1..2s", "1e3s", "99999h", "."};
    int64_t ns = 0;

    assert_true(tl_parse_duration("1.5s", &ns, NULL) && ns == 1500000000);
    assert_true(tl_parse_duration("30 µs", &ns, NULL) && ns == 30000);
    assert_true(tl_parse_duration("0", &ns, NULL) && ns == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(tl_parse_duration(bad[i], &ns, NULL));
}

TEST(names_become_valid_text)
{
    g_autoptr(story) s = story_tell("none", "0 1 begin", "1 1 name \xe7\xba\xbf\xe7\xa8");

    assert_true(g_utf8_validate(story_thread(s, 1)->name, -1, NULL));
    assert_true(g_str_has_prefix(story_thread(s, 1)->name, "线"));
}

TEST(a_rust_function_that_was_only_seen_to_wait_is_no_wrapper)
{
    g_autoptr(story) s = story_tell("none", "0 1 begin", "0 2 begin",
                                    "9 1 wait futex @m 1 9 std::Mutex::lock<fast:6<work:14 2",
                                    "8 2 wake @m std::Mutex::unlock<slow:5<work:13");

    assert_string_equal(first_caller(s), "fast");
    assert_string_equal(tl_thread_wait(story_thread(s, 1), 0).waker_stack->caller->function,
                        "slow");
}

TEST(closures_started_from_different_lines_are_different_roles)
{
    g_autoptr(story) s =
        story_tell("none end=9", "0 1 begin", "1 2 begin 1", "1 2 thread main::{{closure}} main:20",
                   "2 3 begin 1", "2 3 thread main::{{closure}} main:10", "3 4 begin 1",
                   "3 4 thread main::{{closure}} main:20");

    assert_string_equal(story_thread(s, 3)->role, "main::{{closure}}");
    assert_string_equal(story_thread(s, 2)->role, "main::{{closure}} #2");
    assert_ptr_equal(story_thread(s, 4)->role, story_thread(s, 2)->role);
}

TEST(a_lambdas_role_leaves_out_its_call_operator)
{
    g_autoptr(story) s =
        story_tell("none end=9", "0 1 begin", "1 2 begin 1", "1 2 thread go::{lambda}::operator()",
                   "2 3 begin 1", "2 3 thread Job::operator()");

    assert_string_equal(story_thread(s, 2)->role, "go::{lambda}");
    assert_string_equal(story_thread(s, 3)->role, "Job::operator()");
}

TEST(variables_that_a_runtime_made_up_are_no_names)
{
    g_autoptr(story) s =
        story_tell("none", "0 1 begin", "2 1 wait lock .gomp_critical_user_sum 1 2 add",
                   "4 1 wait futex std::__detail::pool 3 4 step");

    assert_families(s, "critical(sum) x1, step x1");
}

TEST(a_named_thread_in_a_stripped_routine_goes_by_its_name)
{
    g_autoptr(story) s = story_tell("none end=9", "0 1 begin", "1 2 begin 1", "1 2 thread p+0x10",
                                    "2 2 name worker-1", "1 3 begin 1", "1 3 thread p+0x20");

    assert_string_equal(story_thread(s, 2)->role, "worker");
    assert_string_equal(story_thread(s, 3)->role, "p+0x20");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_libraries_are_never_the_caller),
        cmocka_unit_test(a_frame_can_be_skipped_by_a_glob),
        cmocka_unit_test(a_stripped_function_that_serves_unrelated_objects_is_a_wrapper),
        cmocka_unit_test(a_function_that_leaves_the_mutex_to_its_caller_is_a_wrapper),
        cmocka_unit_test(a_function_with_its_own_critical_section_is_no_wrapper),
        cmocka_unit_test(contention_on_one_lock_makes_no_wrappers_of_the_users_of_another),
        cmocka_unit_test(a_task_is_no_wrapper_of_the_loop_that_runs_it),
        cmocka_unit_test(a_lock_goes_by_its_class_and_by_no_offset),
        cmocka_unit_test(a_stripped_role_goes_by_what_it_calls_and_keeps_its_key),
        cmocka_unit_test(objects_made_by_the_same_code_are_one_family),
        cmocka_unit_test(locks_of_different_kinds_from_one_function_get_different_names),
        cmocka_unit_test(threads_that_run_the_same_code_share_a_role),
        cmocka_unit_test(threads_are_chosen_by_tid_name_role_process_and_time),
        cmocka_unit_test(a_filter_that_can_select_nothing_is_an_error),
        cmocka_unit_test(a_time_needs_a_number_and_a_unit),
        cmocka_unit_test(names_become_valid_text),
        cmocka_unit_test(a_rust_function_that_was_only_seen_to_wait_is_no_wrapper),
        cmocka_unit_test(closures_started_from_different_lines_are_different_roles),
        cmocka_unit_test(a_lambdas_role_leaves_out_its_call_operator),
        cmocka_unit_test(variables_that_a_runtime_made_up_are_no_names),
        cmocka_unit_test(a_named_thread_in_a_stripped_routine_goes_by_its_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
