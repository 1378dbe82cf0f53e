#include "commands.h"
#include "snapshot.h"
#include "usage.h"

#include "tracer/record/control/remote.h"

#include <stdio.h>

static const char *const verbs[TL_REMOTE_VERB_COUNT + 1] = {
    [TL_REMOTE_PAUSE] = "pause", [TL_REMOTE_RESUME] = "resume",     [TL_REMOTE_STOP] = "stop",
    [TL_REMOTE_MARK] = "mark",   [TL_REMOTE_SNAPSHOT] = "snapshot",
};

static const struct tl_usage usage = {
    .arguments = "DIR pause|resume|stop|mark TEXT|snapshot [-o DIR]",
    .description =
        "Steers a recording that is in progress, and returns once that has taken effect.\n"
        "'stop' ends collection for good; the program runs on.\n"
        "'snapshot' saves what a recording with --keep holds, and prints where.",
    .examples = "  threadlane record --paused -o run -- ./server &\n"
                "  threadlane control run resume\n"
                "  threadlane control run mark 'load begins'\n"
                "  threadlane control run snapshot -o slow.threadlane\n"
                "  threadlane control run stop\n",
    .min_arguments = 2,
    .max_arguments = 3,
    .options_first = true,
};

/* Its option follows the action, where the text of a mark may begin with a dash. */
static int take_snapshot(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The new folder to save it as (default: DIR/snapshot-N.threadlane)", "DIR"},
        {0},
    };
    GOptionGroup *options = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    struct tl_usage own_usage = usage;
    g_autoptr(GError) error = NULL;

    own_usage.max_arguments = 2;
    own_usage.options_first = false;
    g_option_group_add_entries(options, entries);

    g_autofree char *path = tl_cli_parse(&own_usage, options, &argc, &argv, &error)
                                ? tl_snapshot_take(argv[1], output, &error)
                                : NULL;

    if (!path)
        return tl_cli_fail(error);
    puts(path);
    return TL_EXIT_OK;
}

int tl_control_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc > 2 && g_str_equal(argv[2], verbs[TL_REMOTE_SNAPSHOT]))
        return take_snapshot(argc, argv);
    if (!tl_cli_parse(&usage, NULL, &argc, &argv, &error))
        return tl_cli_fail(error);

    int verb = tl_cli_choose("action", argv[2], verbs, &error);
    const char *text = argc > 3 ? argv[3] : "";

    if (verb < 0)
        return tl_cli_fail(error);
    if (verb == TL_REMOTE_MARK ? !*text : argc > 3) {
        tl_cli_warn("'%s' takes %s text", argv[2], verb == TL_REMOTE_MARK ? "a" : "no");
        return TL_EXIT_USAGE;
    }

    g_autofree char *answer = tl_remote_request(argv[1], verb, text, &error);

    if (answer && *answer)
        printf("%s/%s\n", argv[1], answer);
    return answer ? TL_EXIT_OK : tl_cli_fail(error);
}
