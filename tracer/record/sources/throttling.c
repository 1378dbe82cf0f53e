/* How often the program's cgroup used up its CPU quota. A launcher may move it into one late. */
#include "tracer/record/capture/source.h"
#include "tracer/record/system/cgroup.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"

#include <threadlane/recording.h>

/* The usual period of a quota. */
#define INTERVAL_NS (100 * TL_MILLISECOND_NS)

struct throttling {
    char *membership;
    struct tl_quota quota;
    bool has_last; /* of this quota's cgroup */
    struct tl_quota_periods last, total;
    int64_t looked_ns;
};

static void write_count(struct tl_capture *capture, int64_t now_ns, const char *name, int64_t count)
{
    TL_CTF_WRITE(capture->ctf, ((struct tl_place){TL_STREAM_POLLED, now_ns}), wide_counter,
                 .tid = 0, .name = name, .value = count,
                 .flags = TL_COUNTER_CUMULATIVE | TL_COUNTER_OF_MACHINE);
}

static void take_reading(struct throttling *self, struct tl_capture *capture, int64_t now_ns)
{
    struct tl_quota_periods periods;

    if (!tl_quota_read_periods(&self->quota, &periods))
        return;
    if (self->has_last) {
        self->total.all += MAX(periods.all - self->last.all, 0);
        self->total.throttled += MAX(periods.throttled - self->last.throttled, 0);
    }
    self->has_last = true;
    self->last = periods;
    write_count(capture, now_ns, TL_QUOTA_PERIODS_COUNTER, self->total.all);
    write_count(capture, now_ns, TL_THROTTLED_PERIODS_COUNTER, self->total.throttled);
}

static void follow_program(struct throttling *self, struct tl_capture *capture)
{
    g_autofree char *membership = tl_cgroup_membership(capture->pid);

    /* One that is ending has left its cgroups. */
    if (!membership || g_strcmp0(membership, self->membership) == 0 ||
        !tl_procfs_is_alive(capture->pid, capture->pid))
        return;
    self->quota = tl_cgroup_quota(membership, TL_CGROUP_ROOT);
    self->has_last = false;
    capture->machine.cpu_quota = self->quota.cores;
    g_free(self->membership);
    self->membership = g_steal_pointer(&membership);
}

static void look(struct throttling *self, struct tl_capture *capture, int64_t now_ns)
{
    self->looked_ns = now_ns;
    follow_program(self, capture);
    take_reading(self, capture, now_ns);
}

static bool wanted(const struct tl_capture *capture G_GNUC_UNUSED)
{
    return tl_procfs_is_ours();
}

static void begin(void *state, struct tl_capture *capture)
{
    look(state, capture, tl_now_ns());
}

static void poll_quota(void *state, struct tl_capture *capture, int64_t now_ns)
{
    if (now_ns >= ((struct throttling *)state)->looked_ns + INTERVAL_NS)
        look(state, capture, now_ns);
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    take_reading(state, capture, now_ns);
}

static void stop(void *state, struct tl_capture *capture)
{
    take_reading(state, capture, capture->end_ns);
}

static void clear(void *state)
{
    g_free(((struct throttling *)state)->membership);
}

const struct tl_source tl_throttling_source = {
    sizeof(struct throttling), .wanted = wanted, .begin = begin, .poll = poll_quota,
    .checkpoint = checkpoint,  .stop = stop,     .clear = clear};
