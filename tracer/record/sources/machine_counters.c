/* The counters of the whole machine, from /proc. */
#include "tracer/record/counters/readings.h"
#include "tracer/record/system/clock.h"

struct machine_counters {
    struct tl_look_timer timer;
    int64_t last_ns;
    struct tl_meter meters[TL_MAX_COUNTERS];
};

static uint32_t chosen(const struct tl_capture *capture)
{
    return tl_counters_from(capture->options->counters, TL_ORIGIN_MACHINE);
}

static void read_all(struct machine_counters *self, const struct tl_look *look)
{
    uint32_t set = chosen(look->capture);
    int64_t elapsed_ns = look->time_ns - MAX(self->last_ns, look->capture->start_ns);

    TL_EACH_COUNTER (i, set) {
        const struct tl_counter_row *row = &tl_counter_rows[i];
        g_autofree char *path = g_build_filename("/proc", row->file, NULL);
        g_autofree char *text = NULL;
        int64_t raw = g_file_get_contents(path, &text, NULL, NULL) ? row->parse(row, text) : -1;
        struct tl_meter *meter = &self->meters[i];

        /* A file is read a little after the look's instant, which must not make over 100%. */
        if (row->flags & TL_COUNTER_TIME)
            meter->raw = MAX(meter->raw, raw - elapsed_ns);
        tl_meter_take(meter, look, i, 0, raw);
    }
    self->last_ns = look->time_ns;
}

static bool wanted(const struct tl_capture *capture)
{
    return chosen(capture) != 0;
}

static void begin(void *state, struct tl_capture *capture)
{
    read_all(state, &(struct tl_look){capture, tl_now_ns(), .collected = false});
}

static void poll_machine(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct machine_counters *self = state;
    struct tl_look look = {capture, .time_ns = now_ns};

    if (tl_look_is_due(&self->timer, capture, now_ns, &look.collected))
        read_all(self, &look);
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct machine_counters *self = state;

    read_all(self, &(struct tl_look){capture, now_ns, !self->timer.paused});
}

static void stop(void *state, struct tl_capture *capture)
{
    struct machine_counters *self = state;

    read_all(self, &(struct tl_look){capture, capture->end_ns, !self->timer.paused});
}

const struct tl_source tl_machine_counters_source = {
    sizeof(struct machine_counters), .wanted = wanted, .begin = begin, .poll = poll_machine,
    .checkpoint = checkpoint,        .stop = stop};
