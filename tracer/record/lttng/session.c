#include "session.h"

#include "tracer/record/system/failure.h"
#include "tracer/shared/records.h"

#include <threadlane/recording.h>

#include <lttng/lttng.h>
#include <unistd.h>

#define SESSION "threadlane"

enum {
    PENDING_POLL_US = 1000,
};

/* With a read timer the consumer looks for full packets, so no tracepoint has to call write(). */
static const struct channel {
    const char *name;
    unsigned size_divisor, packets, read_timer_us;
} channels[] = {
    {TL_EVENTS_CHANNEL, 1, 8, 10000},
    {TL_DEFINITIONS_CHANNEL, 2, 8, 10000},
    {"metadata", 0, 2, 0},
};

static struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};

typedef struct lttng_handle lttng_handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lttng_handle, lttng_destroy_handle)

static bool check(int status, const char *action, GError **error)
{
    return status >= 0 || tl_fail(error, "LTTng could not %s (%s)", action, lttng_strerror(status));
}

static bool create_session(const char *output, GError **error)
{
    struct lttng_session_descriptor *descriptor =
        lttng_session_descriptor_local_create(SESSION, output);
    enum lttng_error_code code = lttng_create_session_ext(descriptor);

    lttng_session_descriptor_destroy(descriptor);
    return check(code == LTTNG_OK ? 0 : -(int)code, "create a session", error);
}

static bool enable_channel(lttng_handle *handle, const struct channel *wanted,
                           uint64_t buffer_bytes, GError **error)
{
    struct lttng_channel *channel = lttng_channel_create(&domain);
    uint64_t bytes = wanted->size_divisor ? buffer_bytes / wanted->size_divisor : 0;

    g_strlcpy(channel->name, wanted->name, sizeof channel->name);
    channel->attr.overwrite = false;
    channel->attr.num_subbuf = wanted->packets;
    channel->attr.subbuf_size = MAX(bytes / wanted->packets, (uint64_t)getpagesize());
    channel->attr.switch_timer_interval = TL_SESSION_HANDOVER_US;
    channel->attr.read_timer_interval = wanted->read_timer_us;
    lttng_channel_set_monitor_timer_interval(channel, 0);

    int status = lttng_enable_channel(handle, channel);

    lttng_channel_destroy(channel);
    return check(status, "create a channel", error);
}

/* A glob never takes our own events a second time, nor LTTng's own unless it names them. */
static bool enable_event(lttng_handle *handle, const char *name, const char *channel,
                         GError **error)
{
    struct lttng_event *event = lttng_event_create();
    char *excluded[] = {"threadlane:*", "lttng_ust_statedump:*", "lttng_ust_lib:*"};
    int excluded_count = *name == '*' ? (int)G_N_ELEMENTS(excluded) : strchr(name, '*') != NULL;

    g_strlcpy(event->name, name, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;

    int status =
        lttng_enable_event_with_exclusions(handle, event, channel, NULL, excluded_count, excluded);

    lttng_event_destroy(event);
    return check(status, "enable an event", error);
}

/* In a channel of their own, since only they need the thread's id added. */
static bool enable_others(lttng_handle *handle, uint64_t buffer_bytes, char *const *names,
                          GError **error)
{
    static const struct channel others = {TL_OTHERS_CHANNEL, 1, 8, 10000};
    struct lttng_event_context tid = {.ctx = LTTNG_EVENT_CONTEXT_VTID};
    bool enabled =
        enable_channel(handle, &others, buffer_bytes, error) &&
        check(lttng_add_context(handle, &tid, NULL, others.name), "add a context", error);

    for (char *const *name = names; enabled && *name; name++)
        enabled = enable_event(handle, *name, others.name, error);
    return enabled;
}

bool tl_session_start(const char *output, uint64_t buffer_bytes, char *const *other_events,
                      GError **error)
{
    g_autoptr(lttng_handle) handle = lttng_create_handle(SESSION, &domain);

    /* A member of the tracing group would be sent to the system's daemon. No group has this name.
     */
    lttng_set_tracing_group(":");
    if (!create_session(output, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
        if (!enable_channel(handle, &channels[i], buffer_bytes, error))
            return false;
    }
    for (size_t i = 0; i < TL_RECORD_TYPE_COUNT; i++) {
        const struct tl_record_class *class = &tl_record_classes[i];

        if (class->is_from_wrappers &&
            !enable_event(handle, class->name,
                          class->is_definition ? TL_DEFINITIONS_CHANNEL : TL_EVENTS_CHANNEL, error))
            return false;
    }
    if (other_events && !enable_others(handle, buffer_bytes, other_events, error))
        return false;
    return check(lttng_start_tracing(SESSION), "start tracing", error);
}

/* LTTng's own wait looks only five times a second. Asking before the stop crashes its daemon. */
bool tl_session_stop(GError **error)
{
    int pending;

    if (!check(lttng_stop_tracing_no_wait(SESSION), "stop tracing", error))
        return false;
    while ((pending = lttng_data_pending(SESSION)) > 0)
        g_usleep(PENDING_POLL_US);

    return check(pending, "write the last events", error);
}
