/* --collect queries, with the real SQLite and a PostgreSQL server of the test's own. */
#include <glob.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#define COLLECT(recording, ...) \
    run(THREADLANE, "record", "-o", recording, "--collect", "queries", "--", __VA_ARGS__)

static GPid server;

static void require_fixture(const char *path, const char *package)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        print_message("skipped: this test needs %s\n", package);
        skip();
    }
}

static json_object *row_of(json_object *json, const char *text)
{
    json_object *row = json_row(json_at(json, "/queries"), "text", text);

    if (!row)
        fail_msg("no \"%s\" in %s", text, json_object_to_json_string(json_at(json, "/queries")));
    return row;
}

static void assert_count(json_object *json, const char *text, int64_t count)
{
    assert_int_equal(json_int(row_of(json, text), "/count"), count);
}

/* Run once, for at least `least_ms`, and for no longer than the program itself measured. */
static void assert_time(json_object *json, const char *text, int64_t least_ms, json_object *own,
                        const char *pointer)
{
    json_object *row = row_of(json, text);

    assert_count(json, text, 1);
    assert_in_range(json_int(row, "/time_ns") - json_int(row, "/prepare_ns"), least_ms * 1000000,
                    (json_int(own, pointer) + 1000) * 1000);
}

/* The program's figure also holds the time between its calls, in which it was runnable. */
static void assert_most_of(json_object *json, const char *text, json_object *own,
                           const char *pointer)
{
    int64_t slack_ns = 0;

    for (const char *const *state = ARGV("running", "preempted", "active"); *state; state++)
        slack_ns += json_object_get_int64(
            json_object_object_get(json_at(json, "/threads/0/states"), *state));
    assert_true(json_int(row_of(json, text), "/time_ns") + slack_ns >=
                json_int(own, pointer) * 1000);
}

/* The first search shows that the second would find text in these files. */
static void assert_no_secret(const char *recording)
{
    g_autoptr(outcome) found = run("grep", "-rlaF", "SELECT upper(?)", recording);
    g_autoptr(outcome) leaked =
        run("grep", "-rlaE", "h.?u.?n.?t.?e.?r.?2|[ (',]8675309", recording);

    assert_status(found, 0);
    assert_string_equal(leaked->out, "");
    assert_status(leaked, 1);
}

static void check_sqlite(const struct outcome *ended, const char *recording)
{
    assert_status(ended, 0);

    g_autoptr(json_object) own = json_of(ended->out);
    g_autoptr(json_object) json = report(recording, "--view", "queries");
    json_object *insert = row_of(json, "INSERT INTO users VALUES (?)");

    assert_int_equal(json_int(insert, "/count"), 1000);
    assert_non_null(json_row(json_at(insert, "/callers"), "function", "add_users"));
    assert_count(json, "SELECT count(*) FROM users", 4);
    assert_count(json, "SELECT upper(?)", 1);
    assert_count(json, "(not prepared)", 0);
    assert_time(json, "SELECT nap(id) FROM users LIMIT ?", 30, own, "/slow_us");
    assert_time(json, "SELECT name FROM users", 0, own, "/quick_us");
    assert_time(json, "SELECT nap(id) AS n FROM users LIMIT ?", 30, own, "/callback_us");
    assert_no_secret(recording);
}

TEST(sqlite_statements_are_counted_and_timed)
{
    const char *recording = fresh_path();

    require_fixture(FIXTURE("queries_sqlite"), "libsqlite3-dev");

    g_autoptr(outcome) ended = COLLECT(recording, FIXTURE("queries_sqlite"));

    check_sqlite(ended, recording);
}

TEST(timed_calls_and_allocations_change_no_query)
{
    const char *recording = fresh_path();

    require_fixture(FIXTURE("queries_timed"), "libsqlite3-dev");

    g_autoptr(outcome) ended = run(THREADLANE, "record", "-o", recording, "--collect",
                                   "queries,calls,allocations", "--", FIXTURE("queries_timed"));

    check_sqlite(ended, recording);
}

TEST(a_library_is_seen_once_it_is_loaded_privately_and_not_before)
{
    const char *recording = fresh_path();

    require_fixture(FIXTURE("libqueries_plugin.so"), "libsqlite3-dev");

    g_autoptr(outcome) ended =
        COLLECT(recording, FIXTURE("queries_probe"), FIXTURE("libqueries_plugin.so"));

    check_sqlite(ended, recording);
}

TEST(nothing_is_collected_unless_asked_for_or_while_paused)
{
    const char *folder;

    require_fixture(FIXTURE("queries_sqlite"), "libsqlite3-dev");

    g_autoptr(outcome) ended = run_script(
        &folder,
        "threadlane record -o off -- queries_sqlite healthy &&"
        "threadlane record -o paused --paused --collect queries -- queries_sqlite healthy &&"
        "! grep -rlaF SELECT off paused");

    assert_status(ended, 0);
}

TEST(a_query_that_never_ends_is_recorded)
{
    const char *recording = fresh_path();

    require_fixture(FIXTURE("queries_sqlite"), "libsqlite3-dev");

    g_autoptr(outcome) ended = COLLECT(recording, FIXTURE("queries_sqlite"), "killed");
    g_autoptr(json_object) json = report(recording, "--view", "queries");

    assert_status(ended, 128 + SIGKILL);
    assert_count(json, "SELECT nap(?)", 1);
    assert_true(json_int(json, "/queries/0/time_ns") >= 10000000);
}

