#include "connections.h"

#include "statements.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/tracking/stacks.h"

#include <stdatomic.h>
#include <string.h>

#define BUCKET_COUNT 1024
#define PROBED_NAMES 16
#define MAX_NAME_BYTES 63 /* the server reads no more */

/* Stays in its bucket for good, and serves one connection after another. */
struct entry {
    struct entry *next;
    const void *_Atomic handle; /* NULL while it is free */
    struct tl_database_connection *connection;
};

static struct entry *_Atomic buckets[BUCKET_COUNT];

static struct entry *_Atomic *bucket_of(const void *handle)
{
    return &buckets[tl_hash_mix(0, (uintptr_t)handle) % BUCKET_COUNT];
}

static struct entry *find_entry(const void *handle)
{
    struct entry *entry = *bucket_of(handle);
    while (entry && entry->handle != handle)
        entry = entry->next;
    return entry;
}

static struct entry *claim_entry(const void *handle)
{
    for (struct entry *entry = *bucket_of(handle); entry; entry = entry->next)
        if (atomic_compare_exchange_strong(&entry->handle, &(const void *){NULL}, handle))
            return entry;
    struct entry *entry = tl_arena_allocate(sizeof *entry);
    if (!entry)
        return NULL;
    entry->handle = handle;
    while (!atomic_compare_exchange_weak(bucket_of(handle), &entry->next, entry))
        continue;
    return entry;
}

struct tl_database_connection *tl_connection_find(const void *handle)
{
    if (!handle)
        return NULL;
    struct entry *entry = find_entry(handle);
    entry = entry ? entry : claim_entry(handle);
    if (entry && !entry->connection)
        entry->connection = tl_arena_borrow(sizeof *entry->connection);
    return entry ? entry->connection : NULL;
}

void tl_connection_forget(const void *handle)
{
    struct entry *entry = handle ? find_entry(handle) : NULL;
    if (!entry)
        return;
    if (entry->connection)
        tl_arena_give_back(entry->connection, sizeof *entry->connection);
    entry->connection = NULL;
    entry->handle = NULL;
}

/* The name's place, else a free one, else one to take over. */
static struct tl_prepared *find_place(struct tl_database_connection *connection, uint64_t name_hash)
{
    for (unsigned i = 0; i < PROBED_NAMES; i++) {
        struct tl_prepared *place = &connection->prepared[(name_hash + i) % TL_MAX_PREPARED];
        if (place->name_hash == name_hash || place->name_hash == 0)
            return place;
    }
    return &connection->prepared[name_hash % TL_MAX_PREPARED];
}

void tl_connection_prepare(struct tl_database_connection *connection, const char *name,
                           uint64_t statement)
{
    uint64_t name_hash = tl_hash_text(name, 0);
    *find_place(connection, name_hash) = (struct tl_prepared){name_hash, statement};
}

uint64_t tl_connection_find_prepared(struct tl_database_connection *connection, const char *name)
{
    name = name ? name : "";
    uint64_t name_hash = tl_hash_text(name, 0);
    const struct tl_prepared *place = find_place(connection, name_hash);
    if (place->name_hash == name_hash)
        return place->statement;
    char sql[sizeof "EXECUTE " + MAX_NAME_BYTES] = "EXECUTE ";
    memcpy(sql + strlen(sql), name, strnlen(name, MAX_NAME_BYTES));
    return tl_statement_id(sql, TL_DIALECT_POSTGRES);
}

void tl_connection_send(struct tl_database_connection *connection, uint64_t statement,
                        bool in_pipeline)
{
    if (!in_pipeline) {
        connection->answered_count = connection->sent_count;
        connection->is_answering = false;
    }
    connection->awaited[connection->sent_count++ % TL_MAX_AWAITED] = statement;
}

uint64_t tl_connection_current(const struct tl_database_connection *connection)
{
    uint64_t index = connection->answered_count - !tl_connection_awaits(connection);
    if (connection->sent_count == 0 || connection->sent_count - index > TL_MAX_AWAITED)
        return tl_statement_id("(unknown statement)", TL_DIALECT_POSTGRES);
    return connection->awaited[index % TL_MAX_AWAITED];
}
