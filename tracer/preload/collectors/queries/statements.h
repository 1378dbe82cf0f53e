/* Gives each statement an id, and writes its text, without literals, before that id is used. */
#pragma once

#include "tokens.h"

#include <stdint.h>

/* Under the guard. Statements that differ only in their literals have one id, in all processes. */
uint64_t tl_statement_id(const char *sql, enum tl_sql_dialect dialect);

/* Never 0. */
uint64_t tl_hash_text(const char *text, uint64_t seed);
