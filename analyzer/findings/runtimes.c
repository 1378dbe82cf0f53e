#include "runtimes.h"

/* A script that a build runs for a moment is not what its report is about. */
#define LEAST_SHARE 0.1

static const struct {
    const char *name;
    const char *unseen; /* where the runtime has an obstacle, which is put after it */
    const char *advice;
} runtimes[TL_RUNTIME_KIND_COUNT] = {
    [TL_RUNTIME_CPYTHON] = {"Python", "has only native frames, and its locks no names", ""},
    [TL_RUNTIME_GO] = {"Go", "shows its threads, but goroutines' locks and channels are not seen",
                       " Go's own mutex and block profiles have them: see runtime/pprof, or "
                       "`go test -mutexprofile -blockprofile`."},
    [TL_RUNTIME_JAVA] = {"Java", "is seen only in part", ""},
};

void tl_tell_unseen_runtimes(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    const struct tl_selection *selection = diagnosis->selection;
    const struct tl_process *unseen[TL_RUNTIME_KIND_COUNT] = {0};
    int64_t life_ns[TL_RUNTIME_KIND_COUNT] = {0};

    for (guint i = 0; i < selection->threads->len; i++) {
        const struct tl_thread *thread = selection->threads->pdata[i];
        const struct tl_process *process = thread->process;

        if (!process->runtime.obstacle ||
            (thread->tid == process->pid && process->pid != selection->model->run->pid))
            continue;
        unseen[process->runtime.kind] = process;
        life_ns[process->runtime.kind] += MAX(
            MIN(thread->end_ns, selection->to_ns) - MAX(thread->start_ns, selection->from_ns), 0);
    }
    for (unsigned kind = 0; kind < TL_RUNTIME_KIND_COUNT; kind++) {
        const struct tl_runtime *runtime = unseen[kind] ? &unseen[kind]->runtime : NULL;

        if (runtime && runtimes[kind].name && life_ns[kind] >= LEAST_SHARE * diagnosis->range_ns)
            g_string_append_printf(verdict, " %s%s%s %s: %s.%s", runtimes[kind].name,
                                   *runtime->version ? " " : "", runtime->version,
                                   runtimes[kind].unseen, runtime->obstacle, runtimes[kind].advice);
    }
}
