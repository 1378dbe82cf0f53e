/* Cores, utilization, I/O, blocked time and the critical path. */
#include <threadlane/analyzer/blocked.h>
#include <threadlane/analyzer/cores.h>
#include <threadlane/analyzer/critical_path.h>
#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/io.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/utilization.h>

#include "analyzer/common/activity.h"
#include "tests/support/plot.h"
#include "tests/support/testing.h"

#define SEEDS 60

TEST(cores_count_switches_moves_and_latency)
{
    g_autoptr(story) told = story_tell("tracepoints cpus=2", "0 1 begin", "0 1 in 0", "10 1 out",
                                       "20 1 waking 0", "23 1 in 1", "30 1 preempt", "35 1 in 1",
                                       "40 1 out", "50 1 waking 0", "57 1 in 0", "60 1 end");
    const struct tl_cores *cores = tl_cores_of(told->results);
    const struct tl_core *core = (const void *)cores->cores->data;
    const struct tl_thread_placement *thread = (const void *)cores->threads->data;

    assert_int_equal(cores->cores->len, 2);
    assert_int_equal(core[0].running_ns, 13);
    assert_int_equal(core[1].running_ns, 12);
    assert_int_equal(core[1].context_switches, 2);
    assert_int_equal(core[1].migrations, 1);
    assert_int_equal(thread->context_switches, 3);
    assert_int_equal(thread->preemptions, 1);
    assert_int_equal(thread->migrations, 2);
    assert_int_equal(thread->cores, 2);
    assert_int_equal(thread->wakeups, 2);
    assert_int_equal(thread->median_latency_ns, 3);
    assert_int_equal(thread->max_latency_ns, 7);
}

TEST(utilization_divides_the_cores_between_program_others_and_idle)
{
    struct plot *plot = plot_begin("switches cpus=4 quota=2");

    plot_say(plot, 1, "counter machine.busy_ns 0");
    plot_spawn(plot, 2, "help");
    plot_work(plot, 2, 100);
    plot_work(plot, 1, 300);
    plot_queue(plot, 1, 100, 0);
    plot_say(plot, 1, "counter machine.busy_ns 1000000000");

    g_autoptr(story) told = plot_tell(plot);
    const struct tl_utilization *used = tl_utilization_of(told->results);
    const int64_t levels_ns[] = {100 * MS, 200 * MS, 100 * MS};

    assert_int_equal(used->level_ns->len, 3);
    assert_memory_equal(used->level_ns->data, levels_ns, sizeof levels_ns);
    assert_int_equal(used->program_ns, 400 * MS);
    assert_int_equal(used->others_ns, 600 * MS);
    assert_int_equal(used->idle_ns, 600 * MS);
    assert_int_equal(used->spare_ns, 400 * MS);
    assert_int_equal(used->queued_ns, 100 * MS);
    assert_float_equal(tl_series_part(used->program, 0, 2), 1.5, 1e-6);
}

TEST(io_overlaps_only_with_work_outside_io_calls)
{
    g_autoptr(story) told = story_tell(
        "switches cpus=2", "0 1 begin", "0 1 in 0", "0 2 begin 1", "0 2 in 1",
        "0 1 object log file", "0 1 object disk file", "12 1 out", "20 2 out", "38 1 in 0",
        "40 1 wait write log 10 40 save 512", "60 1 out", "70 1 transfer read disk 35 70 4096",
        "90 2 in 1", "90 2 wait poll - 20 90 loop", "90 1 in 0", "90 1 wait poll - 60 90 loop",
        "100 1 tally write log 7 save 70 5", "100 2 end", "100 1 end");
    const struct tl_io *io = tl_io_of(told->results);
    const struct tl_io_file *files = (const void *)io->files->data;

    assert_int_equal(io->busy_ns, 60);
    assert_int_equal(io->overlapped_ns, 10 + 20);
    assert_int_equal(io->max_in_flight, 2);
    assert_int_equal(io->files->len, 2);
    assert_string_equal(files[0].name, "disk");
    assert_int_equal(files[0].async_operations, 1);
    assert_int_equal(files[1].operations, 8);
    assert_int_equal(files[1].bytes, 582);
    assert_int_equal(files[1].time_ns, 35);
}

