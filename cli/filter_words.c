#include "filter_words.h"

#include <string.h>

#define PLAIN G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+.,:/@%"

static void append_word(GString *words, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(words, " %s", *word && !word[strspn(word, PLAIN)] ? word : quoted);
}

static void append_option(GString *words, const char *option, const char *value)
{
    if (!value)
        return;
    append_word(words, option);
    append_word(words, value);
}

char *tl_filter_words(const struct tl_input *input, bool timed)
{
    const struct {
        const char *option;
        char **values;
    } lists[] = {
        {"--thread", input->threads}, {"--process", input->processes},  {"--lock", input->locks},
        {"--module", input->modules}, {"--function", input->functions},
    };
    g_autoptr(GString) words = g_string_new(NULL);

    append_option(words, "--from", timed ? input->from : NULL);
    append_option(words, "--to", timed ? input->to : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **value = lists[i].values; value && *value; value++)
            append_option(words, lists[i].option, *value);
    return g_utf8_make_valid(words->str, -1);
}

static void append_path(GString *words, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);

    append_word(words, absolute);
}

char *tl_source_words(const struct tl_input *input)
{
    g_autofree char *filters = tl_filter_words(input, false);
    g_autoptr(GString) words = g_string_new(NULL);

    append_path(words, input->path);
    g_string_append(words, filters);
    append_option(words, "--min-percent", input->min_percent);
    if (input->just_my_code)
        append_word(words, "--just-my-code");
    for (char **glob = input->skip_frames; glob && *glob; glob++)
        append_option(words, "--skip-frame", *glob);
    for (char **folder = input->symbol_paths; folder && *folder; folder++) {
        append_word(words, "--symbol-path");
        append_path(words, *folder);
    }
    return g_utf8_make_valid(words->str + 1, -1);
}
