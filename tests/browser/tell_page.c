/* Prints the page of a story, whose lines are the arguments. See tests/support/story.h. */
#include "tests/support/story.h"

#include <threadlane/render/chart_view.h>
#include <threadlane/render/explorer.h>

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(story) told = story_tell_lines((const char *const *)argv + 1);
    const struct tl_explorer_options options = {TL_CHART_DEFAULT_LANES, TL_EXPLORER_DEFAULT_DETAIL};

    tl_explorer_write(stdout, told->results, &options);
    return 0;
}
