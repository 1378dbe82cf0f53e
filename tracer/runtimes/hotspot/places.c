#include "places.h"

#include "tracer/shared/frame_id.h"

#include <stdatomic.h>
#include <string.h>

#define FREE_SEGMENT 0xff
#define MAX_INLINED 32

static size_t bucket_of(uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15 >> 40) % TL_HOTSPOT_BUCKETS;
}

/* For an address that is known to be mapped, which inside the JVM needs no test. */
static inline uint64_t peek(const struct tl_hotspot_reader *reader, uintptr_t address, size_t size)
{
    uint64_t number = 0;
    if (!reader->is_inside)
        return tl_hotspot_number(&reader->memory, address, size);
    memcpy(&number, (const void *)address, size);
    return number;
}

/* A code heap and its map are mapped up to their `high`, which never falls. */
static uintptr_t find_blob_in(const struct tl_hotspot_reader *reader,
                              const struct tl_hotspot_heap *heap, uintptr_t address)
{
    const struct tl_hotspot_fields *at = &reader->vm->fields;
    uintptr_t high = peek(reader, heap->address + at->heap.memory + at->heap.high, sizeof high);
    uintptr_t segment = (address - heap->low) >> heap->shift;
    if (address >= high ||
        heap->map + segment >=
            peek(reader, heap->address + at->heap.map + at->heap.high, sizeof high))
        return 0;
    for (uintptr_t back; (back = peek(reader, heap->map + segment, 1)) != 0; segment -= back)
        if (back == FREE_SEGMENT || back > segment)
            return 0;
    uintptr_t block = heap->low + (segment << heap->shift), blob = block + at->heap.header_size;
    bool is_whole = blob + at->compiled.id + sizeof(int32_t) <= high;
    return is_whole && peek(reader, block + at->heap.is_used, 1) ? blob : 0;
}

static uintptr_t find_blob(const struct tl_hotspot_reader *reader, uintptr_t address)
{
    const struct tl_hotspot_heap *best = NULL;
    for (unsigned i = 0; i < TL_HOTSPOT_MAX_HEAPS; i++) {
        const struct tl_hotspot_heap *heap = &reader->vm->heaps[i];
        if (heap->address && heap->low <= address && (!best || heap->low > best->low))
            best = heap;
    }
    return best ? find_blob_in(reader, best, address) : 0;
}

/* A place while its frames are being gathered. */
struct draft {
    unsigned depth;
    const struct tl_java_frame *frames[MAX_INLINED];
};

static const struct tl_java_frame *intern_frame(const struct tl_hotspot_reader *reader,
                                                struct tl_frame_record record)
{
    uint64_t id = tl_frame_id(&record);
    struct tl_java_frame *_Atomic *bucket = &reader->table->frames[bucket_of(id)];
    for (const struct tl_java_frame *known = *bucket; known; known = known->next)
        if (known->id == id)
            return known;

    size_t size = strlen(record.function) + 1;
    struct tl_java_frame *frame = reader->allocate(reader->memory.context, sizeof *frame + size);
    if (!frame || !reader->define(reader->memory.context, record))
        return NULL;
    frame->id = id;
    frame->is_standard = record.origin == TL_ORIGIN_RUNTIME;
    memcpy(frame->function, record.function, size);
    while (!atomic_compare_exchange_weak(bucket, &frame->next, frame))
        continue;
    return frame;
}

static bool add_frame(const struct tl_hotspot_reader *reader, uintptr_t method, uintptr_t index,
                      struct draft *draft)
{
    struct tl_hotspot_description description;
    if (!tl_hotspot_describe(reader->vm, &reader->memory, method, index, &description))
        return false;
    if (description.is_hidden)
        return true;
    draft->frames[draft->depth] = intern_frame(reader, description.record);
    return draft->frames[draft->depth++] != NULL;
}

static const struct tl_hotspot_place *keep(const struct tl_hotspot_reader *reader,
                                           const struct tl_hotspot_place *head,
                                           const struct draft *draft)
{
    struct tl_hotspot_place *_Atomic *bucket = &reader->table->places[bucket_of(head->address)];
    size_t size = draft->depth * sizeof(void *);
    struct tl_hotspot_place *place = reader->allocate(reader->memory.context, sizeof *place + size);
    if (!place)
        return NULL;
    *place = *head;
    place->checked_in = reader->round;
    place->depth = draft->depth;
    memcpy(place->frames, draft->frames, size);
    while (!atomic_compare_exchange_weak(bucket, &place->next, place))
        continue;
    return place;
}

/*
 * A compiled method lists its places in order. Each describes the instructions up to its address.
 * Returns where the scope of the first one at or after `offset` is stored, or 0.
 */
