#include "output_pattern.h"

#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "usage.h"

#include <inttypes.h>

/* The number comes last, since it depends on the rest of the name. */
static const char *const placeholders[] = {"{program}", "{target}", "{host}", "{date}",
                                           "{time}",    "{n}",      NULL};

bool tl_output_pattern_check(const char *pattern, GError **error)
{
    const char *number = strstr(pattern, "{n}");

    for (const char *at = pattern; (at = strchr(at, '{')); at++) {
        g_autofree char *name = g_strndup(at, strcspn(at, "}") + 1);

        if (tl_cli_choose("placeholder", name, placeholders, error) < 0)
            return false;
    }
    if (number && (strstr(number + 1, "{n}") || strchr(number, '/')))
        return tl_fail(error, "{n} may stand once, in the last part of the path");
    return true;
}

static void fill_in(GString *path, const struct tl_target *target)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *program =
        g_path_get_basename(target->command ? target->command[0] : "attached");
    g_autofree char *name = g_strdelimit(g_strdup(target->name ?: program), "/", '-');
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%d");
    g_autofree char *time = g_date_time_format(now, "%H%M%S");
    const char *values[] = {program, name, g_get_host_name(), date, time};

    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_string_replace(path, placeholders[i], values[i], 0);
}

/* A path below the current folder is shown as the user would type it. */
static const char *shorten(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    size_t length = strlen(here);

    return g_str_has_prefix(path, here) && path[length] == '/' ? path + length + 1 : path;
}

char *tl_output_pattern_expand(const struct tl_target *target, GError **error)
{
    g_autoptr(GString) filled = g_string_new(target->output_pattern);

    fill_in(filled, target);

    g_autofree char *path = g_canonicalize_filename(filled->str, target->folder);
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_auto(GStrv) around = g_strsplit(name, "{n}", 2);

    if (g_mkdir_with_parents(parent, 0777) != 0) {
        tl_fail_errno(error, "cannot create %s", parent);
        return NULL;
    }
    if (!around[1])
        return g_strdup(shorten(path));

    g_autofree char *numbered =
        g_strdup_printf("%s/%s%" PRIu64 "%s", parent, around[0],
                        tl_folder_highest_number(parent, around[0], around[1]) + 1, around[1]);

    return g_strdup(shorten(numbered));
}
