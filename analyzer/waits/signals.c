#include <threadlane/analyzer/signals.h>

#include "analyzer/model/layout.h"

static void add_wait(struct tl_signal *signal, const struct tl_selected_wait *selected)
{
    const struct tl_wait *wait = &selected->wait;
    int64_t wait_ns = selected->to_ns - selected->from_ns;
    struct tl_site *waiter = tl_sites_charge(&signal->waiters, wait->stack);

    signal->family = wait->object->family;
    signal->count += selected->starts_inside;
    signal->timeouts += selected->starts_inside && wait->outcome == TL_OUTCOME_TIMEOUT;
    signal->wait_ns += wait_ns;
    signal->max_wait_ns = MAX(signal->max_wait_ns, wait_ns);
    waiter->count += selected->starts_inside;
    waiter->wait_ns += wait_ns;
    if (wait->waker && wait->waker_stack->depth) {
        struct tl_site *waker = tl_sites_charge(&signal->wakers, wait->waker_stack);

        waker->count += selected->starts_inside;
        waker->wait_ns += wait_ns;
    }
}

static int compare_signals(const void *left, const void *right)
{
    return TL_COMPARE(((const struct tl_signal *)right)->wait_ns,
                      ((const struct tl_signal *)left)->wait_ns);
}

static void *analyze(struct tl_results *results)
{
    guint family_count = results->model->families->len;
    g_autofree struct tl_signal *by_family = g_new0(struct tl_signal, family_count + 1);
    struct tl_signals *signals = g_new(struct tl_signals, 1);
    struct tl_wait_cursor cursor = {.selection = results->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_object *object = selected.wait.object;

        if (object && object->family->class == TL_FAMILY_SIGNAL)
            add_wait(&by_family[object->family->index], &selected);
    }
    signals->rows = g_array_new(false, false, sizeof(struct tl_signal));
    for (guint i = 0; i < family_count; i++) {
        if (!by_family[i].family)
            continue;
        tl_sites_finish(&by_family[i].waiters);
        tl_sites_finish(&by_family[i].wakers);
        g_array_append_val(signals->rows, by_family[i]);
    }
    g_array_sort(signals->rows, compare_signals);
    return signals;
}

static const struct tl_data_layout signal_layout =
    TL_LAYOUT(tl_signal, TL_MEMBER(LINK, tl_signal, family),
              TL_MEMBER(INSIDE, tl_signal, waiters, &tl_sites_layout),
              TL_MEMBER(INSIDE, tl_signal, wakers, &tl_sites_layout));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_signals, TL_MEMBER(ARRAY, tl_signals, rows, &signal_layout));

const struct tl_signals *tl_signals_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"signals", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
