#include "ctf_writer.h"

#include <stdbool.h>

#include "testing.h"

static const char preamble[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
    "trace { major = 1; minor = 8; byte_order = le;\n"
    "        packet.header := struct { u32 magic; u32 stream_id; }; };\n"
    "clock { name = monotonic; freq = 1000000000; offset_s = 1000; };\n"
    "typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := instant;\n"
    "stream { id = 0; event.header := struct { u32 id; instant timestamp; };\n"
    "         packet.context := struct { instant timestamp_begin; instant timestamp_end;\n"
    "             u64 content_size; u64 packet_size; u64 events_discarded; u32 cpu_id; }; };\n";

#define PACKET_HEADER_BYTES 52

struct stream {
    GString *file, *events;
    uint64_t begin_ns, last_ns, discarded;
    uint32_t cpu;
};

static void put(GString *bytes, uint64_t value, size_t width)
{
    value = GUINT64_TO_LE(value);
    g_string_append_len(bytes, (const char *)&value, width);
}

static void end_packet(struct stream *stream)
{
    uint64_t bits = (PACKET_HEADER_BYTES + stream->events->len) * 8;
    const uint64_t context[] = {stream->begin_ns, stream->last_ns, bits, bits, stream->discarded};

    put(stream->file, 0xc1fc1fc1, 8);
    for (size_t i = 0; i < G_N_ELEMENTS(context); i++)
        put(stream->file, context[i], 8);
    put(stream->file, stream->cpu, 4);
    g_string_append_len(stream->file, stream->events->str, stream->events->len);
    g_string_truncate(stream->events, 0);
    stream->begin_ns = stream->last_ns;
}

static void put_field(GString *bytes, GString *declaration, const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    const char *name = parts[0], *value = parts[1];

    if (value[0] == '\'') {
        g_string_append_printf(declaration, "string _%s; ", name);
        g_string_append_c(g_string_append_len(bytes, value + 1, strlen(value) - 2), '\0');
    } else if (value[0] == '[') {
        g_auto(GStrv) items = g_strsplit(value + 1, ",", -1);

        g_string_append_printf(declaration, "u32 length; u64 _%s[length]; ", name);
        put(bytes, g_strv_length(items), 4);
        for (char **item = items; *item; item++)
            put(bytes, g_ascii_strtoull(*item, NULL, 0), 8);
    } else {
        g_string_append_printf(declaration, "u64 _%s; ", name);
        put(bytes, g_ascii_strtoull(value, NULL, 0), 8);
    }
}

static void put_event(struct stream *stream, char **words, GPtrArray *names, GString *metadata)
{
    g_autoptr(GString) fields = g_string_new("");
    guint id = names->len;
    bool known = g_ptr_array_find_with_equal_func(names, words[0], g_str_equal, &id);

    put(stream->events, id, 4);
    put(stream->events, stream->last_ns, 8);
    for (char **word = words + 1; *word; word++)
        put_field(stream->events, fields, *word);
    if (known)
        return;
    g_ptr_array_add(names, g_strdup(words[0]));
    g_string_append_printf(
        metadata, "event { name = \"%s\"; id = %u; stream_id = 0; fields := struct { %s}; };\n",
        words[0], id, fields->str);
}

static void save(const char *folder, const char *name, GString *bytes)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    assert_true(g_file_set_contents_full(path, bytes->str, bytes->len,
                                         G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
    g_string_free(bytes, true);
}

static void save_stream(void *name, void *value, void *folder)
{
    struct stream *stream = value;

    if (stream->events->len > 0)
        end_packet(stream);
    g_string_free(stream->events, true);
    save(folder, name, stream->file);
}

void ctf_write_lines(const char *folder, const char *domain, const char *const *lines)
{
    g_autoptr(GHashTable) streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    GString *metadata = g_string_new(preamble);

    g_string_append_printf(metadata, "env { domain = \"%s\"; };\n", domain);
    for (; *lines; lines++) {
        g_auto(GStrv) words = g_strsplit(*lines, " ", -1);
        struct stream *stream = g_hash_table_lookup(streams, words[1]);

        if (!stream) {
            stream = g_new(struct stream, 1);
            *stream =
                (struct stream){g_string_new(""), g_string_new(""),
                                .cpu = g_ascii_strtoull(strrchr(words[1], '_') + 1, NULL, 10)};
            g_hash_table_insert(streams, g_strdup(words[1]), stream);
        }
        stream->last_ns = g_ascii_strtoull(words[0], NULL, 10);
        if (g_str_equal(words[2], "packet")) {
            stream->discarded += words[3] ? g_ascii_strtoull(words[3], NULL, 10) : 0;
            end_packet(stream);
        } else {
            put_event(stream, words + 2, names, metadata);
        }
    }
    assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
    g_hash_table_foreach(streams, save_stream, (void *)folder);
    save(folder, "metadata", metadata);
}
