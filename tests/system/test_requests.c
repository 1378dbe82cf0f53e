#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#define SLOW_NS 150000000

typedef struct served {
    const char *path;
    json_object *client, *report;
    json_object *requests; /* the one row of that view */
} served;

static void served_clear(struct served *server)
{
    json_object_put(server->client);
    json_object_put(server->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(served, served_clear)

/* The client is recorded too, and its connections must add no row. */
static struct served serve(const char *design, const char *fault, const char *manner)
{
    const char *path = fresh_path();
    g_autoptr(outcome) ended = run(THREADLANE, "record", "-o", path, "--",
                                   FIXTURE("request_server"), design, fault, manner);

    assert_status(ended, 0);

    struct served server = {path, json_of(ended->out), .report = report(path)};

    assert_int_equal(json_object_array_length(json_at(server.report, "/requests")), 1);
    server.requests = json_at(server.report, "/requests/0");
    assert_int_equal(json_int(server.requests, "/round_trips"), json_int(server.client, "/count"));
    return server;
}

static json_object *assert_stall(const struct served *server)
{
    json_object *findings = json_at(server->report, "/findings"), *stall = NULL;

    /* A busy machine can add stalls of its own. */
    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        json_object *row = json_object_array_get_idx(findings, i);

        if (g_str_equal(json_text(row, "/kind"), "stall") &&
            g_strcmp0(json_object_get_string(json_at(row, "/function")), "rehash") == 0)
            stall = row;
    }
    assert_int_equal(json_int(server->requests, "/count"), json_int(server->client, "/count"));
    assert_in_range(json_int(server->requests, "/max_ns"), SLOW_NS,
                    json_int(server->client, "/max_ns"));
    assert_non_null(stall);
    assert_true(json_int(stall, "/end_ns") - json_int(stall, "/start_ns") >= SLOW_NS);
    return stall;
}

TEST(a_thread_for_each_connection_stalls_behind_a_lock)
{
    g_auto(served) server = serve("threads", "sleep", NULL);
    json_object *stall = assert_stall(&server);

    assert_string_equal(json_text(stall, "/subject"), "table_lock");
    assert_contains(json_text(server.requests, "/message"),
                    "waiting for table_lock, held in rehash");
}

TEST(an_event_loop_stalls_by_computing)
{
    require_scheduler("switches");

    g_auto(served) server = serve("loop", "compute", NULL);

    assert_stall(&server);
    assert_string_equal(json_text(server.requests, "/slowest/0/function"), "rehash");
}

TEST(a_request_that_was_handed_over_has_a_cause_but_no_states)
{
    g_auto(served) server = serve("handover", "sleep", NULL);

    assert_stall(&server);
    assert_null(json_at(server.requests, "/slowest/0/states"));
}

TEST(round_trips_that_may_hold_several_requests_get_no_count)
{
    static const char *const manners[][2] = {{"batches", "pipeline"}, {"tls", "TLS"}};

    for (size_t i = 0; i < G_N_ELEMENTS(manners); i++) {
        g_auto(served) server = serve("loop", "none", manners[i][0]);

        assert_null(json_at(server.requests, "/count"));
        assert_null(json_at(server.requests, "/p99_ns"));
        assert_contains(json_text(server.requests, "/note"), manners[i][1]);
    }
}

TEST(a_gate_on_requests_catches_a_stall_on_another_port)
{
    g_auto(served) calm = serve("threads", "none", NULL), stalled = serve("threads", "sleep", NULL);
    g_autoptr(outcome) worse = run(THREADLANE, "diff", calm.path, stalled.path, "--fail-on",
                                   "request-max=5", "--fail-on", "longest-wait=5%");
    g_autoptr(outcome) better =
        run(THREADLANE, "diff", stalled.path, calm.path, "--fail-on", "request-max=0");

    assert_status(worse, 3);
    assert_contains(worse->err, "the longest request to tcp at 127.0.0.1");
    assert_status(better, 0);
}

TEST(a_gate_fails_on_a_new_failure_and_on_what_it_cannot_test)
{
    const char *here;

    assert_script_prints(
        &here,
        "record() { threadlane record --no-sample -o $1 -- sh -c \"exit $2\" || true; }\n"
        "record good 0; record bad 1\n"
        "gate() { threadlane diff \"$@\" >/dev/null; echo $?; }\n"
        "gate good bad; gate good bad --fail-above 1e9; gate good bad --fail-on cpu=1e9\n"
        "gate bad bad --fail-on cpu=0; gate good good --fail-on request-p99=10\n"
        "for wrong in p99=10 wall wall= wall=-1 =5 ''; do gate good good --fail-on \"$wrong\"; "
        "done",
        "0\n3\n3\n0\n1\n2\n2\n2\n2\n2\n2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_for_each_connection_stalls_behind_a_lock),
        cmocka_unit_test(an_event_loop_stalls_by_computing),
        cmocka_unit_test(a_request_that_was_handed_over_has_a_cause_but_no_states),
        cmocka_unit_test(round_trips_that_may_hold_several_requests_get_no_count),
        cmocka_unit_test(a_gate_on_requests_catches_a_stall_on_another_port),
        cmocka_unit_test(a_gate_fails_on_a_new_failure_and_on_what_it_cannot_test),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
