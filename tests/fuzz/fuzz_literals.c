#include "fuzz.h"

#include "tracer/preload/collectors/queries/literals.h"

#include <string.h>

/* The input goes between `opening` and `closing`, with each of `doubled` written twice. */
static const struct quoting {
    enum tl_sql_dialect dialect;
    const char *opening, *closing, *doubled;
} quotings[] = {
    {TL_DIALECT_SQLITE, "'", "'", "'"},       {TL_DIALECT_SQLITE, "\"", "\"", "\""},
    {TL_DIALECT_POSTGRES, "'", "'", "'"},     {TL_DIALECT_POSTGRES, "E'", "'", "'\\"},
    {TL_DIALECT_POSTGRES, "U&'", "'", "'\\"}, {TL_DIALECT_POSTGRES, "$tag$", "$tag$", "$tag"},
};

/* Whatever a string holds, the result is that of any other string, or ends before it. */
static void check_as_string(const char *input, const struct quoting *quoting)
{
    g_autoptr(GString) sql = g_string_new("SELECT ");
    char text[TL_MAX_TEXT_BYTES];

    g_string_append(sql, quoting->opening);
    for (const char *at = input; *at; at++)
        for (int copies = strchr(quoting->doubled, *at) ? 2 : 1; copies > 0; copies--)
            g_string_append_c(sql, *at);
    g_string_append_printf(sql, "%s FROM t", quoting->closing);
    tl_literals_remove(sql->str, quoting->dialect, text);
    if (!strchr(input, '\\') || strcmp(text, "SELECT " TL_STATEMENT_CUT) != 0)
        g_assert_cmpstr(text, ==, "SELECT ? FROM t");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *input = g_strndup(size ? (const char *)bytes : "", size);
    char text[TL_MAX_TEXT_BYTES];

    for (int dialect = TL_DIALECT_SQLITE; dialect <= TL_DIALECT_POSTGRES; dialect++) {
        tl_literals_remove(input, dialect, text);
        g_assert_true(!strchr(text, '\'') || strpbrk(text, "\"`["));
        g_assert_true(!g_utf8_validate(input, -1, NULL) || g_utf8_validate(text, -1, NULL));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(quotings); i++)
        check_as_string(input, &quotings[i]);
    return 0;
}
