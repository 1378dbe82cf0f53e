#include <threadlane/analyzer/allocations.h>
#include <threadlane/analyzer/calls.h>
#include <threadlane/render/report.h>

#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"
#include "tracer/preload/base/list.h"

static const struct tl_allocation_site *site_at(const struct story *told, guint index)
{
    return &g_array_index(tl_allocations_of(told->results)->rows, struct tl_allocation_site, index);
}

TEST(an_allocation_is_named_past_wrappers_of_malloc)
{
    g_autoptr(story) told = story_tell(
        "none skip=dbMalloc", "0 1 begin", "1 1 sum allocated xmalloc<xstrdup<parse:1<main 1 500",
        "1 1 sum allocated libdb.so!libdb.so+0x10<libdb.so!dbMalloc<load:2<main 1 400",
        "1 1 sum allocated pool_prealloc:3<main 1 300",
        "1 1 sum allocated grow:4<test_malloc 1 200", "1 1 sum allocated xcalloc:5 1 100",
        "9 1 end");
    const char *callers[] = {"parse", "load", "pool_prealloc", "grow", "xcalloc"};

    for (guint i = 0; i < G_N_ELEMENTS(callers); i++)
        assert_string_equal(site_at(told, i)->stack->caller->function, callers[i]);
}

/* `serve` runs from 10 to 90, and its callee `fetch` is off the core from 30 to 70. */
static struct story *tell_server(void)
{
    return story_tell("switches", "0 1 begin", "0 1 in 0", "30 1 out", "70 1 in 0",
                      "80 1 span call - 20 80 fetch", "90 1 span call - 10 90 serve",
                      "99 1 sum calls fetch 1 60 60", "99 1 sum calls serve 1 80 20",
                      "99 1 sum allocated fetch:7 5 500", "99 1 sum freed fetch:7 1 100 10",
                      "99 1 sum freed-elsewhere fetch:7 3 300 90", "100 1 end");
}

TEST(blocks_that_were_not_freed_are_live)
{
    g_autoptr(story) told = tell_server();

    assert_int_equal(site_at(told, 0)->live_bytes, 100);
    assert_int_equal(site_at(told, 0)->freed_elsewhere, 3);
    assert_int_equal(site_at(told, 0)->median_lifetime_ns, 30);
}

static const struct tl_function_calls *function_at(const struct story *told, guint index)
{
    return &g_array_index(tl_calls_of(told->results)->rows, struct tl_function_calls, index);
}

TEST(a_call_is_on_a_core_while_its_thread_runs)
{
    g_autoptr(story) told = tell_server();

    assert_int_equal(function_at(told, 0)->on_core.exclusive_ns, 20);
    assert_int_equal(function_at(told, 1)->on_core.inclusive_ns, 40);

    story_filter(told, &(struct tl_filter){.from = "50ns"});
    assert_int_equal(function_at(told, 0)->count, 0);
    assert_int_equal(function_at(told, 0)->elapsed.exclusive_ns, 30);
    assert_int_equal(function_at(told, 1)->on_core.inclusive_ns, 20);
}

TEST(the_summary_tells_of_calls_and_allocations)
{
    g_autoptr(story) told = tell_server();
    struct tl_page page = {.out = capture_begin(), .width = 100};

    assert_true(tl_report_write(&page, told->results, &(struct tl_report_options){0}, NULL));

    const char *text = capture_end();

    assert_true(g_regex_match_simple("Calls: 2 timed functions.*\n.*\nfetch +60 ns", text, 0, 0));
    assert_contains(text, "Allocations: 500 B in 5 blocks, 100 B still live");
}

TEST(a_list_of_modules_sheds_the_unloaded)
{
    struct node {
        struct node *_Atomic next;
        bool is_loaded;
    } nodes[] = {{NULL, false}, {NULL, true}, {NULL, false}, {NULL, false}, {NULL, true}};
    struct node *_Atomic head = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        TL_LIST_PUSH(&head, nodes + i);
    for (struct node *node = head; node; node = node->next)
        TL_LIST_SKIP_DEAD(node, is_loaded);
    assert_ptr_equal(head->next, &nodes[1]);
    assert_null(nodes[1].next);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allocation_is_named_past_wrappers_of_malloc),
        cmocka_unit_test(blocks_that_were_not_freed_are_live),
        cmocka_unit_test(a_call_is_on_a_core_while_its_thread_runs),
        cmocka_unit_test(the_summary_tells_of_calls_and_allocations),
        cmocka_unit_test(a_list_of_modules_sheds_the_unloaded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
