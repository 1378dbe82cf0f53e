/* Each check is a real recording of `true`, so the answer is the one that `record` would give. */
#include "commands.h"
#include "usage.h"

#include "tracer/record/capture/sampling.h"
#include "tracer/record/counters/table.h"
#include "tracer/record/recorder.h"
#include "tracer/record/system/folder.h"
#include "tracer/record/system/machine.h"

#include <threadlane/analyzer/units.h>
#include <threadlane/render/text.h>

#include <stdio.h>
#include <unistd.h>

static const struct tl_usage usage = {
    .description = "Says what this machine lets you record, and how to get the rest.\n"
                   "Exits with 1 if it allows neither lock data nor scheduler data.",
    .examples = "  threadlane doctor\n"
                "  sudo threadlane doctor\n",
};

static const struct check {
    const char *name;
    const char *gives;
    struct tl_record_options options;
} checks[] = {
    {"wrappers", "locks, waits and I/O, with their stacks", {.scheduler = TL_SOURCE_NONE}},
    {"switches",
     "when each thread ran, on which core, and whether it was preempted",
     {.scheduler = TL_SOURCE_SWITCHES, .no_contention = true, .no_sample = true}},
    {"tracepoints",
     "also wakers, wake-up latency, the cause of every block, and io_uring",
     {.scheduler = TL_SOURCE_TRACEPOINTS, .no_contention = true, .no_sample = true}},
    {"sampling",
     "the stacks that the program runs",
     {.scheduler = TL_SOURCE_NONE, .no_contention = true, .sample_hz = TL_DEFAULT_SAMPLE_HZ}},
};

static void print_detail(const char *text)
{
    g_autofree char *printable = tl_text_printable(text);

    printf("%18s%s\n", "", printable);
}

static void print_buffer(uint64_t bytes, const char *limit)
{
    if (bytes)
        printf("%18sbuffers of %s a core, within %s\n", "", tl_figure_bytes((int64_t)bytes).text,
               limit);
}

static void print_sample_events(bool samples_kernel)
{
    g_autofree char *events = tl_sample_events_available();

    printf("%18sevents: %s\n", "", events);
    if (!samples_kernel)
        print_detail("user space only; time in the kernel needs root (use sudo, with --user)");
}

/* Light sampling gives way to the scheduler's buffers, so it can fail where --sample does not. */
static void print_light_sampling(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "light", NULL);
    struct tl_record_options options = {.output = path, .no_contention = true};
    g_autoptr(tl_record_result) result = tl_record(&options, (char *[]){"true", NULL}, NULL);

    if (result && result->sampling_note)
        printf("%18sonly with --sample; without it: %s\n", "", result->sampling_note);
    else if (result)
        printf("%18s%d Hz by default, and %d Hz with --sample\n", "", TL_LIGHT_SAMPLE_HZ,
               TL_DEFAULT_SAMPLE_HZ);
}

static bool run_check(const struct check *check, const char *folder)
{
    struct tl_record_options options = check->options;
    g_autofree char *path = g_build_filename(folder, check->name, NULL);
    g_autoptr(GError) error = NULL;

    options.output = path;

    g_autoptr(tl_record_result) result = tl_record(&options, (char *[]){"true", NULL}, &error);
    bool works = result && !result->missing[0];

    printf("%-13s%-5s%s\n", check->name, works ? "yes" : "no", check->gives);
    if (!works) {
        print_detail(result ? result->missing[0] : error->message);
        return false;
    }
    for (char **sentence = result->warnings; *sentence; sentence++)
        print_detail(*sentence);
    if (options.sample_hz) {
        print_light_sampling(folder);
        print_sample_events(result->samples_kernel);
    }
    print_buffer(result->buffer_bytes, "the room in /dev/shm");
    print_buffer(result->scheduler_buffer_bytes, "the limit on locked memory");
    return true;
}

static void print_cores(void)
{
    struct tl_machine machine = {0};

    tl_machine_inspect(&machine, 0);
    printf("%-13s%-5dallowed, of %d", "cores", machine.allowed_count, machine.cpu_count);
    if (machine.cpu_quota > 0)
        printf("; the cgroup's quota is %.3g", machine.cpu_quota);
    putchar('\n');
}

/* A reason is given once, after the rows that share it. */
static void print_counters(void)
{
    printf("\nFor --counter, by name or by group:\n");
    for (const struct tl_counter_row *row = tl_counter_rows; row->name; row++) {
        const char *obstacle = tl_counter_obstacle(row);

        printf("%-18s%-10s%-5s%s\n", row->name, row->group, obstacle ? "no" : "yes", row->help);
        if (obstacle && (!row[1].name || g_strcmp0(obstacle, tl_counter_obstacle(row + 1)) != 0))
            printf("%33s%s\n", "", obstacle);
    }
}

int tl_doctor_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = NULL;
    bool any_works = false;
    int lock;

    if (!tl_cli_parse(&usage, NULL, &argc, &argv, &error) ||
        !(folder = tl_folder_create_temporary(&lock, &error)))
        return tl_cli_fail(error);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        any_works |= run_check(&checks[i], folder);
    print_cores();
    print_counters();
    tl_folder_remove(folder);
    close(lock);
    return any_works ? TL_EXIT_OK : TL_EXIT_ERROR;
}
