/*
 * The daemon's own count misses the last packets of a process that has just exited. The index
 * beside each stream does not: its last entry has the stream's total.
 */
#include "discards.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* Both are stored big-endian. Newer versions add to the end of an entry. */
struct index_header {
    uint32_t magic, major, minor, entry_bytes;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns, discarded_events;
};

static uint64_t read_total(const char *path)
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

uint64_t tl_discards_count(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    uint64_t total = 0;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        total += g_str_has_suffix(name, ".idx") ? read_total(path) : tl_discards_count(path);
    }
    return total;
}
