#include "predict_changes.h"

#include <math.h>
#include <threadlane/analyzer/error.h>

/* As many as there can be threads to use them. */
#define MAX_SPLIT TL_MAX_PREDICTED_THREADS

static const struct syntax {
    const char *form, *example, *help;
    bool named, factor;
    unsigned max_count; /* 0 where it takes no count */
} syntaxes[TL_ALTER_KIND_COUNT] = {
    [TL_ALTER_WITHOUT_LOCK] = {"GLOB", "cache_lock", "As if nobody had to wait for this lock",
                               .named = true},
    [TL_ALTER_SHORTEN] = {"GLOB=FACTOR", "cache_lock=2",
                          "As if this lock's holds were that many times shorter", .named = true,
                          .factor = true},
    [TL_ALTER_SPLIT] = {"GLOB=N", "cache_lock=16", "As if this lock were N locks, used evenly",
                        .named = true, .max_count = MAX_SPLIT},
    [TL_ALTER_SPEED_UP] = {"NAME=FACTOR", "parse=4",
                           "As if this role or function computed that many times faster",
                           .named = true, .factor = true},
    [TL_ALTER_CORES] = {"N", "8", "As if the same threads had N cores",
                        .max_count = TL_MAX_PREDICTED_CORES},
    [TL_ALTER_THREADS] = {"ROLE=N", "worker=8", "As if this role's work were spread over N threads",
                          .named = true, .max_count = TL_MAX_PREDICTED_THREADS},
};

void tl_changes_add_options(struct tl_changes *changes, GOptionGroup *group)
{
    GOptionEntry entries[TL_ALTER_KIND_COUNT + 1] = {0};

    for (int kind = 0; kind < TL_ALTER_KIND_COUNT; kind++)
        entries[kind] = (GOptionEntry){.long_name = tl_alteration_option(kind),
                                       .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                       .arg_data = &changes->typed[kind],
                                       .description = syntaxes[kind].help,
                                       .arg_description = syntaxes[kind].form};
    g_option_group_add_entries(group, entries);
}

/* These return what is wrong, for the caller to free, or NULL. */
static char *read_factor(const char *text, double *factor)
{
    char *end;

    *factor = g_ascii_strtod(text, &end);

    /* strtod also takes "nan", "inf" and hexadecimal. */
    bool decimal = end > text && end <= text + strspn(text, "0123456789.eE+-");

    if (!*text)
        return g_strdup("the factor is missing");
    if (!decimal || (*end && !g_str_equal(end, "x")))
        return g_strdup_printf("the factor must be a number such as 4, 4x or 1.5, not '%s'", text);
    if (*factor <= 0)
        return g_strdup("the factor must be above 0");
    return isfinite(*factor) ? NULL : g_strdup("the factor is too large");
}

static char *read_count(const char *text, unsigned most, double *count)
{
    guint64 number;

    if (!*text)
        return g_strdup("N is missing");
    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL))
        return g_strdup_printf("N must be a whole number from 1 to %u, not '%s'", most, text);
    *count = (double)number;
    return NULL;
}

static char *read_change(const char *text, struct tl_alteration *alteration)
{
    const struct syntax *syntax = &syntaxes[alteration->kind];
    bool has_amount = syntax->factor || syntax->max_count;
    /* A name may hold the sign too, as "operator=" does. */
    const char *sign = syntax->named && has_amount ? strrchr(text, '=') : NULL;

    if (syntax->named && has_amount && !sign)
        return g_strdup_printf("expected %s, such as %s%s", syntax->form, syntax->example,
                               alteration->kind == TL_ALTER_THREADS ? "; the filter is --thread"
                                                                    : "");
    if (syntax->named) {
        alteration->name = sign ? g_strndup(text, sign - text) : g_strdup(text);
        if (!*alteration->name)
            return g_strdup_printf("the name is missing; expected %s, such as %s", syntax->form,
                                   syntax->example);
    }
    if (!has_amount)
        return NULL;

    const char *amount = sign ? sign + 1 : text;

    return syntax->factor ? read_factor(amount, &alteration->amount)
                          : read_count(amount, syntax->max_count, &alteration->amount);
}

static void clear_alteration(void *alteration)
{
    g_free(((struct tl_alteration *)alteration)->name);
}

bool tl_changes_parse(struct tl_changes *changes, GError **error)
{
    changes->alterations = g_array_new(false, false, sizeof(struct tl_alteration));
    g_array_set_clear_func(changes->alterations, clear_alteration);
    for (int kind = 0; kind < TL_ALTER_KIND_COUNT; kind++) {
        for (char **text = changes->typed[kind]; text && *text; text++) {
            struct tl_alteration alteration = {.kind = kind};
            g_autofree char *fault = read_change(*text, &alteration);

            if (kind != TL_ALTER_CORES || !text[1])
                g_array_append_val(changes->alterations, alteration);
            if (fault) {
                g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--%s '%s': %s",
                            tl_alteration_option(kind), *text, fault);
                return false;
            }
        }
    }
    return true;
}

void tl_changes_clear(struct tl_changes *changes)
{
    for (int kind = 0; kind < TL_ALTER_KIND_COUNT; kind++)
        g_strfreev(changes->typed[kind]);
    g_clear_pointer(&changes->alterations, g_array_unref);
}
