#include "spaces.h"

#include "tracer/record/system/procfs.h"
#include "tracer/shared/kept_files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct tl_spaces {
    GHashTable *by_pid;
    GHashTable *images; /* by inode, time of change and path; NULL for a file that is not ELF */
    GStringChunk *paths;
    GArray *binary_fds;
};

static void destroy_space(void *pointer)
{
    struct tl_space *space = pointer;

    g_array_unref(space->regions);
    g_hash_table_unref(space->stacks);
    g_free(space);
}

struct tl_spaces *tl_spaces_create(GArray *binary_fds)
{
    struct tl_spaces *spaces = g_new(struct tl_spaces, 1);

    *spaces = (struct tl_spaces){
        g_hash_table_new_full(NULL, NULL, NULL, destroy_space),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)tl_image_destroy),
        g_string_chunk_new(4096),
        binary_fds,
    };
    return spaces;
}

void tl_spaces_destroy(struct tl_spaces *spaces)
{
    g_hash_table_unref(spaces->by_pid);
    g_hash_table_unref(spaces->images);
    g_string_chunk_free(spaces->paths);
    g_free(spaces);
}

struct tl_space *tl_spaces_require(struct tl_spaces *spaces, pid_t pid)
{
    struct tl_space *space = g_hash_table_lookup(spaces->by_pid, GINT_TO_POINTER(pid));

    if (space)
        return space;
    space = g_new(struct tl_space, 1);
    *space =
        (struct tl_space){pid, spaces, g_array_new(false, false, sizeof(struct tl_code_region)),
                          .stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                          (GDestroyNotify)g_bytes_unref, NULL)};
    g_hash_table_insert(spaces->by_pid, GINT_TO_POINTER(pid), space);
    return space;
}

static struct tl_code_region *region_at(const struct tl_space *space, unsigned index)
{
    return &g_array_index(space->regions, struct tl_code_region, index);
}

void tl_spaces_fork(struct tl_spaces *spaces, pid_t pid, pid_t parent_pid)
{
    const GArray *inherited = tl_spaces_require(spaces, parent_pid)->regions;

    tl_spaces_forget(spaces, pid);

    struct tl_space *child = tl_spaces_require(spaces, pid);

    g_array_append_vals(child->regions, inherited->data, inherited->len);
    for (unsigned i = 0; i < child->regions->len; i++)
        region_at(child, i)->written = false;
}

void tl_spaces_forget(struct tl_spaces *spaces, pid_t pid)
{
    g_hash_table_remove(spaces->by_pid, GINT_TO_POINTER(pid));
}

void tl_spaces_forget_stacks(struct tl_spaces *spaces)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, spaces->by_pid);
    for (struct tl_space *space; g_hash_table_iter_next(&each, NULL, (void **)&space);)
        g_hash_table_remove_all(space->stacks);
}

static gboolean is_long_gone(void *pid, void *pointer, void *context G_GNUC_UNUSED)
{
    struct tl_space *space = pointer;
    bool had_ended = space->ended;

    space->ended = getpgid(GPOINTER_TO_INT(pid)) < 0 && errno == ESRCH;
    return had_ended && space->ended;
}

void tl_spaces_sweep(struct tl_spaces *spaces)
{
    g_hash_table_foreach_remove(spaces->by_pid, is_long_gone, NULL);
}

