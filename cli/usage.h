/* Parsing a command's options, and turning an error into one line and an exit status. */
#pragma once

#include <threadlane/analyzer/error.h>

#include <stdbool.h>

struct tl_usage {
    const char *arguments;   /* what follows the options: "[DIR]" */
    const char *description; /* above the options */
    const char *examples;    /* below them; lines indented by two spaces */
    /* Take text as G_OPTION_ARG_FILENAME: G_OPTION_ARG_STRING refuses UTF-8 in the C locale. */
    const GOptionEntry *options;
    int min_arguments, max_arguments;
    bool options_first; /* the first argument ends the options, as for a program to run */
};

/*
 * Handles --help, and leaves the command's name and its arguments in `argv`, without a "--".
 * `group` holds more options and is taken over; it may be NULL.
 */
bool tl_cli_parse(const struct tl_usage *usage, GOptionGroup *group, int *argc, char ***argv,
                  GError **error);

/* The place of `value` among the NULL-terminated `choices` of `option`, or -1 and a usage error. */
int tl_cli_choose(const char *option, const char *value, const char *const *choices,
                  GError **error);

/* Prints "threadlane: MESSAGE" on standard error, as harmless text. */
void tl_cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error, and returns TL_EXIT_USAGE or TL_EXIT_ERROR. */
int tl_cli_fail(const GError *error);
