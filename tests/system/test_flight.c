/* --keep, --keep-size and snapshots, on a server that keeps making threads and connections. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"

/*
 * `serve COMMAND...` starts a server under load, `ask REQUEST` awaits its answer, and `quit` ends
 * it. `is_window` tells that the recording `r` has dropped its start.
 */
#define SERVING                                                       \
    "serve() { \"$@\" >port 2>err & started=$!; await test -s port\n" \
    "  table_client $(<port) ${LOAD-gggg} ${PAUSE-500} &\n"           \
    "  exec 3<>/dev/tcp/127.0.0.1/$(<port); }\n"                      \
    "ask() { printf $1 >&3; read -r <&3; }\n"                         \
    "quit() { printf q >&3; wait $started; echo $?; wait; }\n"        \
    "is_window() { grep -q '\"window\": true' r/manifest.json; }\n"   \
    "snapshot() { threadlane control r snapshot \"$@\"; }\n"

/* The build folder may lie in a home that nobody else can enter. */
#define INSTALLED                                               \
    "b=$(dirname \"$(command -v threadlane)\")/..; umask 022\n" \
    "cp -r \"$b\"/bin \"$b\"/lib* .; cp \"$b\"/fixtures/table_server bin; PATH=$PWD/bin:$PATH\n"

#define MILLISECOND_NS INT64_C(1000000)

static const char *folder;

static json_object *report_of(const char *name)
{
    return report(recording_in(folder, name));
}

static json_object *row_of(json_object *reported, const char *list, const char *key,
                           const char *value)
{
    json_object *row = json_row(json_at(reported, list), key, value);

    if (!row)
        fail_msg("%s has no %s: %s", list, value,
                 json_object_to_json_string(json_at(reported, list)));
    return row;
}

static int64_t count_logged(int64_t from_ns, int64_t to_ns)
{
    g_autofree char *text = NULL;
    int64_t count = 0;

    assert_true(g_file_get_contents(recording_in(folder, "log"), &text, NULL, NULL));
    for (char *line = text; *line; line++) {
        int64_t at_ns = g_ascii_strtoll(line, &line, 10);

        count += at_ns >= from_ns && at_ns <= to_ns;
    }
    return count;
}

/* Counts are read a moment before each edge, which on a busy machine can be a long one. */
static void assert_counted_as_logged(const char *name, json_object *reported)
{
    g_autoptr(json_object) manifest = manifest_of(recording_in(folder, name));
    int64_t start_ns = json_int(manifest, "/start_ns"), end_ns = json_int(manifest, "/end_ns");
    int64_t moment_ns = 100 * MILLISECOND_NS;

    assert_true(json_object_get_boolean(json_at(manifest, "/window")));
    assert_true(count_logged(0, start_ns - moment_ns) > 0);
    assert_in_range(json_int(row_of(reported, "/locks", "name", "table_lock"), "/acquisitions"),
                    count_logged(start_ns, end_ns - moment_ns),
                    count_logged(start_ns - moment_ns, end_ns));
}

/* All of this was said once, before the window. */
static void assert_past_is_known(json_object *reported)
{
    json_object *janitor = row_of(reported, "/threads", "name", "janitor");
    int64_t duration_ns = json_int(reported, "/recording/duration_ns");
    json_object *threads = json_at(reported, "/threads");

    assert_string_equal(json_text(janitor, "/role"), "await_chores");
    assert_int_equal(json_int(janitor, "/start_ns"), 0);
    assert_true(json_int(janitor, "/states/wait") >= json_int(janitor, "/life_ns") * 0.95);
    assert_true(json_int(janitor, "/life_ns") >= duration_ns * 0.9);
    assert_true(json_int(row_of(reported, "/locks", "name", "visits"), "/acquisitions") > 0);
    row_of(reported, "/waits", "name", "chores");
    assert_int_equal(json_int(row_of(reported, "/spans", "name", "shift"), "/time_ns"),
                     json_int(janitor, "/life_ns"));
    for (size_t i = 0; i < json_object_array_length(threads); i++) {
        json_object *thread = json_object_array_get_idx(threads, i);

        assert_string_equal(json_text(thread, "/process"), "table_server");
        assert_true(json_object_get_int64(json_at(thread, "/cpu_ns")) <= duration_ns);
    }
}

