/* When counters are read, and how their readings are written. */
#pragma once

#include "table.h"
#include "tracer/record/capture/source.h"

#define TL_DEFAULT_COUNTER_INTERVAL_MS 50

struct tl_look_timer {
    int64_t next_ns;
    bool paused; /* all collection was, at the last poll */
};

/*
 * Whether it is time for a look. There is one at each edge of a pause too, and `collected` says
 * whether the stretch since the last look is to be counted.
 */
bool tl_look_is_due(struct tl_look_timer *timer, const struct tl_capture *capture, int64_t now_ns,
                    bool *collected);

/* One counter of one thread, process or machine. Zero at first. */
struct tl_meter {
    int64_t raw;   /* as last read; set it first for a count that began before the recording */
    int64_t value; /* as last written */
    bool written;
};

struct tl_look {
    struct tl_capture *capture;
    int64_t time_ns;
    bool collected; /* otherwise what was counted since the last look is dropped */
};

/* `raw` is negative where nothing could be read. A count never falls. */
void tl_meter_take(struct tl_meter *meter, const struct tl_look *look, int counter, pid_t tid,
                   int64_t raw);
