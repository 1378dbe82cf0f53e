/* Root recording for another user, and the advice that leads there. */
#include <errno.h>

#include "tracer/record/perf/advice.h"

#include "tests/support/recorded.h"
#include "tests/support/testing.h"

/* The build folder may lie in a home that nobody else can enter. */
#define INSTALLED                                               \
    "b=$(dirname \"$(command -v threadlane)\")/..; umask 022\n" \
    "cp -r \"$b\"/bin \"$b\"/lib* .; cp \"$b\"/fixtures/bank bin; PATH=$PWD/bin:$PATH\n"

static const char *folder;

static void assert_prints_as_root(const char *script, const char *expected)
{
    require_script("[ $UID = 0 ] && setpriv --reuid=nobody true", "needs root");

    g_autoptr(outcome) ended = run_script(&folder, script);

    if (!g_str_equal(ended->out, expected))
        fail_msg("printed \"%s\", not \"%s\": %s", ended->out, expected, ended->err);
}

TEST(the_user_owns_a_recording_with_all_that_root_gets)
{
    require_scheduler("tracepoints");
    assert_prints_as_root(INSTALLED "mkdir -m 700 closed\n"
                                    "threadlane record --user nobody -o closed/r bank 2>&1 |\n"
                                    "  grep '^threadlane' | grep -v 'recorded .* of\\|next:'\n"
                                    "find closed/r ! -user nobody; rm bin/bank",
                          "");

    g_autoptr(json_object) root = report(recording_in(folder, "closed/r"));

    assert_complete(recording_in(folder, "closed/r"));
    assert_string_equal(json_text(root, "/recording/scheduler"), "tracepoints");
    assert_string_equal(json_text(root, "/locks/0/holders/0/function"), "audit_ledger");
}

TEST(the_program_and_its_hooks_have_only_the_users_rights)
{
    assert_prints_as_root(
        INSTALLED "echo 'echo $(id -un) $USER $HOME $(id -G) "
                  "$(grep -cE \"^Cap(Prm|Eff|Amb):.*[1-9a-f]\" /proc/$$/status)' >who\n"
                  "printf '[record]\\nbefore = bash who >hook\\n' >conf\n"
                  "threadlane record -c conf --user 65534 --no-contention bash who >program\n"
                  "echo nobody nobody $(echo ~nobody) $(id -G nobody) 0 >expected\n"
                  "diff expected program && diff expected hook && echo same",
        "same\n");
}

TEST(the_user_controls_the_recording)
{
    assert_prints_as_root(INSTALLED "threadlane record --user nobody --no-contention -o r sh -c "
                                    "'threadlane control r mark here; echo $?'",
                          "0\n");
}

TEST(a_run_that_cannot_start_says_why_and_leaves_nothing)
{
    assert_prints_as_root(
        INSTALLED
        "mkdir shut; install -m 700 /bin/true secret\n"
        "r() { \"$@\" 2>log; echo $? $(grep -c \"$why\" log); }\n"
        "why='no user called'; r threadlane record --user no-such -o shut/r true\n"
        "why='use sudo'; r setpriv --reuid=65534 threadlane record --user root true\n"
        "why='denied'; r threadlane record --user nobody -o shut/r ./secret\n"
        "r threadlane record --user nobody --repeat 2 -o shut/r ./secret\n"
        "chmod 700 lib*; why='can reach'; r threadlane record --user nobody -o shut/r true\n"
        "ls shut",
        "125 1\n125 1\n126 1\n126 1\n125 1\n");
}

static void assert_advises(struct tl_perf_refusal refusal, const char *pattern)
{
    g_autofree char *advice = tl_perf_advise(refusal);

    if (count_matches(advice, pattern) != 1)
        fail_msg("\"%s\" is not in: %s", pattern, advice);
}

TEST(the_advice_fits_the_kernel)
{
    assert_advises((struct tl_perf_refusal){EACCES, 3, "ann", "/usr/bin/threadlane"},
                   "sudo threadlane record --user ann .*sysctl");
    assert_advises((struct tl_perf_refusal){EACCES, 4, "ann", "/home/ann/threadlane"},
                   "sudo /home/ann/threadlane record");
    assert_advises((struct tl_perf_refusal){EACCES, 2, "ann", "/usr/bin/threadlane"},
                   "record --user ann ...`$");
    assert_advises((struct tl_perf_refusal){EPERM, 2, NULL}, "--cap-add PERFMON`$");
    assert_advises((struct tl_perf_refusal){EPERM, 4, NULL}, "--cap-add SYS_ADMIN`$");
    assert_advises((struct tl_perf_refusal){EACCES, 3, NULL}, "--cap-add SYS_ADMIN`$");
    assert_advises((struct tl_perf_refusal){EPERM, 3, "ann"}, "SYS_ADMIN.*record --user ann");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_user_owns_a_recording_with_all_that_root_gets),
        cmocka_unit_test(the_program_and_its_hooks_have_only_the_users_rights),
        cmocka_unit_test(the_user_controls_the_recording),
        cmocka_unit_test(a_run_that_cannot_start_says_why_and_leaves_nothing),
        cmocka_unit_test(the_advice_fits_the_kernel),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
