#include "through_index.h"

#include <sys/mman.h>

#include <threadlane/analyzer/results.h>

#include "analyzer/index/codec.h"
#include "testing.h"

#define STAMP "story"

/* GMappedFile, by the model that was last read from it. */
static GHashTable *indexes;

static FILE *open_file(void)
{
    return fdopen(memfd_create("index", MFD_CLOEXEC), "w");
}

static GMappedFile *map_file(FILE *stream)
{
    GMappedFile *file = g_mapped_file_new_from_fd(fileno(stream), false, NULL);

    fclose(stream);
    return file;
}

/* As an earlier command would have left it. */
static GMappedFile *store_result(GMappedFile *index, const struct tl_stored_analysis *analysis)
{
    g_autoptr(tl_model) model = tl_index_read(index, STAMP);
    g_autoptr(tl_selection) selection = tl_selection_create(model, NULL, NULL);
    g_autoptr(tl_results) results = tl_results_create(selection);
    FILE *stream = open_file();

    assert_true(tl_index_write_result(model, analysis->layout,
                                      tl_results_get_stored(results, analysis), stream));
    return map_file(stream);
}

static void *load(const struct tl_model *model, const struct tl_stored_analysis *analysis)
{
    g_autoptr(GMappedFile) file = store_result(g_hash_table_lookup(indexes, model), analysis);
    void *result = tl_index_read_result(model, analysis->layout, file);

    assert_non_null(result);
    return result;
}

struct tl_model *through_an_index(struct tl_model *built)
{
    static const struct tl_result_store store = {.load = load};
    FILE *stream = open_file();

    assert_true(tl_index_write(built, STAMP, stream));
    tl_model_destroy(built);

    GMappedFile *file = map_file(stream);
    struct tl_model *model = tl_index_read(file, STAMP);

    indexes =
        indexes ?: g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_mapped_file_unref);
    g_hash_table_insert(indexes, model, file);
    model->store = &store;
    return model;
}