TEST(blocked_time_forms_a_tree_under_state_and_object)
{
    struct plot *plot = plot_begin("switches");

    plot_work(plot, 1, 1);
    plot_wait(plot, 1, 5, "lock ledger", "pay<main<libc.so.6!start");
    plot_work(plot, 1, 1);
    plot_wait(plot, 1, 7, "lock ledger", "audit<main<libc.so.6!start");
    plot_work(plot, 1, 1);
    plot_wait(plot, 1, 1, "lock ledger", "main<libc.so.6!start");
    plot_work(plot, 1, 1);
    plot_wait(plot, 1, 2, "sleep -", "main");

    g_autoptr(story) told = plot_tell(plot);
    g_autoptr(GString) tree = g_string_new(NULL);
    const GArray *nodes = tl_blocked_of(told->results)->nodes;

    for (guint i = 0; i < nodes->len; i++) {
        const struct tl_blocked_node *node = &g_array_index(nodes, struct tl_blocked_node, i);

        g_string_append_printf(tree, "%u:%s=%d/%d*%d ", node->depth, node->name,
                               (int)(node->inclusive_ns / MS), (int)(node->exclusive_ns / MS),
                               (int)node->inclusive_count);
    }
    assert_string_equal(tree->str, "0:lock=13/0*3 1:ledger=13/0*3 2:main=13/1*3 3:audit=7/7*1 "
                                   "3:pay=5/5*1 0:sleep=2/0*1 1:sleep=2/0*1 2:main=2/2*1 ");
}

static void assert_route(const struct story *told, const char *expected)
{
    const struct tl_critical_path *path = tl_critical_path_of(told->results);
    g_autoptr(GString) route = g_string_new(NULL);

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stay = tl_path_stretch(path, i);

        g_string_append_printf(route, "%d:%d-%d ", stay.thread->tid, (int)(stay.start_ns / MS),
                               (int)(stay.end_ns / MS));
    }
    assert_string_equal(route->str, expected);
}

TEST(the_path_follows_wakers_and_charges_the_innermost_lock)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_work(plot, 1, 10);
    plot_spawn(plot, 2, "middle");
    plot_spawn(plot, 3, "last");
    plot_work(plot, 3, 40);
    plot_release(plot, 3, 40, "inner", "last");
    plot_work(plot, 2, 20);
    plot_wait(plot, 2, 20, "lock inner", "middle");
    plot_work(plot, 2, 10);
    plot_release(plot, 2, 50, "outer", "middle");
    plot_work(plot, 1, 5);
    plot_wait(plot, 1, 45, "lock outer", "main");
    plot_work(plot, 1, 5);
    plot_wait(plot, 1, 30, "condition ready", "main 0 timeout");

    g_autoptr(story) told = plot_tell(plot);
    const struct tl_critical_path *path = tl_critical_path_of(told->results);
    const struct tl_path_object *locks = (const void *)path->locks->data;

    assert_route(told, "1:0-10 3:10-50 2:50-60 1:60-95 ");
    assert_string_equal(locks[0].family->name, "outer");
    assert_int_equal(locks[0].ns, 25 * MS);
    assert_int_equal(locks[1].ns, 20 * MS);
    assert_int_equal(path->state_ns[TL_STATE_WAIT], 30 * MS);

    story_filter(told, &(struct tl_filter){.threads = (const char *[]){"middle", NULL}});
    assert_route(told, "1:0-10 3:10-50 2:50-60 ");
    story_filter(told, &(struct tl_filter){.from = "20ms",
                                           .to = "55ms",
                                           .threads = (const char *[]){"main", NULL}});
    assert_route(told, "3:20-50 2:50-55 ");
}

