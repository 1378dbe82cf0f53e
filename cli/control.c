#include "commands.h"
#include "usage.h"

#include "tracer/record/control/remote.h"

static const char *const verbs[TL_REMOTE_VERB_COUNT + 1] = {
    [TL_REMOTE_PAUSE] = "pause",
    [TL_REMOTE_RESUME] = "resume",
    [TL_REMOTE_STOP] = "stop",
    [TL_REMOTE_MARK] = "mark",
};

static const struct tl_usage usage = {
    .arguments = "DIR pause|resume|stop|mark TEXT",
    .description =
        "Steers a recording that is in progress, and returns once that has taken effect.\n"
        "'stop' ends collection for good; the program runs on.",
    .examples = "  threadlane record --paused -o run -- ./server &\n"
                "  threadlane control run resume\n"
                "  threadlane control run mark 'load begins'\n"
                "  threadlane control run stop\n",
    .min_arguments = 2,
    .max_arguments = 3,
    .options_first = true,
};

int tl_control_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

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
    return tl_remote_request(argv[1], verb, text, &error) ? TL_EXIT_OK : tl_cli_fail(error);
}
