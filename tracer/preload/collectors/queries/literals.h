/* Takes the values out of SQL. It allocates nothing, and knows nothing of the tracer. */
#pragma once

#include "tokens.h"

#include "tracer/shared/records.h"

/* Stands for the rest of a statement that was too long, or could not be read with certainty. */
#define TL_STATEMENT_CUT "..."

/*
 * Each literal and parameter becomes `?`, a list of like items becomes its first, comments go, and
 * spacing is made regular. docs/collectors.md has examples.
 */
void tl_literals_remove(const char *sql, enum tl_sql_dialect dialect,
                        char text[static TL_MAX_TEXT_BYTES]);
