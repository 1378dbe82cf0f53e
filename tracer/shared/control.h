/*
 * What is being collected: the rules that the recorder and the wrappers must apply alike.
 *
 * A thread is paused if it paused itself, or if its process is paused. For a process, the later of
 * two commands decides: the recorder's to the whole run, and its own.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A command to pause or resume is a serial number above this bit, so the greater is the later. */
#define TL_COMMAND_PAUSES 1

struct tl_control {
    /* Goes up after every command to the run or a process. A thread that sees it change looks
     * again.
     */
    _Atomic uint64_t generation;
    _Atomic uint64_t run_command;
    _Atomic bool has_program_commands;
};

/* Gives a command to the run or a process, whose latest one is kept at `latest`. Returns it. */
uint64_t tl_control_command(struct tl_control *control, _Atomic uint64_t *latest, bool pauses);

/* Tells the recorder of a command that the program gave, through the queue. */
struct tl_pause_note {
    uint64_t command;
    uint64_t at_ns;
    int32_t pid, tid;
    uint32_t scope; /* enum tl_pause_scope */
};

#define TL_MAX_CHOSEN_PROGRAMS 16
#define TL_MAX_PROGRAM_GLOB_BYTES 63
#define TL_KERNEL_NAME_BYTES 15

/* The globs of --only. All programs are chosen where there is none. */
struct tl_programs {
    char globs[TL_MAX_CHOSEN_PROGRAMS][TL_MAX_PROGRAM_GLOB_BYTES + 1];
};

/* Returns false if there is no room for it. */
bool tl_programs_add(struct tl_programs *programs, const char *name);

/* `name` is the kernel's: the start of the name of the file that was executed. */
bool tl_programs_include(const struct tl_programs *programs, const char *name);