static int32_t find_scope(const struct tl_hotspot_reader *reader, uintptr_t blob, int32_t offset,
                          bool *is_exact)
{
    const struct tl_hotspot_memory *memory = &reader->memory;
    const struct tl_hotspot_fields *at = &reader->vm->fields;
    uintptr_t first = blob + (uint32_t)tl_hotspot_int(memory, blob + at->compiled.places);
    uintptr_t end = blob + (uint32_t)tl_hotspot_int(memory, blob + at->compiled.places_end);
    uintptr_t count = end > first ? (end - first) / at->place.size : 0, low = 0;

    for (uintptr_t high = count; low < high;) {
        uintptr_t middle = low + (high - low) / 2;
        if (tl_hotspot_int(memory, first + middle * at->place.size + at->place.pc) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    uintptr_t found = first + low * at->place.size;
    *is_exact = low < count && tl_hotspot_int(memory, found + at->place.pc) == offset;
    return low < count ? tl_hotspot_int(memory, found + at->place.scope) : 0;
}

/* A scope is its caller's scope, its method's number from 1, and its bytecode's index plus 1. */
static bool add_scopes(const struct tl_hotspot_reader *reader, uintptr_t blob, uint32_t scope,
                       struct draft *draft)
{
    const struct tl_hotspot_memory *memory = &reader->memory;
    const struct tl_hotspot_fields *at = &reader->vm->fields;
    uintptr_t scopes = tl_hotspot_word(memory, blob + at->compiled.scopes);
    uintptr_t methods = blob + (uint32_t)tl_hotspot_int(memory, blob + at->compiled.metadata);

    for (unsigned count = 0; scope != 0 && count < MAX_INLINED; count++) {
        uintptr_t stream = scopes + scope;
        scope = tl_hotspot_unpack(reader->vm, memory, &stream);
        uintptr_t number = tl_hotspot_unpack(reader->vm, memory, &stream);
        uintptr_t index = tl_hotspot_unpack(reader->vm, memory, &stream);
        uintptr_t method = tl_hotspot_word(memory, methods + (number - 1) * sizeof method);
        if (!add_frame(reader, method, index - 1, draft))
            return false;
    }
    return true;
}

static const struct tl_hotspot_place *learn_compiled(const struct tl_hotspot_reader *reader,
                                                     struct tl_hotspot_place *place)
{
    const struct tl_hotspot_memory *memory = &reader->memory;
    const struct tl_hotspot_fields *at = &reader->vm->fields;
    uintptr_t blob = place->owner;
    int32_t offset = (int32_t)(place->address - tl_hotspot_word(memory, blob + at->blob.code));
    int32_t frame_words = tl_hotspot_int(memory, blob + at->blob.frame_words);
    struct draft draft = {0};
    char name[sizeof "native nmethod"];

    tl_hotspot_text(memory, tl_hotspot_word(memory, blob + at->blob.name), name, sizeof name);
    bool is_native = strcmp(name, "native nmethod") == 0;
    place->is_method = is_native || strcmp(name, "nmethod") == 0;
    place->frame_bytes = frame_words > 0 ? frame_words * sizeof blob : 0;
    place->is_in_prologue = offset < tl_hotspot_int(memory, blob + at->blob.complete_at);
    if (!place->is_method)
        return keep(reader, place, &draft);

    int32_t scope = find_scope(reader, blob, offset, &place->is_return);
    place->is_deoptimizer =
        place->address == tl_hotspot_word(memory, blob + at->compiled.deoptimizer) ||
        place->address == tl_hotspot_word(memory, blob + at->compiled.handle_deoptimizer);
    place->original_pc_at = tl_hotspot_int(memory, blob + at->compiled.original_pc);
    place->is_return |= is_native || place->is_deoptimizer;
    bool is_known =
        scope > 0 && !place->is_in_prologue
            ? add_scopes(reader, blob, scope, &draft)
            : add_frame(reader, tl_hotspot_word(memory, blob + at->compiled.method), 0, &draft);
    return is_known ? keep(reader, place, &draft) : NULL;
}

const struct tl_hotspot_place *tl_hotspot_find_compiled(const struct tl_hotspot_reader *reader,
                                                        uintptr_t address)
{
    if (address < reader->vm->code_start || address >= reader->vm->code_end)
        return NULL;
    /* The newest comes first. */
    struct tl_hotspot_place *known = reader->table->places[bucket_of(address)];
    while (known && known->address != address)
        known = known->next;
    if (known && reader->round != 0 && known->checked_in == reader->round)
        return known;

    struct tl_hotspot_place now = {.address = address, .owner = find_blob(reader, address)};
    if (!now.owner)
        return NULL;
    now.compile_id =
        (int32_t)peek(reader, now.owner + reader->vm->fields.compiled.id, sizeof(int32_t));
    if (!known || known->owner != now.owner || known->compile_id != now.compile_id)
        return learn_compiled(reader, &now);
    if (reader->round != 0)
        known->checked_in = reader->round;
    return known;
}

const struct tl_hotspot_place *tl_hotspot_find_interpreted(const struct tl_hotspot_reader *reader,
                                                           uintptr_t method, uintptr_t bytecode)
{
    /* A native method has no bytecodes. */
    uintptr_t address = bytecode ?: method;
    for (const struct tl_hotspot_place *known = reader->table->places[bucket_of(address)]; known;
         known = known->next)
        if (known->address == address && known->owner == method)
            return known;

    struct draft draft = {0};
    uintptr_t index = bytecode - tl_hotspot_find_bytecodes(reader->vm, &reader->memory, method);
    if (!add_frame(reader, method, index, &draft))
        return NULL;
    return keep(reader,
                &(struct tl_hotspot_place){.address = address, .owner = method, .is_method = true},
                &draft);
}
