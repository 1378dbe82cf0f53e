#include "event_names.h"

#include "tracefs.h"
#include "tracer/record/system/failure.h"

#include <glob.h>

enum {
    /* The kernel takes tens of milliseconds to close each one. */
    MAX_KERNEL_EVENTS = 64,
    MAX_NAME_BYTES = 255,
};

static void append_once(GStrv *list, const char *name)
{
    g_autoptr(GStrvBuilder) longer = g_strv_builder_new();

    if (*list && g_strv_contains((const char **)*list, name))
        return;
    if (*list)
        g_strv_builder_addv(longer, (const char **)*list);
    g_strv_builder_add(longer, name);
    g_strfreev(*list);
    *list = g_strv_builder_end(longer);
}

/* A name with no system is looked for in all of them, since LTTng spells the kernel's that way. */
static size_t add_from_kernel(struct tl_event_names *names, const char *name, const char *root)
{
    g_autofree char *folders = g_strdelimit(g_strdup(name), ":", '/');
    g_autofree char *pattern =
        g_strdup_printf("%s/events/%s%s/id", root, strchr(name, ':') ? "" : "*/", folders);
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);

    size_t count = found.gl_pathc;

    for (size_t i = 0; i < MIN(count, MAX_KERNEL_EVENTS + 1); i++) {
        char *path = found.gl_pathv[i] + strlen(root) + strlen("/events/");

        *strrchr(path, '/') = '\0';
        append_once(&names->kernel, g_strdelimit(path, "/", ':'));
    }
    globfree(&found);
    return count;
}

static bool add_name(struct tl_event_names *names, const char *name, GError **error)
{
    if (!g_regex_match_simple("^[\\w*-]+(:[\\w*]+)?$", name, G_REGEX_RAW, 0) ||
        strlen(name) > MAX_NAME_BYTES)
        return tl_fail(error, "'%s' is not a name such as provider:event or 'provider:*'", name);
    if (g_str_has_prefix(name, "threadlane:"))
        return tl_fail(error, "'%s' is of threadlane's own provider, which is recorded anyway",
                       name);

    const char *root = *name == '*' ? NULL : tl_tracefs_root();

    if (root && add_from_kernel(names, name, root))
        return g_strv_length(names->kernel) <= MAX_KERNEL_EVENTS ||
               tl_fail(error, "'%s' makes more than %d kernel tracepoints; name fewer", name,
                       MAX_KERNEL_EVENTS);
    if (!strpbrk(name, ":*"))
        return tl_fail(error,
                       "'%s' matches nothing: the program's events are named provider:event, "
                       "and %s",
                       name, root ? "the kernel has no such tracepoint" : TL_TRACEFS_NEEDS);
    append_once(&names->program, name);
    return true;
}

bool tl_event_names_add(struct tl_event_names *names, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(list, ",;", -1);

    for (char **item = items; *item; item++) {
        if (!add_name(names, g_strstrip(*item), error))
            return false;
    }
    return *items || add_name(names, "", error);
}

void tl_event_names_clear(struct tl_event_names *names)
{
    g_strfreev(names->program);
    g_strfreev(names->kernel);
}
