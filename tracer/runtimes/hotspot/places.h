/*
 * From an address in generated code to the Java frames that it stands for. What has been worked out
 * is kept in a table that only grows, and that any number of threads may use at once.
 */
#pragma once

#include "methods.h"

#define TL_HOTSPOT_BUCKETS 16384

struct tl_java_frame {
    struct tl_java_frame *next;
    uint64_t id;
    bool is_standard;
    char function[];
};

/* An address in compiled code or a stub, or a bytecode that is being interpreted. */
struct tl_hotspot_place {
    struct tl_hotspot_place *next;
    uintptr_t address;
    uintptr_t owner; /* the blob of code, or the interpreted method */
    int32_t compile_id;
    uint32_t checked_in;  /* the last round in which its code was found to be still there */
    uint32_t frame_bytes; /* 0 where the JVM does not tell */
    bool is_method;       /* rather than a stub */
    bool is_in_prologue;
    bool is_return;      /* a call that the JVM knows of returns here */
    bool is_deoptimizer; /* the true address was moved to the frame, at `original_pc_at` */
    int32_t original_pc_at;
    unsigned depth;
    const struct tl_java_frame *frames[]; /* innermost first; several where methods were inlined */
};

struct tl_hotspot_table {
    struct tl_hotspot_place *_Atomic places[TL_HOTSPOT_BUCKETS];
    struct tl_java_frame *_Atomic frames[TL_HOTSPOT_BUCKETS];
};

struct tl_hotspot_reader {
    const struct tl_hotspot *vm;
    struct tl_hotspot_memory memory;
    struct tl_hotspot_table *table;
    /* The JVM is this process, so the code heaps are read in place. */
    bool is_inside;
    /* Code can be replaced. Its places are checked once in each round, or always in round 0. */
    uint32_t round;
    /* These get the memory's context. One returns zeroed memory or NULL, the other an id or 0. */
    void *(*allocate)(void *context, size_t size);
    uint64_t (*define)(void *context, struct tl_frame_record frame);
};

/* Both return NULL for what is no such place. */
const struct tl_hotspot_place *tl_hotspot_find_compiled(const struct tl_hotspot_reader *reader,
                                                        uintptr_t address);
const struct tl_hotspot_place *tl_hotspot_find_interpreted(const struct tl_hotspot_reader *reader,
                                                           uintptr_t method, uintptr_t bytecode);
