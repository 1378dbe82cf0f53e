#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/queries.h>

#include "tests/support/plot.h"
#include "tests/support/testing.h"
#include "tracer/preload/collectors/queries/literals.h"

static void assert_becomes(enum tl_sql_dialect dialect, const char *sql, const char *expected)
{
    char text[TL_MAX_TEXT_BYTES];

    tl_literals_remove(sql, dialect, text);
    assert_string_equal(text, expected);
}

#define SQLITE(sql, expected) assert_becomes(TL_DIALECT_SQLITE, sql, expected)
#define POSTGRES(sql, expected) assert_becomes(TL_DIALECT_POSTGRES, sql, expected)
#define BOTH(sql, expected) (SQLITE(sql, expected), POSTGRES(sql, expected))

TEST(literals_and_comments_go)
{
    BOTH(" SELECT  a1,b\n FROM t WHERE c='it''s' ;", "SELECT a1, b FROM t WHERE c=?");
    BOTH("a = -1.5e-3 OR b = .5 OR c = 0xFF OR d - 1_000", "a = ? OR b = ? OR c = ? OR d - ?");
    BOTH("a = x'00ff' -- it's\n/* ' */OR b = '--' OR c /* open", "a = ? OR b = ? OR c");
    BOTH("a = TRUE OR b IS NULL OR c IS NOT NULL", "a = ? OR b IS NULL OR c IS NOT NULL");
    BOTH("größe = 'ü'", "größe = ?");
    BOTH("-- nothing", "");
}

TEST(sqlite_has_its_own_quotes)
{
    SQLITE("SELECT [it's], `a'b`, 'c:\\' /* /* */ FROM t", "SELECT [it's], `a'b`, ? FROM t");
    SQLITE("SELECT \"t\".\"a\" FROM \"t\" WHERE b = \"x\"",
           "SELECT \"t\".\"a\" FROM \"t\" WHERE b = ?");
    SQLITE("a IS DISTINCT FROM \"x\"; VACUUM INTO \"x\"", "a IS DISTINCT FROM ?; VACUUM INTO ?");
    SQLITE("a = ?12 OR b = :b OR c = $c::d(') OR d = 'x'", "a = ? OR b = ? OR c = ? OR d = ?");
    SQLITE("PRAGMA key = x; PRAGMA rekey([x]); SELECT y",
           "PRAGMA key = ?; PRAGMA rekey(?); SELECT y");
}

TEST(postgres_has_its_own_quotes)
{
    POSTGRES("a = E'\\' x' OR b = e'\\\\' OR c = U&'\\0041'", "a = ? OR b = ? OR c = ?");
    POSTGRES("a = $$'$$ OR b = $x$ $$ $y$ $x$ OR c$$ = $1", "a = ? OR b = ? OR c$$ = ?");
    POSTGRES("\"it's\" = 'a\\b' /* /* */ x */ -- x\rOR date'x'", "\"it's\" = ? OR date?");
    POSTGRES("SET app.key TO x; UPDATE t SET a = b", "SET app.key TO ?; UPDATE t SET a = b");
}

TEST(a_name_goes_where_it_is_read_as_a_string)
{
    SQLITE("t(a DEFAULT x, b DEFAULT [x], c DEFAULT CURRENT_TIME)",
           "t(a DEFAULT ?, b DEFAULT ?, c DEFAULT CURRENT_TIME)");
    SQLITE("ON DELETE SET DEFAULT ON UPDATE; INSERT INTO t DEFAULT VALUES",
           "ON DELETE SET DEFAULT ON UPDATE; INSERT INTO t DEFAULT VALUES");
    SQLITE("SELECT RAISE(ABORT, x), y", "SELECT RAISE(ABORT, ?), y");
    SQLITE("ATTACH DATABASE x AS db KEY x; SELECT y", "ATTACH DATABASE ? AS db KEY ?; SELECT y");
    SQLITE("EXPLAIN QUERY PLAN PRAGMA key = x", "EXPLAIN QUERY PLAN PRAGMA key = ?");
    POSTGRES("ALTER ROLE r SET app.key TO x; ALTER TABLE t RENAME TO u",
             "ALTER ROLE r SET app.key TO ?; ALTER TABLE t RENAME TO u");
}

TEST(doubt_ends_a_statement)
{
    POSTGRES("a = 'x' OR b = '\\' OR c = ' x '", "a = ? OR b = ...");
    POSTGRES("a = E'\x83\\' OR b = ' x '", "a = ...");
    POSTGRES("a = $x$ x", "a = ...");
    BOTH("a = 'O'Brien' OR b = 'O'Hara'", "a = ...");
    BOTH("a = 'dogs' toys' OR b = 1", "a = ...");
}

