#include "jvm.h"

#include "analyzer/replay/replay.h"
#include "remedy.h"

/* Every Java program collects garbage, and a healthy one stays well below this share of its time.
 */
#define LEAST_STOPPED_SHARE 0.2
/* The first collections of a run only find the heap's size. */
#define LEAST_STOPPED_NS 200000000

struct safepoints {
    const char *name;
    int64_t count, total_ns, longest_ns;
};

/* Collections or the others, whichever took longer, in the process where they took longest. */
static struct safepoints sum_safepoints(const struct tl_selection *selection)
{
    struct safepoints worst = {0};

    for (guint i = 0; i < selection->threads->len; i++) {
        const struct tl_thread *thread = selection->threads->pdata[i];
        struct safepoints sums[2] = {0};

        for (uint32_t j = 0; thread->serves_runtime && j < thread->span_count; j++) {
            struct tl_named_span span = tl_thread_span(thread, j);
            int64_t length_ns =
                MIN(span.end_ns, selection->to_ns) - MAX(span.begin_ns, selection->from_ns);
            struct safepoints *sum = &sums[g_strcmp0(span.name, TL_COLLECTION_NAME) == 0];

            if (span.kind != TL_SPAN_SAFEPOINT || length_ns <= 0)
                continue;
            *sum = (struct safepoints){span.name, sum->count + 1, sum->total_ns + length_ns,
                                       MAX(sum->longest_ns, length_ns)};
            worst = sum->total_ns > worst.total_ns ? *sum : worst;
        }
    }
    return worst;
}

static char *describe(const struct tl_diagnosis *diagnosis, const struct safepoints *sum)
{
    return g_strdup_printf("The JVM stopped the program for %s (%s), in %s of up to %s for %s.",
                           TL_TIME(sum->total_ns), TL_PART(sum->total_ns, diagnosis->range_ns),
                           tl_figure_plural(sum->count, "pause").text, TL_TIME(sum->longest_ns),
                           sum->name);
}

static bool has_finding(const struct tl_diagnosis *diagnosis, enum tl_finding_kind kind,
                        const char *subject)
{
    for (guint i = 0; i < diagnosis->rows->len; i++) {
        const struct tl_finding *finding = &g_array_index(diagnosis->rows, struct tl_finding, i);

        if (finding->kind == kind && g_strcmp0(finding->subject, subject) == 0)
            return true;
    }
    return false;
}

void tl_tell_of_safepoints(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    struct safepoints sum = sum_safepoints(diagnosis->selection);

    if (sum.total_ns < diagnosis->least_cost_ns ||
        has_finding(diagnosis, TL_FINDING_BOTTLENECK, sum.name))
        return;

    g_autofree char *sentence = describe(diagnosis, &sum);

    g_string_append_printf(verdict, " %s", sentence);
}

char *tl_advise_on_safepoints(const char *name, const struct tl_frame *caller)
{
    if (caller)
        return g_strdup_printf("Remove the call of System.gc() in %s, or run with "
                               "-XX:+ExplicitGCInvokesConcurrent.",
                               caller->function);
    if (g_strcmp0(name, TL_COLLECTION_NAME) != 0)
        return g_strdup("Find the JVM's operation with -Xlog:safepoint; thread dumps and heap "
                        "dumps are common ones.");
    return g_strdup("Allocate or keep fewer objects, enlarge the heap, or use a collector with "
                    "shorter pauses, such as -XX:+UseZGC.");
}

/* The threads that work while the program stands still. */
static bool works_in_pauses(const struct tl_thread *thread)
{
    return thread->serves_runtime &&
           (thread->span_count > 0 || g_str_has_prefix(thread->name, "GC Thread"));
}

static void skip_pauses(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                        const void *context)
{
    const struct tl_replay *replay = context;

    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        const struct tl_role *role = tl_population_role(
            replay->population, g_array_index(replay->tags.roles, uint32_t, tag));

        if (works_in_pauses(role->members->pdata[0]))
            terms->paces[tag] = 0;
    }
}

void tl_find_safepoints(struct tl_diagnosis *diagnosis)
{
    struct safepoints sum = sum_safepoints(diagnosis->selection);

    if (sum.total_ns < MAX(LEAST_STOPPED_NS, LEAST_STOPPED_SHARE * diagnosis->range_ns) ||
        diagnosis->deadlocked || diagnosis->hung ||
        has_finding(diagnosis, TL_FINDING_STALL, sum.name))
        return;

    struct tl_remedy remedy = {.amend = skip_pauses, .context = tl_replay_of(diagnosis->results)};
    struct tl_finding finding = {TL_FINDING_BOTTLENECK, .thread_ns = sum.total_ns};

    if (tl_remedy_gain_ns(diagnosis, &remedy) < diagnosis->least_cost_ns)
        return;
    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.subject = g_strdup(sum.name);
    finding.message = describe(diagnosis, &sum);
    finding.advice = tl_advise_on_safepoints(sum.name, NULL);
    tl_diagnosis_add(diagnosis, finding);
}

static bool is_jvm_code(const struct tl_frame *frame)
{
    return frame && g_strcmp0(frame->module, "libjvm.so") == 0;
}

bool tl_finding_blames_jvm(const struct tl_model *model, const struct tl_finding *finding)
{
    const struct tl_family *family = finding->family;

    if (finding->cycle || finding->stuck || finding->stalled)
        return false;
    if (family)
        return g_str_has_prefix(family->name, TL_JVM_INTERNAL_NAME) ||
               family->kind == TL_OBJECT_SAFEPOINT ||
               is_jvm_code(((const struct tl_object *)family->objects->pdata[0])->made_at->caller);
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        if (thread->serves_runtime && g_strcmp0(thread->role, finding->subject) == 0)
            return true;
    }
    return finding->kind != TL_FINDING_BOTTLENECK && is_jvm_code(finding->place);
}
