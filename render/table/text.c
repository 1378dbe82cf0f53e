#include <threadlane/render/text.h>

#include <string.h>

bool tl_text_is_plain(const char *text, const char *special)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isprint(*at))
            return false;
    return !strpbrk(text, special);
}

/* Whether a character would move the cursor, start an escape sequence or reorder its neighbours. */
static bool is_command(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* Commands below `byte_limit` are spelled as one byte. */
static char *spell_out_commands(const char *text, gunichar byte_limit)
{
    if (tl_text_is_plain(text, ""))
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_sized_new(strlen(valid));

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (is_command(c))
            g_string_append_printf(printable, c < byte_limit ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(printable, c);
    }
    return g_string_free(printable, false);
}

char *tl_text_printable(const char *text)
{
    return spell_out_commands(text, 0x100);
}

char *tl_text_escape(const char *text)
{
    return spell_out_commands(text, 0);
}

static unsigned character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;

    gunichar c = g_utf8_get_char(at);

    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

unsigned tl_text_width(const char *text)
{
    unsigned width = 0;

    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

static char *cut_middle(const char *text, unsigned width)
{
    unsigned rest = tl_text_width(text);

    if (rest <= width)
        return g_strdup(text);

    unsigned room = MAX(width, 1) - 1, used = 0;
    const char *head_end = text;

    for (; used + character_width(head_end) <= room / 2; head_end = g_utf8_next_char(head_end))
        used += character_width(head_end);

    const char *tail = text;

    for (; *tail && (used + rest > room || !character_width(tail)); tail = g_utf8_next_char(tail))
        rest -= character_width(tail);
    return g_strdup_printf("%.*s…%s", (int)(head_end - text), text, tail);
}

/* What follows a name's outermost scope, or NULL. Scopes within brackets are not the name's own. */
static const char *after_scope(const char *name)
{
    int depth = 0;

    for (const char *at = name; *at && (depth > 0 || *at != ' '); at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            return at + 2;
    }
    return NULL;
}

/* "Cache<Key, Value>::Find" becomes "Cache<…>::Find". Brackets that do not pair up stay. */
static char *without_template_arguments(const char *name)
{
    GString *rest = g_string_new(NULL);
    int depth = 0;

    for (const char *at = name; *at; at++) {
        if (*at == '<' && (depth > 0 || (at > name && g_ascii_isalnum(at[-1]))))
            depth++;
        else if (depth > 0 && *at == '>' && --depth == 0)
            g_string_append(rest, "<…>");
        else if (depth == 0)
            g_string_append_c(rest, *at);
    }
    if (depth > 0)
        g_string_assign(rest, name);
    return g_string_free(rest, false);
}

char *tl_text_shorten(const char *text, unsigned width)
{
    if (tl_text_width(text) <= width)
        return g_strdup(text);

    g_autofree char *name = without_template_arguments(text);
    const char *rest = name;

    while (tl_text_width(rest) + (rest != name) > width && after_scope(rest))
        rest = after_scope(rest);

    g_autofree char *unscoped = g_strconcat(rest == name ? "" : "…", rest, NULL);

    return cut_middle(unscoped, width);
}

GStrv tl_text_wrap(const char *text, unsigned width)
{
    g_autofree char *broken = g_strdup(text);
    char *last_space = NULL;
    unsigned used = 0, used_at_space = 0;

    for (char *at = broken; *at; at = g_utf8_next_char(at)) {
        used += character_width(at);
        if (*at == ' ') {
            last_space = at;
            used_at_space = used;
        } else if (used > width && last_space) {
            *last_space = '\n';
            last_space = NULL;
            used -= used_at_space;
        }
    }
    return g_strsplit(broken, "\n", -1);
}
