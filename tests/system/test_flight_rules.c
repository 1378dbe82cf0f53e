/* What the flight recorder holds, forgets and saves, on a clock of the test's own. */
#include <unistd.h>

#include "tracer/record/flight/definitions.h"
#include "tracer/record/flight/trigger.h"

#include <threadlane/recording.h>

#include "tests/support/recorded.h"
#include "tests/support/testing.h"

#define MS(count) ((count)*INT64_C(1000000))
/* Above any pid that the kernel hands out. */
#define GONE_PID 5000000

static const char *trace;
static struct tl_ctf *ctf;
static struct tl_definitions *definitions;
static int64_t now_ns;

static void take_event(void *unused G_GNUC_UNUSED, struct tl_place place, enum tl_record_type type,
                       const uint8_t *payload, size_t size)
{
    if (!tl_definitions_take(definitions, place, type, payload, size))
        tl_definitions_supply(definitions, place, type, payload);
}

#define TELL(name, ...) TL_CTF_WRITE(ctf, ((struct tl_place){0, now_ns}), name, __VA_ARGS__)
#define TELL_STACK(process, number) \
    TELL(stack, .pid = (process), .id = (number), .addresses = {(const uint64_t[]){150}, 1})

static void begin(void)
{
    trace = fresh_path();
    ctf = tl_ctf_create(trace, 1, NULL);
    definitions = tl_definitions_create(ctf);
    tl_ctf_intercept(ctf, take_event, NULL);
    now_ns = 1;
}

static void pass_a_minute(void)
{
    for (int i = 0; i < 12; i++)
        tl_definitions_sweep(definitions, now_ns += MS(5000));
}

/* The ids and paths of the definitions that were written. */
static void assert_written(const char *expected)
{
    tl_ctf_flush(ctf);
    tl_definitions_destroy(definitions);
    tl_ctf_destroy(ctf);

    g_autofree char *events = events_of(trace);
    g_autoptr(GRegex) regex = g_regex_new("[ {](?:id|path) = \"?(\\w+)", 0, 0, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, events, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);

        g_string_append_printf(found, found->len ? " %s" : "%s", word);
    }
    assert_string_equal(found->str, expected);
}

TEST(each_part_gets_what_it_uses_with_the_module_of_that_time)
{
    begin();
    TELL(module, getpid(), 100, 200, .path = "unloaded", .build_id = "");
    TELL_STACK(getpid(), 1);
    TELL(module, getpid(), 100, 200, .path = "loaded", .build_id = "");
    TELL_STACK(getpid(), 2);
    TELL_STACK(getpid(), 3);
    TELL(sample, .stack = 2);
    TELL(sample, .stack = 2);
    TELL(sample, .stack = 1);
    pass_a_minute();
    tl_definitions_begin_part(definitions);
    TELL(sample, .stack = 2);
    assert_written("loaded 2 unloaded 1 loaded 2");
}

TEST(an_ended_process_is_forgotten_unless_its_child_lives)
{
    begin();
    TELL_STACK(GONE_PID, 1);
    TELL_STACK(GONE_PID + 1, 2);
    TELL(process, getpid());
    tl_definitions_inherit(definitions, getpid(), GONE_PID + 1);
    pass_a_minute();
    TELL(sample, .stack = 1);
    TELL(sample, .stack = 2);
    assert_written("2");
}

TEST(a_file_is_forgotten_once_its_descriptor_has_another)
{
    begin();
    for (uint32_t id = 1; id <= 3; id++)
        TELL(object, getpid(), id, TL_OBJECT_SOCKET, id == 1 ? 7 : 8, .name = "peer");
    pass_a_minute();
    for (uint32_t id = 1; id <= 3; id++)
        TELL(tally, .object = id);
    assert_written("1 3");
}

TEST(only_lasting_ids_can_run_out)
{
    begin();
    TELL(object, getpid(), UINT32_C(1) << 31, TL_OBJECT_SOCKET, 7, .name = "peer");
    TELL_STACK(-getpid(), UINT32_MAX);
    assert_false(tl_definitions_are_exhausted(definitions));
    TELL_STACK(getpid(), 1000000001);
    assert_true(tl_definitions_are_exhausted(definitions));
    TELL(tally, .object = UINT32_C(1) << 31);
    assert_written("2147483648");
}

static bool fires(struct tl_trigger *trigger, int64_t kept_from_ms, int64_t now_ms)
{
    return tl_trigger_fires(trigger, MS(kept_from_ms), MS(now_ms), &(struct tl_stall){0});
}

static void notice(struct tl_trigger *trigger, int64_t begin_ms, int64_t end_ms, bool goes_on)
{
    tl_trigger_notice(trigger, (struct tl_stall){MS(begin_ms), MS(end_ms), goes_on}, MS(end_ms));
}

TEST(a_stall_is_saved_after_its_end_and_the_next_when_the_interval_allows)
{
    struct tl_trigger trigger = {.least_ns = MS(100), .interval_ns = MS(10000)};

    notice(&trigger, 1000, 1099, false);
    assert_false(fires(&trigger, 0, 1900));
    notice(&trigger, 2000, 2100, false);
    assert_false(fires(&trigger, 0, 2200));
    assert_true(fires(&trigger, 0, 2400));
    notice(&trigger, 3000, 3200, false);
    assert_false(fires(&trigger, 0, 12300));
    assert_true(fires(&trigger, 0, 12400));
    notice(&trigger, 13000, 13200, false);
    assert_false(fires(&trigger, 14000, 15000));
    assert_false(fires(&trigger, 14000, 30000));
    assert_int_equal(trigger.missed, 1);
}

TEST(a_hang_is_saved_before_its_beginning_is_dropped_and_again_at_its_end)
{
    struct tl_trigger trigger = {.least_ns = MS(100), .interval_ns = MS(10)};

    notice(&trigger, 1000, 2000, true);
    assert_false(fires(&trigger, 900, 2900));
    assert_true(fires(&trigger, 1100, 3100));
    notice(&trigger, 1000, 4000, true);
    assert_false(fires(&trigger, 8000, 10000));
    notice(&trigger, 1000, 11000, false);
    assert_true(fires(&trigger, 9000, 11300));
}

TEST(threads_that_keep_joining_a_hang_take_few_snapshots)
{
    struct tl_trigger trigger = {.least_ns = MS(100), .interval_ns = MS(10000)};
    int count = 0;

    for (int64_t now_ms = 2000; now_ms < 24 * 3600000; now_ms += 1000) {
        notice(&trigger, 1000, now_ms, true);
        notice(&trigger, now_ms - 500, now_ms, true);
        count += fires(&trigger, now_ms - 30000, now_ms);
    }
    assert_int_equal(count, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_gets_what_it_uses_with_the_module_of_that_time),
        cmocka_unit_test(an_ended_process_is_forgotten_unless_its_child_lives),
        cmocka_unit_test(a_file_is_forgotten_once_its_descriptor_has_another),
        cmocka_unit_test(only_lasting_ids_can_run_out),
        cmocka_unit_test(a_stall_is_saved_after_its_end_and_the_next_when_the_interval_allows),
        cmocka_unit_test(a_hang_is_saved_before_its_beginning_is_dropped_and_again_at_its_end),
        cmocka_unit_test(threads_that_keep_joining_a_hang_take_few_snapshots),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
