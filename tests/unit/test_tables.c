#include "tests/support/capture.h"
#include "tests/support/command.h"
#include "tests/support/testing.h"

#include <threadlane/render/csv.h>
#include <threadlane/render/json.h>
#include <threadlane/render/page.h>
#include <threadlane/render/text.h>

static const char *as_page(struct tl_table *table, struct tl_page page, size_t top)
{
    page.out = capture_begin();
    tl_page_list(&page, table, top);
    return capture_end();
}

static const char *as_text(struct tl_table *table, unsigned width)
{
    return as_page(table, (struct tl_page){.width = width}, SIZE_MAX);
}

static const char *as_markdown(struct tl_table *table)
{
    return as_page(table, (struct tl_page){.markup = TL_MARKUP_MARKDOWN}, SIZE_MAX);
}

static const char *as_csv(struct tl_table *table)
{
    tl_csv_write(capture_begin(), table);
    return capture_end();
}

static const char *as_json(struct tl_table *table)
{
    g_autoptr(tl_json) json = tl_json_create(capture_begin());

    tl_json_write_list(json, table);
    return capture_end();
}

static const struct tl_column part_columns[] = {
    {"read_ns", "Read", TL_DURATION, TL_SPARSE},
    {"write_ns", "Write", TL_DURATION, TL_SPARSE},
    {0},
};

static const struct tl_column name_columns[] = {
    {"name", "Name", TL_TEXT},
    {"count", "N", TL_COUNT},
    {0},
};

static const struct tl_column file_columns[] = {
    {"name", "File", TL_TEXT, .compare = TL_NAMES_ROW},
    {"bytes", "Size", TL_BYTES, TL_OPTIONAL},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},
    {"open", "Open", TL_BOOLEAN, TL_DATA_ONLY},
    {"time", "Time", TL_RECORD, .columns = part_columns},
    {"users", "Users", TL_LIST, .columns = name_columns},
    {0},
};

static struct tl_table *names(const char *const *texts)
{
    struct tl_table *table = tl_table_create(name_columns);

    for (int i = 0; texts[i]; i++)
        TL_TABLE_ADD(table, tl_text(texts[i]), tl_integer(i));
    return table;
}

static struct tl_table *files(void)
{
    struct tl_table *table = tl_table_create(file_columns), *parts = tl_table_create(part_columns);

    TL_TABLE_ADD(parts, tl_integer(1250000), tl_integer(0));
    TL_TABLE_ADD(table, tl_text("log"), tl_integer(TL_UNMEASURED), tl_share(0, 0), tl_integer(0),
                 tl_absent(), tl_absent());
    TL_TABLE_ADD(table, tl_text("data"), tl_integer(1536), tl_share(1, 4), tl_integer(1),
                 tl_nested(parts), tl_nested(names(ARGV("ann"))));
    return table;
}

TEST(one_definition_gives_every_format)
{
    g_autoptr(tl_table) table = files();

    assert_string_equal(as_text(table, 80), "File      Size  Share     Read\n"
                                            "log          -      -        -\n"
                                            "data  1.50 KiB    25%  1.25 ms\n"
                                            "\n"
                                            "data\n"
                                            "\n"
                                            "  Users\n"
                                            "  Name  N\n"
                                            "  ann   0\n");
    assert_contains(as_markdown(table), "| File | Size | Share | Read |\n"
                                        "| --- | ---: | ---: | ---: |\n"
                                        "| log | - | - | - |\n"
                                        "| data | 1.50 KiB | 25% | 1.25 ms |\n");
    assert_string_equal(as_csv(table), "name,bytes,open,time.read_ns,time.write_ns\n"
                                       "log,,false,,\n"
                                       "data,1536,true,1250000,0\n");
    assert_string_equal(as_json(table),
                        "[\n"
                        "    {\"name\": \"log\", \"bytes\": null, \"open\": false, \"time\": null, "
                        "\"users\": null},\n"
                        "    {\"name\": \"data\", \"bytes\": 1536, \"open\": true, \"time\": "
                        "{\"read_ns\": 1250000, "
                        "\"write_ns\": 0}, \"users\": [{\"name\": \"ann\", \"count\": 0}]}\n"
                        "  ]");
    tl_csv_write_nested(capture_begin(), table, tl_column_find(file_columns, "users"));
    assert_string_equal(capture_end(), "parent.name,name,count\ndata,ann,0\n");
}

TEST(a_narrow_page_moves_optional_columns_and_shortens_names)
{
    g_autoptr(tl_table) table = files();
    g_autoptr(tl_table) long_name =
        names(ARGV("rocksdb::LRUCacheShard::Lookup", "/var/lib/database/tables/000012.sst",
                   "rocksdb::Table::Read<rocksdb::Block>"));

    assert_contains(as_text(table, 24), "data    25%  1.25 ms\n\ndata\nSize: 1.50 KiB\n");
    assert_contains(as_text(long_name, 26), "\n…LRUCacheShard::Lookup ");
    assert_contains(as_text(long_name, 26), "\n/var/lib/da…/000012.sst  1\n");
    assert_contains(as_text(long_name, 26), "\nrocksdb::Table::Read<…> ");
    assert_contains(as_page(long_name, (struct tl_page){.width = 20, .wide_tables = true}, 1),
                    "rocksdb::LRUCacheShard::Lookup");
}

