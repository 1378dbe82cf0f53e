/* Whatever becomes of the cache, each command gives what it gives without one. */
#include "tests/support/command.h"
#include "tests/support/testing.h"

/* A shell function for each script. */
#define ASK                                                \
    "ask() { \"$0\" report \"${1:-large}\" --format json " \
    "--view={recording,findings,threads,locks,waits} $2; }; "

static char *expected;

static struct outcome *script(const char *text)
{
    g_autofree char *whole =
        g_strconcat("set -e; cache=$XDG_CACHE_HOME/threadlane; " ASK, text, NULL);
    struct outcome *ended = run("bash", "-c", whole, THREADLANE);

    assert_status(ended, 0);
    return ended;
}

/* The script begins with an empty cache, and must print the right report and nothing else. */
static void assert_right(const char *text)
{
    g_autofree char *whole = g_strconcat("rm -rf \"$cache\"; ", text, NULL);
    g_autoptr(outcome) ended = script(whole);

    assert_string_equal(ended->err, "");
    assert_true(g_str_equal(ended->out, expected));
}

static int record_large(void **state G_GNUC_UNUSED)
{
    g_autoptr(outcome) recorded =
        run(THREADLANE, "record", "-o", "large", "--", FIXTURE("token_ring"), "4", "25000");
    g_autoptr(outcome) asked = script("THREADLANE_CACHE_SIZE=0 ask; [[ ! -e $cache ]]");

    expected = g_steal_pointer(&asked->out);
    return recorded->status;
}

TEST(the_first_command_writes_the_index_and_the_second_reads_it)
{
    assert_right("ask; ls \"$cache\"/*.index \"$cache\"/*-findings.result >/dev/null");
    assert_right(
        "ask >/dev/null; before=$(ls -i \"$cache\"); ask; [[ $(ls -i \"$cache\") == $before ]]");
}

TEST(charts_pages_and_ranges_are_the_same)
{
    g_autoptr(outcome) ended =
        script("draw() {\n"
               "    \"$0\" render large -o out.svg; \"$0\" render large -o out.html; cat out.svg "
               "out.html\n"
               "    \"$0\" report large --from 100ms --to 110ms --just-my-code\n"
               "}\n"
               "without=$(THREADLANE_CACHE_SIZE=0 draw | cksum); draw >/dev/null\n"
               "[[ $(draw | cksum) == $without ]]; head -1 out.svg");

    assert_string_not_equal(ended->out, "");
}

TEST(one_decoder_reads_what_several_do_even_in_a_damaged_trace)
{
    assert_right("alone() (taskset -pc \"$(taskset -pc $$ | grep -oE '[0-9]+$')\" $BASHPID "
                 ">/dev/null; ask $1)\n"
                 "export THREADLANE_CACHE_SIZE=0; cp -r large hurt\n"
                 "yes | dd of=$(ls -S hurt/recorder/events_* | head -1) bs=1K seek=300 count=1 "
                 "conv=notrunc status=none\n"
                 "[[ $(ask hurt) == \"$(alone hurt)\" ]]; alone large");
}

TEST(a_stored_result_does_not_answer_for_a_filter)
{
    g_autoptr(outcome) ended = script(
        "filter() {\n"
        "    for filter in '--from 50ms' '--thread 1' '--min-percent 30' '--module token*'; do\n"
        "        \"$0\" report large --format json $filter\n"
        "    done\n"
        "}\n"
        "set -f; without=$(THREADLANE_CACHE_SIZE=0 filter | cksum); ask >/dev/null\n"
        "[[ $(filter | cksum) == $without ]]; ask");

    assert_true(g_str_equal(ended->out, expected));
}

TEST(a_cut_or_damaged_index_is_built_again)
{
    assert_right("ask >/dev/null; truncate -s -1000 \"$cache\"/*; ask");
    assert_right("ask >/dev/null; truncate -s 0 \"$cache\"/*; ask");
    assert_right("ask >/dev/null; for result in \"$cache\"/*.result; do\n"
                 "    printf x | dd of=\"$result\" bs=1 seek=24 conv=notrunc status=none\n"
                 "done; ask");
    assert_right("ask >/dev/null; rm \"$cache\"/*.index; ask >/dev/null; ask");
    assert_right("ask >/dev/null; index=(\"$cache\"/*.index)\n"
                 "yes | dd of=\"$index\" bs=4K seek=200 count=1 conv=notrunc status=none; ask");
}

TEST(a_recording_that_changed_is_read_again)
{
    g_autoptr(outcome) ended =
        script("cp -r large copy; ask copy >/dev/null; rm -r copy/program; ask copy");
    g_autoptr(json_object) json = json_of(ended->out);

    assert_false(json_object_get_boolean(json_at(json, "/recording/complete")));
}

TEST(commands_may_run_at_once_or_be_killed)
{
    assert_right("ask >first & ask >second; wait $!; cmp first second; ask");
    assert_right("for delay in 0.1 0.2 0.4; do\n"
                 "    timeout --foreground -s KILL $delay \"$0\" report large >/dev/null || true\n"
                 "done; ask");
}

TEST(a_cache_that_cannot_be_written_is_done_without)
{
    assert_right("(ulimit -f 100; ask) | cat; [[ ! $(ls \"$cache\") ]]");
    assert_right("XDG_CACHE_HOME=/proc/no-such-folder ask");
}

TEST(the_index_that_was_used_longest_ago_goes_first)
{
    assert_right("ask >/dev/null; first=(\"$cache\"/*.index)\n"
                 "export THREADLANE_CACHE_SIZE=$(($(cat \"$cache\"/* | wc -c) * 9 / 4))\n"
                 "ask large --skip-frame=a >/dev/null\n"
                 "second=$(ls \"$cache\"/*.index | grep -vF \"$first\"); ask\n"
                 "ask large --skip-frame=b >/dev/null\n"
                 "[[ -e $first && ! -e $second && $(ls \"$cache\"/*.index | wc -l) == 2 ]]\n"
                 "(($(cat \"$cache\"/* | wc -c) <= THREADLANE_CACHE_SIZE))");
}

TEST(a_small_recording_is_not_cached)
{
    g_autoptr(outcome) ended =
        script("rm -rf \"$cache\"; \"$0\" record -o small -- true; ask small; [[ ! -e $cache ]]");

    assert_string_not_equal(ended->out, "");
}

TEST(a_size_that_makes_no_sense_is_refused)
{
    g_autoptr(outcome) ended =
        run("env", "THREADLANE_CACHE_SIZE=big", THREADLANE, "report", "large");

    assert_status(ended, 2);
    assert_contains(ended->err, "THREADLANE_CACHE_SIZE is 'big'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_command_writes_the_index_and_the_second_reads_it),
        cmocka_unit_test(charts_pages_and_ranges_are_the_same),
        cmocka_unit_test(one_decoder_reads_what_several_do_even_in_a_damaged_trace),
        cmocka_unit_test(a_stored_result_does_not_answer_for_a_filter),
        cmocka_unit_test(a_cut_or_damaged_index_is_built_again),
        cmocka_unit_test(a_recording_that_changed_is_read_again),
        cmocka_unit_test(commands_may_run_at_once_or_be_killed),
        cmocka_unit_test(a_cache_that_cannot_be_written_is_done_without),
        cmocka_unit_test(the_index_that_was_used_longest_ago_goes_first),
        cmocka_unit_test(a_small_recording_is_not_cached),
        cmocka_unit_test(a_size_that_makes_no_sense_is_refused),
    };

    return cmocka_run_group_tests(tests, record_large, NULL);
}
