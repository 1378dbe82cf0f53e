/* The C side of the page. tests/browser/ checks what a browser makes of it. */
#include "tests/support/bank.h"
#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/testing.h"

#include <string.h>
#include <threadlane/render/explorer.h>

static const char *page_of(const struct story *told, uint32_t detail)
{
    tl_explorer_write(capture_begin(), told->results, &(struct tl_explorer_options){40, detail});
    return capture_end();
}

static json_object *scene_of(const char *page)
{
    const char *start = strchr(strstr(page, "data-name=\"scene\""), '{');
    g_autofree char *block = g_strndup(start, strstr(start, "</script>") - start);

    return json_of(block);
}

TEST(a_name_cannot_end_its_block)
{
    g_autoptr(story) told = bank_story("30 2 name </script><!--");
    const char *page = page_of(told, TL_EXPLORER_DEFAULT_DETAIL);
    g_autoptr(json_object) scene = scene_of(page);

    assert_null(strstr(page, "<!--"));
    assert_string_equal(json_text(scene, "/threads/1/name"), "</script><!--");
}

TEST(a_small_run_keeps_every_segment_and_wait)
{
    g_autoptr(story) told = bank_story("300 2 transfer read data 200 300 64", "5 0 counter rss 7");
    const char *page = page_of(told, TL_EXPLORER_DEFAULT_DETAIL);
    g_autoptr(json_object) scene = scene_of(page);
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
    g_autoptr(json_object) scene = scene_of(page);

    assert_in_range(json_int(scene, "/sheets/segments/rows"), 20, 100);
    assert_true(json_int(scene, "/slotNs") > 1000);
    assert_int_equal(json_int(scene, "/sheets/waits/rows"), 10);
    assert_int_equal(json_int(scene, "/sheets/waits/shortestNs"), 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_end_its_block),
        cmocka_unit_test(a_small_run_keeps_every_segment_and_wait),
        cmocka_unit_test(beyond_the_detail_segments_are_summed_and_short_waits_go),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
