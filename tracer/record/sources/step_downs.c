/*
 * Turns the scheduler's tracepoints off while the program switches so often that they would
 * noticeably slow it. The switch records go on, so the recording is then as with `switches`.
 *
 * The wrappers know who ends a wait on a futex. Only the tracepoints know that of a pipe or a
 * socket, so a program that switches for those keeps them.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/clock.h"

#include <sys/resource.h>

/* The tracepoints add about 1.5 µs to a switch, which at this spacing is 8% of a core. */
#define LEAST_SPACING_NS 20000
/* They are turned on again at this spacing. The gap between the two is hysteresis. */
#define CALM_SPACING_NS 60000
/* With a larger share of blocks that are not on futexes, too much would be lost. */
#define MOST_OTHER_BLOCKS 0.1
/* How long either must last: a burst is over before stepping down could help. */
#define HECTIC_FOR_NS (25 * TL_MILLISECOND_NS)
#define CALM_FOR_NS (100 * TL_MILLISECOND_NS)
/* With more threads a core, or after so late a poll, the recorder needs its priority to keep up. */
#define MOST_THREADS_A_CORE 8
#define LATE_NS (50 * TL_MILLISECOND_NS)

struct step_downs {
    bool down, was_late;
    int raised_niceness, niceness;
    int64_t looked_ns, other_blocks; /* as of the last poll */
    int64_t suited_ns;               /* when the present step was last the right one */
};

static void write_step(struct tl_capture *capture, bool down)
{
    TL_CTF_WRITE(capture->ctf, ((struct tl_place){TL_STREAM_POLLED, tl_now_ns()}), scheduler_step,
                 .down = down);
}

/* The stretch that is stated covers all the time in which any core had them off. */
static void step(struct tl_capture *capture, bool down)
{
    if (down)
        write_step(capture, true);
    tl_perf_shed(capture->perf, down);
    if (!down)
        write_step(capture, false);
    capture->names_blocks = false;
}

/* Beside threads that switch so often, the recorder's raised priority slows them by itself. */
static void choose_priority(struct step_downs *self, const struct tl_capture *capture)
{
    bool is_crowded = g_hash_table_size(capture->roster->by_tid) >
                      MOST_THREADS_A_CORE * (unsigned)capture->machine.allowed_count;
    int niceness = self->down && !self->was_late && !is_crowded ? capture->former_niceness
                                                                : self->raised_niceness;

    if (niceness != self->niceness)
        setpriority(PRIO_PROCESS, 0, self->niceness = niceness);
}

/* Without the wrappers, only the tracepoints tell who woke whom. */
static bool wanted(const struct tl_capture *capture)
{
    return tl_capture_watches_machine(capture) && capture->options->scheduler == TL_SOURCE_AUTO &&
           !capture->options->no_contention && !capture->executable.obstacle;
}

static void begin(void *state, struct tl_capture *capture G_GNUC_UNUSED)
{
    struct step_downs *self = state;

    self->looked_ns = self->suited_ns = tl_now_ns();
    self->niceness = self->raised_niceness = getpriority(PRIO_PROCESS, 0);
}

static void follow_rate(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct step_downs *self = state;
    int64_t switches = tl_perf_take_most_switches(capture->perf);
    int64_t other_blocks = capture->roster->blocks_beyond_futexes - self->other_blocks;
    int64_t spacing_ns = (now_ns - self->looked_ns) / (switches + 1);
    bool should_be_down = spacing_ns < (self->down ? CALM_SPACING_NS : LEAST_SPACING_NS) &&
                          (double)other_blocks <= MOST_OTHER_BLOCKS * (double)switches;

    self->was_late = self->down && (self->was_late || now_ns - self->looked_ns > LATE_NS);
    self->looked_ns = now_ns;
    self->other_blocks += other_blocks;
    if (self->down == should_be_down) {
        self->suited_ns = now_ns;
    } else if (now_ns - self->suited_ns >= (self->down ? CALM_FOR_NS : HECTIC_FOR_NS)) {
        self->down = !self->down;
        self->suited_ns = now_ns;
        step(capture, self->down);
    }
    /* The flight recorder has a rule of its own. */
    if (!tl_options_keep_window(capture->options))
        choose_priority(self, capture);
}

const struct tl_source tl_step_downs_source = {sizeof(struct step_downs), .wanted = wanted,
                                               .begin = begin, .poll = follow_rate};
