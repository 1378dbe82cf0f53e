/* The `record` and `doctor` commands: their interface, and what the program sees of them. */
#include "tests/support/recorded.h"
#include "tests/support/testing.h"
#include "tracer/record/system/cgroup.h"

#include <stdio.h>

/* Options for tests that are about neither the kernel nor LTTng, which take time to start. */
#define BARE " --scheduler none --no-contention "

static const char *folder;

static void assert_prints(const char *script, const char *expected)
{
    assert_script_prints(&folder, script, expected);
}

TEST(exits_as_a_shell_would)
{
    assert_prints("r() { threadlane record" BARE "\"$@\"; echo $?; }\n"
                  "echo 'exit 9' >plain; cp plain script; chmod +x script\n"
                  "r -- sh -c 'exit 7'; r sh -c 'kill -SEGV $$'; r ./script\n"
                  "r ./plain; r ./t; r no-such-program; r --scheduler bad true; r\n"
                  "r --duration 0s true; r --buffer-size 1X true; echo *.threadlane",
                  "7\n139\n9\n126\n126\n127\n125\n125\n125\n125\n"
                  "script-1.threadlane sh-1.threadlane sh-2.threadlane\n");
}

TEST(never_overwrites)
{
    assert_prints("mkdir kept; echo mine >kept/file\n"
                  "threadlane record -o kept -- touch ran 2>&1; echo $?; cat kept/*; ls\n"
                  "mkdir true-7.threadlane; threadlane record" BARE "/bin/true; echo true-*",
                  "threadlane: kept already exists; remove it, or choose another name with -o\n"
                  "125\nmine\nkept\nt\ntrue-7.threadlane true-8.threadlane\n");
}

static void assert_both_traces_read(const char *recording)
{
    g_autofree char *merged = events_of(recording);
    g_autofree char *lttngs = events_of(recording_in(recording, "program"));

    /* Of two threads that start at once, one may begin in the queue. */
    assert_true(count_matches(lttngs, "threadlane:thread:") >= 1);
    assert_true(count_matches(merged, "threadlane:task_begin:") >= 1);
    assert_int_equal(count_matches(merged, "threadlane:thread:.* tracer = 0"), 3);
}

TEST(stock_babeltrace_reads_a_recording_at_any_path)
{
    const char *recording = scratch_path("a b:c%d\xff");
    g_autoptr(outcome) ended =
        run(THREADLANE, "record", "-o", recording, "--", FIXTURE("token_ring"), "2", "10");

    assert_status(ended, 0);
    assert_int_equal(rename(recording, scratch_path("moved")), 0);
    assert_both_traces_read(scratch_path("moved"));
}

TEST(a_program_that_execs_itself_keeps_both_traces)
{
    assert_prints("threadlane record -o r exec_from_thread exec_from_thread exec_from_thread true\n"
                  "ls r/program/ust/pid | grep -c ^exec_from",
                  "3\n");
}

TEST(an_ordinary_user_needs_no_home)
{
    const char *recording = fresh_path();
    g_autoptr(outcome) ended =
        run_unprivileged("env", "HOME=/nonexistent", "TMPDIR=/nonexistent", THREADLANE, "record",
                         "-o", recording, "--", FIXTURE("token_ring"), "2", "10");

    assert_status(ended, 0);
    assert_both_traces_read(recording);
}

TEST(root_needs_no_mounts_and_leaves_files_by_its_umask)
{
    require_script("[ $UID = 0 ] && setpriv --bounding-set -sys_admin true", "needs root");
    assert_prints("mkdir -m 700 closed; umask 022\n"
                  "setpriv --bounding-set -sys_admin threadlane record -o closed/r token_ring 2 10 "
                  ">/dev/null\n"
                  "find closed/r ! -user root -o ! -perm -o=r",
                  "");
    assert_both_traces_read(recording_in(folder, "closed/r"));
}

TEST(runs_from_a_prefix_that_the_loader_cannot_name)
{
    assert_prints("build=$(dirname \"$(command -v threadlane)\")/..\n"
                  "mkdir 'a b:c'; cp -r \"$build\"/bin \"$build\"/lib* 'a b:c'\n"
                  "'a b:c'/bin/threadlane record -o r sh -c 'token_ring 2 10 2>&1 >/dev/null; "
                  "echo \"${LD_PRELOAD%/*}\" >link'\n"
                  "ln -sfn /elsewhere \"$(cat link)\"\n"
                  "'a b:c'/bin/threadlane record sh -c 'echo \"${LD_PRELOAD%/*}\" >>link\n"
                  "  test -r $LD_PRELOAD && echo found'; rm $(cat link)",
                  "found\n");

    g_autofree char *events = events_of(recording_in(folder, "r/program"));

    assert_true(count_matches(events, "threadlane:thread:") >= 1);
}

