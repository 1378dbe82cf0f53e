#include "finder.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define MAX_INDEXED_FILES 50000

struct tl_finder {
    const struct tl_symbol_options *options;
    GHashTable *index; /* build id to a GPtrArray of files under the symbol paths; made on demand */
    int64_t download_us;   /* the time left for debuginfod */
    GHashTable *downloads; /* by build id: the errno of its download, or 0 */
};

/* What makes a file the right one. */
struct identity {
    const char *build_id; /* or NULL, and then the checksum counts */
    GElf_Word checksum;
};

struct tl_finder *tl_finder_create(const struct tl_symbol_options *options)
{
    struct tl_finder *finder = g_new0(struct tl_finder, 1);

    elf_version(EV_CURRENT);
    finder->options = options;
    finder->download_us = options->debuginfod_seconds * G_TIME_SPAN_SECOND;
    finder->downloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return finder;
}

void tl_finder_destroy(struct tl_finder *finder)
{
    if (finder->index)
        g_hash_table_unref(finder->index);
    g_hash_table_unref(finder->downloads);
    g_free(finder);
}

int tl_finder_download_outcome(const struct tl_finder *finder, const char *build_id)
{
    void *cause;

    return build_id && g_hash_table_lookup_extended(finder->downloads, build_id, NULL, &cause)
               ? GPOINTER_TO_INT(cause)
               : -1;
}

void tl_elf_close(struct tl_elf *file)
{
    if (file->elf && file->fd >= 0)
        close(file->fd);
    elf_end(g_steal_pointer(&file->elf));
}

/* A path comes from the recording, and may by now name a pipe or a device. */
static struct tl_elf open_elf(const char *path)
{
    struct tl_elf file = {.fd = -1};

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file.fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file.fd < 0)
        return file;
    file.elf = elf_begin(file.fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf_kind(file.elf) != ELF_K_ELF) {
        elf_end(g_steal_pointer(&file.elf));
        close(file.fd);
    }
    return file;
}

Elf_Scn *tl_elf_section(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;

    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    return NULL;
}

static int richness(Elf *elf)
{
    if (tl_elf_section(elf, ".debug_info") || tl_elf_section(elf, ".zdebug_info"))
        return 2;
    return tl_elf_section(elf, ".symtab") != NULL;
}

/* Empty where the file has none. */
static char *read_build_id(Elf *elf)
{
    GString *text = g_string_new("");
    const uint8_t *bytes;
    ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, (const void **)&bytes) : 0;

    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, false);
}

static bool matches(Elf *elf, const struct identity *identity)
{
    g_autofree char *build_id = read_build_id(elf);
    size_t size;

    if (!elf || identity->build_id)
        return elf && g_ascii_strcasecmp(build_id, identity->build_id) == 0;

    const char *bytes = elf_rawfile(elf, &size);

    return bytes && crc32_z(0, (const Bytef *)bytes, size) == identity->checksum;
}

static struct tl_elf open_binary(const struct tl_finder *finder, const char *path,
                                 const char *build_id)
{
    struct tl_elf file = open_elf(path);
    g_autofree char *actual = read_build_id(file.elf);
    struct stat status;

    if (g_ascii_strcasecmp(actual, build_id ? build_id : "") != 0 ||
        (file.elf && !build_id &&
         (fstat(file.fd, &status) != 0 ||
          tl_stamp_ns(status.st_ctim) > finder->options->recorded_at_ns)))
        tl_elf_close(&file);
    return file;
}

/* Keeps the file if it is the right one, and holds more than what was found so far. */
static void consider(const char *path, const struct identity *identity, struct tl_elf *binary,
                     struct tl_elf *debug)
{
    int best = MAX(richness(binary->elf), richness(debug->elf));
    struct tl_elf file = best < 2 || !binary->elf ? open_elf(path) : (struct tl_elf){0};
    struct tl_elf *place = NULL;

    if (matches(file.elf, identity)) {
        if (!binary->elf && tl_elf_section(file.elf, ".text"))
            place = binary;
        else if (richness(file.elf) > best)
            place = debug;
    }
    tl_elf_close(place ? place : &file);
    if (place)
        *place = file;
}

static void index_file(GHashTable *index, const char *path)
{
    struct tl_elf file = open_elf(path);
    g_autofree char *build_id = read_build_id(file.elf);
    GPtrArray *paths = g_hash_table_lookup(index, build_id);

    tl_elf_close(&file);
    if (!*build_id)
        return;
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(index, g_steal_pointer(&build_id), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

/* Breadth first, so that the limit cuts off the deepest files. */
static GHashTable *index_paths(const char *const *roots)
{
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; roots && roots[i]; i++)
        g_ptr_array_add(queue, g_strdup(roots[i]));
    for (guint i = 0, root_count = queue->len; i < queue->len; i++) {
        const char *path = queue->pdata[i];
        g_autoptr(GDir) folder = i < root_count || !g_file_test(path, G_FILE_TEST_IS_SYMLINK)
                                     ? g_dir_open(path, 0, NULL)
                                     : NULL;

        if (!folder)
            index_file(index, path);
        for (const char *name;
             folder && queue->len < MAX_INDEXED_FILES && (name = g_dir_read_name(folder));)
            g_ptr_array_add(queue, g_build_filename(path, name, NULL));
    }
    return index;
}

/* The places where gdb looks. */
static GPtrArray *list_usual_places(const char *const *roots, const char *path,
                                    const char *build_id, const char *link)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(path);

    if (link) {
        g_ptr_array_add(places, g_build_filename(folder, link, NULL));
        g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
    }
    for (size_t i = 0;; i++) {
        const char *root = roots && roots[i] ? roots[i] : SYSTEM_DEBUG_DIR;

        if (build_id && strlen(build_id) > 2)
            g_ptr_array_add(places, g_strdup_printf("%s/.build-id/%.2s/%s.debug", root, build_id,
                                                    build_id + 2));
        if (link) {
            g_ptr_array_add(places, g_build_filename(root, link, NULL));
            g_ptr_array_add(places, g_build_filename(root, folder, link, NULL));
        }
        if (!roots || !roots[i])
            return places;
    }
}

void tl_finder_find(struct tl_finder *finder, const char *path, const char *build_id,
                    struct tl_elf *binary, struct tl_elf *debug)
{
    struct identity identity = {.build_id = build_id};

    *binary = open_binary(finder, path, build_id);
    *debug = (struct tl_elf){0};

    const char *link =
        binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &identity.checksum) : NULL;
    g_autoptr(GPtrArray) places = list_usual_places(finder->options->paths, path, build_id, link);

    for (guint i = 0; i < places->len; i++)
        consider(places->pdata[i], &identity, binary, debug);
    if (!build_id || richness(binary->elf) == 2 || richness(debug->elf) == 2)
        return;
    if (!finder->index)
        finder->index = index_paths(finder->options->paths);

    const GPtrArray *indexed = g_hash_table_lookup(finder->index, build_id);

    for (guint i = 0; indexed && i < indexed->len; i++)
        consider(indexed->pdata[i], &identity, binary, debug);
    if (richness(binary->elf) < 2 && richness(debug->elf) < 2 &&
        finder->options->debuginfod_seconds) {
        int cause;
        g_autofree char *download = tl_debuginfod_fetch(build_id, &finder->download_us, &cause);

        g_hash_table_insert(finder->downloads, g_strdup(build_id), GINT_TO_POINTER(cause));
        if (download)
            consider(download, &identity, binary, debug);
    }
}
