/*
 * A JVM has a dozen threads of its own, and most only sleep or tick. Those are left out, as the
 * tracer's are. They are known by their names, so this holds for any HotSpot, wrapped or not.
 */
#include "analyzer/builder/estimate/estimate.h"
#include "settle.h"

/* A thread stays if it ran, or stopped the program, for this share of the run. */
#define LEAST_BUSY_SHARE 0.02
/* So does one that stopped the program this long at once. */
#define LEAST_PAUSE_NS 5000000

#define SAFEPOINT_THREAD "VM Thread"
/* It stays, to tell which signal came and which threads are shutdown hooks. */
#define SIGNAL_HANDLER "SIG* handler"

/* As the kernel has them, cut to 15 bytes. */
static bool is_named_by_jvm(const char *name)
{
    static const char *const patterns[] = {
        "VM Thread",       "VM Periodic Tas",  "GC Thread#*",    "G1 *",
        "C? CompilerThre", "Reference Handl*", "Finalizer",      "Signal Dispatch*",
        "Service Thread",  "Monitor Deflati",  "Sweeper thread", "Notification Th*",
        "Common-Cleaner",  "Attach Listener",  "ArchiveWorker*", "StringDedup*",
        "Shenandoah *",    "RuntimeWorker#*",  "?Director",      "?Driver*",
        "?Stat",           "?Uncommit*",       "?Unmapper",      "?Worker*#*",
        "JFR *",           "AsyncLog Thread",  SIGNAL_HANDLER,
    };

    for (size_t i = 0; name && i < G_N_ELEMENTS(patterns); i++) {
        /* The two collectors with low pauses start their names with X and Z. */
        if (g_pattern_match_simple(patterns[i], name) &&
            (patterns[i][0] != '?' || *name == 'X' || *name == 'Z'))
            return true;
    }
    return false;
}

static int64_t running_ns(const struct tl_builder *builder, const struct tl_stored_thread *thread)
{
    const GArray *readings = thread->draft->readings;
    int64_t total_ns = 0, since_ns = -1;

    if (thread->draft->preexisting && readings && readings->len)
        return g_array_index(readings, struct tl_clock_reading, readings->len - 1).cpu_ns -
               g_array_index(readings, struct tl_clock_reading, 0).cpu_ns;
    for (guint i = 0; i < thread->draft->sched_events->len; i++) {
        const struct tl_sched_event *event = tl_sched_at(thread, i);
        int64_t time_ns = tl_builder_clamped(builder, event->time_ns);

        if (event->type > TL_SCHED_PREEMPT)
            continue;
        total_ns += since_ns >= 0 ? time_ns - since_ns : 0;
        since_ns = event->type == TL_SCHED_IN ? time_ns : -1;
    }
    total_ns +=
        since_ns >= 0 && !thread->draft->ended ? builder->model->base.duration_ns - since_ns : 0;
    return thread->draft->sched_events->len ? total_ns : MAX(thread->base.cpu_ns, 0);
}

static bool is_idle(const struct tl_builder *builder, const struct tl_stored_thread *thread)
{
    int64_t stopped_ns = 0;

    if (g_pattern_match_simple(SIGNAL_HANDLER, thread->base.name))
        return false;
    for (guint i = 0; i < TL_LENGTH(thread->spans); i++) {
        const struct tl_stored_span *span = &TL_ROW(thread->spans, struct tl_stored_span, i);
        int64_t length_ns =
            tl_builder_clamped(builder, span->end_ns) - tl_builder_clamped(builder, span->begin_ns);

        if (length_ns >= LEAST_PAUSE_NS)
            return false;
        stopped_ns += length_ns;
    }
    return (double)MAX(running_ns(builder, thread), stopped_ns) <
           LEAST_BUSY_SHARE * (double)builder->model->base.duration_ns;
}

void tl_jvm_threads_settle(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];
        struct tl_process *process = thread->draft->process ? &thread->draft->process->base : NULL;

        if (process && process->runtime.kind == TL_RUNTIME_NONE &&
            g_strcmp0(thread->base.name, SAFEPOINT_THREAD) == 0)
            process->runtime = (struct tl_runtime){TL_RUNTIME_JAVA, "",
                                                   "threadlane was not there when the JVM was "
                                                   "created, so its locks and pauses are not seen"};
    }
    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        thread->base.serves_runtime =
            thread->draft->process &&
            thread->draft->process->base.runtime.kind == TL_RUNTIME_JAVA &&
            is_named_by_jvm(thread->base.name);
        thread->draft->tracer |= thread->base.serves_runtime && is_idle(builder, thread);
    }
}
