/* An installation works from any prefix, with its man page and its shell completion. */
#include "tests/support/command.h"
#include "tests/support/testing.h"

static const char *installed(const char *path)
{
    const char *prefix = scratch_path("a prefix");
    g_autofree char *whole = g_build_filename("a prefix", path, NULL);

    if (!g_file_test(prefix, G_FILE_TEST_EXISTS)) {
        g_autoptr(outcome) ended = run("cmake", "--install", TEST_BUILD_DIR, "--prefix", prefix);

        assert_status(ended, 0);
    }
    return scratch_path(whole);
}

TEST(the_installed_command_names_the_demos_lock)
{
    const char *recording = fresh_path();
    g_autoptr(outcome) ended =
        run(installed("bin/threadlane"), "record", "-o", recording, "--", FIXTURE("bank"));

    assert_status(ended, 0);
    g_autoptr(json_object) root = report(recording, "--view", "locks");

    assert_string_equal(json_text(root, "/locks/0/name"), "ledger_lock");
    assert_string_equal(json_text(root, "/locks/0/holders/0/function"), "audit_ledger");
}

TEST(the_man_page_has_each_commands_options)
{
    g_autoptr(outcome) page = run("gzip", "-dc", installed("share/man/man1/threadlane.1.gz"));

    assert_contains(page->out, ".SH RECORD");
    assert_contains(page->out, "\\-\\-speed\\-up=NAME=FACTOR");
    assert_contains(page->out, "\\-\\-scheduler");
    assert_contains(page->out, ".TP\n\\fB\\-\\-fail\\-above=PERCENT\\fR\n\\&Exit 3");
}

static void assert_completes(const char *line, const char *expected)
{
    const char *script =
        "source \"$0\"; read -ra COMP_WORDS <<<\"$2\"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        "_threadlane \"$1\"; printf '%s;' \"${COMPREPLY[@]}\"";
    g_autoptr(outcome) ended =
        run("bash", "-c", script, installed("share/bash-completion/completions/threadlane"),
            THREADLANE, line);

    assert_string_equal(ended->out, expected);
}

TEST(the_shell_completes_commands_options_and_values)
{
    assert_completes("threadlane re", "record;report;render;");
    assert_completes("threadlane diff --fail", "--fail-above;--fail-on;");
    assert_completes("threadlane predict --thr", "--thread;--threads;");
    assert_completes("threadlane predict --table sc", "scaling;");
    assert_completes("threadlane report --view crit", "critical-path;");
    assert_completes("threadlane render --view = ut", "utilization;");
    assert_completes("threadlane export --stacks h", "holders;");
    assert_completes("threadlane record --collect calls,q", "calls,queries;");
    assert_completes("threadlane record -- program --sched", ";");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_installed_command_names_the_demos_lock),
        cmocka_unit_test(the_man_page_has_each_commands_options),
        cmocka_unit_test(the_shell_completes_commands_options_and_values),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