static void check_twins(const char *program, const char *address, const char *statement)
{
    for (int healthy = 0; healthy < 2; healthy++) {
        const char *recording = fresh_path(), *mode = healthy ? "healthy" : "sick";
        g_autoptr(outcome) ended = address ? COLLECT(recording, program, address, mode)
                                           : COLLECT(recording, program, mode);

        assert_status(ended, 0);

        g_autoptr(json_object) json = report(recording);
        json_object *finding = json_row(json_at(json, "/findings"), "subject", "cache_lock");

        assert_count(json, statement, 16);
        assert_int_equal(finding == NULL, healthy);
        if (finding) {
            assert_string_equal(json_text(finding, "/kind"), "blocking_under_lock");
            assert_contains(json_text(finding, "/message"), statement);
        }
    }
}

TEST(an_sqlite_query_under_a_lock_is_a_finding)
{
    require_fixture(FIXTURE("queries_sqlite"), "libsqlite3-dev");
    check_twins(FIXTURE("queries_sqlite"), NULL, "SELECT nap(?)");
}

/* PostgreSQL refuses to run as root. The signal ends the server even if this program crashes. */
static const char server_script[] =
    "as=(); ((EUID)) || as=(--reuid=65534 --regid=65534 --clear-groups)\n"
    "exec setpriv \"${as[@]}\" --pdeathsig QUIT bash -c '\n"
    "  cd / && \"$0/initdb\" -D \"$1\" -U test -A trust --no-sync --no-locale >/dev/null &&\n"
    "  exec \"$0/postgres\" -D \"$1\" -k \"$1\" -c listen_addresses= -c fsync=off -c jit=off \\\n"
    "    -c log_min_messages=panic' \"$0\" \"$1\"";

/* Returns how to reach it: by a socket in its own folder, which no other user can enter. */
static const char *require_server(void)
{
    static const char *address;
    glob_t found;

    require_fixture(FIXTURE("queries_postgres"), "libpq-dev");
    if (address)
        return address;
    if (glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) != 0)
        require_fixture("", "postgresql");

    g_autofree char *tools = g_path_get_dirname(found.gl_pathv[found.gl_pathc - 1]);
    g_autofree char *is_ready = g_build_filename(tools, "pg_isready", NULL);
    const char *folder = scratch_path("pg");
    g_autofree char *text = g_strdup_printf("host=%s port=5432 user=test dbname=postgres", folder);

    globfree(&found);
    g_setenv("PGPORT", "5432", true);
    assert_true(g_spawn_async(NULL, (char **)ARGV("bash", "-c", server_script, tools, folder), NULL,
                              G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &server,
                              NULL));
    for (;; g_usleep(50000)) {
        g_autoptr(outcome) asked = run(is_ready, "-d", text);

        if (asked->status == 0)
            return address = g_intern_string(text);
        if (waitpid(server, NULL, WNOHANG) != 0) {
            server = 0;
            fail_msg("the PostgreSQL server did not start");
        }
    }
}

static int stop_server(void **state G_GNUC_UNUSED)
{
    return server && (kill(server, SIGQUIT) != 0 || waitpid(server, NULL, 0) != server);
}

TEST(postgres_statements_are_counted_and_timed)
{
    const char *recording = fresh_path(), *address = require_server();
    g_autoptr(outcome) ended = COLLECT(recording, FIXTURE("queries_postgres"), address);

    assert_status(ended, 0);

    g_autoptr(json_object) own = json_of(ended->out);
    g_autoptr(json_object) json = report(recording);

    assert_count(json, "SELECT upper(?)", 1);
    assert_count(json, "SELECT lower(?)", 5);
    assert_count(json, "SELECT reverse(?)", 0);
    assert_count(json, "SELECT md5(?::text)", 3);
    assert_count(json, "COPY users FROM STDIN", 1);
    assert_time(json, "SELECT ? AS later", 0, own, "/later_us");
    assert_time(json, "SELECT pg_sleep(?) AS polled", 0, own, "/polled_us");
    assert_count(json, "SELECT ? AS early", 1);
    assert_most_of(json, "SELECT pg_sleep(?) AS polled", own, "/polled_us");
    assert_most_of(json, "SELECT pg_sleep(?) AS piped", own, "/piped_us");
    assert_no_secret(recording);
}

TEST(a_postgres_query_under_a_lock_is_a_finding)
{
    check_twins(FIXTURE("queries_postgres"), require_server(), "SELECT pg_sleep(?), ?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sqlite_statements_are_counted_and_timed),
        cmocka_unit_test(timed_calls_and_allocations_change_no_query),
        cmocka_unit_test(a_library_is_seen_once_it_is_loaded_privately_and_not_before),
        cmocka_unit_test(nothing_is_collected_unless_asked_for_or_while_paused),
        cmocka_unit_test(a_query_that_never_ends_is_recorded),
        cmocka_unit_test(an_sqlite_query_under_a_lock_is_a_finding),
        cmocka_unit_test(postgres_statements_are_counted_and_timed),
        cmocka_unit_test(a_postgres_query_under_a_lock_is_a_finding),
    };

    return cmocka_run_group_tests(tests, NULL, stop_server);
}
