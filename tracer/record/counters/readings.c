#include "readings.h"

#include "tracer/record/control/pauses.h"
#include "tracer/record/system/clock.h"

bool tl_look_is_due(struct tl_look_timer *timer, const struct tl_capture *capture, int64_t now_ns,
                    bool *collected)
{
    int64_t interval_ns =
        capture->options->counter_interval_ns ?: TL_DEFAULT_COUNTER_INTERVAL_MS * TL_MILLISECOND_NS;
    bool paused = tl_pauses_cover_all(capture->pauses), edge = paused != timer->paused;

    *collected = !(timer->next_ns ? timer->paused : capture->options->paused);
    timer->paused = paused;
    if (now_ns < timer->next_ns)
        return edge;
    /* The next time counts from the planned one, so that late polls cause no drift. */
    timer->next_ns =
        (now_ns < timer->next_ns + interval_ns ? timer->next_ns : now_ns) + interval_ns;
    return true;
}

void tl_meter_take(struct tl_meter *meter, const struct tl_look *look, int counter, pid_t tid,
                   int64_t raw)
{
    const struct tl_counter_row *row = &tl_counter_rows[counter];
    int64_t value = raw;

    if (raw < 0)
        return;
    if (row->flags & TL_COUNTER_CUMULATIVE) {
        value = meter->value + (look->collected ? MAX(raw - meter->raw, 0) : 0);
        meter->raw = MAX(meter->raw, raw);
    } else if (meter->written && value == meter->value) {
        /* A level holds until its next reading. A count's readings also tell when it stood still.
         */
        return;
    }
    meter->value = value;
    meter->written = true;
    TL_CTF_WRITE(look->capture->ctf, ((struct tl_place){TL_STREAM_POLLED, look->time_ns}), counter,
                 .tid = tid, .name = row->name, .value = value, .flags = row->flags);
}