static void check_window(const char *scheduler)
{
    g_autofree char *script = g_strdup_printf(
        SERVING "cp $(command -v table_server) .\n"
                "serve threadlane record --scheduler %s --keep 400ms -o r -- ./table_server log\n"
                "await is_window; rm table_server; sleep 0.5; snapshot -o s; sleep 0.1; quit",
        scheduler);

    require_scheduler(scheduler);
    assert_script_prints(&folder, script, "s\n0\n");
    for (const char *const *name = ARGV("s", "r"); *name; name++) {
        g_autoptr(json_object) reported = report_of(*name);
        g_autofree char *events = events_of(recording_in(folder, *name));

        assert_in_range(json_int(reported, "/recording/duration_ns"), 400 * MILLISECOND_NS,
                        3000 * MILLISECOND_NS);
        assert_true(json_object_get_boolean(json_at(reported, "/recording/complete")));
        assert_counted_as_logged(*name, reported);
        assert_past_is_known(reported);
        assert_true(count_matches(events, "threadlane:opening") > 1);
    }
}

TEST(a_window_is_right_with_tracepoints)
{
    check_window("tracepoints");
}

TEST(a_window_is_right_with_switches)
{
    check_window("switches");
}

TEST(a_window_is_right_without_scheduler_data)
{
    check_window("none");
}

TEST(a_run_that_is_kept_whole_has_exact_counts)
{
    assert_script_prints(&folder,
                         SERVING "serve threadlane record --keep 1h -o r -- table_server log\n"
                                 "for i in 1 2 3; do sleep 0.1; snapshot; done; quit",
                         "r/snapshot-1.threadlane\nr/snapshot-2.threadlane\n"
                         "r/snapshot-3.threadlane\n0\n");

    g_autoptr(json_object) reported = report_of("r");
    g_autoptr(json_object) first = report_of("r/snapshot-1.threadlane");

    assert_int_equal(json_int(row_of(reported, "/locks", "name", "table_lock"), "/acquisitions"),
                     count_logged(0, INT64_MAX));
    assert_int_equal(json_int(row_of(reported, "/spans", "name", "shift"), "/count"), 1);
    assert_null(json_at(first, "/recording/exit_status"));
    assert_complete(recording_in(folder, "r"));
}

/* Beyond a thousand names, the wrappers have one object for each descriptor. */
TEST(the_size_is_kept_and_each_connection_keeps_its_name_and_bytes)
{
    assert_script_prints(
        &folder,
        SERVING "LOAD=gg PAUSE=0 serve threadlane record --keep-size 1M -o r -- table_server log\n"
                "await is_window; until (($(wc -l <log) > 6000)); do sleep 0.05; done\n"
                "quit; (($(cat r/recorder/* | wc -c) < 1200000)) && echo within",
        "0\nwithin\n");

    g_autoptr(json_object) reported = report_of("r");
    json_object *files = json_at(reported, "/io/files");
    size_t whole = 0;

    assert_counted_as_logged("r", reported);
    for (size_t i = 0; i < json_object_array_length(files); i++) {
        json_object *file = json_object_array_get_idx(files, i);

        whole += g_str_has_prefix(json_text(file, "/name") ?: "", "tcp 127.0.") &&
                 json_int(file, "/read_bytes") == 2 && json_int(file, "/written_bytes") == 2;
    }
    assert_in_range(whole, json_object_array_length(files) - 12, json_object_array_length(files));
    assert_true(whole > 100);
}

