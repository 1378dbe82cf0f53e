#include "document.h"

#include "assets.h"

#include <string.h>
#include <threadlane/render/text.h>

/* Whatever a name holds, the browser then fetches nothing. */
#define POLICY                                                                                  \
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src " \
    "data:"

static void write_element(FILE *out, const char *tag, const char *attributes, const char *text)
{
    g_autofree char *printable = tl_text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);

    fprintf(out, "<%s%s>%s</%s>\n", tag, attributes, escaped, tag);
}

void tl_html_asset(struct tl_html *html, const char *name)
{
    for (const struct tl_asset *asset = tl_assets; asset->name; asset++)
        if (g_str_equal(asset->name, name))
            fputs(asset->text, html->out);
}

struct tl_html *tl_html_begin(FILE *out, const char *title)
{
    struct tl_html *html = g_new(struct tl_html, 1);

    *html = (struct tl_html){out, "document.js"};
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta name=\"generator\" content=\"threadlane " THREADLANE_VERSION "\">\n",
          out);
    write_element(out, "title", "", title);
    fputs("<style>\n", out);
    for (const struct tl_asset *asset = tl_assets; asset->name; asset++)
        if (g_str_has_suffix(asset->name, ".css"))
            fputs(asset->text, out);
    fputs("</style>\n<body>\n<header>\n", out);
    write_element(out, "h1", "", title);
    fputs("</header>\n<noscript><p class=\"warning\">This page needs JavaScript.</p></noscript>\n",
          out);
    return html;
}

/* An import map of data addresses lets the modules stay as they were written, with no bundler. */
static void write_modules(FILE *out, const char *entry)
{
    const char *separator = "";

    fputs("<script type=\"importmap\">{\"imports\": {", out);
    for (const struct tl_asset *asset = tl_assets; asset->name; asset++) {
        if (!g_str_has_suffix(asset->name, ".js"))
            continue;
        g_autofree char *source = g_strconcat(asset->text, "//# sourceURL=", asset->name, NULL);
        g_autofree char *encoded = g_base64_encode((const guchar *)source, strlen(source));

        fprintf(out, "%s\n\"#page/%s\": \"data:text/javascript;base64,%s\"", separator, asset->name,
                encoded);
        separator = ",";
    }
    fprintf(out, "}}</script>\n<script type=\"module\">import \"#page/%s\";</script>\n", entry);
}

void tl_html_end(struct tl_html *html)
{
    tl_html_data(html, "stacks", tl_html_describe_stacks(html));
    write_modules(html->out, html->entry);
    fputs("</body>\n</html>\n", html->out);
    g_free(html);
}

void tl_html_data(struct tl_html *html, const char *name, json_object *data)
{
    const char *text = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);

    fprintf(html->out, "<script type=\"application/json\" data-name=\"%s\">", name);
    /* JSON has a '<' only within strings. With none left, no name can end the block. */
    for (const char *bracket; (bracket = strchr(text, '<')); text = bracket + 1) {
        fwrite(text, 1, (size_t)(bracket - text), html->out);
        fputs("\\u003c", html->out);
    }
    fputs(text, html->out);
    fputs("</script>\n", html->out);
    json_object_put(data);
}

#define DEFINE_BLOCK(function, tag, attributes)                      \
    void function(struct tl_html *html, const char *format, ...)     \
    {                                                                \
        va_list arguments;                                           \
                                                                     \
        va_start(arguments, format);                                 \
        g_autofree char *text = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                                           \
        write_element(html->out, tag, attributes, text);             \
    }

DEFINE_BLOCK(tl_html_heading, "h2", "")
DEFINE_BLOCK(tl_html_text, "p", "")
DEFINE_BLOCK(tl_html_verdict, "p", " class=\"verdict\"")
DEFINE_BLOCK(tl_html_warning, "p", " class=\"warning\"")

void tl_html_list(struct tl_html *html, struct tl_table *list)
{
    tl_html_data(html, "table", tl_html_describe_table(html, list, false, TL_HTML_MAX_ROWS));
}

void tl_html_chart(struct tl_html *html, GBytes *svg)
{
    size_t size;
    const char *text = g_bytes_get_data(svg, &size);
    const char *root = g_strstr_len(text, (gssize)size, "<svg");

    fputs("<figure>\n", html->out);
    fwrite(root, 1, size - (size_t)(root - text), html->out);
    fputs("</figure>\n", html->out);
}
