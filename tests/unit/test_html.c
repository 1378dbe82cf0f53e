/* The C side of the page. tests/browser/ checks what a browser makes of it. */
#include "tests/support/bank.h"
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <string.h>
#include <threadlane/render/explorer.h>

static const char *page_of(const struct story *told, uint32_t detail)
{
    tl_explorer_write(capture_begin(), told->results, &(struct tl_explorer_options){40, detail});
    return capture_end();
}

static json_object *block_of(const char *page, const char *name)
{
    g_autofree char *attribute = g_strdup_printf("data-name=\"%s\">", name);
    const char *start = strstr(page, attribute) + strlen(attribute);
    g_autofree char *block = g_strndup(start, strstr(start, "</script>") - start);

    return json_of(block);
}

TEST(a_name_cannot_end_its_block)
{
    g_autoptr(story) told = bank_story("30 2 name </script><!--");
    const char *page = page_of(told, TL_EXPLORER_DEFAULT_DETAIL);
    g_autoptr(json_object) scene = block_of(page, "scene");

    assert_null(strstr(page, "<!--"));
    assert_string_equal(json_text(scene, "/threads/1/name"), "</script><!--");
}

TEST(a_small_run_keeps_every_segment_and_wait)
{
    g_autoptr(story) told = bank_story("300 2 transfer read data 200 300 64", "5 0 counter rss 7");
    const char *page = page_of(told, TL_EXPLORER_DEFAULT_DETAIL);
    g_autoptr(json_object) scene = block_of(page, "scene");
    int64_t segments = 0, waits = 0;

    for (int32_t tid = 1; tid <= 3; tid++) {
        segments += story_thread(told, tid)->segment_count;
        waits += story_thread(told, tid)->wait_count;
    }
    assert_int_equal(json_int(scene, "/slotNs"), 1);
    assert_int_equal(json_int(scene, "/sheets/segments/rows"), segments);
    assert_int_equal(json_int(scene, "/sheets/waits/rows"), waits);
    assert_int_equal(json_int(scene, "/sheets/waits/shortestNs"), 0);
    assert_int_equal(json_int(scene, "/sheets/spans/rows"), 1);
    assert_int_equal(json_int(scene, "/sheets/readings/rows"), 2); /* one more ends its level */
}

TEST(beyond_the_detail_segments_are_summed_and_short_waits_go)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, "switches cpus=1", "0 1 begin", "0 1 in 0", NULL);
    for (int i = 0; i < 100; i++) {
        int begin = i * 1000 + 1, end = begin + (i % 10 ? 30 : 700);
        g_autofree char *lines = g_strdup_printf("%d 1 out;%d 1 in 0;%d 1 wait sleep - %d %d",
                                                 begin, end, end, begin, end);
        g_auto(GStrv) split = g_strsplit(lines, ";", -1);

        g_strv_builder_addv(builder, (const char **)split);
    }

    g_auto(GStrv) lines = g_strv_builder_end(builder);
    g_autoptr(story) told = story_tell_lines((const char *const *)lines);
    const char *page = page_of(told, 100);
    g_autoptr(json_object) scene = block_of(page, "scene");

    assert_in_range(json_int(scene, "/sheets/segments/rows"), 20, 100);
    assert_true(json_int(scene, "/slotNs") > 1000);
    assert_int_equal(json_int(scene, "/sheets/waits/rows"), 10);
    assert_int_equal(json_int(scene, "/sheets/waits/shortestNs"), 50);
}

TEST(a_tree_of_many_stacks_keeps_its_largest_rows)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    int64_t now_ns = 1;

    g_ptr_array_add(lines, g_strdup("none"));
    g_ptr_array_add(lines, g_strdup("0 1 begin"));
    for (int i = 1; i <= 12000; now_ns += i++)
        g_ptr_array_add(lines, g_strdup_printf("%1$" PRId64 " 1 wait sleep - %2$" PRId64
                                               " %1$" PRId64 " leaf%3$d_<branch%4$d<main",
                                               now_ns + i, now_ns, i, i % 100));
    g_ptr_array_add(lines, NULL);

    g_autoptr(story) told = story_tell_lines((const char *const *)lines->pdata);
    const char *page = page_of(told, TL_EXPLORER_DEFAULT_DETAIL);

    /* A row of the tree begins with its name; the state, the object, main and the branches are 103.
     */
    assert_non_null(strstr(page, "[\"leaf12000_\",12000,"));
    assert_non_null(strstr(page, "[\"leaf2104_\",2104,"));
    assert_null(strstr(page, "[\"leaf2103_\",2103,"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_end_its_block),
        cmocka_unit_test(a_small_run_keeps_every_segment_and_wait),
        cmocka_unit_test(beyond_the_detail_segments_are_summed_and_short_waits_go),
        cmocka_unit_test(a_tree_of_many_stacks_keeps_its_largest_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