TEST(one_thread_keeps_the_counts_of_successive_files_apart)
{
    assert_script_prints(
        &folder,
        "threadlane record --keep 1h -o r -- bash -c 'for i in {1..1500}; do\n"
        "  echo >file-$i; ((i % 500)) || threadlane control r snapshot >/dev/null; done'",
        "");

    g_autoptr(json_object) reported = report_of("r");
    json_object *files = json_at(reported, "/io/files");
    int count = 0;

    for (size_t i = 0; i < json_object_array_length(files); i++) {
        json_object *file = json_object_array_get_idx(files, i);

        count += strstr(json_text(file, "/name") ?: "", "/file-") &&
                 json_int(file, "/written_bytes") == 1;
    }
    assert_int_equal(count, 1500);
}

static void assert_blames_rehash(const char *name)
{
    g_autoptr(json_object) reported = report_of(name);
    json_object *lock = row_of(reported, "/locks", "name", "table_lock");

    assert_true(json_int(lock, "/max_wait_ns") >= 100 * MILLISECOND_NS);
    assert_string_equal(json_text(lock, "/holders/0/function"), "use_table");
}

TEST(stalls_are_saved_at_a_limited_rate_and_the_newest_are_kept)
{
    assert_script_prints(
        &folder,
        SERVING
        "serve threadlane record --keep 5s --snapshot-on stall=150ms --max-snapshots 2 "
        "--snapshot-interval 1s -o r -- table_server\n"
        "until [[ -e r/snapshot-3.threadlane ]]; do ask r; sleep 0.02; done; quit\n"
        "cd r; echo snapshot-*; grep -o 'in 3 snapshots, and --max-snapshots kept 2' ../err",
        "0\nsnapshot-2.threadlane snapshot-3.threadlane\nin 3 snapshots, and --max-snapshots kept "
        "2\n");

    g_autoptr(json_object) second = manifest_of(recording_in(folder, "r/snapshot-2.threadlane"));
    g_autoptr(json_object) third = manifest_of(recording_in(folder, "r/snapshot-3.threadlane"));

    assert_true(json_int(third, "/end_ns") - json_int(second, "/end_ns") >= 900 * MILLISECOND_NS);
    assert_true(json_int(third, "/stall_end_ns") - json_int(third, "/stall_begin_ns") >=
                150 * MILLISECOND_NS);
    assert_blames_rehash("r/snapshot-3.threadlane");
}

TEST(a_request_that_only_computes_is_saved_too)
{
    assert_script_prints(&folder,
                         SERVING "serve threadlane record --keep 1s --snapshot-on stall=250ms "
                                 "--snapshot-interval 1ms -o r -- table_server\n"
                                 "await is_window; rm -rf r/snapshot-*; ask c\n"
                                 "await eval 'test -e r/snapshot-*'; quit; mv r/snapshot-* s",
                         "0\n");

    g_autoptr(json_object) reported = report_of("s");

    assert_true(json_int(reported, "/requests/0/max_ns") >= 300 * MILLISECOND_NS);
    assert_true(json_int(reported, "/requests/0/count") > 10);
}

TEST(a_hang_is_saved_once_and_is_still_found_after_its_start_was_dropped)
{
    assert_script_prints(
        &folder,
        SERVING "serve threadlane record --keep 400ms --snapshot-on stall=200ms "
                "--snapshot-interval 100ms -o r -- table_server\n"
                "printf h >&3; await test -e r/snapshot-1.threadlane; sleep 1.3; snapshot -o s\n"
                "kill $started; wait; echo r/snapshot-*",
        "s\nr/snapshot-1.threadlane\n");

    g_autoptr(json_object) reported = report_of("s");

    assert_contains(json_object_to_json_string(row_of(reported, "/findings", "kind", "deadlock")),
                    "table_lock");
}

