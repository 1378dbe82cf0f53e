#include "safepoints.h"

#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"

static _Atomic uint64_t first_sign_ns; /* of the pause in progress, or 0 */
static _Atomic uint64_t total_ns;
static _Atomic uint32_t last_object;
static _Atomic bool is_collecting;
static __thread uint64_t awake_since_ns;

static const char *name_safepoint(void)
{
    return is_collecting ? TL_COLLECTION_NAME : "a safepoint";
}

static struct tl_watched_object *find_object(void)
{
    const char *name = name_safepoint();
    if (!tl_object_peek(name, TL_OBJECT_SAFEPOINT))
        tl_object_label(name, name);
    return tl_object_find_opaque(name, TL_OBJECT_SAFEPOINT, false);
}

static void note_sign(void)
{
    uint64_t none = 0;
    atomic_compare_exchange_strong(&first_sign_ns, &none, tl_now_ns());
}

void JNICALL tl_java_on_collection(jvmtiEnv *tools)
{
    (void)tools;
    is_collecting = true;
    note_sign();
}

void tl_safepoint_note_waking(void)
{
    awake_since_ns = tl_now_ns();
}

struct tl_open_wait tl_safepoint_open_wait(void)
{
    note_sign();
    return tl_wait_open(TL_WAIT_RUNTIME, find_object(), 0);
}

/*
 * Nothing tells when the JVM begins a pause. That is when its thread was given the task, unless
 * that thread slept once more after the first sign of the pause.
 */
void tl_safepoint_end(void)
{
    static uint64_t last_end_ns;
    uint64_t sign_ns = atomic_exchange(&first_sign_ns, 0), end_ns = tl_now_ns();
    /* A thread can be late for the last pause, and leave a sign after its end. */
    uint64_t begin_ns = awake_since_ns > last_end_ns ? awake_since_ns : last_end_ns;
    if (sign_ns > last_end_ns && sign_ns < begin_ns && is_collecting)
        begin_ns = sign_ns;

    last_object = tl_object_id(find_object());
    if (begin_ns != 0 && !tl_is_paused_since(begin_ns)) {
        TL_EMIT(span, .tid = tl_self.tid, .begin_ns = begin_ns, .end_ns = end_ns,
                .kind = TL_SPAN_SAFEPOINT, .name = name_safepoint());
        TL_EMIT(wake, .tid = tl_self.tid, .at_ns = end_ns, .object = last_object,
                .count = UINT32_MAX);
    }
    total_ns += begin_ns != 0 ? end_ns - begin_ns : 0;
    last_end_ns = end_ns;
    is_collecting = false;
}

uint64_t tl_safepoints_total_ns(void)
{
    return total_ns;
}

void tl_safepoint_claim(struct tl_open_wait *wait)
{
    wait->origin.object = last_object;
}
