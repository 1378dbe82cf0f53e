/* All that a recording tells of where each thread stood, as far as hidden locks go. */
#pragma once

#include "analyzer/model/hidden_locks.h"

#include "locks.h"

/* A hidden lock of one process. Its instances, such as two streams, cannot be told apart. */
struct tl_suspect {
    const struct tl_hidden_lock *row;
    const struct tl_process *process;
    const char *function;            /* for the catalogue's other lock; else NULL */
    struct tl_stored_object *object; /* NULL unless threads collided at it */
    int64_t slept_ns;                /* for the address space, as the kernel told */
    unsigned looks;                  /* that found a thread asleep for it */
};

enum tl_clue_source {
    TL_CLUE_SAMPLE,
    TL_CLUE_LOOK, /* the recorder's, at a thread that was blocked outside the wrappers */
    TL_CLUE_WAIT, /* a recorded one, such as a write beneath printf */
};

struct tl_clue {
    int64_t time_ns;
    const struct tl_stored_thread *thread;
    const struct tl_stack *stack;
    struct tl_suspect *suspect; /* NULL for a look that found the thread at no such lock */
    const char *function;
    struct tl_sample *sample; /* or NULL */
    enum tl_clue_source source;
    enum tl_lock_part part;
    uint32_t stack_id; /* the recording's */
};

struct tl_clues {
    struct tl_builder *builder;
    GArray *list;                  /* struct tl_clue, by thread and then in order of time */
    GHashTable *suspects;          /* struct tl_suspect, as a set */
    struct tl_sighting *sightings; /* by stack; the part is NONE until it was looked up */
    uint32_t *stack_ids;           /* by stack */
};

struct tl_clues tl_clues_gather(struct tl_builder *builder);
void tl_clues_clear(struct tl_clues *clues);

struct tl_suspect *tl_clues_suspect(struct tl_clues *clues, const struct tl_stored_thread *thread,
                                    const struct tl_hidden_lock *row, const char *function);

/* Makes a lock of the model for it, unless it has one. */
void tl_suspect_convict(struct tl_builder *builder, struct tl_suspect *suspect);

/* Whether the kernel said that this block was for the address space. */
bool tl_reason_is_mmap_lock(const struct tl_context *reason);

/* waits.c: turns the blocks at these locks into waits for them. */
void tl_hidden_waits_add(struct tl_clues *clues);
