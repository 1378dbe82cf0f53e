/* Cores burnt in waiting: a loop of yields, or a runtime that spins before it sleeps. */
#include "analyzer/activity.h"
#include "analyzer/replay/replay.h"
#include "remedy.h"

/* Of one core. A loop of yields that burns this much is a fault even where cores are to spare. */
#define WASTEFUL_SHARE 0.5

static bool runs(enum tl_state state)
{
    return state == TL_STATE_RUNNING;
}

static int64_t spun_ns(const struct tl_selected_wait *selected)
{
    int64_t core_ns =
        tl_thread_states_ns(selected->thread, selected->from_ns, selected->to_ns, runs);

    return MAX(core_ns - (selected->wait.kind == TL_WAIT_YIELD ? 0 : TL_SLEEP_CALL_NS), 0);
}

static void stop_spinning(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                          const void *context G_GNUC_UNUSED)
{
    terms->never_spins = true;
}

/* A runtime's workers wait in no code of the program's, but the thread that joins them does. */
static const struct tl_stack *pick_place(const struct tl_sites *sites)
{
    const struct tl_site *first = (const void *)sites->by_caller->data;

    for (guint i = 0; i < sites->by_caller->len; i++) {
        if (first[i].stack->caller && !tl_frame_is_runtime(first[i].stack->caller))
            return first[i].stack;
    }
    return first->stack;
}

static char *advise(const struct tl_stack *stack, bool yields, const char *caller)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *module = stack->frames[depth]->module;

        if (g_str_has_prefix(module, "libgomp") || g_str_has_prefix(module, "libomp"))
            return g_strdup("Set OMP_WAIT_POLICY=passive, or run no more OpenMP threads than there "
                            "are free cores.");
    }
    return g_strdup_printf(
        yields ? "In %s, sleep on a condition or futex in place of the loop of yields."
               : "In %s, sleep sooner, or run no more threads than there are free cores.",
        caller);
}

void tl_find_spinning(struct tl_diagnosis *diagnosis)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    struct tl_sites sites = {0};
    int64_t total_ns = 0, yielding_ns = 0;

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        bool yields = selected.wait.kind == TL_WAIT_YIELD;
        bool may_spin = tl_wait_kind_state(selected.wait.kind) == TL_STATE_WAIT &&
                        !tl_wait_is_join(&selected.wait) &&
                        (yields || selected.to_ns - selected.from_ns > TL_SLEEP_CALL_NS);
        int64_t core_ns = may_spin ? spun_ns(&selected) : 0;

        if (core_ns > 0)
            tl_sites_charge(&sites, selected.wait.stack)->wait_ns += core_ns;
        total_ns += core_ns;
        yielding_ns += yields ? core_ns : 0;
    }
    tl_sites_finish(&sites);

    struct tl_remedy remedy = {.amend = stop_spinning};

    if (total_ns >= diagnosis->least_cost_ns &&
        (yielding_ns >= WASTEFUL_SHARE * diagnosis->own_ns ||
         tl_remedy_gain_ns(diagnosis, &remedy) >= diagnosis->least_cost_ns)) {
        const struct tl_stack *stack = pick_place(&sites);
        g_autofree char *caller = tl_caller_describe(stack);
        bool yields = 2 * yielding_ns >= total_ns;
        struct tl_finding finding = {
            TL_FINDING_SPINNING, g_strdup(stack->caller ? stack->caller->function : caller),
            .advice = advise(stack, yields, caller), .thread_ns = total_ns, .place = stack->caller};

        finding.message = g_strdup_printf(
            "Threads with nothing to do spent %s on a core, %s of the cores' time, %s, mostly in "
            "%s.",
            TL_TIME(total_ns), TL_PART(total_ns, diagnosis->capacity * (double)diagnosis->own_ns),
            yields ? "calling sched_yield again and again" : "spinning in a wait", caller);
        tl_remedy_price(diagnosis, &remedy, &finding);
        tl_diagnosis_add(diagnosis, finding);
    }
    tl_sites_clear(&sites);
}
