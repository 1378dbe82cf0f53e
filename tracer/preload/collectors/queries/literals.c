#include "literals.h"

#include <stdint.h>
#include <string.h>

#define ROOM_BYTES (TL_MAX_TEXT_BYTES - sizeof " " TL_STATEMENT_CUT)
#define FOLDED_DEPTHS 16
#define NO_STRING SIZE_MAX

struct writer {
    enum tl_sql_dialect dialect;
    char *text;
    size_t length;
    size_t first_string;                 /* where it stands in `text` */
    size_t depth;                        /* of brackets */
    uint16_t item_starts[FOLDED_DEPTHS]; /* by depth: just past the latest ", ", or 0 */
    bool is_spaced;                      /* a space or a comment came since `last` */
    bool in_setting;                     /* past the `=` of a PRAGMA or SET */
    bool has_setting;                    /* this statement is, or includes, a PRAGMA or SET */
    bool in_raise;                       /* inside the brackets of RAISE */
    struct tl_token first;               /* of this statement, after any EXPLAIN */
    struct tl_token last, before_last;
};

/* In SQLite, whether the grammar allows only a name here. */
static bool is_place_for_name(const struct writer *writer, struct tl_token token)
{
    struct tl_token last = writer->last;
    if (tl_token_sign(last) == '.' ||
        tl_token_sign(tl_token_read(token.end, writer->dialect)) == '.')
        return true;
    if (tl_token_is(last, "from"))
        return !tl_token_is(writer->before_last, "distinct");
    if (tl_token_is(last, "into"))
        return !tl_token_is(writer->first, "vacuum");
    return tl_token_is(last, "join") || tl_token_is(last, "update") || tl_token_is(last, "set") ||
           tl_token_is(last, "table") || tl_token_is(last, "index");
}

/* In SQLite, whether a name here is read as a string. */
static bool is_place_for_string(const struct writer *writer, struct tl_token token)
{
    struct tl_token last = writer->last;
    if (writer->dialect != TL_DIALECT_SQLITE)
        return false;
    if (tl_token_is(last, "default"))
        return !tl_token_is(writer->before_last, "set") && !tl_token_is(token, "values") &&
               !tl_token_is(token, "current_time") && !tl_token_is(token, "current_date") &&
               !tl_token_is(token, "current_timestamp");
    if (tl_token_is(writer->first, "attach") && tl_token_sign(last) != ';')
        return !tl_token_is(last, "as") && !tl_token_is(token, "database") &&
               !tl_token_is(token, "as") && !tl_token_is(token, "key");
    return writer->in_raise && tl_token_sign(last) == ',';
}

static bool is_value(const struct writer *writer, struct tl_token token)
{
    switch (token.kind) {
    case TL_TOKEN_WORD:
        if (tl_token_is(token, "null") || tl_token_is(token, "true") || tl_token_is(token, "false"))
            return !tl_token_is(writer->last, "is") && !tl_token_is(writer->last, "not");
        return writer->in_setting || is_place_for_string(writer, token);
    case TL_TOKEN_QUOTED_NAME:
        return writer->in_setting || is_place_for_string(writer, token);
    case TL_TOKEN_DOUBLE_QUOTED:
        return writer->in_setting || !is_place_for_name(writer, token);
    default:
        return token.kind != TL_TOKEN_SIGN;
    }
}

/* A sign that follows no operand belongs to its number. */
static bool is_sign_of_number(const struct writer *writer, struct tl_token token)
{
    int sign = tl_token_sign(token), last = tl_token_sign(writer->last);
    return (sign == '-' || sign == '+') && last && last != ')' && last != ']' &&
           tl_token_read(token.end, writer->dialect).kind == TL_TOKEN_NUMBER;
}

/* Drops the item that has just ended if it is a value or a row, and repeats the one before it. */
static void fold(struct writer *writer)
{
    size_t start = writer->depth < FOLDED_DEPTHS ? writer->item_starts[writer->depth] : 0;
    if (start == 0 || start >= writer->length)
        return;
    const char *item = writer->text + start;
    size_t bytes = writer->length - start, comma = start - strlen(", ");
    if ((*item != '?' && *item != '(') || bytes > comma ||
        memcmp(writer->text + comma - bytes, item, bytes) != 0)
        return;
    writer->length = comma;
    if (writer->first_string != NO_STRING && writer->first_string > comma)
        writer->first_string = comma;
    writer->item_starts[writer->depth] = 0;
}

