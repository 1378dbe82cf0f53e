#include "names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdbool.h>

static bool is_clone_word(const char *word)
{
    static const char *const words[] = {"cold", "isra",       "part",   "constprop",   "lto_priv",
                                        "llvm", "localalias", "__uniq", "specialized", NULL};

    return g_strv_contains(words, word);
}

static bool is_number(const char *word)
{
    return *word && word[strspn(word, "0123456789")] == '\0';
}

/* Other suffixes, such as OpenMP's "._omp_fn.0", mark code of its own and stay. */
static void drop_clone_suffixes(char *name)
{
    for (char *dot; (dot = strrchr(name, '.')) && dot != name;) {
        *dot = '\0';
        if (is_clone_word(dot + 1))
            continue;

        char *before = strrchr(name, '.');

        if (is_number(dot + 1) && (!before || is_clone_word(before + 1)))
            continue;
        *dot = '.';
        return;
    }
}

static void drop_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

char *tl_readable_name(const char *symbol)
{
    char *name = g_strndup(symbol, strcspn(symbol, "@"));

    drop_clone_suffixes(name);

    char *demangled = name[0] == '_' ? cplus_demangle(name, DMGL_AUTO) : NULL;

    if (!demangled)
        return name;
    g_free(name);
    drop_abi_tags(demangled);
    return demangled;
}
