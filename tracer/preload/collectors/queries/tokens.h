/*
 * Splits SQL the way that the database does, as far as is needed to tell values from the rest.
 * A quote that the two read differently would expose every later string, so doubt ends the text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum tl_sql_dialect {
    TL_DIALECT_SQLITE,
    TL_DIALECT_POSTGRES,
};

enum tl_token_kind {
    TL_TOKEN_END,
    TL_TOKEN_SPACE,         /* comments too */
    TL_TOKEN_WORD,          /* a keyword or a bare name */
    TL_TOKEN_QUOTED_NAME,   /* a name for certain */
    TL_TOKEN_DOUBLE_QUOTED, /* SQLite takes it for a string wherever no such name exists */
    TL_TOKEN_STRING,        /* blobs and bit strings too */
    TL_TOKEN_NUMBER,
    TL_TOKEN_PARAMETER,
    TL_TOKEN_SIGN,      /* any other single character */
    TL_TOKEN_AMBIGUOUS, /* a string whose end depends on the connection's settings */
    TL_TOKEN_BROKEN,    /* shows that quotes do not pair as the author meant them to */
};

struct tl_token {
    enum tl_token_kind kind;
    const char *start, *end;
};

struct tl_token tl_token_read(const char *sql, enum tl_sql_dialect dialect);

/* Whether it is this keyword, which is given in lower case. */
bool tl_token_is(struct tl_token token, const char *keyword);

/* The character of a TL_TOKEN_SIGN, and 0 for any other token. */
static inline int tl_token_sign(struct tl_token token)
{
    return token.kind == TL_TOKEN_SIGN ? *token.start : 0;
}
