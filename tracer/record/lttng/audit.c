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
    }
    audit->unreadable_traces += has_streams && !has_metadata;
}
