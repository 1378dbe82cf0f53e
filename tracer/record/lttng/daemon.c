#include "daemon.h"

#include "keeper.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "tracer/shared/layout.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_BUFFER_BYTES = 4 << 20,
    DEFAULT_BYTES_ON_ALL_CORES = 32 << 20,
    SMALLEST_BUFFER_BYTES = 32 << 10,
    /* One process's buffers take at most about this part of what is free in /dev/shm. */
    SHARED_MEMORY_PARTS = 16,
    REPORT_TIMEOUT_MS = (TL_KEEPER_DEADLINE_S + 5) * 1000,
    /* For each possible CPU and traced process, and besides, as counted in LTTng 2.13. */
    PROCESS_FILES_PER_CPU = 5,
    PROCESS_FILES_BESIDES = 32,
    CONSUMER_FILES_PER_CPU = 10,
    CONSUMER_FILES_BESIDES = 16,
    CONSUMER_OWN_FILES = 64,
};

static uint64_t fit_buffer(uint64_t asked_bytes, int cpu_count)
{
    uint64_t room = tl_folder_free_bytes("/dev/shm") / cpu_count;
    uint64_t usual = (uint64_t)MIN(DEFAULT_BUFFER_BYTES, DEFAULT_BYTES_ON_ALL_CORES / cpu_count);
    uint64_t bytes =
        asked_bytes ? MIN(asked_bytes, room / 2) : MIN(usual, room / SHARED_MEMORY_PARTS);

    if (room / 4 < SMALLEST_BUFFER_BYTES)
        return 0;
    return UINT64_C(1) << (g_bit_storage(MAX(bytes, SMALLEST_BUFFER_BYTES)) - 1);
}

static int count_max_processes(int cpu_count)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    return ((int)MIN(files.rlim_max, TL_KEEPER_MOST_FILES) - CONSUMER_OWN_FILES) /
           (CONSUMER_FILES_PER_CPU * cpu_count + CONSUMER_FILES_BESIDES);
}

bool tl_daemon_launch(struct tl_daemon *daemon, const char *output,
                      const struct tl_record_options *options, int cpu_count, GError **error)
{
    struct tl_keeper_options settings = {NULL, output, fit_buffer(options->buffer_bytes, cpu_count),
                                         options->events.program};

    if (!settings.buffer_bytes)
        return tl_fail(error, "/dev/shm has no room for its buffers");
    daemon->max_processes = count_max_processes(cpu_count);
    if (daemon->max_processes <= 0)
        return tl_fail(error, "it needs %d descriptors for each of %d CPUs; raise `ulimit -Hn`",
                       CONSUMER_FILES_PER_CPU, cpu_count);
    daemon->buffer_bytes = settings.buffer_bytes;
    daemon->process_descriptor_count = PROCESS_FILES_PER_CPU * cpu_count + PROCESS_FILES_BESIDES;
    if (mkdir(output, 0777) != 0)
        return tl_fail_errno(error, "cannot create %s", output);
    settings.home = daemon->home = tl_folder_create_temporary(&daemon->home_lock, error);
    if (!daemon->home)
        return false;
    return tl_helper_start(&daemon->keeper, "lttng-keeper", tl_keeper_main, &settings) ||
           tl_fail_errno(error, "cannot start a process");
}

void tl_daemon_clear(struct tl_daemon *daemon)
{
    struct tl_keeper_report report;

    if (daemon->keeper.pid) {
        shutdown(daemon->keeper.socket, SHUT_WR);
        while (tl_helper_receive(&daemon->keeper, &report, sizeof report, REPORT_TIMEOUT_MS))
            continue;
        tl_helper_end(&daemon->keeper);
    }
    if (daemon->home) {
        tl_folder_remove(daemon->home);
        close(daemon->home_lock);
    }
    g_clear_pointer(&daemon->home, g_free);
}

bool tl_daemon_await(struct tl_daemon *daemon, GError **error)
{
    struct tl_keeper_report report;

    if (tl_helper_receive(&daemon->keeper, &report, sizeof report, REPORT_TIMEOUT_MS)) {
        daemon->death_ns = report.death_ns;
        return !report.failure[0] || tl_fail(error, "%s", report.failure);
    }
    tl_helper_end(&daemon->keeper);
    return tl_fail(error, "the process that controls lttng-sessiond was killed or stopped");
}

GStrv tl_daemon_add_to_environment(const struct tl_daemon *daemon, GStrv environment)
{
    environment = g_environ_setenv(environment, "LTTNG_HOME", daemon->home, true);
    return g_environ_setenv(environment, "LTTNG_UST_REGISTER_TIMEOUT",
                            G_STRINGIFY(TL_REGISTER_TIMEOUT_MS), true);
}

bool tl_daemon_finish(struct tl_daemon *daemon, GError **error)
{
    shutdown(daemon->keeper.socket, SHUT_WR);
    return tl_daemon_await(daemon, error);
}