TEST(the_program_keeps_its_surroundings)
{
    assert_prints(
        "ulimit -Sn 500; umask 027\n"
        "odd() { env --ignore-signal=HUP,CHLD --block-signal=USR2 \"$@\" 7</dev/null <&-; }\n"
        "look() {\n"
        "  odd \"$@\" grep -E '^(SigBlk|Umask|NSpgid|NSsid|Cpus_allowed|Max)' /proc/self/status "
        "/proc/self/limits\n"
        "  odd \"$@\" env --list-signal-handling true 2>&1 | grep -E '^[A-Z]+[12]? .*:'\n"
        "  odd \"$@\" sh -c 'nice; readlink /proc/self/ns/mnt; ls /proc/self/fd; env | sort' |\n"
        "    grep -vE '^(LD_PRELOAD|ASAN_OPTIONS|LTTNG_[A-Z_]*|THREADLANE_[A-Z_]*)='\n"
        "}\n"
        "look >plain; look threadlane record --scheduler none -- >traced\n"
        "diff plain traced && grep -cE '^(HUP|CHLD) .*IGNORE' traced",
        "2\n");
    assert_prints("echo in | threadlane record -o r sh -c 'cat; echo err >&2' 2>err; head -1 err",
                  "in\nerr\n");
}

TEST(closed_standard_streams_do_not_reach_the_recording)
{
    assert_prints("threadlane record -o r token_ring 2 10 <&- >&- 2>&-; echo $?", "0\n");
    assert_both_traces_read(recording_in(folder, "r"));
}

TEST(a_signal_reaches_the_program_once)
{
    assert_prints("set -m\n"
                  "for group in '' -; do\n"
                  "  threadlane record" BARE "count_signals ready$group &\n"
                  "  await test -e ready$group; kill -TERM -- $group$!; wait $!\n"
                  "done",
                  "1\n1\n");
}

TEST(job_control_stops_and_continues_the_run)
{
    g_autoptr(outcome) ended = run_script(
        &folder, "cat >job <<'END'\n"
                 "threadlane record" BARE "sh -c 'kill -TSTP 0; echo continued; exit 4'\n"
                 "echo stopped $?; fg >/dev/null; echo ended $?\n"
                 "threadlane record" BARE "sh -c 'trap \"\" TSTP; kill -TSTP 0; exit 5'\n"
                 "echo ignored $?\n"
                 "END\n"
                 "script -qec 'bash -m job' /dev/null");

    assert_int_equal(count_matches(ended->out, "(?s)stopped 148.*continued.*ended 4.*ignored 5"),
                     1);
}

TEST(descendants_that_outlive_the_program_go_on_or_are_awaited)
{
    assert_prints("mkfifo go; export -f await\n"
                  "threadlane record -o left bash -c '(: >up; read <go; token_ring 2 9 >out) & "
                  "await test -e up; sleep 0.1'\n"
                  "echo >go; await test -s out\n"
                  "threadlane record -o all --wait-descendants sh -c '(sleep 0.2; echo late) & "
                  "exit 3' >all.out; echo $?; cat all.out",
                  "3\nlate\n");
    assert_lacks(recording_in(folder, "left"), "1 process outlived the program");
}

TEST(says_why_a_program_has_no_lock_data)
{
    assert_prints("for kind in static asan; do\n"
                  "  threadlane record -o $kind token_ring_$kind 2 10 >/dev/null; echo $?\n"
                  "done",
                  "0\n0\n");
    assert_lacks(recording_in(folder, "static"), "statically linked");
    assert_lacks(recording_in(folder, "asan"), "sanitizer");
}

TEST(a_set_id_program_keeps_its_identity)
{
    require_script("cp /usr/bin/id . && chown 65534 id && chmod u+s id && [ $(./id -u) != $UID ]",
                   "needs root, and a file system that honours set-id bits");
    assert_prints("cp /usr/bin/id .; chown 65534 id; chmod u+s id; threadlane record -o r ./id -u",
                  "65534\n");
    assert_lacks(recording_in(folder, "r"), "gains privileges");
}

TEST(the_program_or_a_descendant_may_enter_a_user_namespace)
{
    require_script("unshare -U true", "user namespaces are not allowed");
    assert_prints("threadlane record sh -c 'unshare -U true; echo $?'", "0\n");
    assert_prints("threadlane record --scheduler none unshare -U true; echo $?", "0\n");
}

/* LTTng 2.15 would write CTF 2, which has metadata like this. */
TEST(the_daemon_is_asked_for_the_format_that_can_be_read)
{
    assert_prints("mkdir -m 777 mock two; cat >mock/lttng-sessiond <<END\n"
                  "#!/bin/sh\n"
                  "[ \\$LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT = ctf-1.8 ] &&\n"
                  "  exec $(command -v lttng-sessiond) \"\\$@\"\n"
                  "END\n"
                  "chmod +x mock/*; export LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT=ctf-2\n"
                  "PATH=$PWD/mock:$PATH threadlane record -o r --scheduler none true\n"
                  "find r/program -name metadata | wc -l\n"
                  "printf '\\036{\"type\": \"preamble\", \"version\": 2}\\n' >two/metadata\n"
                  "threadlane report two 2>&1 | grep -o 'is CTF 2; start' | uniq",
                  "1\nis CTF 2; start\n");
}

