#include "commands.h"
#include "filter_words.h"
#include "input.h"
#include "output.h"
#include "usage.h"

#include <threadlane/render/chart_view.h>
#include <threadlane/render/explorer.h>

struct format {
    const char *suffix;
    GBytes *(*encode)(const struct tl_chart *chart, GError **error); /* NULL for the page */
};

static const struct format formats[] = {
    {".png", tl_chart_to_png},
    {".svg", tl_chart_to_svg},
    {".html", NULL},
};

struct request {
    const struct format *format;
    const struct tl_chart_view *view;
    struct tl_chart_options options;
    int detail; /* of the page */
    struct tl_input *input;
    const char *recording; /* NULL for the newest */
};

static const struct format *choose_format(const char *path, GError **error)
{
    if (!path) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "name the picture with -o FILE.png, FILE.svg or FILE.html");
        return NULL;
    }

    g_autofree char *lower = g_ascii_strdown(path, -1);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_suffix(lower, formats[i].suffix))
            return &formats[i];
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                "cannot tell the format of '%s'; its name must end in .png, .svg or .html", path);
    return NULL;
}

static GStrv list_views(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; tl_chart_views[i]; i++)
        g_ptr_array_add(names, g_strdup(tl_chart_views[i]->name));
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

static bool check_page(const struct request *request, const char *view, GError **error)
{
    if (view && !request->format->encode) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "--view is for pictures; a page holds every view");
        return false;
    }
    if (request->detail < TL_EXPLORER_MIN_DETAIL || request->detail > TL_EXPLORER_MAX_DETAIL) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--detail must be from %d to %d",
                    TL_EXPLORER_MIN_DETAIL, TL_EXPLORER_MAX_DETAIL);
        return false;
    }
    return true;
}

/* Loading happens here so that an output that cannot be written is refused before the long work. */
static bool write_chart(FILE *out, void *context, GError **error)
{
    const struct request *request = context;

    if (!tl_input_load(request->input, request->recording, error))
        return false;
    if (!request->format->encode) {
        g_autofree char *source = tl_source_words(request->input);

        tl_explorer_write(
            out, request->input->results,
            &(struct tl_explorer_options){request->options.max_lanes, request->detail, source});
        return true;
    }

    g_autoptr(tl_chart) chart =
        tl_chart_view_draw(request->view, request->input->results, &request->options, error);
    g_autoptr(GBytes) file = chart ? request->format->encode(chart, error) : NULL;

    if (file)
        fwrite(g_bytes_get_data(file, NULL), 1, g_bytes_get_size(file), out);
    return file != NULL;
}

int tl_render_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(tl_input) input = {0};
    g_autofree char *output = NULL, *view = NULL;
    g_auto(GStrv) views = list_views();
    g_autofree char *view_help = g_strjoinv(", ", views);
    gboolean plain = false;
    struct request request = {.options = {TL_CHART_DEFAULT_WIDTH, TL_CHART_DEFAULT_LANES, false},
                              .detail = TL_EXPLORER_DEFAULT_DETAIL,
                              .input = &input};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write FILE.png, .svg or .html", "FILE"},
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &view, view_help, "VIEW"},
        {"width", 0, 0, G_OPTION_ARG_INT, &request.options.width,
         "Width in pixels (default " G_STRINGIFY(TL_CHART_DEFAULT_WIDTH) ")", "PX"},
        {"lanes", 0, 0, G_OPTION_ARG_INT, &request.options.max_lanes,
         "Fold like threads beyond N lanes (default " G_STRINGIFY(TL_CHART_DEFAULT_LANES) ")", "N"},
        {"plain", 0, 0, G_OPTION_ARG_NONE, &plain,
         "Leave out the critical path, wake-ups and the finding's mark", NULL},
        {"detail", 0, 0, G_OPTION_ARG_INT, &request.detail,
         "Most segments in a page (default " G_STRINGIFY(TL_EXPLORER_DEFAULT_DETAIL) ")", "N"},
        {0},
    };
    const struct tl_usage usage = {
        .arguments = "[DIR] -o FILE",
        .description = "Draws a recording, by default the newest one here.",
        .examples = "  threadlane render -o threads.png\n"
                    "  threadlane render -o run.html\n"
                    "  threadlane render -o zoom.svg --from 1.2s --to 1.25s\n"
                    "  threadlane render -o locks.png --view locks --width 1000",
        .options = options,
        .max_arguments = 1,
    };

    if (!tl_cli_parse(&usage, tl_input_options(&input), &argc, &argv, &error) ||
        !tl_chart_options_check(&request.options, &error))
        return tl_cli_fail(error);

    int chosen = view ? tl_cli_choose("--view", view, (const char *const *)views, &error) : 0;

    request.format = chosen >= 0 ? choose_format(output, &error) : NULL;
    if (!request.format || !check_page(&request, view, &error))
        return tl_cli_fail(error);
    request.view = tl_chart_views[chosen];
    request.options.plain = plain;
    request.recording = argc > 1 ? argv[1] : NULL;
    return tl_cli_write(output, write_chart, &request, &error) ? TL_EXIT_OK : tl_cli_fail(error);
}
