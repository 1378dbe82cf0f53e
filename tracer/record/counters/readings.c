#include "readings.h"

#include "tracer/record/control/pauses.h"
#include "tracer/record/system/clock.h"

#define COUNTER(F) F(I32, tid) F(TEXT, name) F(U64, value) F(U8, flags)
TL_CTF_CLASS(counter_class, "threadlane:counter", COUNTER);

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
    /* Polls come a little late, which must not add up. */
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
    tl_ctf_write(look->capture->ctf, (struct tl_place){TL_STREAM_POLLED, look->time_ns},
                 &counter_class, TL_CTF_VALUES({tid}, {.text = row->name}, {value}, {row->flags}));
}