TEST(a_user_with_no_account_hears_only_from_threadlane)
{
    require_script("! getent passwd 54321 && setpriv --reuid=54321 threadlane -V",
                   "cannot run as another user");
    assert_prints("setpriv --reuid=54321 without_perf threadlane record true 2>err; echo $?\n"
                  "grep -v '^threadlane: ' err",
                  "0\n");
}

TEST(counts_the_allowed_cores)
{
    assert_prints("core=$(taskset -pc $$ | grep -o '[0-9]*$')\n"
                  "taskset -c $core threadlane record" BARE "-o r sleep 0.01",
                  "");

    g_autoptr(json_object) manifest = manifest_of(recording_in(folder, "r"));
    g_autofree char *events = events_of(recording_in(folder, "r"));

    assert_int_equal(json_int(manifest, "/cpus"), 1);
    assert_true(json_int(manifest, "/steal_ns") >= 0);
    assert_true(count_matches(events, "machine.busy_ns") >= 2);
}

TEST(takes_the_tightest_cgroup_quota)
{
    assert_prints("mkdir -p a/b cpu,cpuacct\n"
                  "echo 150000 100000 >a/cpu.max; echo max 100000 >a/b/cpu.max\n"
                  "cd cpu,cpuacct; echo 25000 >cpu.cfs_quota_us; echo 50000 >cpu.cfs_period_us",
                  "");
    assert_float_equal(tl_cgroup_quota("0::/a/b\n", folder).cores, 1.5, 1e-6);
    assert_float_equal(tl_cgroup_quota("0::/other\n", folder).cores, 0, 1e-6);
    assert_float_equal(tl_cgroup_quota("3:cpuset:/a\n2:cpu,cpuacct:/docker/1\n", folder).cores, 0.5,
                       1e-6);
}

TEST(takes_the_tightest_limit_on_tasks)
{
    assert_prints("mkdir -p a/b pids; echo 100 >a/pids.max; echo 30 >a/pids.current\n"
                  "echo max >a/b/pids.max; echo 5 >a/b/pids.current\n"
                  "echo 9 >pids/pids.max; echo 2 >pids/pids.current",
                  "");
    assert_int_equal(tl_cgroup_count_free_tasks("0::/a/b\n", folder), 70);
    assert_int_equal(tl_cgroup_count_free_tasks("4:pids:/docker/1\n", folder), 7);
    assert_int_equal(tl_cgroup_count_free_tasks("0::/\n", folder), INT64_MAX);
}

TEST(doctor_says_what_works_and_how_to_get_the_rest)
{
    g_autoptr(outcome) ended = run(FIXTURE("without_perf"), THREADLANE, "doctor");

    assert_status(ended, 0);
    assert_int_equal(count_matches(ended->out, "wrappers +yes"), 1);
    assert_int_equal(count_matches(ended->out, "switches +no.*\n.*--cap-add"), 1);
    assert_int_equal(count_matches(ended->out, "sampling +no.*\n +cannot sample"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exits_as_a_shell_would),
        cmocka_unit_test(never_overwrites),
        cmocka_unit_test(stock_babeltrace_reads_a_recording_at_any_path),
        cmocka_unit_test(a_program_that_execs_itself_keeps_both_traces),
        cmocka_unit_test(an_ordinary_user_needs_no_home),
        cmocka_unit_test(root_needs_no_mounts_and_leaves_files_by_its_umask),
        cmocka_unit_test(runs_from_a_prefix_that_the_loader_cannot_name),
        cmocka_unit_test(the_program_keeps_its_surroundings),
        cmocka_unit_test(closed_standard_streams_do_not_reach_the_recording),
        cmocka_unit_test(a_signal_reaches_the_program_once),
        cmocka_unit_test(job_control_stops_and_continues_the_run),
        cmocka_unit_test(descendants_that_outlive_the_program_go_on_or_are_awaited),
        cmocka_unit_test(says_why_a_program_has_no_lock_data),
        cmocka_unit_test(a_set_id_program_keeps_its_identity),
        cmocka_unit_test(the_program_or_a_descendant_may_enter_a_user_namespace),
        cmocka_unit_test(the_daemon_is_asked_for_the_format_that_can_be_read),
        cmocka_unit_test(a_user_with_no_account_hears_only_from_threadlane),
        cmocka_unit_test(counts_the_allowed_cores),
        cmocka_unit_test(takes_the_tightest_cgroup_quota),
        cmocka_unit_test(takes_the_tightest_limit_on_tasks),
        cmocka_unit_test(doctor_says_what_works_and_how_to_get_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
