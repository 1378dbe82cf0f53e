#include "packet_layout.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_MEMBER_BYTES 4096

/* Comments, and strings, which may hold anything. */
#define OPAQUE "/\\*.*?\\*/|//[^\\n]*+|\"(?:[^\"\\\\]++|\\\\.)*+\""
/* Captures what stands between two braces, which may hold one more level of them. */
#define BODY "\\{((?:[^{}]++|\\{[^{}]*+\\})*+)\\}"
/* Captures an integer's attributes or else a type's name; then the member's name, and its length.
 */
#define MEMBER                   \
    "^\\s*+(?:integer\\s*+" BODY \
    "|(\\w[\\w ]*?)\\s)\\s*+(\\w++)\\s*+(?:\\[\\s*+(\\d++)\\s*+\\])?\\s*+;"

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

/* The first capture of a pattern, given in three parts; or NULL. */
static char *find(const char *text, const char *before, const char *name, const char *after)
{
    g_autofree char *pattern = g_strconcat(before, name, after, NULL);
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GMatchInfo) match = NULL;

    return text && regex && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1)
                                                                  : NULL;
}

static uint64_t attribute(const char *attributes, const char *name)
{
    g_autofree char *value = find(attributes, "\\b", name, "\\s*=\\s*(\\w+)");

    return value ? g_ascii_strtoull(value, NULL, 0) : 0;
}

static char *find_members(const char *text, const char *scope)
{
    g_autofree char *name = find(text, "\\bpacket\\.", scope, "\\s*:=\\s*struct\\s*(\\w*)");

    return name && *name ? find(text, "\\bstruct\\s+", name, "\\s*" BODY)
                         : find(text, "\\bpacket\\.", scope, "\\s*:=\\s*struct\\s*" BODY);
}

static void note_field(struct tl_packet_layout *layout, const char *name,
                       struct tl_packet_field field)
{
    /* A reader drops one leading underscore. */
    name += *name == '_';
    if (g_str_equal(name, "timestamp_begin"))
        layout->begin = field;
    else if (g_str_equal(name, "timestamp_end"))
        layout->end = field;
    else if (g_str_equal(name, "content_size"))
        layout->content_bits = field;
    else if (g_str_equal(name, "packet_size"))
        layout->packet_bits = field;
}

/* Appends the members of a structure, and raises `alignment` to the greatest of theirs. */
static bool add_members(struct tl_packet_layout *layout, const char *text, const char *members,
                        size_t *alignment)
{
    g_autoptr(GRegex) regex = compile(MEMBER);

    for (int end = 0; members[strspn(members, " \t\r\n")]; members += end) {
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match(regex, members, 0, &match))
            return false;
        g_match_info_fetch_pos(match, 0, NULL, &end);

        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *attributes =
            *parts[2] ? find(text, "\\btypealias\\s+integer\\s*" BODY "\\s*:=\\s*",
                             g_strchomp(parts[2]), "\\s*;")
                      : g_strdup(parts[1]);
        uint64_t bits = attribute(attributes, "size"),
                 align = MAX(attribute(attributes, "align") / 8, 1);
        uint64_t length = parts[4] ? g_ascii_strtoull(parts[4], NULL, 10) : 1;

        if (bits == 0 || bits > 64 || bits % 8 != 0 || align > MAX_MEMBER_BYTES ||
            length > MAX_MEMBER_BYTES)
            return false;
        *alignment = MAX(*alignment, align);
        layout->bytes += -layout->bytes % align;
        if (length == 1)
            note_field(layout, parts[3], (struct tl_packet_field){layout->bytes, bits / 8});
        layout->bytes += length * bits / 8;
    }
    return true;
}

struct tl_packet_layout tl_packet_layout_read(const char *metadata)
{
    g_autoptr(GRegex) opaque = compile(OPAQUE);
    g_autofree char *text = g_regex_replace_literal(opaque, metadata, -1, 0, " ", 0, NULL);
    g_autofree char *header = find_members(text, "header"),
                    *context = find_members(text, "context");
    struct tl_packet_layout layout = {0};
    size_t header_alignment = 1, alignment = 1;

    /* A structure is aligned as its most aligned member is, so the context is read twice. */
    if (!header || !context || !add_members(&layout, text, header, &header_alignment) ||
        !add_members(&(struct tl_packet_layout){0}, text, context, &alignment))
        return (struct tl_packet_layout){0};
    layout.header_bytes = layout.bytes;
    layout.bytes += -layout.bytes % alignment;
    add_members(&layout, text, context, &alignment);
    return layout;
}
