/* libpq. A statement that was sent is charged the calls that fetch its results. */
#include "calls.h"
#include "connections.h"
#include "library.h"

#include "tracer/preload/base/pause.h"

struct pg_conn;
struct pg_result;

enum result_status {
    PGRES_COMMAND_OK = 1,
    PGRES_COPY_OUT = 3,
    PGRES_COPY_IN = 4,
    PGRES_COPY_BOTH = 8,
    PGRES_PIPELINE_SYNC = 10,
};

/* Both only read a member, and accept NULL. Pipelines came with libpq 14. */
enum result_status PQresultStatus(const struct pg_result *result);
int PQpipelineStatus(const struct pg_conn *handle);
TL_OPTIONAL_FUNCTION(PQresultStatus);
TL_OPTIONAL_FUNCTION(PQpipelineStatus);

/* A command has `sql`, the `name` of a prepared statement, or both if it prepares. */
struct call {
    struct tl_caller caller;
    const struct pg_conn *handle;
    enum tl_query_part part;
    const char *sql, *name;
    struct tl_database_connection *connection; /* NULL unless the call was begun */
    uint64_t statement;
};

static enum result_status status_of(const struct call *call, const struct pg_result *result)
{
    __typeof__(&PQresultStatus) status =
        TL_OPTIONAL_FOR(PQresultStatus, (void *)tl_caller_address(call->caller));
    return status ? status(result) : PGRES_COMMAND_OK;
}

static bool is_in_pipeline(const struct call *call)
{
    __typeof__(&PQpipelineStatus) status =
        TL_OPTIONAL_FOR(PQpipelineStatus, (void *)tl_caller_address(call->caller));
    return status && status(call->handle) != 0;
}

static bool enter(struct call *call)
{
    if (!tl_query_enter(call->caller))
        return false;
    call->connection = tl_connection_find(call->handle);
    if (!call->connection)
        tl_leave();
    return call->connection;
}

static void begin_command(struct call *call)
{
    if (!enter(call))
        return;
    /* What is prepared during a pause may be run after it. */
    if (tl_is_collecting() || (call->sql && call->name))
        call->statement = call->sql ? tl_statement_id(call->sql, TL_DIALECT_POSTGRES)
                                    : tl_connection_find_prepared(call->connection, call->name);
    tl_query_begin(call->part, call->statement);
}

static void end_sending(const struct call *call, bool was_sent)
{
    if (!call->connection)
        return;
    tl_query_end(call->caller);
    if (was_sent && call->sql && call->name)
        tl_connection_prepare(call->connection, call->name, call->statement);
    if (was_sent)
        tl_connection_send(call->connection, call->statement, is_in_pipeline(call));
}

/* Only a COPY goes on after its first result. */
static void end_executing(const struct call *call, const struct pg_result *result)
{
    if (!call->connection)
        return;
    enum result_status status = status_of(call, result);
    bool copies = status == PGRES_COPY_OUT || status == PGRES_COPY_IN || status == PGRES_COPY_BOTH;
    end_sending(call, copies || status == PGRES_COMMAND_OK);
    if (!copies && !is_in_pipeline(call))
        call->connection->answered_count = call->connection->sent_count;
}

#define COMMAND_WRAPPER(type, function, end, parameters, arguments, ...) \
    TL_DATABASE_WRAPPER(type, function, parameters)                      \
    {                                                                    \
        __typeof__(&(function)) real = TL_OPTIONAL_REAL(function);       \
        if (!real)                                                       \
            return 0;                                                    \
        struct call call = {TL_CALLER, handle, __VA_ARGS__};             \
        begin_command(&call);                                            \
        type result = real arguments;                                    \
        end(&call, result);                                              \
        return result;                                                   \
    }

/* A command has a form that waits for its result, and one that only sends. */
#define COMMAND_WRAPPERS(executing, sending, ...)                              \
    COMMAND_WRAPPER(struct pg_result *, executing, end_executing, __VA_ARGS__) \
    COMMAND_WRAPPER(int, sending, end_sending, __VA_ARGS__)

COMMAND_WRAPPERS(PQexec, PQsendQuery, (struct pg_conn * handle, const char *sql), (handle, sql),
                 TL_QUERY_FIRST, .sql = sql)
COMMAND_WRAPPERS(PQexecParams, PQsendQueryParams,
                 (struct pg_conn * handle, const char *sql, int count, const unsigned *types,
                  const char *const *values, const int *lengths, const int *formats, int format),
                 (handle, sql, count, types, values, lengths, formats, format), TL_QUERY_FIRST,
                 .sql = sql)
