/*
 * Tells the model a story, one event a line, with no clock and no files:
 *
 *     g_autoptr(story) s = story_tell("switches cpus=2",
 *         "0 1 begin",  "0 1 in 0",
 *         "10 1 out",   "40 1 in 1",
 *         "41 1 wait lock ledger 9 41 pay<main",
 *         "50 1 end");
 *
 * The first line names the scheduler source, and may add `cpus=N`, `quota=CORES`, `end=TIME` and
 * `skip=GLOB`, `period=NS` for samples, `inherits=PIPES`, `startup=BEGIN,END`, `just-my-code`, or
 * `bare` for no wrappers. Every other line is `TIME TID VERB ...`, in any order, with times in
 * nanoseconds:
 *
 *     begin [PARENT [PID [preexisting]]]    the pid is 1 unless given
 *     name TEXT [exec]
 *     thread ROUTINE|tracer [CREATING-STACK [CREATOR]]
 *     end
 *     in CPU | out | preempt
 *     waking WAKER
 *     reason KIND NAME [STACK]
 *     object NAME KIND [STACK [KEY]]    the stack that made it, and its shared key
 *     wait KIND OBJECT BEGIN END [STACK [VALUE [OUTCOME [endless]]]]    VALUE may be an object
 *     hold OBJECT BEGIN END [STACK [FLAG...]]    flags: shared, unfinished, count=N, held=NS,
 *                                                released=STACK (and only the site was taken)
 *     timed OBJECT LENGTH [COUNT [STACK]]    a sampled hold that ends now
 *     wake OBJECT [STACK [COUNT|all]]
 *     tally KIND OBJECT COUNT [STACK [BYTES [TIME]]]
 *     sum calls|brief|allocated|freed|freed-elsewhere STACK COUNT AMOUNT [TIME]
 *     transfer KIND OBJECT BEGIN END BYTES [posix]
 *     span KIND NAME BEGIN END [STACK [first|later|prepare [GAPS]]]    END is - if it is open
 *     close KIND
 *     trip LISTENER BEGIN END [FLAGS]    a round trip; FLAGS is a number
 *     sample STACK
 *     position STACK    frames of the modules `python` and `java` are those languages'
 *     label TEXT
 *     found runnable|asleep
 *     clocks CPU [QUEUED SLEEPS PREEMPTIONS runnable|asleep|own]    with the source `clocks`
 *     pause|resume run|process|thread
 *     step down|up
 *     counter NAME VALUE [FLAGS]
 *     loss wrappers|scheduler BEGIN END COUNT
 *
 * Kinds and outcomes are spelled as reports spell them. A stack is `inner<outer`, where a frame is
 * `[MODULE!]FUNCTION[:LINE][~spins|~looks|~forwards|~checks]`. `-` stands for no object, no stack
 * or an unknown beginning. An object that no line defines gets the kind that its first use
 * suggests. Its name is its variable, and `shard[1]` is a sibling of `shard[2]`; a name that starts
 * with @ stands for an object without one.
 */
#pragma once

#include <threadlane/analyzer/results.h>

typedef struct story {
    struct tl_model *model;
    struct tl_selection *selection;
    struct tl_results *results;
} story;

#define story_tell(...) story_tell_lines((const char *const[]){__VA_ARGS__, NULL})
struct story *story_tell_lines(const char *const *lines);
void story_destroy(struct story *told);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(story, story_destroy)

/* Replaces the selection and the results. */
void story_filter(struct story *told, const struct tl_filter *filter);

const struct tl_thread *story_thread(const struct story *told, int32_t tid);
/* As "ready 0-5, running 5-10". */
void assert_timeline(const struct tl_thread *thread, const char *expected);
