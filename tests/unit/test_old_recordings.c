/*
 * Every release must read fixtures/recordings, so those files are never made again. The figures
 * were counted in babeltrace2's text output.
 */
#include <threadlane/analyzer/model.h>

#include "tests/support/command.h"
#include "tests/support/testing.h"

#define VERSION_1 (TEST_SOURCE_DIR "/fixtures/recordings/version-1")

static struct tl_model *load(const char *path, GError **error)
{
    return tl_model_load(path, &(struct tl_model_options){0}, error);
}

TEST(version_1_reads_as_it_always_did)
{
    g_autoptr(tl_model) model = load(VERSION_1, NULL);
    int64_t wait_ns = 0, waits = 0, acquisitions = 0;

    assert_non_null(model);
    assert_true(model->run->complete);
    assert_int_equal(model->duration_ns, 2615136936);
    assert_int_equal(model->threads->len, 5);
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        for (uint32_t k = 0; k < thread->wait_count; k++) {
            struct tl_wait wait = tl_thread_wait(thread, k);

            if (wait.kind != TL_WAIT_LOCK)
                continue;
            assert_string_equal(wait.object->name, "ledger_lock");
            assert_string_equal(wait.stack->caller->file, "/opt/demo/bank.c");
            wait_ns += wait.end_ns - wait.begin_ns;
            waits++;
        }
    }
    for (guint i = 0; i < model->tallies->len; i++)
        if (g_array_index(model->tallies, struct tl_tally, i).kind == TL_WAIT_LOCK)
            acquisitions += g_array_index(model->tallies, struct tl_tally, i).count;
    assert_int_equal(waits, 87);
    assert_int_equal(wait_ns, 5486380621);
    assert_int_equal(acquisitions, 1830);
}

static void damage(const char *path, GRand *random, bool cut)
{
    g_autofree char *bytes = NULL;
    size_t size;

    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    if (cut)
        size = g_rand_int_range(random, 0, size);
    for (int i = 0; i < 20 && !cut; i++)
        bytes[g_rand_int_range(random, 0, size)] = g_rand_int(random);
    assert_true(
        g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
}

TEST(with_any_file_damaged_it_is_read_or_refused_in_one_line)
{
    g_autoptr(outcome) listing = run("sh", "-c", "cd \"$0\" && find . -type f | sort", VERSION_1);
    g_auto(GStrv) files = g_strsplit(g_strchomp(listing->out), "\n", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint i = 0; i < 2 * g_strv_length(files); i++) {
        const char *copy = fresh_path();
        g_autoptr(outcome) copied = run("cp", "-r", "--no-preserve=mode", VERSION_1, copy);
        g_autofree char *path = g_build_filename(copy, files[i / 2], NULL);
        g_autoptr(GError) error = NULL;
        bool cut = i % 2;

        assert_status(copied, 0);
        damage(path, random, cut);

        g_autoptr(tl_model) model = load(copy, &error);

        assert_true(model || !strchr(error->message, '\n'));
        /* LTTng's index only repeats what the packets say. */
        if (cut && !g_str_has_suffix(path, TL_MANIFEST_FILE) &&
            !(model && model->run->complete == g_str_has_suffix(path, ".idx")))
            fail_msg("a cut in %s is misjudged: %s", files[i / 2],
                     model ? "it reads" : error->message);
    }
}

TEST(a_file_that_is_gone_is_named)
{
    static const char *const names[] = {"events_1", "metadata"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *copy = fresh_path();
        g_autoptr(outcome) removed =
            run("sh", "-c", "cp -r --no-preserve=mode \"$0\" $1 && rm $1/program/*/*/*/$2",
                VERSION_1, copy, names[i]);
        g_autoptr(tl_model) model = load(copy, NULL);

        assert_status(removed, 0);
        assert_false(model->run->complete);
        assert_contains(model->run->missing->pdata[0], names[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_reads_as_it_always_did),
        cmocka_unit_test(a_file_that_is_gone_is_named),
        cmocka_unit_test(with_any_file_damaged_it_is_read_or_refused_in_one_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
