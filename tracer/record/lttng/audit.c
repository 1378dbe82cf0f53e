#include "audit.h"

#include "tracer/record/system/folder.h"

#include <stdbool.h>

/* The header and context of an LTTng-UST packet, which is all of one that has no events. */
#define EMPTY_PACKET_BYTES 84

/* Both are stored big-endian. Newer versions add to the end of an entry. */
struct index_header {
    uint32_t magic, major, minor, entry_bytes;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns, discarded_events;
};

/*
 * The daemon's own count misses the last packets of a process that has just exited. The index
 * beside each stream does not: its last entry has the stream's total. Returns whether the stream
 * has any event.
 */
static bool read_index(const char *path, struct tl_audit *audit)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    struct index_entry entry = {0};
    bool has_events = false;

    if (!g_file_get_contents(path, &bytes, &size, NULL) || size < sizeof(struct index_header))
        return false;

    size_t entry_bytes = GUINT32_FROM_BE(((const struct index_header *)bytes)->entry_bytes);

    for (size_t at = sizeof(struct index_header); at + sizeof entry <= size;
         at += MAX(entry_bytes, sizeof entry)) {
        memcpy(&entry, bytes + at, sizeof entry);
        has_events |= GUINT64_FROM_BE(entry.content_bits) / 8 > EMPTY_PACKET_BYTES;
    }
    audit->discarded_events += GUINT64_FROM_BE(entry.discarded_events);
    audit->last_packet_ns = MAX(audit->last_packet_ns, (int64_t)GUINT64_FROM_BE(entry.end_ns));
    return has_events;
}

/* In the machine's byte order. Text follows, and then padding. */
struct __attribute__((packed)) metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

/* Returns whether any event is declared. `names` may be NULL. */
static bool read_declarations(const char *path, GHashTable *names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;

    g_file_get_contents(path, &bytes, &size, NULL);
    for (size_t at = 0; at + sizeof(struct metadata_header) <= size;) {
        const struct metadata_header *header = (const void *)(bytes + at);
        size_t content_bytes = header->content_bits / 8;

        if (content_bytes < sizeof *header || content_bytes > size - at)
            break;
        g_string_append_len(text, (const char *)(header + 1),
                            (gssize)(content_bytes - sizeof *header));
        at += MAX(header->packet_bits / 8, content_bytes);
    }

    g_auto(GStrv) events = g_strsplit(text->str, "event {\n\tname = \"", -1);

    for (char **event = events; names && *event && event[1]; event++)
        g_hash_table_add(names, g_strndup(event[1], strcspn(event[1], "\"")));
    return g_strv_length(events) > 1;
}

static void audit_trace(const char *folder, const char *indexes, struct tl_audit *audit)
{
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    g_autoptr(GDir) entries = g_dir_open(indexes, 0, NULL);
    bool has_events = false;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(indexes, name, NULL);

        has_events |= read_index(path, audit);
    }
    if (read_declarations(metadata, audit->declared_events))
        return;
    if (has_events)
        audit->unreadable_traces++;
    else
        tl_folder_remove(folder);
}

void tl_audit_traces(const char *folder, struct tl_audit *audit)
{
    g_autofree char *indexes = g_build_filename(folder, "index", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    if (g_file_test(indexes, G_FILE_TEST_IS_DIR)) {
        audit_trace(folder, indexes, audit);
        return;
    }
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        tl_audit_traces(path, audit);
    }
}
