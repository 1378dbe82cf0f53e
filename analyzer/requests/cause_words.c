/* A cause, as people read it. */
#include <threadlane/analyzer/cause.h>

#include <threadlane/analyzer/code.h>

#include "analyzer/common/activity.h"

static const struct {
    const char *name, *doing;
} roots[TL_ROOT_COUNT] = {
    [TL_ROOT_UNKNOWN] = {"unknown", "in a state that was not recorded"},
    [TL_ROOT_COMPUTING] = {"computing", "computing"},
    [TL_ROOT_NO_CORE] = {"no_core", "runnable but off its core"},
    [TL_ROOT_PAGE_FAULT] = {"page_fault", "held up by page faults"},
    [TL_ROOT_DISK] = {"disk", NULL},
    [TL_ROOT_PEER] = {"peer", NULL},
    [TL_ROOT_SLEEP] = {"sleep", "asleep"},
    [TL_ROOT_KERNEL] = {"kernel", NULL},
    [TL_ROOT_LOCK] = {"lock", NULL},
    [TL_ROOT_IDLE] = {"idle", NULL},
    [TL_ROOT_OTHER_REQUESTS] = {"other_requests", "pending while its thread answered others"},
    [TL_ROOT_SAFEPOINT] = {"safepoint", NULL},
};

const char *tl_root_name(enum tl_root root)
{
    return roots[root].name;
}

static void append_wait(GString *text, const struct tl_wait *wait)
{
    static const char *const verbs[TL_WAIT_KIND_COUNT] = {
        [TL_WAIT_READ] = "reading from",
        [TL_WAIT_WRITE] = "writing to",
        [TL_WAIT_SYNC] = "in fsync of",
        [TL_WAIT_FILE] = "in a call on",
    };
    const struct tl_family *family = wait->object ? wait->object->family : NULL;

    if (wait->kind == TL_WAIT_POLL)
        g_string_append(text, "waiting in poll");
    else if (tl_wait_is_at_safepoint(wait))
        g_string_append_printf(text, "stopped by the JVM for %s", family->name);
    else if (family && wait->kind != TL_WAIT_JOIN)
        g_string_append_printf(text, "%s %s%s", verbs[wait->kind] ?: "waiting for",
                               !family->named_by_code              ? ""
                               : family->class == TL_FAMILY_LOCK   ? "the lock of "
                               : family->class == TL_FAMILY_SIGNAL ? "the condition of "
                                                                   : "",
                               family->name);
    else if (wait->call || wait->kind != TL_WAIT_OTHER)
        g_string_append_printf(text, "blocked in %s", wait->call ?: tl_wait_kind_name(wait->kind));
    else
        g_string_append(text, "blocked in the kernel");
}

char *tl_cause_describe_root(const struct tl_cause *cause)
{
    GString *text = g_string_new(roots[cause->root].doing);
    g_autofree char *place = !cause->place ? NULL
                             : cause->place == cause->stack->caller
                                 ? tl_caller_describe(cause->stack)
                                 : tl_frame_describe(cause->place);

    if (!text->len)
        append_wait(text, &cause->wait);
    if (place)
        g_string_append_printf(text, roots[cause->root].doing ? " in %s" : ", called from %s",
                               place);
    return g_string_free(text, false);
}

char *tl_cause_describe(const struct tl_cause *cause)
{
    GString *text = g_string_new(NULL);
    g_autofree char *root = tl_cause_describe_root(cause);

    for (unsigned i = 0; i < cause->link_count; i++) {
        const struct tl_cause_link *link = &cause->links[i];
        const struct tl_thread *next = i + 1 < cause->link_count ? link[1].thread : cause->thread;
        g_autofree char *holder =
            link->held_at && link->held_at->caller ? tl_caller_describe(link->held_at) : NULL;

        append_wait(text, &link->wait);
        g_string_append_printf(text, ", %s%s by thread %d, which was ",
                               holder          ? "held in "
                               : link->held_at ? "held"
                                               : "until woken",
                               holder ?: "", next->tid);
    }
    return g_string_free(g_string_append(text, root), false);
}
