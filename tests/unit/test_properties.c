/* What must hold of any model, however senseless its events. Each seed makes one run. */
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/threads.h>

#include "tests/support/story.h"
#include "tests/support/testing.h"

#define SEEDS 300
#define END_NS 2000
#define ANY(list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static char *random_line(GRand *random)
{
    static const char *const kinds[] = {"lock",  "lock", "shared_lock", "condition", "semaphore",
                                        "futex", "join", "barrier",     "read"};
    static const char *const outcomes[] = {"done", "done", "done", "timeout", "unfinished"};
    static const char *const flags[] = {
        "-", "-", "shared", "unfinished", "count=9 held=20", "released=unlock:1<b:3"};
    static const char *const plain[] = {"in 0", "in 1",    "in 0",     "out",
                                        "out",  "preempt", "waking 2", "reason memory page_fault"};
    static const char *const rare[] = {"end", "begin 1", "name again exec", "thread tracer"};
    int now = g_rand_int_range(random, 0, END_NS + 50), tid = g_rand_int_range(random, 1, 6);
    int begin = now - g_rand_int_range(random, -5, 200), choice = g_rand_int_range(random, 0, 100);
    const char *kind = ANY(kinds);
    int instance = g_rand_int_range(random, 0, 2);

    if (choice < 45)
        return g_strdup_printf("%d %d %s", now, tid, ANY(plain));
    if (choice < 70)
        return g_strdup_printf("%d %d wait %s %s[%d] %d %d a:%d %s %s", now, tid, kind,
                               strstr(kind, "lock") ? "lock" : kind, instance, begin, now, tid,
                               instance ? "lock[0]" : "2", ANY(outcomes));
    if (choice < 80)
        return g_strdup_printf("%d %d hold lock[%d] %d %d b:%d %s", now, tid, instance, begin, now,
                               tid, ANY(flags));
    if (choice < 88)
        return g_strdup_printf("%d %d hold lock[%d] - %d b:%d %s", now, tid, instance, now, tid,
                               ANY(flags));
    if (choice < 97)
        return g_strdup_printf("%d %d wake %s[%d] c:1", now, tid, kind, instance);
    if (choice < 98)
        return g_strdup_printf("%d 0 loss %s %d %d 1", now, instance ? "wrappers" : "scheduler",
                               begin, now);
    return g_strdup_printf("%d %d %s", now, tid, ANY(rare));
}

static struct story *random_story(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(lines,
                    g_strdup_printf("%s cpus=2 end=%d", tl_scheduler_name(seed % 3), END_NS));
    for (int tid = 1; tid < 5; tid++)
        g_ptr_array_add(lines, g_strdup_printf("%d %d begin 1", tid - 1, tid));
    for (int i = 0; i < 200; i++)
        g_ptr_array_add(lines, random_line(random));
    g_ptr_array_add(lines, NULL);
    return story_tell_lines((const char *const *)lines->pdata);
}

static void check_thread(const struct tl_thread *thread)
{
    int64_t reached_ns = thread->start_ns;

    for (uint32_t i = 0; i < thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(thread, i);

        assert_int_equal(segment.start_ns, reached_ns);
        assert_true(segment.end_ns > segment.start_ns);
        assert_true(segment.wait == TL_NO_WAIT || segment.wait < thread->wait_count);
        reached_ns = segment.end_ns;
    }
    assert_int_equal(reached_ns, thread->end_ns);
    reached_ns = thread->start_ns;
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        assert_in_range(wait.begin_ns, reached_ns, thread->end_ns);
        assert_in_range(wait.end_ns, wait.begin_ns, thread->end_ns);
        assert_in_range(wait.wake_ns, wait.begin_ns, wait.end_ns);
        assert_ptr_not_equal(wait.waker, thread);
        reached_ns = wait.end_ns;
    }
}

TEST(states_partition_each_life_and_waits_lie_in_order_within_it)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(story) s = random_story(seed);

        for (guint i = 0; i < s->model->threads->len; i++)
            check_thread(s->model->threads->pdata[i]);
    }
}

static void check_lock(const struct tl_lock *lock)
{
    int64_t blamed_ns = 0, by_state_ns = 0;

    for (guint i = 0; i < lock->holders.by_caller->len; i++)
        blamed_ns += g_array_index(lock->holders.by_caller, struct tl_site, i).wait_ns;
    for (int state = 0; state < TL_STATE_COUNT; state++) {
        assert_true(lock->holder_state_ns[state] >= 0);
        by_state_ns += lock->holder_state_ns[state];
    }
    assert_true(lock->handoff_ns >= 0 && lock->unattributed_ns >= 0);
    assert_int_equal(blamed_ns + lock->handoff_ns + lock->unattributed_ns, lock->wait_ns);
    assert_int_equal(by_state_ns, blamed_ns);
    assert_true(lock->median_wait_ns <= lock->p99_wait_ns &&
                lock->p99_wait_ns <= lock->max_wait_ns);
}

enum {
    WAIT_NS = TL_STATE_COUNT,
    CONTENTIONS,
    SWITCHES,
    MIGRATIONS,
    FIGURE_COUNT
};

static void add_figures(struct story *told, const char *from, const char *to, int64_t *figures)
{
    story_filter(told, &(struct tl_filter){.from = from, .to = to});
    const struct tl_threads *threads = tl_threads_of(told->results);
    const GArray *locks = tl_locks_of(told->results)->rows;

    for (int state = 0; state < TL_STATE_COUNT; state++)
        figures[state] += threads->state_ns[state];
    for (guint i = 0; i < threads->rows->len; i++) {
        const struct tl_thread_times *row =
            &g_array_index(threads->rows, struct tl_thread_times, i);

        figures[SWITCHES] += MAX(row->context_switches, 0);
        figures[MIGRATIONS] += MAX(row->migrations, 0);
    }
    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        check_lock(lock);
        figures[WAIT_NS] += lock->wait_ns;
        figures[CONTENTIONS] += (int64_t)lock->contentions;
    }
}

TEST(blame_sums_to_the_wait_and_adjoining_ranges_add_up)
{
    int64_t total_wait_ns = 0;

    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(story) s = random_story(seed);
        g_autofree char *cut = g_strdup_printf("%uns", 1 + seed * 37 % (END_NS - 1));
        int64_t whole[FIGURE_COUNT] = {0}, parts[FIGURE_COUNT] = {0};

        add_figures(s, NULL, NULL, whole);
        add_figures(s, NULL, cut, parts);
        add_figures(s, cut, NULL, parts);
        assert_memory_equal(whole, parts, sizeof whole);
        total_wait_ns += whole[WAIT_NS];
    }
    assert_true(total_wait_ns > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_partition_each_life_and_waits_lie_in_order_within_it),
        cmocka_unit_test(blame_sums_to_the_wait_and_adjoining_ranges_add_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
