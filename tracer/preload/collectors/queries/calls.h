/*
 * The bracket around a call into a database library:
 *
 *     if (!tl_query_enter(TL_CALLER))
 *         return real(...);
 *     tl_query_begin(TL_QUERY_FIRST, tl_statement_id(...));
 *     result = real(...);
 *     tl_query_end(TL_CALLER);
 *
 * Calls that follow each other closely, such as a statement's steps, share one record, which says
 * how much time lay between them. It stands in the thread's slot until the next one begins, so the
 * recorder finds a query that never ends, and the last one of a process that was killed.
 */
#pragma once

#include "statements.h"

#include "tracer/preload/base/thread.h"

#include <threadlane/recording.h>

/* Takes the guard. False too for a call made inside another, whose time includes it. */
bool tl_query_enter(struct tl_caller caller);

/* Leaves the guard. */
void tl_query_begin(enum tl_query_part part, uint64_t statement);

void tl_query_end(struct tl_caller caller);

/* The same, for a call whose statement is known only now. */
void tl_query_end_as(struct tl_caller caller, const char *sql, enum tl_sql_dialect dialect);

/*
 * Under the guard. Charges to the statement what the thread has spent polling since its last
 * database call, as a program does that awaits the answer by itself.
 */
void tl_query_claim_polling(uint64_t statement);
