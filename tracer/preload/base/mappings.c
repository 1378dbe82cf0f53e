#include "mappings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The line, "START-END rwxp OFFSET MAJOR:MINOR INODE PATH", stands in `mapping->path`. */
static void parse(struct tl_own_mapping *mapping)
{
    char *rest = mapping->path;
    mapping->range.start = strtoull(rest, &rest, 16);
    mapping->range.end = strtoull(rest + 1, &rest, 16);
    mapping->is_accessible = strncmp(rest + 1, "---", 3) != 0;
    mapping->is_shared = rest[4] == 's';
    mapping->offset = strtoull(rest + 5, &rest, 16);
    mapping->device = strtoull(rest, &rest, 16) << 32;
    mapping->device |= strtoull(rest + 1, &rest, 16);
    mapping->inode = strtoull(rest, &rest, 10);
    rest += strspn(rest, " ");
    memmove(mapping->path, rest, strlen(rest) + 1);
}

/* Plain system calls, because open() and read() are cancellation points. */
bool tl_mappings_search(tl_mapping_test *is_wanted, void *context, struct tl_own_mapping *mapping)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char block[512];
    size_t length = 0;
    bool is_found = false;
    long size;
    while (!is_found && (size = syscall(SYS_read, fd, block, sizeof block)) > 0) {
        for (long i = 0; i < size && !is_found; i++) {
            if (block[i] == '\n') {
                mapping->path[length] = '\0';
                length = 0;
                parse(mapping);
                is_found = is_wanted(mapping, context);
            } else if (length < sizeof mapping->path - 1) {
                mapping->path[length++] = block[i];
            }
        }
    }
    syscall(SYS_close, fd);
    return is_found;
}

static bool contains(const struct tl_own_mapping *mapping, void *address)
{
    return tl_range_contains(mapping->range, (uintptr_t)address);
}

bool tl_mappings_find(uintptr_t address, struct tl_own_mapping *mapping)
{
    if (!tl_mappings_search(contains, (void *)address, mapping))
        return false;
    mapping->offset += address - mapping->range.start;
    return true;
}
