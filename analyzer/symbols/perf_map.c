#include "perf_map.h"

#include "types.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES (INT64_C(1) << 30)

struct piece {
    uint64_t start, end;
    uint64_t reach; /* the greatest `end` of this piece and all that start before it */
    char *name;     /* inside the map's text, so a later line has a greater one */
};

struct tl_perf_map {
    char *text;
    GArray *pieces; /* by `start` */
    GRegex *script;
    char *function, *file;
};

static int compare_starts(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

static bool parse_line(char *line, struct piece *piece)
{
    char *size_text, *name;
    uint64_t start = g_ascii_strtoull(line, &size_text, 16);
    uint64_t size = g_ascii_strtoull(size_text, &name, 16);

    if (size == 0 || start + size < start || *size_text != ' ' || *name != ' ')
        return false;
    *piece = (struct piece){start, start + size, .name = g_strstrip(name)};
    return *piece->name;
}

/* Takes the text, which has a zero after `size` bytes. An unfinished last line is left out. */
static struct tl_perf_map *adopt(char *text, size_t size)
{
    struct tl_perf_map *map = g_new0(struct tl_perf_map, 1);
    uint64_t reach = 0;

    map->text = text;
    map->pieces = g_array_new(false, false, sizeof(struct piece));
    /* V8 writes "JS:*name file:line:column", where the sign tells how the code was compiled. */
    map->script =
        g_regex_new("^(?:JS|LazyCompile|Function|Script|Eval):[~^+*]?'?((?:[gs]et )?\\S*) "
                    "(.*):(\\d+):\\d+$",
                    G_REGEX_RAW, 0, NULL);
    for (char *line = text, *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        struct piece piece;

        *end = '\0';
        if (parse_line(line, &piece))
            g_array_append_val(map->pieces, piece);
    }
    g_array_sort(map->pieces, compare_starts);
    for (guint i = 0; i < map->pieces->len; i++) {
        struct piece *piece = &g_array_index(map->pieces, struct piece, i);

        piece->reach = reach = MAX(reach, piece->end);
    }
    return map;
}

struct tl_perf_map *tl_perf_map_parse(const char *text, size_t size)
{
    return adopt(g_string_free(g_string_new_len(text, (gssize)size), false), size);
}

void tl_perf_map_destroy(struct tl_perf_map *map)
{
    if (!map)
        return;
    g_regex_unref(map->script);
    g_array_unref(map->pieces);
    g_free(map->function);
    g_free(map->file);
    g_free(map->text);
    g_free(map);
}

/* Anybody can make a file in /tmp. */
static bool is_trusted(uid_t owner, int32_t pid)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    struct stat status;

    return owner == 0 || owner == geteuid() ||
           (stat(process, &status) == 0 && owner == status.st_uid);
}

struct tl_perf_map *tl_perf_map_open(const char *path, int32_t pid, int64_t from_ns, int64_t to_ns)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct tl_perf_map *map = NULL;
    struct stat status;

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_BYTES &&
        is_trusted(status.st_uid, pid) && tl_stamp_ns(status.st_mtim) >= from_ns &&
        tl_stamp_ns(status.st_mtim) <= to_ns) {
        char *text = g_malloc0(status.st_size + 1);
        ssize_t size = read(fd, text, status.st_size);

        map = adopt(text, MAX(size, 0));
    }
    close(fd);
    return map;
}

static const char *find_name(const struct tl_perf_map *map, uint64_t address)
{
    const struct piece *pieces = (const struct piece *)map->pieces->data;
    const char *name = NULL;
    guint low = 0, high = map->pieces->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (pieces[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (guint i = low; i-- > 0 && pieces[i].reach > address;) {
        if (address < pieces[i].end && (!name || pieces[i].name > name))
            name = pieces[i].name;
    }
    return name;
}

bool tl_perf_map_describe(struct tl_perf_map *map, uint64_t address, struct tl_frame *frame)
{
    const char *name = find_name(map, address);
    g_autoptr(GMatchInfo) match = NULL;

    *frame = (struct tl_frame){.function = name, .named = true};
    if (!name || !g_regex_match(map->script, name, 0, &match))
        return name != NULL;

    g_autofree char *line = g_match_info_fetch(match, 3);

    g_free(map->function);
    g_free(map->file);
    map->function = g_match_info_fetch(match, 1);
    frame->file = map->file = g_match_info_fetch(match, 2);
    frame->line = (uint32_t)g_ascii_strtoull(line, NULL, 10);
    /* Tables go by function, and would add up all that have no name. */
    if (!*map->function) {
        g_autofree char *base = g_path_get_basename(map->file);

        g_free(map->function);
        map->function = g_strdup_printf("(anonymous at %s:%s)", base, line);
    }
    frame->function = map->function;
    return true;
}