TEST(lists_fold)
{
    BOTH("a IN (1, -2,'x' , NULL) OR b IN ( 1 )", "a IN (?) OR b IN (?)");
    BOTH("VALUES (1, now()),(2, now()), (3, now()) RETURNING a, a",
         "VALUES (?, now()) RETURNING a, a");
    BOTH("f(1, 2 + a, b, 3)", "f(?, ? + a, b, ?)");
    POSTGRES("ARRAY['a'::uuid, 'b'::uuid, $3::uuid]", "ARRAY[?::uuid]");
}

TEST(a_long_statement_is_cut_between_tokens)
{
    g_autoptr(GString) list = g_string_new("IN (0"), sum = g_string_new("0");
    char text[TL_MAX_TEXT_BYTES];

    for (int i = 0; i < 1000; i++) {
        g_string_append(list, ", 'secret'");
        g_string_append(sum, " + größe || 'secret'");
    }
    g_string_append(list, ") LIMIT 1");
    BOTH(list->str, "IN (?) LIMIT ?");
    tl_literals_remove(sum->str, TL_DIALECT_SQLITE, text);
    assert_true(g_str_has_suffix(text, " ...") && g_utf8_validate(text, -1, NULL));
    assert_null(strstr(text, "secret"));
}

static const struct tl_query *query_at(const struct story *told, guint index)
{
    return &g_array_index(tl_queries_of(told->results)->rows, struct tl_query, index);
}

TEST(an_execution_counts_once_and_without_its_gaps)
{
    g_autoptr(story) told = story_tell(
        "none", "0 1 begin", "0 2 begin 1", "10 1 span query find 0 10 setup prepare",
        "60 1 span query find 20 60 load first 20", "80 1 span query find 70 80 load later",
        "30 2 span query save 25 30 store", "100 1 end", "100 2 end");
    const struct tl_query *find = query_at(told, 0);

    assert_string_equal(find->text, "find");
    assert_int_equal(find->count, 1);
    assert_int_equal(find->time_ns, 40);
    assert_int_equal(find->prepare_ns, 10);
    assert_int_equal(g_array_index(find->sites.by_caller, struct tl_site, 0).wait_ns, 30);

    story_filter(told, &(struct tl_filter){.from = "40ns"});
    assert_int_equal(tl_queries_of(told->results)->rows->len, 1);
    assert_int_equal(query_at(told, 0)->count, 0);
    assert_int_equal(query_at(told, 0)->time_ns, 20);

    story_filter(told, &(struct tl_filter){.threads = (const char *[]){"2", NULL}});
    assert_int_equal(tl_queries_of(told->results)->time_ns, 5);
}

/* Thread 2 makes a query of 100 ms under a lock, which thread 3 waits for before it works. */
static struct story *query_under_lock(const char *taken_at, bool polls)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "serve");
    plot_spawn(plot, 3, "serve");
    plot_say(plot, 2, "span query find 0 - load");
    if (polls)
        plot_wait(plot, 2, 100, "poll -", "load");
    else
        plot_work(plot, 2, 100);
    plot_say(plot, 2, "close query");
    plot_release(plot, 2, 100, "cache", taken_at);
    plot_wait(plot, 3, 100, "lock cache", "load");
    plot_work(plot, 3, 100);
    plot_join(plot, 1, 2);
    plot_join(plot, 1, 3);
    return plot_tell(plot);
}

static const struct tl_finding *first_finding(const struct story *told)
{
    const GArray *rows = tl_findings_of(told->results)->rows;

    assert_true(rows->len > 0);
    return &g_array_index(rows, struct tl_finding, 0);
}

TEST(a_query_under_a_lock_is_blamed_whether_it_runs_or_polls)
{
    for (int polls = 0; polls < 2; polls++) {
        g_autoptr(story) told = query_under_lock("load", polls);

        assert_int_equal(first_finding(told)->kind, TL_FINDING_BLOCKING_UNDER_LOCK);
        assert_non_null(strstr(first_finding(told)->message, "\"find\" from load"));
        assert_int_equal(query_at(told, 0)->lock_wait_ns, 100 * MS);
    }
}

TEST(the_librarys_own_lock_is_plain_contention)
{
    g_autoptr(story) told = query_under_lock("libsqlite3.so.0!sqlite3_step<load", false);

    assert_int_equal(first_finding(told)->kind, TL_FINDING_CONTENTION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_and_comments_go),
        cmocka_unit_test(sqlite_has_its_own_quotes),
        cmocka_unit_test(postgres_has_its_own_quotes),
        cmocka_unit_test(a_name_goes_where_it_is_read_as_a_string),
        cmocka_unit_test(doubt_ends_a_statement),
        cmocka_unit_test(lists_fold),
        cmocka_unit_test(a_long_statement_is_cut_between_tokens),
        cmocka_unit_test(an_execution_counts_once_and_without_its_gaps),
        cmocka_unit_test(a_query_under_a_lock_is_blamed_whether_it_runs_or_polls),
        cmocka_unit_test(the_librarys_own_lock_is_plain_contention),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
