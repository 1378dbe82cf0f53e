#include "symbols.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/tracking/stacks.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Plain system calls, because open() and close() are cancellation points. */
static void map_file(struct tl_elf_symbols *symbols, const char *path)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0) {
        void *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (file != MAP_FAILED)
            *symbols = (struct tl_elf_symbols){.file = file, .file_bytes = status.st_size};
    }
    syscall(SYS_close, fd);
}

/* NULL if it does not lie wholly in the file. */
static const void *part_at(const struct tl_elf_symbols *symbols, size_t offset, size_t bytes)
{
    bool fits = offset < symbols->file_bytes && bytes <= symbols->file_bytes - offset;
    return fits ? symbols->file + offset : NULL;
}

/* Returns how many symbols there are. A stripped file still has those that it exports. */
static size_t find_table(struct tl_elf_symbols *symbols)
{
    const ElfW(Ehdr) *elf = part_at(symbols, 0, sizeof *elf);
    const ElfW(Shdr) *sections =
        elf ? part_at(symbols, elf->e_shoff, elf->e_shnum * sizeof *sections) : NULL;
    const ElfW(Shdr) *table = NULL;
    for (size_t i = 0; sections && i < elf->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (!table || table->sh_link >= elf->e_shnum)
        return 0;
    symbols->table = part_at(symbols, table->sh_offset, table->sh_size);
    symbols->names_bytes = sections[table->sh_link].sh_size;
    symbols->names = part_at(symbols, sections[table->sh_link].sh_offset, symbols->names_bytes);
    bool is_whole = symbols->table && symbols->names && symbols->names_bytes > 0 &&
                    symbols->names[symbols->names_bytes - 1] == '\0';
    return is_whole ? table->sh_size / sizeof *symbols->table : 0;
}

static uint32_t *next_place(const struct tl_elf_symbols *symbols, struct tl_elf_search *search)
{
    return &symbols->by_address[(tl_hash_mix(0, search->address) + search->probes++) %
                                symbols->capacity];
}

void tl_elf_symbols_open(struct tl_elf_symbols *symbols, const char *path)
{
    map_file(symbols, path);
    size_t count = find_table(symbols);
    symbols->capacity = 2 * count;
    symbols->by_address = count ? tl_arena_map(symbols->capacity * sizeof(uint32_t)) : NULL;
    for (size_t i = 1; symbols->by_address && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols->table[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_value == 0 ||
            symbol->st_name >= symbols->names_bytes)
            continue;
        struct tl_elf_search search = {.address = symbol->st_value};
        uint32_t *place;
        while (*(place = next_place(symbols, &search)) != 0)
            continue;
        *place = i;
    }
}

void tl_elf_symbols_close(struct tl_elf_symbols *symbols)
{
    if (symbols->by_address)
        munmap(symbols->by_address, symbols->capacity * sizeof(uint32_t));
    if (symbols->file)
        munmap((void *)symbols->file, symbols->file_bytes);
    *symbols = (struct tl_elf_symbols){0};
}

const char *tl_elf_symbols_next(const struct tl_elf_symbols *symbols, struct tl_elf_search *search)
{
    for (uint32_t index; symbols->by_address && (index = *next_place(symbols, search)) != 0;)
        if (symbols->table[index].st_value == search->address)
            return symbols->names + symbols->table[index].st_name;
    return NULL;
}
