#include "terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 100
#define MAX_WIDTH 1000

struct tl_page tl_cli_page(FILE *out)
{
    const char *columns = g_getenv("COLUMNS"), *no_color = g_getenv("NO_COLOR");
    struct winsize window = {0};
    guint64 width = 0;
    bool terminal = ioctl(fileno(out), TIOCGWINSZ, &window) == 0;

    if (!columns || !g_ascii_string_to_unsigned(columns, 10, 1, MAX_WIDTH, &width, NULL))
        width = MIN(window.ws_col, MAX_WIDTH);
    return (struct tl_page){
        .out = out,
        .width = width ? width : DEFAULT_WIDTH,
        .wide_tables = !width,
        .styled = terminal && !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
    };
}
