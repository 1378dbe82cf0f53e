#include "audit.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

/* Both are stored big-endian. Newer versions add to the end of an entry. */
struct index_header {
    uint32_t magic, major, minor, entry_bytes;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns, discarded_events;
};

/*
 * The daemon's own count misses the last packets of a process that has just exited. The index
 * beside each stream does not: its last entry has the stream's total.
 */
static uint64_t read_discarded(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct index_header header = {0};
    struct index_entry last = {0};

    if (read(fd, &header, sizeof header) == sizeof header && header.entry_bytes) {
        off_t entry_bytes = GUINT32_FROM_BE(header.entry_bytes);
        off_t count = (lseek(fd, 0, SEEK_END) - (off_t)sizeof header) / entry_bytes;

        if (count == 0 ||
            pread(fd, &last, sizeof last, (off_t)sizeof header + (count - 1) * entry_bytes) < 0)
            last.discarded_events = 0;
    }
    close(fd);
    return GUINT64_FROM_BE(last.discarded_events);
}

/* In the machine's byte order. Text follows, and then padding. */
struct __attribute__((packed)) metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

static void read_declarations(const char *path, GHashTable *names)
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

    for (char **event = events; *event && event[1]; event++)
        g_hash_table_add(names, g_strndup(event[1], strcspn(event[1], "\"")));
}

void tl_audit_traces(const char *folder, struct tl_audit *audit)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    bool has_metadata = false, has_streams = false;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            tl_audit_traces(path, audit);
        else if (g_str_has_suffix(name, ".idx"))
            audit->discarded_events += read_discarded(path);
        else if (g_str_equal(name, "metadata"))
            has_metadata = true;
        else
            has_streams = true;
        if (audit->declared_events && g_str_equal(name, "metadata"))
            read_declarations(path, audit->declared_events);
    }
    audit->unreadable_traces += has_streams && !has_metadata;
}
