#include "executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool gains_privileges(const char *path)
{
    struct stat file;
    struct statvfs mount;

    if (stat(path, &file) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID))
        return false;
    return ((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
           ((file.st_mode & S_ISGID) && file.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* The dynamic loader that the file asks for, or NULL. */
static const char *find_loader(Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *data =
            segment.p_type == PT_INTERP
                ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE)
                : NULL;

        if (data && memchr(data->d_buf, '\0', data->d_size))
            return data->d_buf;
    }
    return NULL;
}

/* A sanitizer's runtime, linked in or not, shows among the dynamic symbols. */
static bool has_sanitizer(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    static const char *const marks[] = {"__asan_init", "__tsan_init", "__msan_init", NULL};
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (g_strv_contains(marks, elf_strptr(elf, header->sh_link, symbol.st_name) ?: ""))
            return true;
    }
    return false;
}

static struct tl_executable inspect_elf(Elf *elf)
{
    const char *loader = find_loader(elf);
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    if (gelf_getclass(elf) == ELFCLASS32 && sizeof(void *) == 8)
        return (struct tl_executable){"it is a 32-bit program", .refuses_preload = true};
    if (loader && strstr(loader, "ld-musl"))
        return (struct tl_executable){"it uses musl, not glibc", .refuses_preload = true};
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM && has_sanitizer(elf, section, &header))
            return (struct tl_executable){
                "it is built with a sanitizer, which wraps the same calls",
                .refuses_preload = true};
        if (g_strcmp0(elf_strptr(elf, names, header.sh_name), ".go.buildinfo") == 0)
            return (struct tl_executable){.obstacle = "Go's runtime locks without the C library",
                                          .is_go = true};
    }
    return (struct tl_executable){.obstacle = loader ? NULL : "it is statically linked"};
}

static char *find_interpreter(int fd)
{
    char head[256] = "";

    if (pread(fd, head, sizeof head - 1, 0) < 2 || !g_str_has_prefix(head, "#!"))
        return NULL;

    const char *name = g_strchug(head + 2);

    return g_strndup(name, strcspn(name, " \t\n"));
}

/* By its name, or by its first line, as in "#!/usr/bin/env python3". */
static bool looks_like_python(const char *path, int fd)
{
    char head[256] = "";

    if (pread(fd, head, sizeof head - 1, 0) > 0)
        head[strcspn(head, "\n")] = '\0';
    return g_str_has_prefix(strrchr(path, '/') ?: "", "/python") ||
           (g_str_has_prefix(head, "#!") && strstr(head, "python"));
}

struct tl_executable tl_executable_inspect(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct tl_executable executable = {0};

    if (!path)
        return executable;

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autofree char *interpreter = find_interpreter(fd);
    bool is_python = looks_like_python(path, fd);

    if (interpreter) {
        close(fd);
        fd = open(interpreter, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

    if (elf_kind(elf) == ELF_K_ELF)
        executable = inspect_elf(elf);
    elf_end(elf);
    close(fd);
    executable.is_python = is_python;
    if (gains_privileges(interpreter ?: path)) {
        executable.gains_privileges = true;
        executable.obstacle = "it gains privileges, so the loader ignores preloaded libraries";
    }
    return executable;
}
