#include "image.h"

#include "snapshot.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A rule takes about half a kilobyte. */
#define MOST_CACHED_RULES 32768

static void free_rule(void *rule)
{
    free(((struct tl_step_rule *)rule)->frame);
    g_free(rule);
}

static char *read_build_id(Elf *elf)
{
    GString *text = g_string_new(NULL);
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

/* ELF allows one such section. NULL if there is none. */
static Elf_Data *find_dynamic_symbols(Elf *elf, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type == SHT_DYNSYM)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

static GHashTable *read_exports(Elf *elf)
{
    GHashTable *sizes = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = find_dynamic_symbols(elf, &header);

    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value)
            g_hash_table_insert(sizes, GSIZE_TO_POINTER(symbol.st_value),
                                GSIZE_TO_POINTER(symbol.st_size));
    }
    return sizes;
}

/* From .eh_frame_hdr, in the one form that linkers write. libdw does not tell. */
static void read_functions(struct tl_image *image, const GElf_Phdr *segment)
{
    static const uint8_t usual_form[] = {1, 0x1b, 0x03, 0x3b};
    const size_t header_bytes = 12, entry_bytes = 8;
    const Elf_Data *data =
        elf_getdata_rawchunk(image->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);

    if (!data || data->d_size < header_bytes ||
        memcmp(data->d_buf, usual_form, sizeof usual_form) != 0)
        return;
    for (size_t at = header_bytes; at + entry_bytes <= data->d_size; at += entry_bytes) {
        int32_t distance;

        memcpy(&distance, (const char *)data->d_buf + at, sizeof distance);
        g_array_append_vals(image->functions, &(uint64_t){segment->p_vaddr + distance}, 1);
    }
}

static struct tl_image *describe(Elf *elf, const char *path)
{
    size_t count;

    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0) {
        elf_end(elf);
        return NULL;
    }

    struct tl_image *image = g_new(struct tl_image, 1);

    *image = (struct tl_image){
        .path = g_strdup(path),
        .build_id = read_build_id(elf),
        .start = UINT64_MAX,
        .segments = g_array_new(false, false, sizeof(GElf_Phdr)),
        .elf = elf,
        .cfi = dwarf_getcfi_elf(elf),
        .functions = g_array_new(false, false, sizeof(uint64_t)),
        .rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_rule, NULL),
        .exports = strstr(path, "/libc.so") || strstr(path, "/libc-2.") ? read_exports(elf) : NULL,
        .entries = g_hash_table_new(NULL, NULL),
    };
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;

        if (!gelf_getphdr(elf, (int)i, &segment))
            continue;
        if (segment.p_type == PT_GNU_EH_FRAME)
            read_functions(image, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        image->start = MIN(image->start, segment.p_vaddr);
        image->end = MAX(image->end, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_X)
            g_array_append_val(image->segments, segment);
    }
    elf_cntl(elf, ELF_C_FDDONE);
    return image;
}

/* Opening a device can have effects of its own. */
static int open_regular(const char *file)
{
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) ? open(file, O_RDONLY | O_CLOEXEC) : -1;
}

struct tl_image *tl_image_open(const char *file, const char *path)
{
    int fd = open_regular(file);

    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);

    struct tl_image *image = describe(elf_begin(fd, ELF_C_READ, NULL), path);

    close(fd);
    return image;
}

struct tl_image *tl_image_open_vdso(size_t bytes)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    if (!header)
        return NULL;
    /* The table of sections comes last. */
    bytes = MIN(bytes, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    elf_version(EV_CURRENT);

    g_autofree void *copy = g_memdup2(header, bytes);
    struct tl_image *image = describe(elf_memory(copy, bytes), "[vdso]");

    if (image)
        image->memory = g_steal_pointer(&copy);
    return image;
}

void tl_image_destroy(struct tl_image *image)
{
    if (!image)
        return;
    g_hash_table_unref(image->rules);
    g_clear_pointer(&image->exports, g_hash_table_unref);
    g_hash_table_unref(image->entries);
    dwarf_cfi_end(image->cfi);
    elf_end(image->elf);
    g_array_unref(image->segments);
    g_array_unref(image->functions);
    g_free(image->memory);
    g_free(image->build_id);
    g_free(image->path);
    g_free(image);
}

static uint64_t find_export(Elf *elf, const char *name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = find_dynamic_symbols(elf, &header);

    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

uint64_t tl_image_find_export(const struct tl_image *image, const char *name)
{
    int fd = open_regular(image->path);

    if (fd < 0)
        return 0;

    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint64_t address = find_export(elf, name);

    elf_end(elf);
    close(fd);
    return address;
}

bool tl_image_find_bias(const struct tl_image *image, uint64_t start, uint64_t file_offset,
                        uint64_t *bias)
{
    for (unsigned i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);

        if (file_offset + getpagesize() > segment->p_offset &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *bias = start - file_offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

bool tl_image_find_function(const struct tl_image *image, uint64_t address, uint64_t *start,
                            uint64_t *end)
{
    const uint64_t *starts = (const uint64_t *)image->functions->data;
    unsigned low = 0, high = image->functions->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (starts[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    *start = starts[low - 1];
    *end = low < image->functions->len ? starts[low] : image->end;
    return true;
}

static void read_rule(Dwarf_CFI *cfi, struct tl_step_rule *rule)
{
    if (!cfi || dwarf_cfi_addrframe(cfi, rule->address, &rule->frame) != 0)
        return;
    rule->return_register = dwarf_frame_info(rule->frame, NULL, NULL, &rule->signal_frame);
    for (int number = 0; number < TL_REGISTER_COUNT; number++) {
        Dwarf_Op room[3], *operations;
        size_t count;

        if (dwarf_frame_register(rule->frame, number, room, &operations, &count) != 0)
            continue;
        if (count)
            rule->saved |= UINT64_C(1) << number;
        else if (number == rule->return_register)
            rule->outermost = operations == room;
    }
}

const struct tl_step_rule *tl_image_find_rule(struct tl_image *image, uint64_t address)
{
    struct tl_step_rule *rule = g_hash_table_lookup(image->rules, &address);

    if (rule)
        return rule;
    if (g_hash_table_size(image->rules) == MOST_CACHED_RULES)
        g_hash_table_remove_all(image->rules);
    rule = g_new0(struct tl_step_rule, 1);
    rule->address = address;
    read_rule(image->cfi, rule);
    g_hash_table_add(image->rules, rule);
    return rule;
}
