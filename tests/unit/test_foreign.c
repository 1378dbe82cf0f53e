/* Plain LTTng traces, small ones that are written here. */
#include <threadlane/analyzer/model.h>

#include "tests/support/command.h"
#include "tests/support/ctf_writer.h"
#include "tests/support/testing.h"

#define SWITCH(time, cpu, prev, state, next)                                                      \
#time " k_" #cpu " sched_switch prev_comm='t" #prev "' prev_tid=" #prev " prev_state=" #state \
          " next_comm='t" #next "' next_tid=" #next
#define MUTEX(time, tid, what) \
#time " u_0 lttng_ust_pthread:pthread_mutex_" what " mutex=64 status=0 vpid=1 vtid=" #tid

struct totals {
    const struct tl_thread *thread;
    int64_t state_ns[TL_STATE_COUNT];
    int switches, migrations;
};

static struct tl_model *load(const char *path, GError **error)
{
    return tl_model_load(path, &(struct tl_model_options){0}, error);
}

static struct totals totals_of(const struct tl_model *model, int32_t tid)
{
    struct totals totals = {0};

    assert_non_null(model);
    for (guint i = 0; i < model->threads->len; i++)
        if (((const struct tl_thread *)model->threads->pdata[i])->tid == tid)
            totals.thread = model->threads->pdata[i];
    assert_non_null(totals.thread);
    for (uint32_t i = 0; i < totals.thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(totals.thread, i);

        totals.state_ns[segment.state] += segment.end_ns - segment.start_ns;
        totals.switches += segment.switched_out;
        totals.migrations += segment.migrated;
    }
    return totals;
}

TEST(kernel_events_give_states_wakers_and_processes)
{
    const char *folder = fresh_path();

    ctf_write(folder, "kernel", SWITCH(100, 0, 0, 0, 5), SWITCH(100, 1, 0, 0, 6),
              "105 k_1 lttng_statedump_process_state tid=5 pid=4",
              "110 k_0 syscall_entry_read fd=3", SWITCH(120, 0, 5, 1, 0),
              "150 k_1 sched_waking comm='t5' tid=5", "155 k_0 sched_wakeup comm='t5' tid=5",
              SWITCH(160, 1, 6, 4096, 5), "165 k_1 syscall_exit_read ret=1",
              "170 k_1 sys_nanosleep x=0", SWITCH(180, 1, 5, 1, 6),
              "199 k_1 irq_handler_entry irq=0", "200 k_1 sched_waking comm='t5' tid=5",
              "201 k_1 irq_handler_exit irq=0", SWITCH(210, 0, 0, 0, 5),
              "215 k_0 sched_process_exit comm='t5' tid=5", SWITCH(220, 0, 5, 64, 0),
              SWITCH(300, 1, 6, 1, 0));

    g_autoptr(tl_model) model = load(folder, NULL);
    struct totals five = totals_of(model, 5);

    assert_int_equal(model->run->cpus, 2);
    assert_string_equal(five.thread->name, "t5");
    assert_int_equal(five.thread->process->pid, 4);
    assert_in_range(five.thread->end_ns, 120, 121);
    assert_int_equal(five.state_ns[TL_STATE_RUNNING], 50);
    assert_int_equal(five.state_ns[TL_STATE_IO], 30);
    assert_int_equal(five.state_ns[TL_STATE_SLEEP], 20);
    assert_int_equal(five.state_ns[TL_STATE_READY], 20);
    assert_int_equal(five.migrations, 2);
    assert_int_equal(tl_thread_wait(five.thread, 0).waker->tid, 6);
    assert_null(tl_thread_wait(five.thread, 1).waker);
    assert_int_equal(totals_of(model, 6).state_ns[TL_STATE_PREEMPTED], 20);
}

TEST(a_hold_ends_at_the_next_acquisition_when_its_unlock_is_stamped_late)
{
    const char *folder = fresh_path();

    ctf_write(folder, "ust", MUTEX(100, 1, "lock_req"), MUTEX(110, 1, "lock_acq"),
              MUTEX(120, 2, "lock_req"), MUTEX(200, 2, "lock_acq"), MUTEX(205, 1, "unlock"),
              MUTEX(220, 2, "unlock"), MUTEX(230, 1, "trylock"), MUTEX(240, 1, "unlock"));

    g_autoptr(tl_model) model = load(folder, NULL);
    struct tl_wait wait = tl_thread_wait(totals_of(model, 2).thread, 0);
    struct tl_hold hold = tl_object_hold(wait.object, 0);
    uint64_t acquisitions = 0;

    assert_int_equal(totals_of(model, 1).thread->wait_count, 0);
    assert_int_equal(wait.end_ns - wait.begin_ns, 80);
    assert_int_equal(wait.object->hold_count, 1);
    assert_int_equal(hold.thread->tid, 1);
    assert_int_equal(hold.end_ns, wait.end_ns);
    for (guint i = 0; i < model->tallies->len; i++)
        acquisitions += g_array_index(model->tallies, struct tl_tally, i).count;
    assert_int_equal(acquisitions, 3);
}

static void assert_refused(const char *folder, const char *reason)
{
    g_autoptr(GError) error = NULL;

    assert_null(load(folder, &error));
    assert_contains(error->message, reason);
}

TEST(a_trace_with_nothing_to_show_says_what_to_enable)
{
    const char *folder = fresh_path();

    ctf_write(folder, "ust", "1 u_0 app:hello x=1");
    assert_refused(folder, "neither sched_switch nor");
    ctf_write(folder, "ust", "1 u_0 lttng_ust_pthread:pthread_mutex_lock_req mutex=64");
    assert_refused(folder, "-t vtid");
}

TEST(traces_of_two_machines_are_refused)
{
    const char *folder = fresh_path();

    for (int i = 0; i < 2; i++) {
        g_autofree char *trace = g_strdup_printf("%s/%d", folder, i);
        g_autofree char *metadata = g_build_filename(trace, "metadata", NULL);
        g_autofree char *edit =
            g_strdup_printf("s/^clock {/& uuid = \"%d1eeee1a-26a5-46cb-bccc-9a6e5f1b5cba\";/", i);

        ctf_write(trace, "kernel", SWITCH(10, 0, 1, 1, 2));

        g_autoptr(outcome) edited = run("sed", "-i", edit, metadata);

        assert_status(edited, 0);
    }
    assert_refused(folder, "more than one machine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernel_events_give_states_wakers_and_processes),
        cmocka_unit_test(a_hold_ends_at_the_next_acquisition_when_its_unlock_is_stamped_late),
        cmocka_unit_test(a_trace_with_nothing_to_show_says_what_to_enable),
        cmocka_unit_test(traces_of_two_machines_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