static bool append(struct writer *writer, const char *bytes, size_t count, int sign)
{
    int last = tl_token_sign(writer->last);
    bool is_tight = sign == ',' || sign == ';' || sign == ')' || last == '(';
    bool is_spaced = last == ',' || last == ';' || (writer->is_spaced && !is_tight);
    is_spaced &= writer->length > 0;
    if (writer->length + is_spaced + count > ROOM_BYTES)
        return false;
    if (is_spaced)
        writer->text[writer->length++] = ' ';
    memcpy(writer->text + writer->length, bytes, count);
    writer->length += count;
    return true;
}

static void follow_grammar(struct writer *writer, struct tl_token token)
{
    int sign = tl_token_sign(token);
    if (writer->first.kind == TL_TOKEN_END || tl_token_sign(writer->last) == ';' ||
        tl_token_is(writer->first, "explain") || tl_token_is(writer->first, "query") ||
        tl_token_is(writer->first, "plan")) {
        writer->first = token;
        writer->has_setting = tl_token_is(token, "pragma") || tl_token_is(token, "set");
    }
    writer->has_setting |= tl_token_is(writer->first, "alter") && tl_token_is(token, "set");
    /* These take a bare word as a string: PRAGMA key = hunter2. */
    if (writer->has_setting)
        writer->in_setting |= sign == '=' || tl_token_is(token, "to") ||
                              (sign == '(' && tl_token_is(writer->first, "pragma"));
    writer->in_setting &= sign != ';';
    writer->in_raise = tl_token_is(token, "raise") || (writer->in_raise && sign != ')');
}

static void follow_structure(struct writer *writer, struct tl_token token)
{
    int sign = tl_token_sign(token);
    bool opens = sign == '(' || sign == '[';
    writer->depth += opens;
    if ((opens || sign == ',') && writer->depth < FOLDED_DEPTHS)
        writer->item_starts[writer->depth] = opens ? 0 : writer->length + 1;
    if ((sign == ')' || sign == ']') && writer->depth > 0)
        writer->depth--;
    follow_grammar(writer, token);
    writer->before_last = writer->last;
    writer->last = token;
    writer->is_spaced = false;
}

/* Returns false if there is no room for it. */
static bool write_token(struct writer *writer, struct tl_token token)
{
    int sign = tl_token_sign(token);
    bool hides = is_value(writer, token);
    if (token.kind == TL_TOKEN_WORD || sign == ',' || sign == ';' || sign == ')' || sign == ']')
        fold(writer);
    if (token.kind == TL_TOKEN_STRING && writer->first_string == NO_STRING)
        writer->first_string = writer->length;
    if (!append(writer, hides ? "?" : token.start, hides ? 1 : token.end - token.start, sign))
        return false;
    follow_structure(writer, token);
    return true;
}

/* Returns the token that it stopped at. */
static struct tl_token write_tokens(struct writer *writer, const char *sql)
{
    bool has_room = true;
    for (struct tl_token token;; sql = token.end) {
        token = tl_token_read(sql, writer->dialect);
        if (token.kind == TL_TOKEN_END && !has_room)
            token.kind = TL_TOKEN_AMBIGUOUS;
        if (token.kind == TL_TOKEN_END || token.kind >= TL_TOKEN_AMBIGUOUS)
            return token;
        /* A full text is still read to its end, where a broken quote may show. */
        if (token.kind == TL_TOKEN_SPACE)
            writer->is_spaced = true;
        else if (has_room && !is_sign_of_number(writer, token))
            has_room = write_token(writer, token);
    }
}

void tl_literals_remove(const char *sql, enum tl_sql_dialect dialect,
                        char text[static TL_MAX_TEXT_BYTES])
{
    struct writer writer = {.dialect = dialect, .text = text, .first_string = NO_STRING};
    enum tl_token_kind stop = write_tokens(&writer, sql).kind;
    if (stop == TL_TOKEN_END) {
        fold(&writer);
        while (writer.length > 0 &&
               (text[writer.length - 1] == ';' || text[writer.length - 1] == ' '))
            writer.length--;
        text[writer.length] = 0;
        return;
    }
    /* What looked like words between the strings may have been inside them. */
    if (stop == TL_TOKEN_BROKEN && writer.first_string < writer.length)
        writer.length = writer.first_string;
    if (writer.length > 0)
        text[writer.length++] = ' ';
    memcpy(text + writer.length, TL_STATEMENT_CUT, sizeof TL_STATEMENT_CUT);
}
