#include "cache.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <threadlane/analyzer/results.h>

#include "analyzer/model/storage.h"
#include "codec.h"

#define SUFFIX ".index"
#define RESULT_SUFFIX ".result"
/* A file that has been unfinished and unchanged for this long was left by a command that was
 * killed. */
#define ABANDONED_S 60

static void add_status(GChecksum *checksum, const struct stat *status)
{
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
                             status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                             status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};

    g_checksum_update(checksum, (const void *)facts, sizeof facts);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* Returns the size of the files. Those of the user's own, beside the manifest, do not count. */
static uint64_t add_files(GChecksum *checksum, char *recording)
{
    FTS *walk = fts_open((char *[]){recording, NULL}, FTS_LOGICAL, compare_names);
    uint64_t bytes = 0;

    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        if (file->fts_info != FTS_F ||
            (file->fts_level == 1 && strcmp(file->fts_name, TL_MANIFEST_FILE) != 0 &&
             strcmp(file->fts_name, TL_SYMBOLS_FILE) != 0))
            continue;
        g_checksum_update(checksum, (const void *)file->fts_path, file->fts_pathlen + 1);
        add_status(checksum, file->fts_statp);
        bytes += (uint64_t)file->fts_statp->st_size;
    }
    if (walk)
        fts_close(walk);
    return bytes;
}

/* Of the folder, or else of the nearest one above it that exists. */
static uid_t find_owner(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    struct stat status = {.st_uid = (uid_t)-1};

    return stat(folder, &status) == 0 || strcmp(parent, folder) == 0 ? status.st_uid
                                                                     : find_owner(parent);
}

/* An index is trusted, so it must be one's own. Under sudo, the home may be another user's. */
static bool make_own_folder(const char *folder)
{
    return (geteuid() != 0 || find_owner(folder) == 0) && g_mkdir_with_parents(folder, 0700) == 0 &&
           find_owner(folder) == geteuid();
}

/* Without stored symbols, or with more than those, names depend on files elsewhere. */
static bool is_self_contained(const char *recording, const struct tl_read_options *options)
{
    g_autofree char *symbols = g_build_filename(recording, TL_SYMBOLS_FILE, NULL);

    return !(options->symbol_paths && *options->symbol_paths) && !options->debuginfod_seconds &&
           g_file_test(symbols, G_FILE_TEST_IS_REGULAR);
}

static char *name_entry(const char *recording, const struct tl_model_options *options)
{
    g_autofree char *skipped =
        options->skip_frames ? g_strjoinv("\n", (char **)options->skip_frames) : NULL;
    g_autofree char *key =
        g_strdup_printf("%s\n%d\n%s", recording, options->just_my_code, skipped ?: "");
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

    return g_strconcat(options->cache.folder, "/", name, SUFFIX, NULL);
}

struct tl_cache_entry *tl_cache_find(const char *recording, const struct tl_model_options *options)
{
    g_autofree char *path = realpath(recording, NULL);
    g_autoptr(GChecksum) stamp = g_checksum_new(G_CHECKSUM_SHA256);
    struct stat executable;

    if (!options->cache.folder || !options->cache.most_bytes || !path ||
        stat("/proc/self/exe", &executable) != 0 || !is_self_contained(path, &options->read) ||
        add_files(stamp, path) < options->cache.least_recording_bytes ||
        !make_own_folder(options->cache.folder))
        return NULL;
    add_status(stamp, &executable);

    struct tl_cache_entry entry = {name_entry(path, options),
                                   g_strdup(g_checksum_get_string(stamp)), &options->cache};

    return g_memdup2(&entry, sizeof entry);
}

void tl_cache_entry_destroy(struct tl_cache_entry *entry)
{
    g_free(entry->path);
    g_free(entry->stamp);
    g_free(entry);
}

static int compare_newest_first(const FTSENT **left, const FTSENT **right)
{
    const struct timespec *a = &(*left)->fts_statp->st_mtim, *b = &(*right)->fts_statp->st_mtim;

    return TL_COMPARE(b->tv_sec, a->tv_sec) ?: TL_COMPARE(b->tv_nsec, a->tv_nsec);
}