TEST(a_daemon_keeps_the_stacks_of_its_parent_and_a_pause_outlasts_its_order)
{
    assert_script_prints(
        &folder,
        SERVING
        "LOAD=gf serve threadlane record --wait-descendants --counter faults,rss --keep 400ms -o r "
        "-- table_server log daemon\n"
        "await is_window; sleep 0.5; snapshot -o s\n"
        "threadlane control r pause; sleep 0.8; snapshot -o paused; quit",
        "s\npaused\n0\n");

    g_autoptr(json_object) reported = report_of("s");
    g_autoptr(json_object) paused = report_of("paused");

    assert_past_is_known(reported);
    assert_true(json_int(row_of(reported, "/locks", "name", "child_lock"), "/acquisitions") > 0);
    assert_int_equal(json_int(paused, "/recording/paused_ns"),
                     json_int(paused, "/recording/duration_ns"));
}

TEST(a_killed_recorder_leaves_the_last_window)
{
    assert_script_prints(&folder,
                         SERVING
                         "serve threadlane record --keep 400ms -o r -- table_server log\n"
                         "await is_window; sleep 0.3; kill -KILL $started; ask g && echo alive\n"
                         "quit; snapshot 2>&1 | grep -o 'has died'",
                         "alive\n137\nhas died\n");

    g_autoptr(json_object) reported = report_of("r");

    assert_in_range(json_int(reported, "/recording/duration_ns"), 300 * MILLISECOND_NS,
                    3000 * MILLISECOND_NS);
    assert_int_equal(json_object_array_length(json_at(reported, "/recording/missing")), 1);
    assert_contains(json_text(reported, "/recording/missing/0"), "was killed");
    assert_past_is_known(reported);
}

TEST(a_full_disk_stops_the_recording_and_not_the_server)
{
    require_script("unshare -rm mount -t tmpfs none t", "needs the right to mount");
    assert_script_prints(&folder,
                         SERVING
                         "inside() { mount -t tmpfs -o size=16m none disk; ln -s disk/r r\n"
                         "  serve threadlane record --keep 400ms -o disk/r -- table_server log\n"
                         "  await is_window; snapshot -o s; cat /dev/zero >disk/big\n"
                         "  await eval 'snapshot 2>&1 | grep -q \"has stopped\"'\n"
                         "  ask g && echo alive; quit; cp -r disk/r last; }\n"
                         "mkdir disk; export -f inside await serve ask quit is_window snapshot\n"
                         "unshare -rm bash -c inside",
                         "s\nalive\n0\n");
    assert_lacks(recording_in(folder, "last"), "Collection stopped");

    g_autoptr(json_object) moved = report_of("s");
    g_autoptr(json_object) last = report_of("last");

    assert_past_is_known(moved);
    row_of(last, "/threads", "name", "janitor");
}

TEST(a_folder_that_was_moved_away_stops_growing)
{
    assert_script_prints(
        &folder,
        SERVING "serve threadlane record --keep 400ms -o r -- table_server\n"
                "await is_window; mv r moved\n"
                "await eval 'threadlane control moved mark x 2>&1 | grep -q \"has stopped\"'\n"
                "quit; grep -o 'Collection stopped' err",
        "0\nCollection stopped\n");
}

TEST(a_running_process_has_windows_and_triggers_too)
{
    require_scheduler("tracepoints");
    assert_script_prints(
        &folder,
        SERVING "serve table_server\n"
                "threadlane record --pid $started --keep 600ms --snapshot-on stall=150ms -o r &\n"
                "await is_window; ask r; await test -e r/snapshot-1.threadlane\n"
                "threadlane control r stop; quit",
        "0\n");
    assert_blames_rehash("r/snapshot-1.threadlane");

    g_autoptr(json_object) reported = report_of("r/snapshot-1.threadlane");

    assert_contains(json_object_to_json_string(json_at(reported, "/waits")), "await_chores");
}

