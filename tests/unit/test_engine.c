/* The simulation alone. A script is a line of words, such as "c10 T0 c5 R0", in milliseconds. */
#include <math.h>

#include "analyzer/replay/engine.h"
#include "tests/support/testing.h"

#define MS 1e6
#define NUMBERS 4 /* of locks, events, families and roles */

/*
 * c computes, d sleeps, and u uses lock 0, for that long. P posts and A awaits that event. T takes
 * that lock, S shares it and R releases it. A script of role 1 starts with 1, and one that repeats
 * with *.
 */
static struct tl_action parse_action(const char *word)
{
    static const char letters[] = "cduPATSR";
    static const struct tl_action actions[] = {
        {.kind = TL_ACTION_COMPUTE, .family = TL_NONE},
        {.kind = TL_ACTION_DELAY, .family = TL_NONE, .flags = TL_ACTION_OWN},
        {.kind = TL_ACTION_USE},
        {.kind = TL_ACTION_POST, .family = TL_NONE},
        {.kind = TL_ACTION_AWAIT, .family = TL_NONE},
        {.kind = TL_ACTION_TAKE},
        {.kind = TL_ACTION_TAKE, .flags = TL_ACTION_SHARED},
        {.kind = TL_ACTION_RELEASE},
    };
    struct tl_action action = actions[strchr(letters, word[0]) - letters];
    double number = g_ascii_strtod(word + 1, NULL);

    if (g_ascii_islower(word[0]))
        action.ns = (float)(number * MS);
    else
        action.subject = (uint32_t)number;
    if (action.kind == TL_ACTION_TAKE || action.kind == TL_ACTION_RELEASE)
        action.family = action.subject;
    return action;
}

/* Adds that many threads, each of which goes through the words that often. */
static void add(struct tl_workload *workload, int threads, int rounds, const char *line)
{
    bool is_marked = strchr("1*", line[0]);
    g_auto(GStrv) words = g_strsplit(line + (is_marked ? 2 : 0), " ", -1);

    while (threads-- > 0) {
        struct tl_script script = {.role = is_marked, .repeats = line[0] == '*', .until = TL_NONE};
        GArray *actions = tl_workload_add_script(workload, script);
        guint take = 0;

        for (guint i = 0; i < rounds * g_strv_length(words); i++) {
            struct tl_action action = parse_action(words[i % g_strv_length(words)]);

            g_array_append_val(actions, action);
            if (action.kind == TL_ACTION_POST)
                g_array_index(workload->posts, uint32_t, action.subject)++;
            take = action.kind == TL_ACTION_TAKE      ? i + 1
                   : action.kind == TL_ACTION_RELEASE ? 0
                                                      : take;
            if (take)
                g_array_index(actions, struct tl_action, take - 1).ns += action.ns;
        }
    }
}

static struct tl_workload *new_workload(void)
{
    struct tl_workload *workload = tl_workload_create(MS);

    for (int i = 0; i < NUMBERS; i++)
        tl_workload_add_event(workload, 0);
    workload->lock_count = NUMBERS;
    return workload;
}

#define SET_UP(cores)                                 \
    g_autoptr(tl_workload) workload = new_workload(); \
    g_autoptr(tl_terms) terms = tl_terms_create(cores, NUMBERS, NUMBERS, 1)

#define assert_takes_ms(ms, slack) \
    assert_float_equal(tl_engine_run(workload, terms, NULL) / MS, ms, (slack) + 0.01)

TEST(threads_share_the_cores_and_sleepers_need_none)
{
    SET_UP(2);
    add(workload, 4, 1, "c100");
    add(workload, 8, 1, "d150");
    assert_takes_ms(200, 0);
    terms->cores = 64;
    assert_takes_ms(150, 0);
}

TEST(a_favoured_thread_keeps_its_core_unless_it_is_the_last)
{
    SET_UP(2);
    add(workload, 1, 1, "c100");
    add(workload, 2, 1, "c50");
    assert_takes_ms(125, 0);
    g_array_index(workload->scripts, struct tl_script, 0).is_favoured = true;
    assert_takes_ms(100, 0);
    terms->cores = 1;
    assert_takes_ms(200, 0);
}

TEST(an_event_happens_at_its_last_post)
{
    SET_UP(4);
    add(workload, 1, 1, "c10 P0");
    add(workload, 1, 1, "c30 P0");
    add(workload, 1, 1, "A0 c5");
    assert_takes_ms(35, 0);
}