COMMAND_WRAPPERS(PQprepare, PQsendPrepare,
                 (struct pg_conn * handle, const char *name, const char *sql, int count,
                  const unsigned *types),
                 (handle, name, sql, count, types), TL_QUERY_PREPARE, .sql = sql, .name = name)
COMMAND_WRAPPERS(PQexecPrepared, PQsendQueryPrepared,
                 (struct pg_conn * handle, const char *name, int count, const char *const *values,
                  const int *lengths, const int *formats, int format),
                 (handle, name, count, values, lengths, formats, format), TL_QUERY_FIRST,
                 .name = name)

/* These take a place in a pipeline too. */
#define NAMED_WRAPPERS(what, ...)                                                 \
    COMMAND_WRAPPERS(PQdescribe##what, PQsendDescribe##what,                      \
                     (struct pg_conn * handle, const char *name), (handle, name), \
                     TL_QUERY_PREPARE, __VA_ARGS__)                               \
    COMMAND_WRAPPERS(PQclose##what, PQsendClose##what,                            \
                     (struct pg_conn * handle, const char *name), (handle, name), \
                     TL_QUERY_PREPARE, __VA_ARGS__)

NAMED_WRAPPERS(Prepared, .name = name)
NAMED_WRAPPERS(Portal, .sql = "(portal)")

/* On an idle connection, these calls only look for notifications. */
static void begin_fetching(struct call *call, bool follows_polling)
{
    bool in_pipeline = is_in_pipeline(call);
    if (!enter(call))
        return;
    if (!tl_connection_awaits(call->connection) && !in_pipeline) {
        call->connection = NULL;
        tl_leave();
        return;
    }
    call->statement = tl_connection_current(call->connection);
    if (follows_polling && tl_connection_awaits(call->connection))
        tl_query_claim_polling(call->statement);
    tl_query_begin(TL_QUERY_LATER, call->statement);
}

#define FETCHING_WRAPPER(function, parameters, arguments, follows_polling) \
    TL_DATABASE_WRAPPER(int, function, parameters)                         \
    {                                                                      \
        __typeof__(&(function)) real = TL_OPTIONAL_REAL(function);         \
        if (!real)                                                         \
            return 0;                                                      \
        struct call call = {TL_CALLER, .handle = handle};                  \
        begin_fetching(&call, follows_polling);                            \
        int result = real arguments;                                       \
        end_sending(&call, false);                                         \
        return result;                                                     \
    }

FETCHING_WRAPPER(PQconsumeInput, (struct pg_conn * handle), (handle), true)
FETCHING_WRAPPER(PQflush, (struct pg_conn * handle), (handle), true)
FETCHING_WRAPPER(PQpipelineSync, (struct pg_conn * handle), (handle), false)
FETCHING_WRAPPER(PQputCopyData, (struct pg_conn * handle, const char *bytes, int count),
                 (handle, bytes, count), false)
FETCHING_WRAPPER(PQputnbytes, (struct pg_conn * handle, const char *bytes, int count),
                 (handle, bytes, count), false)
FETCHING_WRAPPER(PQputline, (struct pg_conn * handle, const char *line), (handle, line), false)
FETCHING_WRAPPER(PQendcopy, (struct pg_conn * handle), (handle), false)
FETCHING_WRAPPER(PQputCopyEnd, (struct pg_conn * handle, const char *error), (handle, error), false)
FETCHING_WRAPPER(PQgetCopyData, (struct pg_conn * handle, char **bytes, int is_async),
                 (handle, bytes, is_async), false)

/* NULL ends a statement's results. A pipeline's synchronization has one result, and no NULL. */
TL_DATABASE_WRAPPER(struct pg_result *, PQgetResult, (struct pg_conn * handle))
{
    __typeof__(&PQgetResult) real = TL_OPTIONAL_REAL(PQgetResult);
    if (!real)
        return NULL;
    struct call call = {TL_CALLER, .handle = handle};
    begin_fetching(&call, false);
    struct pg_result *result = real(handle);
    end_sending(&call, false);

    struct tl_database_connection *connection = call.connection;
    if (connection) {
        if (!result && connection->is_answering && tl_connection_awaits(connection))
            connection->answered_count++;
        connection->is_answering = result && status_of(&call, result) != PGRES_PIPELINE_SYNC;
    }
    return result;
}

TL_DATABASE_WRAPPER(void, PQfinish, (struct pg_conn * handle))
{
    __typeof__(&PQfinish) real = TL_OPTIONAL_REAL(PQfinish);
    if (tl_enter(TL_CALLER)) {
        tl_connection_forget(handle);
        tl_leave();
    }
    if (real)
        real(handle);
}
