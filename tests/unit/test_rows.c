/* Rows keep their contents as they move between the heap and a scratch file. */
#include <glib/gstdio.h>

#include "analyzer/model/bisect.h"
#include "analyzer/model/rows.h"
#include "tests/support/testing.h"

#define COUNT 5000000

static struct tl_rows *count_up(void)
{
    struct tl_rows *rows = tl_rows_create(sizeof(int64_t));

    for (int64_t number = 0; number < COUNT; number++)
        tl_rows_append(rows, &number, 1);
    return rows;
}

static void assert_counts_up(const struct tl_rows *rows)
{
    uint32_t right = 0;

    while (right < rows->len && TL_ROW(rows, int64_t, right) == right)
        right++;
    assert_int_equal(right, COUNT);
}

TEST(large_rows_leave_the_heap_and_no_file_behind)
{
    g_autofree char *folder = g_dir_make_tmp("threadlane-rows-XXXXXX", NULL);

    tl_rows_spill_to(folder);

    g_autoptr(tl_rows) rows = count_up();

    assert_int_equal(rows->home, TL_ROWS_IN_SCRATCH_FILE);
    assert_int_equal(g_rmdir(folder), 0);
    assert_counts_up(rows);

    tl_rows_spill_to(NULL);
    tl_rows_resize(rows, rows->room + 1);
    tl_rows_resize(rows, COUNT);
    assert_int_equal(rows->home, TL_ROWS_ON_HEAP);
    assert_counts_up(rows);
}

TEST(without_a_scratch_file_they_stay_on_the_heap)
{
    tl_rows_spill_to("/proc/no-such-folder");

    g_autoptr(tl_rows) rows = count_up();

    assert_int_equal(rows->home, TL_ROWS_ON_HEAP);
    assert_counts_up(rows);
}

static int compare_thousands(const void *a, const void *b)
{
    return (int)(*(const int64_t *)a / 1000 - *(const int64_t *)b / 1000);
}

TEST(shuffled_rows_are_sorted_and_equal_ones_keep_their_order)
{
    g_autoptr(tl_rows) rows = tl_rows_create(sizeof(int64_t));

    for (int64_t i = 0; i < 101000; i++)
        tl_rows_append(rows, &(int64_t){i * 37 % 101 * 1000 + i / 101}, 1);
    tl_rows_sort(rows, compare_thousands);
    for (uint32_t i = 0; i < rows->len; i++)
        assert_int_equal(TL_ROW(rows, int64_t, i), i);
}

TEST(a_search_gives_the_same_answer_from_any_hint)
{
    for (uint32_t count = 0; count < 40; count++) {
        for (uint32_t answer = 0; answer <= count; answer++) {
            for (uint32_t from = 0; from < 50; from++) {
                uint32_t found, hint = from;

                TL_BISECT_NEAR(found, count, hint, (assert_true(found < count), found >= answer));
                assert_int_equal(found, answer);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_scratch_file_they_stay_on_the_heap),
        cmocka_unit_test(large_rows_leave_the_heap_and_no_file_behind),
        cmocka_unit_test(shuffled_rows_are_sorted_and_equal_ones_keep_their_order),
        cmocka_unit_test(a_search_gives_the_same_answer_from_any_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
