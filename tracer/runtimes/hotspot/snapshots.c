#include "snapshots.h"

#include "walk.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/unwind/remote.h"

/* Past either limit, what is known is forgotten and then read again. */
#define MAX_JVMS 64
#define MAX_TABLE_BYTES (32 << 20)

/* The JVM frees compiled code only after it has long been out of use. */
#define ROUND_NS TL_SECOND_NS

struct jvm {
    uint64_t bias; /* of its library, which tells it from a later process with the same pid */
    bool is_known, has_code;
    struct tl_hotspot vm;
    struct tl_hotspot_table table;
    GPtrArray *blocks; /* of the table */
    size_t table_bytes;
};

struct tl_jvms {
    GHashTable *by_pid;
    struct tl_remote_memory memory;
};

/* The context of a reader. */
struct reading {
    struct tl_remote_memory *memory;
    const struct tl_code_region *library;
    struct jvm *jvm;
    tl_frame_definer *define;
    void *context;
};

static bool read_memory(void *reading, uintptr_t address, void *bytes, size_t size)
{
    return tl_remote_memory_read(((struct reading *)reading)->memory, address, bytes, size);
}

static uintptr_t find_export(void *reading, const char *name)
{
    const struct tl_code_region *library = ((struct reading *)reading)->library;
    uint64_t address = tl_image_find_export(library->image, name);

    return address ? address + library->bias : 0;
}

static void *allocate(void *reading, size_t size)
{
    struct jvm *jvm = ((struct reading *)reading)->jvm;
    void *block = g_malloc0(size);

    g_ptr_array_add(jvm->blocks, block);
    jvm->table_bytes += size;
    return block;
}

static uint64_t define_frame(void *context, struct tl_frame_record frame)
{
    const struct reading *reading = context;

    return reading->define(reading->context, frame);
}

static void destroy_jvm(void *jvm)
{
    g_ptr_array_unref(((struct jvm *)jvm)->blocks);
    g_free(jvm);
}

void tl_jvms_destroy(struct tl_jvms *jvms)
{
    if (jvms)
        g_hash_table_unref(jvms->by_pid);
    g_free(jvms);
}

static const struct tl_code_region *find_library(struct tl_space *space)
{
    for (guint i = 0; i < space->regions->len; i++) {
        const struct tl_mapped_code *mapped =
            &g_array_index(space->regions, struct tl_code_region, i).mapped;

        if (g_str_has_suffix(mapped->path, "/libjvm.so"))
            return tl_space_find_code(space, mapped->start);
    }
    return NULL;
}

static struct jvm *require_jvm(struct tl_jvms *jvms, pid_t pid, uint64_t bias,
                               const struct tl_hotspot_memory *memory)
{
    struct jvm *jvm = g_hash_table_lookup(jvms->by_pid, GINT_TO_POINTER(pid));

    if (!jvm || jvm->bias != bias || jvm->table_bytes > MAX_TABLE_BYTES) {
        if (g_hash_table_size(jvms->by_pid) >= MAX_JVMS)
            g_hash_table_remove_all(jvms->by_pid);
        jvm = g_new0(struct jvm, 1);
        jvm->bias = bias;
        jvm->blocks = g_ptr_array_new_with_free_func(g_free);
        jvm->is_known = tl_hotspot_recognise(&jvm->vm, memory);
        g_hash_table_insert(jvms->by_pid, GINT_TO_POINTER(pid), jvm);
    }
    jvm->has_code = jvm->is_known && (jvm->has_code || tl_hotspot_find_code(&jvm->vm, memory));
    return jvm;
}

static void replace_frames(const struct tl_hotspot_reader *reader,
                           const struct tl_snapshot *snapshot, struct tl_unwound *unwound)
{
    const struct tl_registers *registers = &unwound->generated.registers;
    const struct tl_java_frame *frames[TL_MAX_UNWOUND_DEPTH];
    struct tl_java_stack stack = {frames, .room = TL_MAX_UNWOUND_DEPTH - unwound->generated.depth};
    uint64_t fp = 0;

    tl_registers_get(registers, TL_REGISTER_FP, &fp);
    tl_hotspot_walk(reader,
                    &(struct tl_hotspot_start){
                        registers->values[TL_REGISTER_PC], registers->values[TL_REGISTER_SP], fp,
                        unwound->generated.is_interrupted, snapshot->stack_address, snapshot->stack,
                        snapshot->stack_bytes},
                    &stack);
    if (stack.depth == 0)
        return;
    unwound->depth = unwound->generated.depth;
    unwound->named_depth = stack.depth;
    unwound->whole = stack.is_whole;
    for (unsigned i = 0; i < stack.depth; i++)
        unwound->addresses[unwound->depth++] = frames[i]->id;
}

void tl_jvms_name_frames(struct tl_jvms **state, struct tl_space *space,
                         const struct tl_snapshot *snapshot, struct tl_unwound *unwound,
                         tl_frame_definer *define, void *context)
{
    const struct tl_code_region *library =
        unwound->generated.registers.known ? find_library(space) : NULL;

    if (!library || !library->image)
        return;
    if (!*state) {
        *state = g_new0(struct tl_jvms, 1);
        (*state)->by_pid = g_hash_table_new_full(NULL, NULL, NULL, destroy_jvm);
    }

    struct reading reading = {&(*state)->memory, library, .define = define, .context = context};
    const struct tl_hotspot_memory memory = {read_memory, find_export, &reading};

    tl_remote_memory_begin(reading.memory, space->pid);
    reading.jvm = require_jvm(*state, space->pid, library->bias, &memory);
    if (reading.jvm->has_code)
        replace_frames(&(struct tl_hotspot_reader){&reading.jvm->vm, memory, &reading.jvm->table,
                                                   .round = 1 + tl_now_ns() / ROUND_NS,
                                                   .allocate = allocate, .define = define_frame},
                       snapshot, unwound);
}