TEST(without_tracepoints_a_lock_wait_of_a_running_process_is_found_in_proc)
{
    require_script("sleep 1 & cat /proc/$!/syscall; status=$?; kill $!; exit $status",
                   "needs the right to trace a process that is no child");
    assert_script_prints(
        &folder,
        SERVING "serve table_server\n"
                "threadlane record -p $started --scheduler none --keep 1s --snapshot-on "
                "stall=150ms -o r &\n"
                "threadlane control r mark attached; ask r; await test -e r/snapshot-1.threadlane\n"
                "threadlane control r stop; quit",
        "0\n");

    g_autoptr(json_object) manifest = manifest_of(recording_in(folder, "r/snapshot-1.threadlane"));

    assert_true(json_int(manifest, "/stall_end_ns") - json_int(manifest, "/stall_begin_ns") >=
                150 * MILLISECOND_NS);
}

TEST(an_ordinary_user_has_snapshots_by_itself_and_through_root)
{
    require_script("[ $UID = 0 ] && setpriv --reuid=nobody true", "needs root");
    assert_script_prints(
        &folder,
        INSTALLED SERVING
        "options='--keep 1s --snapshot-on stall=150ms -o r -- bin/table_server'\n"
        "stall() { cp \"$b\"/fixtures/table_server bin; serve \"$@\"; sleep 0.1; rm "
        "bin/table_server; ask r\n"
        "  await test -e r/snapshot-1.threadlane; quit; find r ! -user nobody; rm port; }\n"
        "stall setpriv --reuid=nobody --regid=65534 --clear-groups threadlane record $options\n"
        "mv r own; stall threadlane record --user nobody $options",
        "0\n0\n");
    assert_blames_rehash("own/snapshot-1.threadlane");
    assert_blames_rehash("r/snapshot-1.threadlane");
}

TEST(what_cannot_work_is_refused_with_the_reason)
{
    assert_script_prints(
        &folder,
        SERVING "try() { threadlane record -o no \"$@\" true 2>&1 | grep -o -- \"$reason\"; }\n"
                "reason='needs --keep' try --snapshot-on stall=1s\n"
                "reason='no trigger' try --keep 1s --snapshot-on 1s\n"
                "reason='200ms to 32h' try --keep 33h\n"
                "reason='1M to' try --keep-size 1K\n"
                "reason='whole run' try --keep 1s --collect allocations\n"
                "serve threadlane record -o r -- table_server\n"
                "snapshot -o s 2>&1 | grep -o 'only a recording with --keep'; ls -d s no\n"
                "snapshot -o port 2>&1 | grep -o 'already exists'; quit",
        "needs --keep\nno trigger\n200ms to 32h\n1M to\nwhole run\n"
        "only a recording with --keep\nalready exists\n0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_is_right_with_tracepoints),
        cmocka_unit_test(a_window_is_right_with_switches),
        cmocka_unit_test(a_window_is_right_without_scheduler_data),
        cmocka_unit_test(a_run_that_is_kept_whole_has_exact_counts),
        cmocka_unit_test(the_size_is_kept_and_each_connection_keeps_its_name_and_bytes),
        cmocka_unit_test(one_thread_keeps_the_counts_of_successive_files_apart),
        cmocka_unit_test(stalls_are_saved_at_a_limited_rate_and_the_newest_are_kept),
        cmocka_unit_test(a_request_that_only_computes_is_saved_too),
        cmocka_unit_test(a_hang_is_saved_once_and_is_still_found_after_its_start_was_dropped),
        cmocka_unit_test(a_daemon_keeps_the_stacks_of_its_parent_and_a_pause_outlasts_its_order),
        cmocka_unit_test(a_killed_recorder_leaves_the_last_window),
        cmocka_unit_test(a_full_disk_stops_the_recording_and_not_the_server),
        cmocka_unit_test(a_folder_that_was_moved_away_stops_growing),
        cmocka_unit_test(a_running_process_has_windows_and_triggers_too),
        cmocka_unit_test(without_tracepoints_a_lock_wait_of_a_running_process_is_found_in_proc),
        cmocka_unit_test(an_ordinary_user_has_snapshots_by_itself_and_through_root),
        cmocka_unit_test(what_cannot_work_is_refused_with_the_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
