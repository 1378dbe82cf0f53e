#include "calls.h"

#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"
#include "tracer/preload/tracking/waits.h"

/* These bound the error of a time filter, which cannot tell where in a record its gaps lie. */
#define MAX_GAP_NS 10000
#define MAX_JOINED_NS 1000000

static __thread struct {
    const void *stack; /* of the caller, or NULL between calls */
    uint64_t begin_ns; /* 0 if it is not recorded */
} current;

bool tl_query_enter(struct tl_caller caller)
{
    if ((uintptr_t)caller.stack < (uintptr_t)current.stack || !tl_enter(caller))
        return false;
    /* The last call was left by longjmp() or an exception, at an unknown time. */
    if (TL_UNLIKELY(current.stack && current.begin_ns))
        tl_self.slot->query.end_ns = current.begin_ns;
    current.stack = NULL;
    return true;
}

/* Returns the thread's record, with a `begin_ns` of 0 for the caller to set last. */
static struct tl_query_record *start_record(enum tl_query_part part, uint64_t statement)
{
    struct tl_query_record *query = &tl_self.slot->query, last = *query;
    query->begin_ns = 0;
    atomic_thread_fence(memory_order_release);
    if (last.begin_ns)
        tl_emit(TL_RECORD_query, &last);
    *query = (struct tl_query_record){
        .tid = tl_self.tid, .part = part, .stack = tl_stack_capture(), .statement = statement};
    atomic_thread_fence(memory_order_release);
    return query;
}

/* Returns the time, or 0 if the call needs a record of its own, as for spans to nest. */
static uint64_t join_record(uint64_t statement)
{
    struct tl_query_record *query = &tl_self.slot->query;
    if (query->statement != statement || query->part == TL_QUERY_PREPARE || tl_self.has_span_edge)
        return 0;
    uint64_t now_ns = tl_now_ns(), gap_ns = now_ns - query->end_ns;
    if (gap_ns > MAX_GAP_NS || now_ns - query->begin_ns > MAX_JOINED_NS)
        return 0;
    query->end_ns = 0;
    query->gaps_ns += gap_ns;
    return now_ns;
}

void tl_query_begin(enum tl_query_part part, uint64_t statement)
{
    current.begin_ns = tl_is_collecting() && part == TL_QUERY_LATER ? join_record(statement) : 0;
    if (tl_is_collecting() && !current.begin_ns) {
        struct tl_query_record *query = start_record(part, statement);
        query->begin_ns = current.begin_ns = tl_now_ns();
        tl_self.has_span_edge = false;
    }
    current.stack = tl_self.caller.stack;
    tl_leave();
}

void tl_query_end_as(struct tl_caller caller, const char *sql, enum tl_sql_dialect dialect)
{
    if (caller.stack != current.stack || !tl_enter(caller))
        return;
    if (current.begin_ns) {
        tl_self.slot->query.end_ns = tl_now_ns();
        if (sql)
            tl_self.slot->query.statement = tl_statement_id(sql, dialect);
    }
    current.stack = NULL;
    tl_polling = (struct tl_polling){0};
    tl_leave();
}

void tl_query_end(struct tl_caller caller)
{
    tl_query_end_as(caller, NULL, 0);
}

void tl_query_claim_polling(uint64_t statement)
{
    struct tl_polling polling = tl_polling;
    uint64_t begin_ns = polling.end_ns - polling.time_ns;
    /* In a thread that made no call yet, the polling may be older than the query. */
    uint64_t known_ns = tl_self.slot->query.end_ns;
    if (!polling.time_ns || !known_ns || begin_ns < known_ns || !tl_is_collecting())
        return;
    struct tl_query_record *query = start_record(TL_QUERY_LATER, statement);
    query->end_ns = polling.end_ns;
    query->begin_ns = begin_ns;
}
