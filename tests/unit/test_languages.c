/* Other languages in the model: positions, labels, the interpreter's lock, and perf maps. */
#include "tests/support/plot.h"
#include "tests/support/testing.h"

#include "analyzer/symbols/perf_map.h"

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/findings.h>

#define SAMPLE \
    "10 1 sample libz.so!deflate<python3!call<python3!_PyEval_EvalFrameDefault<libc.so.6!start"

static void assert_sample(const struct story *told, guint index, const char *expected)
{
    const struct tl_stack *stack =
        g_array_index(told->model->samples, struct tl_sample, index).stack;
    g_autoptr(GString) text = g_string_new(NULL);

    for (uint32_t depth = 0; depth < stack->depth; depth++)
        g_string_append_printf(text, "%s%s", depth ? "<" : "", stack->frames[depth]->function);
    assert_string_equal(text->str, expected);
}

TEST(a_sample_keeps_the_native_code_that_its_position_called)
{
    g_autoptr(story) s =
        story_tell("switches end=100 period=10", "0 1 begin", "0 1 in 0", SAMPLE,
                   "12 1 position python!pack:3<python!main:9", "40 1 position python!other:5");

    assert_sample(s, 0, "deflate<pack<main");
}

TEST(a_position_beyond_a_wait_or_of_another_thread_is_not_the_samples)
{
    g_autoptr(story) s = story_tell("switches end=100 period=10", "0 1 begin", "0 2 begin",
                                    "0 1 in 0", SAMPLE, "20 1 wait sleep - 11 20",
                                    "21 1 position python!later:3", "10 2 position python!other:5");

    assert_sample(s, 0, "deflate<call<_PyEval_EvalFrameDefault<start");
}

TEST(a_thread_that_awaits_the_interpreter_lock_is_still_at_its_work)
{
    g_autoptr(story) s = story_tell("switches end=100 period=10", "0 1 begin", "0 1 in 0",
                                    "0 1 object GIL interpreter_lock", SAMPLE,
                                    "30 1 wait lock GIL 11 30", "21 1 position python!pack:3");

    assert_sample(s, 0, "deflate<pack");
}

TEST(the_gil_is_held_by_python_code_though_native_code_gave_it_up)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_say(plot, 1, "object GIL interpreter_lock");
    plot_spawn(plot, 2, "serve");
    plot_spawn(plot, 3, "serve");
    plot_work(plot, 2, 100);
    plot_release(plot, 2, 100, "GIL", "send_all:7<python!reply:3");
    plot_wait(plot, 3, 100, "lock GIL", "python!fetch:9");
    plot_work(plot, 3, 100);

    g_autoptr(story) s = plot_join_and_tell(plot, 3);
    const GArray *findings = tl_findings_of(s->results)->rows;

    assert_int_equal(findings->len, 1);
    assert_non_null(strstr(g_array_index(findings, struct tl_finding, 0).message, "mostly reply"));
}

TEST(a_sample_inside_a_wait_has_the_frames_of_that_wait)
{
    g_autoptr(story) s = story_tell("switches end=100 period=10", "0 1 begin", "0 1 in 0", SAMPLE,
                                    "20 1 wait write - 5 20 libz.so!gzwrite<python!save:3");

    assert_sample(s, 0, "deflate<save");
}

TEST(a_label_is_the_name_and_gives_the_role_unless_it_is_the_default)
{
    g_autoptr(story) s = story_tell(
        "none", "0 1 begin", "0 2 begin 1", "0 3 begin 1", "0 4 begin 1", "1 2 label fetcher_0",
        "1 3 label fetcher_1", "1 4 label Thread-7", "2 2 name python3",
        "5 2 wait sleep - 3 5 python!get:1", "5 3 wait sleep - 3 5 python!put:2",
        "5 4 wait sleep - 3 5 python!nap:3<python!tidy:4<python3!thread_run");

    assert_string_equal(story_thread(s, 2)->name, "fetcher_0");
    assert_string_equal(story_thread(s, 2)->role, "fetcher");
    assert_string_equal(story_thread(s, 3)->role, "fetcher");
    assert_string_equal(story_thread(s, 4)->role, "tidy");
}

static void assert_names(const char *text, uint64_t address, const char *expected)
{
    struct tl_perf_map *map = tl_perf_map_parse(text, strlen(text));
    struct tl_frame frame;
    g_autofree char *name =
        tl_perf_map_describe(map, address, &frame) ? tl_frame_describe(&frame) : g_strdup("none");

    assert_string_equal(name, expected);
    tl_perf_map_destroy(map);
}

TEST(a_perf_map_names_its_ranges_and_the_later_line_counts)
{
    const char *text = "100 100 old\n0x140 0x10 int Shop.pay(int)\r\nnonsense\n\n300 0 empty\n"
                       "ffffffffffffffff 9 wraps\n400 10 \n500 10 unfinis";

    assert_names(text, 0x13f, "old");
    assert_names(text, 0x140, "int Shop.pay(int)");
    assert_names(text, 0x150, "old");
    for (uint64_t address = 0x200; address <= 0x500; address += 0x100)
        assert_names(text, address, "none");
    assert_names("", 0, "none");
}

TEST(the_names_of_v8_have_a_file_and_a_line_whatever_compiled_them)
{
    assert_names("10 1 JS:*pay /srv/my shop/a.js:12:3\n", 0x10, "pay (a.js:12)");
    assert_names("10 1 LazyCompile:~get size /a.js:4:1\n", 0x10, "get size (a.js:4)");
    assert_names("10 1 JS:^ /a.js:7:20\n", 0x10, "(anonymous at a.js:7) (a.js:7)");
    assert_names("10 1 Builtin:ArrayMap\n", 0x10, "Builtin:ArrayMap");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_keeps_the_native_code_that_its_position_called),
        cmocka_unit_test(a_position_beyond_a_wait_or_of_another_thread_is_not_the_samples),
        cmocka_unit_test(a_thread_that_awaits_the_interpreter_lock_is_still_at_its_work),
        cmocka_unit_test(the_gil_is_held_by_python_code_though_native_code_gave_it_up),
        cmocka_unit_test(a_sample_inside_a_wait_has_the_frames_of_that_wait),
        cmocka_unit_test(a_label_is_the_name_and_gives_the_role_unless_it_is_the_default),
        cmocka_unit_test(a_perf_map_names_its_ranges_and_the_later_line_counts),
        cmocka_unit_test(the_names_of_v8_have_a_file_and_a_line_whatever_compiled_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
