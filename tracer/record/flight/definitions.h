/*
 * The definitions of stacks, objects and the like. The program writes each of them once, perhaps
 * days before its use. They are held here, and written into each part that uses them.
 */
#pragma once

#include "tracer/record/ctf/ctf.h"

/* A definition that has become obsolete is held for this long after its last use. */
#define TL_OBSOLETE_FOR_NS INT64_C(12000000000)

struct tl_definitions;

struct tl_definitions *tl_definitions_create(struct tl_ctf *ctf);
void tl_definitions_destroy(struct tl_definitions *definitions);

/* Holds a record if it defines what events refer to, and returns whether it did. */
bool tl_definitions_take(struct tl_definitions *definitions, struct tl_place place,
                         enum tl_record_type type, const uint8_t *payload, size_t size);
/* Writes what an event refers to, unless the present part has it already. */
void tl_definitions_supply(struct tl_definitions *definitions, struct tl_place place,
                           enum tl_record_type type, const uint8_t *payload);
/* Counts as a use, but writes nothing. */
void tl_definitions_keep_stack(struct tl_definitions *definitions, uint32_t id, int64_t now_ns);
/* A child may use the stacks of its parent, also after that has ended. */
void tl_definitions_inherit(struct tl_definitions *definitions, int32_t pid, int32_t parent_pid);

/* Whether the program has defined so many stacks or locks that their ids are about to clash. */
bool tl_definitions_are_exhausted(const struct tl_definitions *definitions);

void tl_definitions_begin_part(struct tl_definitions *definitions);
/* Forgets those of ended processes and closed files, and the recorder's own unused stacks. */
void tl_definitions_sweep(struct tl_definitions *definitions, int64_t now_ns);
