/* SQLite. An execution runs from a statement's first step until it is done, reset or finalized. */
#include "calls.h"
#include "library.h"

#include "tracer/preload/base/pause.h"

#define SQLITE_ERROR 1
#define NOT_PREPARED "(not prepared)"

struct sqlite3;
struct sqlite3_stmt;

/* Neither takes a lock, and both accept NULL. */
int sqlite3_stmt_busy(struct sqlite3_stmt *statement);
const char *sqlite3_sql(struct sqlite3_stmt *statement);
TL_OPTIONAL_FUNCTION(sqlite3_stmt_busy);
TL_OPTIONAL_FUNCTION(sqlite3_sql);

/* Spares each row of a result the search for its statement's id. */
static __thread struct {
    const struct sqlite3_stmt *statement;
    uint64_t id;
} last_stepped;

static bool enter(struct tl_caller caller)
{
    if (!tl_query_enter(caller))
        return false;
    if (tl_is_collecting())
        return true;
    last_stepped.statement = NULL;
    tl_leave();
    return false;
}

static const char *sql_of(struct tl_caller caller, struct sqlite3_stmt *statement)
{
    __typeof__(&sqlite3_sql) sql = TL_OPTIONAL_FOR(sqlite3_sql, (void *)tl_caller_address(caller));
    return sql ? sql(statement) : NULL;
}

/* To reset or finalize a statement is work only while it runs: that may have to commit. */
static int advance(struct tl_caller caller, int (*real)(struct sqlite3_stmt *),
                   struct sqlite3_stmt *statement, bool may_start)
{
    __typeof__(&sqlite3_stmt_busy) is_busy =
        TL_OPTIONAL_FOR(sqlite3_stmt_busy, (void *)tl_caller_address(caller));
    if (!real)
        return SQLITE_ERROR;
    if (!is_busy || !statement)
        return real(statement);
    bool is_running = is_busy(statement);
    bool is_known = is_running && statement == last_stepped.statement;
    const char *sql = is_known ? NULL : sql_of(caller, statement);
    if ((!is_running && !may_start) || !enter(caller))
        return real(statement);
    if (!is_known) {
        last_stepped.statement = statement;
        last_stepped.id = tl_statement_id(sql, TL_DIALECT_SQLITE);
    }
    tl_query_begin(is_running ? TL_QUERY_LATER : TL_QUERY_FIRST, last_stepped.id);
    int result = real(statement);
    tl_query_end(caller);
    return result;
}

#define ADVANCING_WRAPPER(name, may_start)                                       \
    TL_DATABASE_WRAPPER(int, name, (struct sqlite3_stmt * statement))            \
    {                                                                            \
        return advance(TL_CALLER, TL_OPTIONAL_REAL(name), statement, may_start); \
    }

ADVANCING_WRAPPER(sqlite3_step, true)
ADVANCING_WRAPPER(sqlite3_reset, false)
ADVANCING_WRAPPER(sqlite3_finalize, false)

/* The text may be UTF-16, unterminated, or many statements. SQLite's own copy is none of those. */
#define PREPARING_WRAPPER(name, parameters, arguments)                                           \
    TL_DATABASE_WRAPPER(int, name, parameters)                                                   \
    {                                                                                            \
        __typeof__(&(name)) real = TL_OPTIONAL_REAL(name);                                       \
        if (!real || !enter(TL_CALLER))                                                          \
            return real ? real arguments : SQLITE_ERROR;                                         \
        tl_query_begin(TL_QUERY_PREPARE, tl_statement_id(NOT_PREPARED, TL_DIALECT_SQLITE));      \
        int result = real arguments;                                                             \
        const char *prepared = result == 0 ? sql_of(TL_CALLER, *out) : NULL;                     \
        tl_query_end_as(TL_CALLER, result == 0 && !prepared ? "" : prepared, TL_DIALECT_SQLITE); \
        return result;                                                                           \
    }
#define PREPARING_WRAPPERS(width)                                                       \
    PLAIN_PREPARING_WRAPPER(sqlite3_prepare##width)                                     \
    PLAIN_PREPARING_WRAPPER(sqlite3_prepare##width##_v2)                                \
    PREPARING_WRAPPER(sqlite3_prepare##width##_v3,                                      \
                      (struct sqlite3 * db, const void *sql, int bytes, unsigned flags, \
                       struct sqlite3_stmt **out, const void **tail),                   \
                      (db, sql, bytes, flags, out, tail))
#define PLAIN_PREPARING_WRAPPER(name)                                                              \
    PREPARING_WRAPPER(name,                                                                        \
                      (struct sqlite3 * db, const void *sql, int bytes, struct sqlite3_stmt **out, \
                       const void **tail),                                                         \
                      (db, sql, bytes, out, tail))

PREPARING_WRAPPERS()
PREPARING_WRAPPERS(16)

typedef int row_callback(void *context, int count, char **values, char **names);

struct script {
    struct tl_caller caller;
    uint64_t id;
    row_callback *callback;
    void *context;
};

/* The program's callback runs on its own time, and may make queries of its own. */
static int pass_row(void *context, int count, char **values, char **names)
{
    const struct script *script = context;
    tl_query_end(script->caller);
    int result = script->callback(script->context, count, values, names);
    if (enter(script->caller))
        tl_query_begin(TL_QUERY_LATER, script->id);
    return result;
}

TL_DATABASE_WRAPPER(int, sqlite3_exec,
                    (struct sqlite3 * db, const char *sql, row_callback *callback, void *context,
                     char **error))
{
    __typeof__(&sqlite3_exec) real = TL_OPTIONAL_REAL(sqlite3_exec);
    if (!real || !enter(TL_CALLER))
        return real ? real(db, sql, callback, context, error) : SQLITE_ERROR;
    struct script script = {TL_CALLER, tl_statement_id(sql, TL_DIALECT_SQLITE), callback, context};
    tl_query_begin(TL_QUERY_FIRST, script.id);
    int result = real(db, sql, callback ? pass_row : NULL, &script, error);
    tl_query_end(TL_CALLER);
    return result;
}

TL_DATABASE_WRAPPER(int, sqlite3_get_table,
                    (struct sqlite3 * db, const char *sql, char ***table, int *rows, int *columns,
                     char **error))
{
    __typeof__(&sqlite3_get_table) real = TL_OPTIONAL_REAL(sqlite3_get_table);
    if (!real || !enter(TL_CALLER))
        return real ? real(db, sql, table, rows, columns, error) : SQLITE_ERROR;
    tl_query_begin(TL_QUERY_FIRST, tl_statement_id(sql, TL_DIALECT_SQLITE));
    int result = real(db, sql, table, rows, columns, error);
    tl_query_end(TL_CALLER);
    return result;
}
