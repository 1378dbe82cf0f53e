/* Prints the page of a story, whose lines are the arguments after any --detail=N. See story.h. */
#include "tests/support/story.h"

#include <threadlane/render/chart_view.h>
#include <threadlane/render/explorer.h>

#define DETAIL_OPTION "--detail="

int main(G_GNUC_UNUSED int argc, char **argv)
{
    struct tl_explorer_options options = {TL_CHART_DEFAULT_LANES, TL_EXPLORER_DEFAULT_DETAIL};

    if (g_str_has_prefix(argv[1], DETAIL_OPTION))
        options.detail = (uint32_t)g_ascii_strtoull(*++argv + strlen(DETAIL_OPTION), NULL, 10);

    g_autoptr(story) told = story_tell_lines((const char *const *)argv + 1);

    tl_explorer_write(stdout, told->results, &options);
    return 0;
}