TEST(a_lock_is_held_by_one_writer_or_by_all_readers)
{
    SET_UP(8);
    add(workload, 4, 1, "S0 c10 R0");
    assert_takes_ms(10, 0);
    add(workload, 2, 1, "T0 c10 R0");
    assert_takes_ms(30, 0);
    terms->families[0].removed = true;
    assert_takes_ms(10, 0);
}

TEST(a_lock_hides_the_one_inside_it)
{
    SET_UP(2);
    add(workload, 2, 100, "T0 c1 T1 c3 R1 R0");
    assert_takes_ms(800, 0);
    terms->families[0].removed = true;
    assert_takes_ms(600, 1);
}

TEST(a_shortened_hold_does_the_rest_outside)
{
    SET_UP(4);
    add(workload, 4, 1, "T0 c40 R0");
    terms->families[0].held = 0.25F;
    assert_takes_ms(3 * 10 + 40, 0);
}

TEST(shards_are_met_by_chance)
{
    SET_UP(2);
    add(workload, 2, 1000, "T0 c1 R0");
    terms->families[0].shards = 10;
    assert_takes_ms(1000 * 1.05, 20);
}

TEST(a_woken_waiter_finds_the_lock_taken_again)
{
    SET_UP(2);
    add(workload, 2, 10, "T0 c10 R0 c1");
    assert_takes_ms(201, 0);
    g_array_append_val(workload->wake_ups_ns, (float){2 * MS});
    assert_takes_ms(2 * 110 + 1, 0);
}

TEST(brief_holds_cost_nothing_until_the_lock_is_full)
{
    SET_UP(64);
    add(workload, 3, 400, "c1 u0.25");
    assert_takes_ms(400, 0);
    add(workload, 13, 400, "c1 u0.25");
    assert_takes_ms(16 * 100, 1);
}

TEST(a_script_that_repeats_holds_the_run_up_but_does_not_prolong_it)
{
    SET_UP(2);
    add(workload, 1, 100, "c1 u0");
    add(workload, 1, 1, "* d10.5 T0 c20 R0");
    assert_takes_ms(100 + 9 * 19.5, 10);
    terms->families[0].removed = true;
    assert_takes_ms(100, 0);
}

TEST(a_wider_role_is_capped_by_its_lock_and_a_narrower_one_is_slower)
{
    SET_UP(64);
    add(workload, 2, 100, "c3 T0 c1 R0");
    terms->roles[0].width = 32;
    assert_takes_ms(200, 1);
    terms->roles[0].width = 0.5F;
    assert_takes_ms(800, 2);
}

TEST(work_moves_to_a_thread_that_has_run_out)
{
    SET_UP(2);
    add(workload, 1, 100, "c1");
    add(workload, 1, 100, "d1");
    tl_engine_run(workload, terms, &(struct tl_notes){.notes_peers = true});
    terms->paces[0] = 0.5F;
    assert_takes_ms(100, 0);
    terms->roles[0].lends = true;
    assert_takes_ms(75, 1);
}

TEST(a_standstill_is_broken_and_counted)
{
    SET_UP(2);
    struct tl_notes notes = {0};

    add(workload, 1, 1, "T0 c1 T1 c1 R1 R0");
    add(workload, 1, 1, "T1 c1 T0 c1 R0 R1");
    add(workload, 1, 1, "* d1");
    assert_in_range(llround(tl_engine_run(workload, terms, &notes) / MS), 3, 4);
    assert_int_equal(notes.forced, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_the_cores_and_sleepers_need_none),
        cmocka_unit_test(a_favoured_thread_keeps_its_core_unless_it_is_the_last),
        cmocka_unit_test(an_event_happens_at_its_last_post),
        cmocka_unit_test(a_lock_is_held_by_one_writer_or_by_all_readers),
        cmocka_unit_test(a_lock_hides_the_one_inside_it),
        cmocka_unit_test(a_shortened_hold_does_the_rest_outside),
        cmocka_unit_test(shards_are_met_by_chance),
        cmocka_unit_test(a_woken_waiter_finds_the_lock_taken_again),
        cmocka_unit_test(brief_holds_cost_nothing_until_the_lock_is_full),
        cmocka_unit_test(a_script_that_repeats_holds_the_run_up_but_does_not_prolong_it),
        cmocka_unit_test(a_wider_role_is_capped_by_its_lock_and_a_narrower_one_is_slower),
        cmocka_unit_test(work_moves_to_a_thread_that_has_run_out),
        cmocka_unit_test(a_standstill_is_broken_and_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
