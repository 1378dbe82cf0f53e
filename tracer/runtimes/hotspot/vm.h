/*
 * Where a HotSpot JVM keeps its code and threads. The JVM lists the offsets of its own fields for
 * debuggers, in gHotSpotVMStructs, and they are taken from there. The wrappers read their own
 * process with this, and the recorder reads another.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TL_HOTSPOT_VERSIONS "Java 17 and 21 on x86-64"
#define TL_HOTSPOT_MAX_HEAPS 3

struct tl_hotspot_memory {
    /* Of 1 to 8 bytes that are aligned to their size. Returns false if they cannot be read. */
    bool (*read)(void *context, uintptr_t address, void *bytes, size_t size);
    /* The address of a name that libjvm exports, or 0. */
    uintptr_t (*find_export)(void *context, const char *name);
    void *context;
};

/* Each is an offset in bytes, a type's size, or a static variable's address. */
struct tl_hotspot_fields {
    struct {
        uintptr_t release, major;
    } version;
    struct {
        uintptr_t all, count, size, name, value;
    } flag;
    struct {
        uintptr_t heaps, low, high, interpreter, call_return;
    } code;
    struct {
        uintptr_t length, items;
    } array;
    struct {
        uintptr_t memory, map, shift, low, high, header_size, is_used;
    } heap;
    struct {
        uintptr_t start, size;
    } stubs;
    struct {
        uintptr_t name, code, complete_at, frame_words;
    } blob;
    struct {
        uintptr_t id, method, scopes, metadata, places, places_end, deoptimizer, handle_deoptimizer,
            original_pc;
    } compiled;
    struct {
        uintptr_t size, pc, scope;
    } place;
    struct {
        uintptr_t constant, size, pool, flags, code_size, name;
    } method;
    struct {
        uintptr_t size, holder, source, class_name;
    } pool;
    struct {
        uintptr_t length, body;
    } symbol;
    struct {
        uintptr_t anchor, sp, pc, fp;
    } call;
    struct {
        uintptr_t stack_base, stack_size, entered_monitor, awaited_monitor, monitor_owner;
    } thread;
};

/* One area of generated code, with a byte for each segment that leads to the start of its block. */
struct tl_hotspot_heap {
    uintptr_t address, low, map;
    unsigned shift;
};

struct tl_hotspot {
    unsigned major;
    char release[32];
    struct tl_hotspot_fields fields;

    /* From tl_hotspot_find_code(). */
    uintptr_t code_start, code_end, interpreter_start, interpreter_end;
    uintptr_t call_return; /* where Java returns to when native code has called it */
    struct tl_hotspot_heap heaps[TL_HOTSPOT_MAX_HEAPS];
};

/* Returns false for a JVM that is not known. It need not have started. */
bool tl_hotspot_recognise(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory);

/* Returns false until the JVM has generated its interpreter. */
bool tl_hotspot_find_code(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory);

/* The address of a -XX option's value, or 0. */
uintptr_t tl_hotspot_find_flag(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                               const char *name);

/* 0 where it cannot be read. */
uint64_t tl_hotspot_number(const struct tl_hotspot_memory *memory, uintptr_t address, size_t size);

static inline uintptr_t tl_hotspot_word(const struct tl_hotspot_memory *memory, uintptr_t address)
{
    return tl_hotspot_number(memory, address, sizeof(uintptr_t));
}

static inline int32_t tl_hotspot_int(const struct tl_hotspot_memory *memory, uintptr_t address)
{
    return (int32_t)tl_hotspot_number(memory, address, sizeof(int32_t));
}

/* Copies up to a zero byte, or `size` less one. Returns `text`. */
char *tl_hotspot_text(const struct tl_hotspot_memory *memory, uintptr_t address, char *text,
                      size_t size);

/* The next number of a compressed stream, such as a method's table of lines. */
uint32_t tl_hotspot_unpack(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                           uintptr_t *stream);
