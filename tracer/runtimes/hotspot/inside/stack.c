#include "stack.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/tracking/frames.h"
#include "tracer/preload/tracking/stacks.h"

#define MAX_TABLE_BYTES (128 << 20)

static struct tl_hotspot_table table;
static _Atomic size_t table_bytes;

static void *allocate(void *context, size_t size)
{
    (void)context;
    if (atomic_fetch_add(&table_bytes, size) < MAX_TABLE_BYTES)
        return tl_arena_allocate(size);
    tl_process_count_shortfall(TL_SHORT_OF_STACKS);
    return NULL;
}

static uint64_t define(void *context, struct tl_frame_record frame)
{
    (void)context;
    return tl_frame_define(frame);
}

static void refresh(struct tl_language_stack *language)
{
    struct tl_java_thread *self = tl_java_self;
    if (self && self->is_stack_current)
        return;
    uintptr_t sp = language->entry.sp;
    language->depth = 0;
    if (!self || !tl_range_contains(self->stack_range, sp))
        return;

    struct tl_own_memory own = {0};
    const struct tl_hotspot_reader reader = {
        &tl_jvm.vm,        tl_jvm_memory(&own),  &table,
        .is_inside = true, .allocate = allocate, .define = define};
    const struct tl_hotspot_start start = {
        language->entry.pc,        sp,
        language->entry.fp,        .stack_address = sp,
        .stack = (const void *)sp, .stack_bytes = self->stack_range.end - sp};
    tl_hotspot_walk(&reader, &start, &self->stack);
    for (; language->depth < self->stack.depth; language->depth++)
        language->frames[language->depth] =
            (struct tl_language_frame){self->frames[language->depth]->id, UINTPTR_MAX};
}

void tl_java_stack_attach(void)
{
    struct tl_language_stack *language = tl_language_stack();
    if (!language)
        return;
    language->hidden = tl_waiting_runtime = tl_jvm.module;
    language->generated = (struct tl_code_range){tl_jvm.vm.code_start, tl_jvm.vm.code_end};
    language->refresh = refresh;
}

uint32_t tl_java_stack_look(struct tl_java_thread *self)
{
    self->stack.depth = 0;
    uint32_t id = tl_stack_capture();
    self->is_stack_current = self->stack.depth > 0;
    return id;
}
