/* A recording whose older part was dropped, after a run far longer than the model could hold. */
#include <glib/gstdio.h>

#include <threadlane/analyzer/model.h>

#include "tests/support/command.h"
#include "tests/support/ctf_writer.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

/* 50 hours, less the last three digits. */
#define LATE "180000000000"
#define WAIT(tid, begin, end) \
    "threadlane:wait tid=" tid " begin_ns=" begin " end_ns=" end " kind=1 outcome=0 object=0"
#define OPENING(at, faults)                                                             \
    at " events_0 threadlane:opening at_ns=" at,                                        \
        at " events_0 threadlane:task_begin tid=7 pid=7 parent_tid=0 preexisting=1",    \
        at " events_0 threadlane:thread tid=7 pid=7 begin_ns=5",                        \
        at " events_0 threadlane:span tid=7 begin_ns=6 end_ns=0 kind=0 name='phase'",   \
        at " events_0 threadlane:counter tid=7 name='faults' value=" faults " flags=1", \
        at " events_0 threadlane:task_found tid=7 runnable=0 cpu=0"

static struct tl_model *load_window(void)
{
    const char *folder = fresh_path();
    g_autofree char *trace = g_build_filename(folder, "recorder", NULL);
    g_autofree char *manifest = g_build_filename(folder, "manifest.json", NULL);

    g_mkdir_with_parents(trace, 0777);
    g_file_set_contents(manifest,
                        "{\"format\": \"threadlane\", \"version\": 1, \"cpus\": 2, \"pid\": 7,"
                        "\"scheduler\": \"switches\", \"complete\": true, \"finished\": true,"
                        "\"window\": true, \"start_ns\": " LATE "100, \"end_ns\": " LATE "200}",
                        -1, NULL);
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    ctf_write(trace, "ust",
              /* A part that was dropped, and not yet removed. */
              LATE "010 events_0 threadlane:task_begin tid=8 pid=7 parent_tid=7 preexisting=0",
              LATE "090 events_0 threadlane:task_end tid=8", OPENING(LATE "100", "5000"),
              /* What was written late. */
              LATE "101 events_0 threadlane:tally tid=8 kind=1 object=3 count=9",
              LATE "102 events_0 " WAIT("7", "8", "9"),
              LATE "103 events_0 threadlane:loss begin_ns=1 end_ns=2 count=4 source=1",
              LATE "130 events_0 threadlane:switch_in tid=7",
              LATE "131 events_0 " WAIT("7", "10", LATE "131"), OPENING(LATE "150", "5020"),
              LATE "190 events_0 threadlane:counter tid=7 name='faults' value=5030 flags=1",
              LATE "195 events_0 threadlane:cpu_clock tid=7 cpu_ns=900000");
    // NOLINTEND(bugprone-suspicious-missing-comma)

    struct tl_model *model = tl_model_load(folder, &(struct tl_model_options){0}, NULL);

    assert_non_null(model);
    return model;
}

TEST(what_began_earlier_counts_from_the_start)
{
    g_autoptr(tl_model) model = load_window();
    const struct tl_thread *thread = model->threads->pdata[0];
    const struct tl_counter *faults = model->counters->pdata[0];

    assert_int_equal(model->duration_ns, 100);
    assert_timeline(thread, "lock 0-30, running 30-100");
    assert_int_equal(thread->span_count, 1);
    assert_int_equal(faults->readings->len, 2);
    assert_int_equal(g_array_index(faults->readings, struct tl_reading, 1).value, 30);
    assert_int_equal(thread->cpu_ns, TL_UNMEASURED);
}

TEST(what_ended_earlier_is_left_out)
{
    g_autoptr(tl_model) model = load_window();

    assert_int_equal(model->threads->len, 1);
    assert_int_equal(((const struct tl_thread *)model->threads->pdata[0])->wait_count, 1);
    assert_int_equal(model->tallies->len, 0);
    assert_int_equal(model->lost_events, 0);
    assert_true(model->run->complete);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_began_earlier_counts_from_the_start),
        cmocka_unit_test(what_ended_earlier_is_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
