#include "statements.h"

#include "literals.h"

#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"

#include <string.h>

#define RECENT_COUNT 32
#define WRITTEN_COUNT 16384

/* A hash of the raw text could confirm a guess at its literals, so it never leaves the process. */
static __thread struct recent_statement {
    uint64_t raw_hash, id;
} recent_statements[RECENT_COUNT];

/* One that another has displaced is written again, which does no harm. */
static _Atomic uint64_t written_ids[WRITTEN_COUNT];

uint64_t tl_hash_text(const char *text, uint64_t seed)
{
    size_t left = strlen(text);
    uint64_t hash = tl_hash_mix(tl_hash_mix(0, seed), left), word;
    for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = tl_hash_mix(hash, word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | (uint8_t)*text++;
    hash = tl_hash_mix(hash, word);
    return hash ? hash : 1;
}

/* Not inlined, to keep its buffer off the stack for a statement that the thread knows. */
__attribute__((noinline)) static uint64_t define(const char *sql, enum tl_sql_dialect dialect)
{
    char text[TL_MAX_TEXT_BYTES];
    tl_literals_remove(sql, dialect, text);
    uint64_t id = tl_hash_text(text, 0);
    if (written_ids[id % WRITTEN_COUNT] != id) {
        TL_EMIT(statement, .id = id, .text = text[0] ? text : "(empty)");
        written_ids[id % WRITTEN_COUNT] = id;
    }
    return id;
}

uint64_t tl_statement_id(const char *sql, enum tl_sql_dialect dialect)
{
    sql = sql ? sql : "";
    uint64_t raw_hash = tl_hash_text(sql, dialect);
    struct recent_statement *recent = &recent_statements[raw_hash % RECENT_COUNT];
    if (recent->raw_hash != raw_hash)
        *recent = (struct recent_statement){raw_hash, define(sql, dialect)};
    return recent->id;
}