TEST(an_idle_thread_killed_at_exit_does_not_end_the_path)
{
    struct plot *plot = plot_begin("switches cpus=2");

    plot_spawn(plot, 2, "idle");
    plot_wait(plot, 2, 120, "condition jobs", "idle 0 unfinished");
    plot_work(plot, 2, 1);
    plot_work(plot, 1, 100);

    g_autoptr(story) told = plot_tell(plot);

    assert_route(told, "1:0-100 ");
}

static struct story *join_a_loop_last(const char *routine)
{
    struct plot *plot = plot_begin("switches cpus=4");

    plot_spawn(plot, 2, "worker");
    plot_spawn(plot, 3, routine);
    plot_work(plot, 2, 100);
    for (int round = 0; round < 11; round++) {
        plot_wait(plot, 3, 9, "sleep -", routine);
        plot_work(plot, 3, 1);
    }
    plot_join(plot, 1, 2);
    plot_join(plot, 1, 3);
    plot_work(plot, 1, 1);
    return plot_tell(plot);
}

TEST(a_background_loop_is_on_the_path_only_while_it_stops)
{
    g_autoptr(story) background = join_a_loop_last("monitor");
    g_autoptr(story) teammate = join_a_loop_last("worker");

    assert_route(background, "2:0-100 3:100-110 1:110-111 ");
    assert_route(teammate, "3:0-110 1:110-111 ");
}

/* The threads ignore each other, so the links between them are as tangled as links can be. */
static struct story *random_story(uint32_t seed)
{
    static const char *const waits[] = {"lock a", "lock b",  "condition c", "barrier d",
                                        "read f", "write g", "sleep -",     "poll -"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    struct plot *plot = plot_begin("switches cpus=3");
    int threads = g_rand_int_range(dice, 1, 9);

    for (int tid = threads; tid > 0; tid--) {
        if (tid > 1)
            plot_spawn(plot, tid, "worker");
        for (int steps = g_rand_int_range(dice, 5, 60); steps > 0; steps--) {
            int ms = g_rand_int_range(dice, 1, 9), choice = g_rand_int_range(dice, 0, 12);

            plot_work(plot, tid, ms);
            if (choice < 8)
                plot_wait(plot, tid, g_rand_int_range(dice, 1, 20), waits[choice], "f<g 10");
            else if (choice < 10)
                plot_release(plot, tid, ms, choice % 2 ? "a" : "b", "h<g");
            else if (choice == 10)
                plot_say(plot, tid, "wake c h all");
            else
                plot_queue(plot, tid, ms, g_rand_int_range(dice, 0, 3));
        }
        plot_work(plot, tid, 1);
    }
    return plot_tell(plot);
}

static void check_path(const struct story *told)
{
    const struct tl_critical_path *path = tl_critical_path_of(told->results);
    int64_t threads_ns = 0, states_ns = 0, locks_ns = 0, reached_ns = told->selection->from_ns;

    for (guint i = 0; i < path->threads->len; i++)
        threads_ns += g_array_index(path->threads, struct tl_path_thread, i).ns;
    for (guint i = 0; i < path->locks->len; i++)
        locks_ns += g_array_index(path->locks, struct tl_path_object, i).ns;
    for (int state = 0; state < TL_STATE_COUNT; state++)
        states_ns += path->state_ns[state];
    for (guint i = 0; i < path->stretch_count; i++) {
        assert_int_equal(tl_path_stretch(path, i).start_ns, reached_ns);
        reached_ns = tl_path_stretch(path, i).end_ns;
    }
    assert_int_equal(path->length_ns, reached_ns - told->selection->from_ns);
    assert_int_equal(threads_ns, path->length_ns);
    assert_int_equal(states_ns, path->length_ns);
    assert_in_range(locks_ns, 0, path->length_ns);
}

static void check_costs(const struct story *told)
{
    const GArray *findings = tl_findings_of(told->results)->rows;
    int64_t left_ns = told->selection->to_ns - told->selection->from_ns;

    for (guint i = 0; i < findings->len; i++) {
        assert_in_range(g_array_index(findings, struct tl_finding, i).cost_ns, 0, left_ns);
        left_ns -= g_array_index(findings, struct tl_finding, i).cost_ns;
    }
}

/* Checks one range, and adds its figures to `sums`. */
static void check_range(struct story *told, const char *from, const char *to, int64_t sums[8])
{
    story_filter(told, &(struct tl_filter){.from = from, .to = to});

    const struct tl_threads *threads = tl_threads_of(told->results);
    const struct tl_utilization *used = tl_utilization_of(told->results);
    const struct tl_cores *cores = tl_cores_of(told->results);
    const struct tl_io *io = tl_io_of(told->results);
    int64_t levels_ns = 0;

    for (guint i = 0; i < used->level_ns->len; i++)
        levels_ns += g_array_index(used->level_ns, int64_t, i);
    assert_int_equal(levels_ns, told->selection->to_ns - told->selection->from_ns);
    assert_int_equal(used->program_ns, threads->state_ns[TL_STATE_RUNNING]);
    assert_int_equal(cores->running_ns, used->program_ns);
    assert_int_equal(tl_blocked_of(told->results)->total_ns,
                     tl_states_ns(threads->state_ns, tl_state_blocks));
    assert_in_range(io->overlapped_ns, 0, io->busy_ns);
    check_path(told);
    check_costs(told);

    sums[0] += used->program_ns;
    sums[1] += used->queued_ns;
    sums[2] += cores->context_switches;
    sums[3] += cores->migrations;
    sums[4] += io->busy_ns;
    sums[5] += io->overlapped_ns;
    for (guint i = 0; i < io->files->len; i++) {
        sums[6] += g_array_index(io->files, struct tl_io_file, i).time_ns;
        sums[7] += (int64_t)g_array_index(io->files, struct tl_io_file, i).operations;
    }
}

TEST(the_analyses_agree_and_adjoining_ranges_add_up)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(story) told = random_story(seed);
        g_autofree char *cut =
            g_strdup_printf("%dms", 1 + (int)(seed * 37 % (told->model->duration_ns / MS - 1)));
        int64_t whole[8] = {0}, parts[8] = {0};

