#include "tokens.h"

#include <string.h>

#define SPACES " \t\n\r\f\v"

/* <ctype.h> would follow the program's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_multibyte(char c)
{
    return (unsigned char)c >= 0x80;
}

static bool is_letter(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || is_multibyte(c);
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *skip_word(const char *at, bool with_dollars)
{
    while (is_letter(*at) || is_digit(*at) || (with_dollars && *at == '$'))
        at++;
    return at;
}

static const char *skip_number(const char *at)
{
    for (at++; is_letter(*at) || is_digit(*at) || *at == '.'; at++)
        if (is_one_of(*at, "eE") && is_one_of(at[1], "+-") && is_digit(at[2]))
            at++;
    return at;
}

static const char *skip_block_comment(const char *at, bool nests)
{
    size_t depth = 1;
    for (at += 2; *at && depth > 0; at++) {
        if (at[0] == '*' && at[1] == '/') {
            depth--;
            at++;
        } else if (nests && at[0] == '/' && at[1] == '*') {
            depth++;
            at++;
        }
    }
    return at;
}

/* To the closing quote, which stands for itself where it is doubled. */
static struct tl_token read_quoted(enum tl_token_kind kind, const char *start, const char *quote)
{
    const char *end = quote;
    do {
        end = strchr(end + 1, *quote);
        if (!end)
            return (struct tl_token){TL_TOKEN_BROKEN, start, start};
    } while (*++end == *quote);
    return (struct tl_token){kind, start, end};
}

static struct tl_token read_until(enum tl_token_kind kind, const char *start, const char *body,
                                  const char *closer, size_t closer_bytes)
{
    for (; (body = strchr(body, *closer)); body++)
        if (strncmp(body, closer, closer_bytes) == 0)
            return (struct tl_token){kind, start, body + closer_bytes};
    return (struct tl_token){TL_TOKEN_BROKEN, start, start};
}

/*
 * Backslashes escape for certain only in E'...'. Elsewhere that depends on a setting, and in
 * encodings such as Shift JIS their byte can be the second half of a character. Either matters only
 * where they stand before a quote.
 */
static struct tl_token read_postgres_string(const char *start, const char *quote, bool escapes)
{
    for (const char *at = quote + 1; *at; at++) {
        size_t backslashes = *at == '\\' ? strspn(at, "\\") : 0;
        if (backslashes > 0) {
            bool is_before_quote = at[backslashes] == '\'';
            if (is_before_quote && (is_multibyte(at[-1]) || (!escapes && backslashes % 2)))
                return (struct tl_token){TL_TOKEN_AMBIGUOUS, start, start};
            at += backslashes - 1 + (is_before_quote && backslashes % 2);
        } else if (*at == '\'' && *++at != '\'') {
            return (struct tl_token){TL_TOKEN_STRING, start, at};
        }
    }
    return (struct tl_token){TL_TOKEN_BROKEN, start, start};
}

/* These two return TL_TOKEN_SIGN where nothing that is particular to the dialect begins. */
static struct tl_token read_postgres(const char *at)
{
    bool is_unicode = is_one_of(at[0], "uU") && at[1] == '&';
    const char *quote = at + (is_unicode ? 2 : is_one_of(*at, "eEbBxXnN"));
    if (*quote == '\'')
        return read_postgres_string(at, quote, is_one_of(*at, "eE"));
    if (*at == '"')
        return read_quoted(TL_TOKEN_QUOTED_NAME, at, at);
    if (*at == '$' && is_digit(at[1]))
        return (struct tl_token){TL_TOKEN_PARAMETER, at, skip_word(at + 1, false)};
    const char *tag_end = *at == '$' ? skip_word(at + 1, false) : at;
    if (*tag_end == '$')
        return read_until(TL_TOKEN_STRING, at, tag_end + 1, at, tag_end + 1 - at);
    return (struct tl_token){TL_TOKEN_SIGN, at, at + 1};
}

/* As in Tcl, a name may hold "::" and end in an index, in which quotes mean nothing. */
static const char *skip_sqlite_variable(const char *name)
{
    const char *at = skip_word(name, true);
    while (at[0] == ':' && at[1] == ':')
        at = skip_word(at + 2, true);
    if (*at != '(' || at == name)
        return at;
    at += strcspn(at, ")" SPACES);
    return at + (*at == ')');
}

static struct tl_token read_sqlite(const char *at)
{
    const char *quote = at + is_one_of(*at, "xX");
    if (*quote == '\'')
        return read_quoted(TL_TOKEN_STRING, at, quote);
    if (*at == '"' || *at == '`')
        return read_quoted(*at == '"' ? TL_TOKEN_DOUBLE_QUOTED : TL_TOKEN_QUOTED_NAME, at, at);
    if (*at == '[')
        return read_until(TL_TOKEN_QUOTED_NAME, at, at + 1, "]", 1);
    if (*at == '?')
        return (struct tl_token){TL_TOKEN_PARAMETER, at, at + 1 + strspn(at + 1, "0123456789")};
    if (is_one_of(*at, "$@:#"))
        return (struct tl_token){TL_TOKEN_PARAMETER, at, skip_sqlite_variable(at + 1)};
    return (struct tl_token){TL_TOKEN_SIGN, at, at + 1};
}

struct tl_token tl_token_read(const char *sql, enum tl_sql_dialect dialect)
{
    bool is_postgres = dialect == TL_DIALECT_POSTGRES;
    if (!*sql)
        return (struct tl_token){TL_TOKEN_END, sql, sql};
    if (is_one_of(*sql, SPACES))
        return (struct tl_token){TL_TOKEN_SPACE, sql, sql + strspn(sql, SPACES)};
    if (sql[0] == '-' && sql[1] == '-')
        return (struct tl_token){TL_TOKEN_SPACE, sql,
                                 sql + strcspn(sql, is_postgres ? "\n\r" : "\n")};
    if (sql[0] == '/' && sql[1] == '*')
        return (struct tl_token){TL_TOKEN_SPACE, sql, skip_block_comment(sql, is_postgres)};
    if (is_digit(sql[0]) || (sql[0] == '.' && is_digit(sql[1])))
        return (struct tl_token){TL_TOKEN_NUMBER, sql, skip_number(sql)};

    struct tl_token token = is_postgres ? read_postgres(sql) : read_sqlite(sql);
    if (token.kind == TL_TOKEN_SIGN && is_letter(*sql))
        return (struct tl_token){TL_TOKEN_WORD, sql, skip_word(sql, true)};
    /* A word straight after a string is the rest of one like 'O'Brien'. */
    if (token.kind == TL_TOKEN_STRING && is_letter(*token.end))
        token.kind = TL_TOKEN_BROKEN;
    return token;
}

bool tl_token_is(struct tl_token token, const char *keyword)
{
    if (token.kind != TL_TOKEN_WORD)
        return false;
    const char *at = token.start;
    for (; at < token.end && (*at == '_' ? '_' : *at | 0x20) == *keyword; at++)
        keyword++;
    return at == token.end && !*keyword;
}
