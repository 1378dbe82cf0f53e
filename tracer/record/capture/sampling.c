#include "sampling.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DEFAULT_STACK_BYTES = 32 << 10,
    /* A whole record has at most 64 KiB. */
    MOST_STACK_BYTES = 63 << 10,
};

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

const struct tl_sample_event tl_sample_events[] = {
    {"cpu-clock", SOFTWARE(CPU_CLOCK), TL_SECOND_NS / TL_DEFAULT_SAMPLE_HZ},
    {"page-faults", SOFTWARE(PAGE_FAULTS), 101},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ), 1},
    {"cycles", HARDWARE(CPU_CYCLES), 6000011},
    {"instructions", HARDWARE(INSTRUCTIONS), 6000011},
    {"cache-misses", HARDWARE(CACHE_MISSES), 20011},
    {"branch-misses", HARDWARE(BRANCH_MISSES), 20011},
    {0},
};

/* Tries the event on the recorder itself, and returns the errno of a failure. */
static int probe(const struct tl_sample_event *event, bool kernel)
{
    struct perf_event_attr attributes = {.type = event->type,
                                         .size = sizeof attributes,
                                         .config = event->config,
                                         .sample_period = event->default_period,
                                         .disabled = true,
                                         .exclude_kernel = !kernel};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

char *tl_sample_events_available(void)
{
    GString *names = g_string_new(NULL);

    for (const struct tl_sample_event *event = tl_sample_events; event->name; event++) {
        if (probe(event, false) == 0)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
    }
    return g_string_free(names, false);
}

bool tl_sampling_plan(const struct tl_record_options *options, struct tl_sampling *sampling,
                      GError **error)
{
    const struct tl_sample_event *event = options->sample_event ?: tl_sample_events;
    unsigned asked_hz = options->no_sample ? 0 : options->sample_hz;
    bool light = !asked_hz && !options->sample_event && !options->sample_period &&
                 !options->sample_stack_bytes;
    unsigned hz = light ? TL_LIGHT_SAMPLE_HZ : asked_hz;
    bool has_rate = hz && hz != TL_DEFAULT_SAMPLE_HZ;

    if (light && options->no_sample)
        return true;
    if (event == tl_sample_events && options->sample_period)
        return tl_fail(error, "--sample-period is for other events; cpu-clock takes --sample=HZ");
    if (event != tl_sample_events && has_rate)
        return tl_fail(error, "--sample=HZ is for cpu-clock; %s takes --sample-period",
                       event->name);

    /* Where even the clock is refused, opening it for the program will explain why. */
    if (event != tl_sample_events && probe(event, false) != 0 &&
        probe(tl_sample_events, false) == 0) {
        g_autofree char *available = tl_sample_events_available();

        return tl_fail(error, "cannot sample %s: this machine has no such counter; it has %s",
                       event->name, available);
    }
    *sampling = (struct tl_sampling){
        .event = event,
        .period = has_rate ? (uint64_t)TL_SECOND_NS / hz
                           : options->sample_period ?: event->default_period,
        .stack_bytes = MIN(options->sample_stack_bytes ?: DEFAULT_STACK_BYTES, MOST_STACK_BYTES),
        .kernel = probe(event, true) == 0,
        .light = light,
    };
    return true;
}