TEST(wide_and_combining_characters_line_up)
{
    g_autoptr(tl_table) table = names(ARGV("工作线程", "e\u0301te\u0301"));

    assert_string_equal(as_text(table, 80), "Name      N\n"
                                            "工作线程  0\n"
                                            "e\u0301te\u0301       1\n");
    for (unsigned width = 1; width < 12; width++) {
        g_autofree char *cut = tl_text_shorten("工作e\u0301线程线程", width);

        assert_true(g_utf8_validate(cut, -1, NULL));
        assert_in_range(tl_text_width(cut), width - 1, width);
    }
}

TEST(text_stays_text_in_every_format)
{
    g_autoptr(tl_table) table = names(ARGV("<b>&\"|*x*", "=1+1", " @cmd", "\033[2J\n\xc2\x9b",
                                           "cut\xe5", "\xe2\x80\xa8txt", "a,b"));

    assert_contains(as_text(table, 80), "\n\\x1b[2J\\x0a\\x9b  3\n");
    assert_true(g_utf8_validate(as_text(table, 80), -1, NULL));
    assert_contains(as_markdown(table), "| \\<b\\>\\&\"\\|\\*x\\* | 0 |\n");
    assert_string_equal(as_csv(table), "name,count\n\"<b>&\"\"|*x*\",0\n\"'=1+1\",1\n\"' @cmd\",2\n"
                                       "\\x1b[2J\\x0a\\x9b,3\ncut\uFFFD,4\n\\u2028txt,5\n"
                                       "\"a,b\",6\n");

    g_autoptr(json_object) rows = json_of(as_json(table));

    assert_contains(as_json(table), "\\u001b[2J\\n\\u009b");
    assert_string_equal(json_text(rows, "/0/name"), "<b>&\"|*x*");
    assert_string_equal(json_text(rows, "/3/name"), "\033[2J\n\xc2\x9b");
    assert_string_equal(json_text(rows, "/4/name"), "cut\uFFFD");
}

TEST(paragraphs_wrap_and_cannot_start_markup)
{
    struct tl_page page = {.out = capture_begin(), .width = 24};

    tl_page_item(&page, "1.", "the quick brown fox jumps over \033the lazy dog");
    tl_page_item(&page, "", "again");
    assert_string_equal(capture_end(),
                        "1. the quick brown fox\n   jumps over \\x1bthe\n   lazy dog\n   again\n");

    page = (struct tl_page){.out = capture_begin(), .markup = TL_MARKUP_MARKDOWN};
    tl_page_text(&page, "1. a_b _c_ [x](y)");
    tl_page_text(&page, "- # no");
    assert_string_equal(capture_end(), "1\\. a_b \\_c\\_ \\[x\\](y)\n\n\\- \\# no\n");
}

TEST(a_tree_is_indented_for_people_and_has_depths_in_csv)
{
    static const struct tl_column columns[] = {
        {"name", "Name", TL_TEXT},
        {"children", "", TL_CHILDREN},
        {0},
    };
    g_autoptr(tl_table) roots = tl_table_create(columns);
    struct tl_table *children = tl_table_create(columns);

    TL_TABLE_ADD(children, tl_text("b"), tl_absent());
    TL_TABLE_ADD(children, tl_text("c"), tl_absent());
    TL_TABLE_ADD(roots, tl_text("a"), tl_nested(children));

    assert_string_equal(as_page(roots, (struct tl_page){.width = 80}, 1),
                        "Name\na\n  b\n  … and 1 more\n");
    assert_string_equal(as_csv(roots), "depth,name\n0,a\n1,b\n1,c\n");
    assert_contains(as_json(roots), "\"children\": [{\"name\": \"b\", \"children\": []}, ");
}

static void add_counted_row(struct tl_table *table, size_t index, void *made)
{
    ++*(size_t *)made;
    TL_TABLE_ADD(table, tl_table_printf(table, "row%zu", index), tl_integer((int64_t)index));
}

TEST(a_lazy_table_makes_only_the_rows_that_are_shown)
{
    size_t made = 0;
    g_autoptr(tl_table) table = tl_table_create_lazy(
        name_columns, (struct tl_row_source){5000000, add_counted_row, .context = &made});

    assert_string_equal(as_page(table, (struct tl_page){.width = 80}, 2),
                        "Name  N\nrow0  0\nrow1  1\n… and 4,999,998 more\n");
    assert_in_range(made, 2, 10);
}

TEST(sorting_reaches_into_records_and_puts_absent_cells_last)
{
    g_autoptr(tl_table) table = files();
    g_autoptr(GError) error = NULL;

    assert_true(tl_table_sort(table, "time.read_ns", NULL));
    assert_string_equal(tl_table_row(table, 0)[0].text, "data");
    assert_false(tl_table_sort(table, "users", &error));
    assert_contains(error->message, "choose from name, bytes, time.read_ns, time.write_ns");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_definition_gives_every_format),
        cmocka_unit_test(a_narrow_page_moves_optional_columns_and_shortens_names),
        cmocka_unit_test(wide_and_combining_characters_line_up),
        cmocka_unit_test(text_stays_text_in_every_format),
        cmocka_unit_test(paragraphs_wrap_and_cannot_start_markup),
        cmocka_unit_test(a_tree_is_indented_for_people_and_has_depths_in_csv),
        cmocka_unit_test(a_lazy_table_makes_only_the_rows_that_are_shown),
        cmocka_unit_test(sorting_reaches_into_records_and_puts_absent_cells_last),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
