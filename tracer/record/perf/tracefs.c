#include "tracefs.h"

#include "tracer/record/system/failure.h"

#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct tep_handle tep_handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tep_handle, tep_free)

static int mount_detached(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    int root = -1;

    if (context < 0)
        return -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    close(context);
    return root;
}

/* Kept for the life of the process, since dropping a mount waits for the kernel. */
const char *tl_tracefs_root(void)
{
    static char *root;

    if (!root && faccessat(AT_FDCWD, "/sys/kernel/tracing/events", X_OK, AT_EACCESS) == 0)
        root = "/sys/kernel/tracing";
    if (!root) {
        int fd = mount_detached();

        root = fd < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d", fd);
    }
    return root;
}

struct tep_event *tl_tracepoint_parse(struct tep_handle *formats, const char *name, GError **error)
{
    const char *root = tl_tracefs_root();
    g_autofree char *path = g_build_filename(root ?: "", "events", name, "format", NULL);
    g_autofree char *system = g_path_get_dirname(name);
    g_autofree char *format = NULL;
    g_autoptr(GError) cause = NULL;
    struct tep_event *event = NULL;
    size_t size;

    tep_set_loglevel(TEP_LOG_NONE);
    if (!root)
        tl_fail(error, TL_TRACEFS_NEEDS);
    else if (!g_file_get_contents(path, &format, &size, &cause))
        tl_fail(error, "cannot read the format of the kernel tracepoint %s%s", name,
                strrchr(cause->message, ':'));
    else if (tep_parse_format(formats, &event, format, size, system) != 0 && !event)
        tl_fail(error, "cannot parse the format of the kernel tracepoint %s", name);
    return event;
}

bool tl_tracepoint_find(const char *name, const char *const *fields,
                        struct tl_tracepoint *tracepoint, GError **error)
{
    g_autoptr(tep_handle) formats = tep_alloc();
    struct tep_event *event = tl_tracepoint_parse(formats, name, error);

    if (!event)
        return false;
    tracepoint->id = event->id;
    for (int i = 0; fields[i]; i++) {
        const struct tep_format_field *field = tep_find_any_field(event, fields[i]);

        if (!field)
            return tl_fail(error, "the kernel tracepoint %s has no field %s", name, fields[i]);
        tracepoint->fields[i].offset = field->offset;
        tracepoint->fields[i].size = field->size;
    }
    return true;
}

struct perf_event_attr tl_tracepoint_attributes(const struct tl_tracepoint *tracepoint)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_TRACEPOINT,
        .config = tracepoint->id,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_RAW,
    };
}

bool tl_tracepoint_open(struct tl_perf *perf, const struct tl_tracepoint *tracepoint,
                        tl_perf_handler *handler, void *state, GError **error)
{
    struct tl_perf_request request = {tl_tracepoint_attributes(tracepoint), .machine_wide = true,
                                      .handler = handler, .state = state};

    return tl_perf_open(perf, &request, error);
}

/* The raw data follow their size, and open with the tracepoint's id. */
const uint8_t *tl_tracepoint_match(const struct tl_tracepoint *tracepoint,
                                   const struct tl_perf_record *record)
{
    const uint8_t *hit = record->body + sizeof(uint32_t);

    return record->type == PERF_RECORD_SAMPLE && *(const uint16_t *)hit == tracepoint->id ? hit
                                                                                          : NULL;
}

int64_t tl_tracepoint_number(const struct tl_tracepoint *tracepoint, const uint8_t *hit, int field)
{
    const uint8_t *at = hit + tracepoint->fields[field].offset;
    int64_t wide;

    switch (tracepoint->fields[field].size) {
    case sizeof(uint8_t):
        return *at;
    case sizeof(int16_t):
        return *(const int16_t *)at;
    case sizeof(int32_t):
        return *(const int32_t *)at;
    default:
        memcpy(&wide, at, sizeof wide); /* a hit is aligned to four bytes only */
        return wide;
    }
}

const char *tl_tracepoint_text(const struct tl_tracepoint *tracepoint, const uint8_t *hit,
                               int field)
{
    const uint8_t *at = hit + tracepoint->fields[field].offset;

    /* Text of varying length lies elsewhere in the hit, at the offset in the field's low half. */
    if (tracepoint->fields[field].size == sizeof(uint32_t))
        at = hit + (*(const uint32_t *)at & UINT16_MAX);
    return (const char *)at;
}
