/*
 * Reads an interpreter's frames and code objects, from inside its process or from the recorder.
 * It allocates nothing and trusts nothing: each read may fail, and each loop has a bound.
 */
#pragma once

#include "layout.h"

#include "tracer/shared/records.h"

#include <threadlane/recording.h>

#define TL_CPYTHON_NAME_BYTES 256
#define TL_CPYTHON_PATH_BYTES 512

typedef bool tl_cpython_read(void *context, uintptr_t address, void *bytes, size_t size);

struct tl_cpython_reader {
    const struct tl_cpython_layout *layout;
    uintptr_t code_type; /* the address of PyCode_Type */
    tl_cpython_read *read;
    void *context;
};

/* 0 if it cannot be read. */
static inline uintptr_t tl_cpython_word(const struct tl_cpython_reader *reader, uintptr_t address)
{
    uintptr_t word;
    return reader->read(reader->context, address, &word, sizeof word) ? word : 0;
}

static inline uint8_t tl_cpython_byte(const struct tl_cpython_reader *reader, uintptr_t address)
{
    uint8_t byte;
    return reader->read(reader->context, address, &byte, sizeof byte) ? byte : 0;
}

struct tl_cpython_frame {
    uintptr_t address, code, instruction;
    /* If C code called this frame: an address in the evaluator's native frame. Otherwise 0. */
    uintptr_t entry;
};

struct tl_cpython_walk {
    uintptr_t next, cframe;
};

static inline struct tl_cpython_walk tl_cpython_walk_begin(const struct tl_cpython_reader *reader,
                                                           uintptr_t thread_state)
{
    const struct tl_cpython_layout *layout = reader->layout;
    uintptr_t first = tl_cpython_word(reader, thread_state + layout->thread.frame);
    if (!layout->cframe.is_used)
        return (struct tl_cpython_walk){.next = first};
    return (struct tl_cpython_walk){tl_cpython_word(reader, first + layout->cframe.frame), first};
}

/* Passes over the frame that the evaluator puts on the C stack, and returns its address or 0. */
static inline uintptr_t tl_cpython_walk_pass_entry(const struct tl_cpython_reader *reader,
                                                   struct tl_cpython_walk *walk)
{
    const struct tl_cpython_layout *layout = reader->layout;
    uintptr_t entry = walk->next;
    if (!entry ||
        tl_cpython_byte(reader, entry + layout->frame.owner) != TL_CPYTHON_OWNED_BY_C_STACK)
        return 0;
    walk->next = tl_cpython_word(reader, entry + layout->frame.previous);
    return entry;
}

/* Goes outwards. The caller bounds the number of steps, since a torn read can make a circle. */
__attribute__((always_inline)) static inline bool
tl_cpython_walk_next(const struct tl_cpython_reader *reader, struct tl_cpython_walk *walk,
                     struct tl_cpython_frame *frame)
{
    const struct tl_cpython_layout *layout = reader->layout;
    uintptr_t address = walk->next;
    if (!address)
        return false;
    *frame = (struct tl_cpython_frame){
        .address = address,
        .code = tl_cpython_word(reader, address + layout->frame.code),
        .instruction = tl_cpython_word(reader, address + TL_CPYTHON_FRAME_INSTRUCTION),
    };
    walk->next = tl_cpython_word(reader, address + layout->frame.previous);
    if (!layout->frame.is_entry) {
        frame->entry = tl_cpython_walk_pass_entry(reader, walk);
    } else if (tl_cpython_byte(reader, address + layout->frame.is_entry)) {
        frame->entry = walk->cframe;
        walk->cframe = tl_cpython_word(reader, walk->cframe + layout->cframe.previous);
    }
    return true;
}

/* A string object as UTF-8. One that does not fit loses its start. */
bool tl_cpython_read_text(const struct tl_cpython_reader *reader, uintptr_t object, char *text,
                          size_t size);

/* "shop" for shop.py or shop/__init__.py, and nothing for "<string>". Returns the length. */
size_t tl_cpython_name_module(const char *file, char *name, size_t size);

struct tl_cpython_place {
    struct tl_frame_record record; /* without its id; its texts are the two below */
    char function[TL_CPYTHON_NAME_BYTES], file[TL_CPYTHON_PATH_BYTES];
};

/* False for a frame that runs no code of a source file, such as the interpreter's own shims. */
bool tl_cpython_describe(const struct tl_cpython_reader *reader,
                         const struct tl_cpython_frame *frame, struct tl_cpython_place *place);
