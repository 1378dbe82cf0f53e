#include <threadlane/analyzer/run.h>

struct tl_run *tl_run_create(void)
{
    struct tl_run *run = g_new0(struct tl_run, 1);

    run->command = g_new0(char *, 1);
    run->end_ns = run->exit_status = run->steal_ns = TL_UNMEASURED;
    run->cpus = 1;
    run->complete = true;
    run->missing = g_ptr_array_new_with_free_func(g_free);
    return run;
}

void tl_run_destroy(struct tl_run *run)
{
    if (!run)
        return;
    g_strfreev(run->command);
    g_strfreev(run->outside_pipes);
    g_free(run->host);
    g_ptr_array_unref(run->missing);
    g_free(run);
}

struct tl_run *tl_run_copy(const struct tl_run *run)
{
    struct tl_run *copy = g_memdup2(run, sizeof *run);

    copy->command = g_strdupv(run->command);
    copy->outside_pipes = g_strdupv(run->outside_pipes);
    copy->host = g_strdup(run->host);
    copy->missing = g_ptr_array_copy(run->missing, (GCopyFunc)(void *)g_strdup, NULL);
    return copy;
}

void tl_run_add_missing(struct tl_run *run, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    run->complete = false;
    if (!g_ptr_array_find_with_equal_func(run->missing, reason, g_str_equal, NULL))
        g_ptr_array_add(run->missing, g_steal_pointer(&reason));
}

char *tl_run_describe_ending(const struct tl_run *run)
{
    if (run->is_snapshot)
        return g_strdup("a snapshot");
    if (run->timed_out)
        return g_strdup("ended by --duration");
    return run->exit_status == TL_UNMEASURED
               ? NULL
               : g_strdup_printf("exit status %" G_GINT64_FORMAT, run->exit_status);
}

double tl_run_capacity(const struct tl_run *run)
{
    return run->cpu_quota > 0 ? MIN(run->cpu_quota, run->cpus) : run->cpus;
}

const char *tl_scheduler_name(enum tl_scheduler scheduler)
{
    static const char *const names[] = {
        [TL_SCHEDULER_NONE] = "none",
        [TL_SCHEDULER_SWITCHES] = "switches",
        [TL_SCHEDULER_TRACEPOINTS] = "tracepoints",
        [TL_SCHEDULER_CLOCKS] = "none",
    };

    return names[scheduler];
}

const char *tl_scheduler_describe(enum tl_scheduler scheduler)
{
    return scheduler == TL_SCHEDULER_CLOCKS ? "estimated from clocks"
                                            : tl_scheduler_name(scheduler);
}