/* The place of the first region that ends after the address. */
static unsigned find_place(const struct tl_space *space, uint64_t address)
{
    unsigned low = 0, high = space->regions->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (region_at(space, middle)->mapped.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Parts the region that spans the address, and returns the place of the first from there on. */
static unsigned split_at(struct tl_space *space, uint64_t address)
{
    unsigned place = find_place(space, address);

    if (place == space->regions->len || region_at(space, place)->mapped.start >= address)
        return place;

    struct tl_code_region upper = *region_at(space, place);

    upper.mapped.file_offset += address - upper.mapped.start;
    upper.mapped.start = region_at(space, place)->mapped.end = address;
    g_array_insert_val(space->regions, place + 1, upper);
    return place + 1;
}

void tl_space_map(struct tl_space *space, struct tl_mapped_code mapped)
{
    unsigned first = split_at(space, mapped.start), end = split_at(space, mapped.end);
    struct tl_code_region region = {.mapped = mapped};
    const struct tl_mapped_code *old = end == first + 1 ? &region_at(space, first)->mapped : NULL;

    if (old && old->start == mapped.start && old->end == mapped.end && old->inode == mapped.inode &&
        old->file_offset == mapped.file_offset && space->read_ns)
        return;
    /* Generated code is stored as its bare address, so a change to it alone outdates none. */
    for (unsigned i = first; i < end; i++) {
        if (region_at(space, i)->written)
            g_hash_table_remove_all(space->stacks);
    }
    if (end > first)
        g_array_remove_range(space->regions, first, end - first);
    region.mapped.path = g_string_chunk_insert_const(space->all->paths, mapped.path);
    g_array_insert_val(space->regions, first, region);
}

void tl_space_read_maps(struct tl_space *space, pid_t tid)
{
    g_autofree char *text = tl_procfs_read(space->pid, tid, "maps");
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

    for (char **line = lines; *line; line++) {
        /* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
        g_auto(GStrv) words = g_strsplit_set(*line, " -", 3);
        g_auto(GStrv) rest = g_strsplit(g_strv_length(words) == 3 ? words[2] : "", " ", 5);

        if (g_strv_length(rest) == 5 && strchr(rest[0], 'x'))
            tl_space_map(space, (struct tl_mapped_code){g_ascii_strtoull(words[0], NULL, 16),
                                                        g_ascii_strtoull(words[1], NULL, 16),
                                                        g_ascii_strtoull(rest[1], NULL, 16),
                                                        g_ascii_strtoull(rest[3], NULL, 10),
                                                        g_strchug(rest[4])});
    }
}

static bool has_inode(const char *file, uint64_t inode)
{
    struct stat status;

    /* An overlay file system keeps a number of its own in the upper bits. */
    return stat(file, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)inode;
}

/* The process may have another root folder, and the file may have been replaced under it. */
static char *locate(const struct tl_space *space, const struct tl_mapped_code *mapped)
{
    g_autofree char *in_root = g_strdup_printf("/proc/%d/root%s", space->pid, mapped->path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", space->pid);
    g_autofree char *mapping = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                               space->pid, mapped->start, mapped->end);
    const char *candidates[] = {mapped->path, in_root, program, mapping};

    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (has_inode(candidates[i], mapped->inode))
            return g_strdup(candidates[i]);
    }
    for (unsigned i = 0; i < space->all->binary_fds->len; i++) {
        g_autofree char *kept =
            g_strdup_printf("/proc/self/fd/%d", g_array_index(space->all->binary_fds, int, i));

        if (has_inode(kept, mapped->inode))
            return g_steal_pointer(&kept);
    }
    return g_strdup(g_file_test(in_root, G_FILE_TEST_EXISTS) ? in_root : mapped->path);
}

static struct tl_image *find_image(const struct tl_space *space,
                                   const struct tl_mapped_code *mapped)
{
    bool is_vdso = g_str_equal(mapped->path, "[vdso]");
    g_autofree char *file = mapped->path[0] == '/' ? locate(space, mapped) : NULL;
    struct stat status = {0};
    void *image;

    if (!is_vdso && (!file || stat(file, &status) != 0))
        return NULL;

    g_autofree char *key =
        g_strdup_printf("%ju %jd.%ld %s", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec, mapped->path);

    if (g_hash_table_lookup_extended(space->all->images, key, NULL, &image))
        return image;

    g_autofree char *path = g_strdup(mapped->path);

    if (g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    image = is_vdso ? tl_image_open_vdso(mapped->end - mapped->start) : tl_image_open(file, path);
    g_hash_table_insert(space->all->images, g_steal_pointer(&key), image);
    if (image && file)
        tl_kept_files_add(space->all->binary_fds, file);
    return image;
}

static struct tl_code_region *open_region(const struct tl_space *space, unsigned index)
{
    struct tl_code_region *region = region_at(space, index);

    if (region->opened)
        return region;
    region->opened = true;
    region->image = find_image(space, &region->mapped);
    if (region->image && !tl_image_find_bias(region->image, region->mapped.start,
                                             region->mapped.file_offset, &region->bias))
        region->image = NULL;
    return region;
}

struct tl_code_region *tl_space_find_code(struct tl_space *space, uint64_t address)
{
    unsigned place = find_place(space, address);

    return place < space->regions->len && region_at(space, place)->mapped.start <= address
               ? open_region(space, place)
               : NULL;
}

/* Linkers put a file's variables after its code. */
struct tl_code_region *tl_space_find_data(struct tl_space *space, uint64_t address)
{
    unsigned place = find_place(space, address);
    struct tl_code_region *region = place ? open_region(space, place - 1) : NULL;

    return region && region->image && address - region->bias < region->image->end ? region : NULL;
}