        check_range(told, NULL, NULL, whole);
        check_range(told, NULL, cut, parts);
        check_range(told, cut, NULL, parts);
        assert_memory_equal(whole, parts, sizeof whole);
    }
}

TEST(posix_aio_ends_when_its_helper_does_and_counts_once)
{
    g_autoptr(story) told =
        story_tell("tracepoints cpus=2 end=100", "0 1 begin", "0 1 in 0", "11 2 begin 1",
                   "12 2 in 1", "13 2 reason write pwrite64", "14 2 out", "28 2 in 1", "30 2 out",
                   "90 1 transfer write data 10 90 64 posix");
    const struct tl_io *io = tl_io_of(told->results);

    assert_int_equal(io->busy_ns, 20);
    assert_int_equal(io->max_in_flight, 1);
    assert_int_equal(io->files->len, 1);
    assert_string_equal(story_thread(told, 2)->role, "POSIX AIO");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_count_switches_moves_and_latency),
        cmocka_unit_test(utilization_divides_the_cores_between_program_others_and_idle),
        cmocka_unit_test(io_overlaps_only_with_work_outside_io_calls),
        cmocka_unit_test(blocked_time_forms_a_tree_under_state_and_object),
        cmocka_unit_test(the_path_follows_wakers_and_charges_the_innermost_lock),
        cmocka_unit_test(an_idle_thread_killed_at_exit_does_not_end_the_path),
        cmocka_unit_test(a_background_loop_is_on_the_path_only_while_it_stops),
        cmocka_unit_test(the_analyses_agree_and_adjoining_ranges_add_up),
        cmocka_unit_test(posix_aio_ends_when_its_helper_does_and_counts_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
