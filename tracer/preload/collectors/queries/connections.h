/*
 * What a PostgreSQL connection has prepared, and which answers it awaits. libpq lets one thread at
 * a time use a connection, so only finding it has to be safe between threads. All run under the
 * guard.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TL_MAX_PREPARED 2048
#define TL_MAX_AWAITED 4000

struct tl_database_connection {
    struct tl_prepared {
        uint64_t name_hash, statement;
    } prepared[TL_MAX_PREPARED];
    uint64_t awaited[TL_MAX_AWAITED]; /* a ring of statements */
    uint64_t sent_count, answered_count;
    bool is_answering; /* the oldest awaited statement has given a result */
};

/* Makes it at its first use. NULL if `handle` is, or if there is no memory. */
struct tl_database_connection *tl_connection_find(const void *handle);
void tl_connection_forget(const void *handle);

void tl_connection_prepare(struct tl_database_connection *connection, const char *name,
                           uint64_t statement);

/* A name that was prepared out of sight stands as "EXECUTE name". */
uint64_t tl_connection_find_prepared(struct tl_database_connection *connection, const char *name);

/* Outside a pipeline, a connection that accepts a command awaits no other. */
void tl_connection_send(struct tl_database_connection *connection, uint64_t statement,
                        bool in_pipeline);

static inline bool tl_connection_awaits(const struct tl_database_connection *connection)
{
    return connection->answered_count < connection->sent_count;
}

/* The oldest awaited statement, else the last one answered. */
uint64_t tl_connection_current(const struct tl_database_connection *connection);