/* A command that has an index mapped keeps it, though its name goes. */
static void trim(const char *folder, uint64_t most_bytes)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_newest_first);
    uint64_t kept_bytes = 0;

    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        if (file->fts_info != FTS_F || file->fts_level != 1 || !strstr(file->fts_name, SUFFIX))
            continue;

        uint64_t bytes = (uint64_t)file->fts_statp->st_size;

        if (!g_str_has_suffix(file->fts_name, SUFFIX) &&
            !g_str_has_suffix(file->fts_name, RESULT_SUFFIX)) {
            if (file->fts_statp->st_mtim.tv_sec < time(NULL) - ABANDONED_S)
                unlink(file->fts_path);
        } else if (bytes > most_bytes || (kept_bytes += bytes) > most_bytes) {
            unlink(file->fts_path);
        }
    }
    if (walk)
        fts_close(walk);
}

static void note_use(const char *path)
{
    struct timespec now;

    /* The kernel's own stamps are too coarse to order files that were used together. */
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, 0);
}

/* A file gets its name only once it is whole. */
static FILE *open_draft(const char *path, char **draft)
{
    *draft = g_strconcat(path, ".XXXXXX", NULL);

    int fd = g_mkstemp_full(*draft, O_WRONLY | O_CLOEXEC, 0600);

    return fd >= 0 ? fdopen(fd, "w") : NULL;
}

static bool close_draft(FILE *stream, bool is_whole, const char *draft, const char *path)
{
    if (fclose(stream) == 0 && is_whole && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

static char *name_result(const struct tl_model *model, const struct tl_stored_analysis *analysis)
{
    return g_strconcat(((const struct tl_stored_model *)model)->index_path, "-", analysis->name,
                       RESULT_SUFFIX, NULL);
}

static void *load_result(const struct tl_model *model, const struct tl_stored_analysis *analysis)
{
    g_autofree char *path = name_result(model, analysis);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

    note_use(path);
    return file ? tl_index_read_result(model, analysis->layout, file) : NULL;
}

static void save_result(const struct tl_model *model, const struct tl_stored_analysis *analysis,
                        const void *result)
{
    g_autofree char *path = name_result(model, analysis), *draft = NULL;
    FILE *stream = open_draft(path, &draft);

    if (!stream ||
        !close_draft(stream, tl_index_write_result(model, analysis->layout, result, stream), draft,
                     path))
        return;

    const struct tl_stored_model *stored = (const struct tl_stored_model *)model;
    g_autofree char *folder = g_path_get_dirname(path);

    /* Where both do not fit, the result goes rather than the index. */
    note_use(stored->index_path);
    trim(folder, stored->cache_bytes);
}

static void offer_store(const struct tl_cache_entry *entry, struct tl_model *model)
{
    static const struct tl_result_store store = {load_result, save_result};

    ((struct tl_stored_model *)model)->index_path = g_strdup(entry->path);
    ((struct tl_stored_model *)model)->cache_bytes = entry->options->most_bytes;
    model->store = &store;
}

struct tl_model *tl_cache_load(const struct tl_cache_entry *entry)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(entry->path, false, NULL);
    struct tl_model *model = file ? tl_index_read(file, entry->stamp) : NULL;

    if (!model)
        return NULL;
    note_use(entry->path);
    offer_store(entry, model);
    return model;
}

void tl_cache_store(const struct tl_cache_entry *entry, struct tl_model *model)
{
    g_autofree char *draft = NULL;
    FILE *stream = open_draft(entry->path, &draft);
    bool is_stored = stream && close_draft(stream, tl_index_write(model, entry->stamp, stream),
                                           draft, entry->path);

    trim(entry->options->folder, entry->options->most_bytes);
    if (is_stored && g_file_test(entry->path, G_FILE_TEST_EXISTS))
        offer_store(entry, model);
}
