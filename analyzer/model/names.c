/* How reports spell states and kinds. */
#include <threadlane/analyzer/model.h>

const char *tl_state_name(enum tl_state state)
{
    static const char *const names[TL_STATE_COUNT] = {
        [TL_STATE_RUNNING] = "running", [TL_STATE_PREEMPTED] = "preempted",
        [TL_STATE_READY] = "ready",     [TL_STATE_LOCK] = "lock",
        [TL_STATE_WAIT] = "wait",       [TL_STATE_IO] = "io",
        [TL_STATE_POLL] = "poll",       [TL_STATE_SLEEP] = "sleep",
        [TL_STATE_MEMORY] = "memory",   [TL_STATE_BLOCKED] = "blocked",
        [TL_STATE_TRACER] = "tracer",   [TL_STATE_PAUSED] = "paused",
        [TL_STATE_UNKNOWN] = "unknown", [TL_STATE_ACTIVE] = "active",
    };

    return names[state];
}

static const struct {
    const char *name;
    enum tl_state state;
    enum tl_object_kind object;
} wait_kinds[TL_WAIT_KIND_COUNT] = {
    [TL_WAIT_OTHER] = {"other", TL_STATE_BLOCKED, TL_OBJECT_UNKNOWN},
    [TL_WAIT_LOCK] = {"lock", TL_STATE_LOCK, TL_OBJECT_MUTEX},
    [TL_WAIT_SHARED_LOCK] = {"shared_lock", TL_STATE_LOCK, TL_OBJECT_RWLOCK},
    [TL_WAIT_CONDITION] = {"condition", TL_STATE_WAIT, TL_OBJECT_CONDITION},
    [TL_WAIT_SEMAPHORE] = {"semaphore", TL_STATE_WAIT, TL_OBJECT_SEMAPHORE},
    [TL_WAIT_BARRIER] = {"barrier", TL_STATE_WAIT, TL_OBJECT_BARRIER},
    [TL_WAIT_JOIN] = {"join", TL_STATE_WAIT, TL_OBJECT_THREAD},
    [TL_WAIT_FUTEX] = {"futex", TL_STATE_WAIT, TL_OBJECT_FUTEX},
    [TL_WAIT_CHILD] = {"child", TL_STATE_WAIT, TL_OBJECT_UNKNOWN},
    [TL_WAIT_SIGNAL] = {"signal", TL_STATE_WAIT, TL_OBJECT_UNKNOWN},
    [TL_WAIT_SLEEP] = {"sleep", TL_STATE_SLEEP, TL_OBJECT_UNKNOWN},
    [TL_WAIT_READ] = {"read", TL_STATE_IO, TL_OBJECT_FILE},
    [TL_WAIT_WRITE] = {"write", TL_STATE_IO, TL_OBJECT_FILE},
    [TL_WAIT_SYNC] = {"sync", TL_STATE_IO, TL_OBJECT_FILE},
    [TL_WAIT_FILE] = {"file", TL_STATE_IO, TL_OBJECT_FILE},
    [TL_WAIT_POLL] = {"poll", TL_STATE_POLL, TL_OBJECT_FILE},
    [TL_WAIT_PEER] = {"peer", TL_STATE_POLL, TL_OBJECT_SOCKET},
    [TL_WAIT_MEMORY] = {"memory", TL_STATE_MEMORY, TL_OBJECT_UNKNOWN},
    [TL_WAIT_TRACER] = {"tracer", TL_STATE_TRACER, TL_OBJECT_UNKNOWN},
    [TL_WAIT_YIELD] = {"yield", TL_STATE_WAIT, TL_OBJECT_UNKNOWN},
    [TL_WAIT_RETRY] = {"retry", TL_STATE_WAIT, TL_OBJECT_UNKNOWN},
    [TL_WAIT_RUNTIME] = {"runtime", TL_STATE_WAIT, TL_OBJECT_SAFEPOINT},
};

const char *tl_wait_kind_name(enum tl_wait_kind kind)
{
    return wait_kinds[kind].name;
}

enum tl_state tl_wait_kind_state(enum tl_wait_kind kind)
{
    return wait_kinds[kind].state;
}

uint32_t tl_waits_in_state(enum tl_state state)
{
    uint32_t kinds = 0;

    for (int kind = 0; kind < TL_WAIT_KIND_COUNT; kind++)
        kinds |= (uint32_t)(wait_kinds[kind].state == state) << kind;
    return kinds;
}

enum tl_object_kind tl_wait_kind_object(enum tl_wait_kind kind)
{
    return wait_kinds[kind].object;
}

const char *tl_object_kind_name(enum tl_object_kind kind)
{
    return tl_object_traits_of(kind)->name;
}

const char *tl_span_kind_name(enum tl_span_kind kind)
{
    static const char *const names[TL_SPAN_KIND_COUNT] = {
        [TL_SPAN_MARK] = "mark",   [TL_SPAN_EVENT] = "event",         [TL_SPAN_CALL] = "call",
        [TL_SPAN_QUERY] = "query", [TL_SPAN_SAFEPOINT] = "safepoint",
    };

    return names[kind];
}

const char *tl_span_kind_plural(enum tl_span_kind kind)
{
    static const char *const names[TL_SPAN_KIND_COUNT] = {
        [TL_SPAN_MARK] = "spans",    [TL_SPAN_EVENT] = "events",         [TL_SPAN_CALL] = "calls",
        [TL_SPAN_QUERY] = "queries", [TL_SPAN_SAFEPOINT] = "JVM pauses",
    };

    return names[kind];
}

const char *tl_outcome_name(enum tl_outcome outcome)
{
    static const char *const names[TL_OUTCOME_COUNT] = {
        [TL_OUTCOME_DONE] = "done",     [TL_OUTCOME_TIMEOUT] = "timeout",
        [TL_OUTCOME_FAILED] = "failed", [TL_OUTCOME_UNFINISHED] = "unfinished",
        [TL_OUTCOME_PAUSED] = "paused",
    };

    return names[outcome];
}
