#include "exec_environment.h"

#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/process.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define DEFAULT_PATH "/bin:/usr/bin"
#define MAX_SCRIPT_DEPTH 4

/* Linkers put the loader's name before all segments that are loaded. */
#define SEGMENTS_TO_SEARCH 4

union head {
    ElfW(Ehdr) elf;
    char text[256];
};

/* Plain system calls throughout, because open() and read() are cancellation points. */
static bool asks_for_musl(long fd, const ElfW(Ehdr) * elf)
{
    ElfW(Phdr) segments[SEGMENTS_TO_SEARCH] = {0};
    char loader[256] = "";
    syscall(SYS_pread64, fd, segments, sizeof segments, elf->e_phoff);
    for (int i = 0; i < SEGMENTS_TO_SEARCH && i < elf->e_phnum; i++)
        if (segments[i].p_type == PT_INTERP)
            syscall(SYS_pread64, fd, loader, sizeof loader - 1, segments[i].p_offset);
    return strstr(loader, "ld-musl") != NULL;
}

static bool has_foreign_loader(const char *path, int depth)
{
    long fd = access(path, X_OK) == 0 ? syscall(SYS_openat, AT_FDCWD, path,
                                                O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                                      : -1;
    if (fd < 0)
        return false;
    union head head = {.text = ""};
    syscall(SYS_pread64, fd, &head, sizeof head - 1, 0L);
    bool is_foreign = memcmp(head.text, ELFMAG, SELFMAG) == 0 &&
                      (head.elf.e_ident[EI_CLASS] != ELFCLASS64 || asks_for_musl(fd, &head.elf));
    syscall(SYS_close, fd);
    if (strncmp(head.text, "#!", 2) != 0 || depth == MAX_SCRIPT_DEPTH)
        return is_foreign;
    char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return has_foreign_loader(interpreter, depth + 1);
}

static bool has_foreign_loader_on_path(const char *name)
{
    const char *folder = getenv("PATH") ?: DEFAULT_PATH;
    for (size_t name_size = strlen(name) + 1;; folder++) {
        size_t length = strcspn(folder, ":");
        if (length + name_size < PATH_MAX) {
            char path[length + 1 + name_size];
            memcpy(mempcpy(mempcpy(path, folder, length), "/", length ? 1 : 0), name, name_size);
            if (access(path, X_OK) == 0)
                return has_foreign_loader(path, 0);
        }
        folder += length;
        if (*folder == '\0')
            return false;
    }
}

static bool would_be_harmed(const char *program, bool searches_path)
{
    if (tl_process.is_sandboxed || access(tl_modules_own_path(), R_OK) != 0)
        return true;
    return program && searches_path && !strchr(program, '/') ? has_foreign_loader_on_path(program)
                                                             : has_foreign_loader(program, 0);
}

/* Where the first of the tracer's libraries stands in some text, or NULL. */
static char *find_own_library(const char *text)
{
    const char *path = tl_modules_own_path(), *suffix = strrchr(path, '.');
    return suffix ? memmem(text, strlen(text), path, suffix - path) : NULL;
}

static bool preloads_tracer(const char *entry)
{
    return strncmp(entry, PRELOAD_PREFIX, strlen(PRELOAD_PREFIX)) == 0 && find_own_library(entry);
}

size_t tl_exec_environment_measure(const char *program, bool searches_path,
                                   char *const environment[])
{
    size_t count = 0, text_bytes = 0;
    for (; environment && environment[count]; count++)
        if (preloads_tracer(environment[count]))
            text_bytes += strlen(environment[count]) + 1;
    if (text_bytes == 0 || !would_be_harmed(program, searches_path))
        return 0;
    return count + 1 + text_bytes / sizeof(char *) + 1;
}

char **tl_exec_environment_strip(char *const environment[], char **room)
{
    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    char *text = (char *)&room[count + 1];
    for (size_t i = 0; i < count; i++) {
        char *entry = environment[i];
        if (preloads_tracer(entry)) {
            char *copy = text;
            text = stpcpy(copy, entry) + 1;
            for (char *own; (own = find_own_library(copy));) {
                const char *rest = own + strcspn(own, ": ");
                rest += strspn(rest, ": ");
                memmove(own, rest, strlen(rest) + 1);
            }
            if (strcmp(copy, PRELOAD_PREFIX) == 0)
                continue;
            entry = copy;
        }
        room[kept++] = entry;
    }
    room[kept] = NULL;
    return room;
}
