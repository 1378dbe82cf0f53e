#include "pausing.h"

#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/marks.h"
#include "tracer/preload/tracking/sites.h"

#include <sys/param.h>

/* A forked child inherits it. */
static _Atomic uint64_t process_command;
static __thread bool is_thread_paused;

static bool is_process_paused(void)
{
    uint64_t own = process_command, run = tl_process.shared->control.run_command;
    return MAX(own, run) & TL_COMMAND_PAUSES;
}

/* A pause and a resume may both have come since the last call, so all open holds and spans count.
 */
void tl_pause_catch_up(void)
{
    struct tl_thread_slot *slot = tl_self.slot;
    tl_self.pause_generation = tl_process.shared->control.generation;
    tl_self.is_process_paused = is_process_paused();
    bool is_paused = tl_self.is_process_paused || is_thread_paused;

    for (unsigned i = 0; i < tl_self.held_count; i++)
        slot->held[i].flags |= TL_HOLD_CROSSES_PAUSE;
    tl_marks_write_open_spans();
    if (is_paused == tl_is_collecting())
        tl_sites_settle_tallies();
    slot->pause_generation = tl_self.pause_generation;
    slot->paused_since_ns = tl_self.paused_since_ns = is_paused ? tl_now_ns() : 0;
}

static void tell_recorder(enum tl_pause_scope scope, uint64_t command, uint64_t at_ns)
{
    struct tl_pause_note note = {command, at_ns, tl_process.pid, tl_self.tid, scope};
    tl_process.shared->control.has_program_commands = true;
    tl_emit_to_queue(TL_QUEUE_PAUSE_NOTE, &note, sizeof note);
}

/* The times are read so that the recorded pause covers all the time in which nothing was stored. */
void tl_pause_process(bool pauses)
{
    uint64_t before_ns = tl_now_ns();
    uint64_t command = tl_control_command(&tl_process.shared->control, &process_command, pauses);
    tl_pause_catch_up();
    tell_recorder(TL_PAUSE_PROCESS, command, pauses ? before_ns : tl_now_ns());
}

void tl_pause_thread(bool pauses)
{
    if (pauses == is_thread_paused)
        return;
    is_thread_paused = pauses;
    tell_recorder(TL_PAUSE_THREAD, pauses, tl_now_ns());
    tl_pause_catch_up();
}

void tl_pause_begin_life(void)
{
    is_thread_paused = false;
    tl_marks_forget();
    tl_pause_catch_up();
    /* A child inherits its pause state, and an exec resets it. The recorder must be told of both.
     */
    if (tl_self.tid == tl_process.pid && tl_process.shared->control.has_program_commands) {
        tell_recorder(TL_PAUSE_THREAD, false, tl_now_ns());
        tl_pause_process(is_process_paused());
    }
}
