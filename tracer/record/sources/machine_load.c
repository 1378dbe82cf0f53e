/* How busy the allowed cores are with anything at all, and how much of them the host took. */
#include "tracer/record/control/pauses.h"
#include "tracer/record/system/clock.h"

/* /proc/stat counts in hundredths of a second, so closer readings would be mostly rounding. */
#define INTERVAL_NS (100 * TL_MILLISECOND_NS)

struct machine_load {
    struct tl_core_times first;
    int64_t first_ns;   /* 0 where the times cannot be read */
    int64_t earlier_ns; /* the busy time that had been written by then */
    int64_t last_ns, busy_ns;
    bool paused;
};

static void write_busy(struct machine_load *self, struct tl_capture *capture, int64_t now_ns)
{
    self->last_ns = now_ns;
    TL_CTF_WRITE(capture->ctf, ((struct tl_place){TL_STREAM_POLLED, now_ns}), plain_counter,
                 .tid = 0, .name = "machine.busy_ns", .value = self->busy_ns);
}

/* The kernel measures idle time but only samples busy time, so busy is what is not idle. */
static void take_reading(struct machine_load *self, struct tl_capture *capture, int64_t now_ns)
{
    struct tl_core_times times;

    if (!self->first_ns || !tl_machine_read_times(&capture->machine, &times))
        return;

    int64_t capacity_ns = (now_ns - self->first_ns) * capture->machine.allowed_count;

    self->busy_ns =
        MAX(self->busy_ns, self->earlier_ns + capacity_ns - (times.idle_ns - self->first.idle_ns));
    capture->steal_ns = times.steal_ns - self->first.steal_ns;
    write_busy(self, capture, now_ns);
}

static void begin(void *state, struct tl_capture *capture)
{
    struct machine_load *self = state;

    if (!tl_machine_read_times(&capture->machine, &self->first))
        return;
    self->first_ns = tl_now_ns();
    self->earlier_ns = self->busy_ns;
    write_busy(self, capture, self->first_ns);
}

static void poll_load(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct machine_load *self = state;

    bool paused = tl_pauses_cover_all(capture->pauses);

    /* What the tracer did to start is no other program's work. */
    if (self->first_ns && self->first_ns < capture->startup.end_ns)
        begin(self, capture);
    if (paused != self->paused || (!paused && now_ns >= self->last_ns + INTERVAL_NS))
        take_reading(self, capture, now_ns);
    self->paused = paused;
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    take_reading(state, capture, now_ns);
}

static void stop(void *state, struct tl_capture *capture)
{
    take_reading(state, capture, capture->end_ns);
}

const struct tl_source tl_machine_load_source = {sizeof(struct machine_load), .begin = begin,
                                                 .poll = poll_load, .checkpoint = checkpoint,
                                                 .stop = stop};
