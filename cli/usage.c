#include "usage.h"

#include "commands.h"

#include <stdio.h>
#include <string.h>
#include <threadlane/render/text.h>

/* GLib leaves the separator in place where an option-like word follows it. */
static void drop_separator(const struct tl_usage *usage, int *argc, char **argv)
{
    int end = usage->options_first ? MIN(*argc, 2) : *argc;

    for (int i = 1; i < end; i++) {
        if (g_str_equal(argv[i], "--")) {
            memmove(&argv[i], &argv[i + 1], (*argc - i - 1) * sizeof *argv);
            argv[--*argc] = NULL;
            return;
        }
    }
}

bool tl_cli_parse(const struct tl_usage *usage, GOptionGroup *group, int *argc, char ***argv,
                  GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->arguments);
    g_autofree char *examples = g_strconcat("Examples:\n", usage->examples, NULL);
    g_autoptr(GError) cause = NULL;

    if (group)
        g_option_context_set_main_group(context, group);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    g_option_context_set_summary(context, usage->description);
    g_option_context_set_description(context, usage->examples ? examples : NULL);
    g_option_context_set_strict_posix(context, usage->options_first);

    if (g_option_context_parse(context, argc, argv, &cause)) {
        drop_separator(usage, argc, *argv);
        if (*argc - 1 < usage->min_arguments)
            cause = g_error_new(TL_ERROR, TL_ERROR_USAGE, "expected %s", usage->arguments);
        else if (*argc - 1 > usage->max_arguments)
            cause = g_error_new(TL_ERROR, TL_ERROR_USAGE, "unexpected argument '%s'",
                                (*argv)[usage->max_arguments + 1]);
    }
    if (cause)
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "%s; see '%s --help'", cause->message,
                    g_get_prgname());
    return !cause;
}

int tl_cli_choose(const char *option, const char *value, const char *const *choices, GError **error)
{
    for (int i = 0; value && choices[i]; i++)
        if (g_str_equal(choices[i], value))
            return i;

    g_autofree char *list = g_strjoinv(", ", (char **)choices);

    if (value)
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "unknown %s '%s'; choose from %s", option,
                    value, list);
    else
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "%s is needed; choose from %s", option, list);
    return -1;
}

void tl_cli_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = tl_text_printable(message);

    fprintf(stderr, "threadlane: %s\n", printable);
}

int tl_cli_fail(const GError *error)
{
    tl_cli_warn("%s", error->message);
    return g_error_matches(error, TL_ERROR, TL_ERROR_USAGE) ? TL_EXIT_USAGE : TL_EXIT_ERROR;
}
