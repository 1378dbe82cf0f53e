#include "vm.h"

#include <string.h>

#define MAX_ENTRIES 8192
#define NAME_BYTES 48
#define MISSING UINTPTR_MAX

#if defined(__x86_64__)
#define KNOWS_FRAMES true
#else
#define KNOWS_FRAMES false
#endif

#define AT(member) offsetof(struct tl_hotspot_fields, member)

/* A row without a field asks for the size of its type. A field that was renamed has two rows. */
static const struct wanted {
    const char *type, *field;
    size_t place;
} wanted[] = {
    {"Abstract_VM_Version", "_s_vm_release", AT(version.release)},
    {"Abstract_VM_Version", "_vm_major_version", AT(version.major)},
    {"JVMFlag", "flags", AT(flag.all)},
    {"JVMFlag", "numFlags", AT(flag.count)},
    {"JVMFlag", "", AT(flag.size)},
    {"JVMFlag", "_name", AT(flag.name)},
    {"JVMFlag", "_addr", AT(flag.value)},
    {"CodeCache", "_heaps", AT(code.heaps)},
    {"CodeCache", "_low_bound", AT(code.low)},
    {"CodeCache", "_high_bound", AT(code.high)},
    {"AbstractInterpreter", "_code", AT(code.interpreter)},
    {"StubRoutines", "_call_stub_return_address", AT(code.call_return)},
    {"GrowableArrayBase", "_len", AT(array.length)},
    {"GrowableArray<int>", "_data", AT(array.items)},
    {"CodeHeap", "_memory", AT(heap.memory)},
    {"CodeHeap", "_segmap", AT(heap.map)},
    {"CodeHeap", "_log2_segment_size", AT(heap.shift)},
    {"VirtualSpace", "_low", AT(heap.low)},
    {"VirtualSpace", "_high", AT(heap.high)},
    {"HeapBlock", "", AT(heap.header_size)},
    {"HeapBlock::Header", "_used", AT(heap.is_used)},
    {"StubQueue", "_stub_buffer", AT(stubs.start)},
    {"StubQueue", "_buffer_limit", AT(stubs.size)},
    {"CodeBlob", "_name", AT(blob.name)},
    {"CodeBlob", "_code_begin", AT(blob.code)},
    {"CodeBlob", "_frame_complete_offset", AT(blob.complete_at)},
    {"CodeBlob", "_frame_size", AT(blob.frame_words)},
    {"nmethod", "_compile_id", AT(compiled.id)},
    {"CompiledMethod", "_method", AT(compiled.method)},
    {"CompiledMethod", "_scopes_data_begin", AT(compiled.scopes)},
    {"nmethod", "_metadata_offset", AT(compiled.metadata)},
    {"nmethod", "_scopes_pcs_offset", AT(compiled.places)},
    {"nmethod", "_dependencies_offset", AT(compiled.places_end)},
    {"CompiledMethod", "_deopt_handler_begin", AT(compiled.deoptimizer)},
    {"CompiledMethod", "_deopt_mh_handler_begin", AT(compiled.handle_deoptimizer)},
    {"nmethod", "_orig_pc_offset", AT(compiled.original_pc)},
    {"PcDesc", "", AT(place.size)},
    {"PcDesc", "_pc_offset", AT(place.pc)},
    {"PcDesc", "_scope_decode_offset", AT(place.scope)},
    {"Method", "_constMethod", AT(method.constant)},
    {"ConstMethod", "", AT(method.size)},
    {"ConstMethod", "_constants", AT(method.pool)},
    {"ConstMethod", "_flags", AT(method.flags)},
    {"ConstMethod", "_flags._flags", AT(method.flags)},
    {"ConstMethod", "_code_size", AT(method.code_size)},
    {"ConstMethod", "_name_index", AT(method.name)},
    {"ConstantPool", "", AT(pool.size)},
    {"ConstantPool", "_pool_holder", AT(pool.holder)},
    {"ConstantPool", "_source_file_name_index", AT(pool.source)},
    {"Klass", "_name", AT(pool.class_name)},
    {"Symbol", "_length", AT(symbol.length)},
    {"Symbol", "_body", AT(symbol.body)},
    {"JavaCallWrapper", "_anchor", AT(call.anchor)},
    {"JavaFrameAnchor", "_last_Java_sp", AT(call.sp)},
    {"JavaFrameAnchor", "_last_Java_pc", AT(call.pc)},
    {"JavaFrameAnchor", "_last_Java_fp", AT(call.fp)},
    {"JavaThread", "_stack_base", AT(thread.stack_base)},
    {"JavaThread", "_stack_size", AT(thread.stack_size)},
    {"JavaThread", "_current_pending_monitor", AT(thread.entered_monitor)},
    {"JavaThread", "_current_waiting_monitor", AT(thread.awaited_monitor)},
    {"ObjectMonitor", "_owner", AT(thread.monitor_owner)},
};

#define WANTED_COUNT (sizeof wanted / sizeof *wanted)

uint64_t tl_hotspot_number(const struct tl_hotspot_memory *memory, uintptr_t address, size_t size)
{
    uint64_t number = 0;
    return address % size == 0 && memory->read(memory->context, address, &number, size) ? number
                                                                                        : 0;
}

char *tl_hotspot_text(const struct tl_hotspot_memory *memory, uintptr_t address, char *text,
                      size_t size)
{
    size_t length = 0;
    for (; length + 1 < size; length++) {
        text[length] = (char)tl_hotspot_number(memory, address + length, 1);
        if (text[length] == '\0')
            break;
    }
    text[length] = '\0';
    return text;
}

/* A byte below a limit ends the number, and each is worth 64 times the last. 21 avoids byte 0. */
uint32_t tl_hotspot_unpack(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                           uintptr_t *stream)
{
    uint32_t sum = 0, least = vm->major >= 21;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
        uint32_t byte = tl_hotspot_number(memory, (*stream)++, 1);
        sum += (byte - least) << shift;
        if (byte < 192)
            break;
    }
    return sum;
}

static uintptr_t read_export(const struct tl_hotspot_memory *memory, const char *name)
{
    uintptr_t address = memory->find_export(memory->context, name);
    return address ? tl_hotspot_word(memory, address) : 0;
}

static uintptr_t *member_of(struct tl_hotspot *vm, const struct wanted *row)
{
    return (uintptr_t *)((char *)&vm->fields + row->place);
}

static void note(struct tl_hotspot *vm, const char *type, const char *field, uintptr_t value)
{
    for (size_t i = 0; i < WANTED_COUNT; i++)
        if (strcmp(wanted[i].field, field) == 0 && strcmp(wanted[i].type, type) == 0)
            *member_of(vm, &wanted[i]) = value;
}

static void read_fields(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory)
{
    uintptr_t entry = read_export(memory, "gHotSpotVMStructs");
    uintptr_t stride = read_export(memory, "gHotSpotVMStructEntryArrayStride");
    uintptr_t type_at = read_export(memory, "gHotSpotVMStructEntryTypeNameOffset");
    uintptr_t field_at = read_export(memory, "gHotSpotVMStructEntryFieldNameOffset");
    uintptr_t offset_at = read_export(memory, "gHotSpotVMStructEntryOffsetOffset");
    uintptr_t address_at = read_export(memory, "gHotSpotVMStructEntryAddressOffset");
    char type[NAME_BYTES], field[NAME_BYTES];

    for (unsigned i = 0; entry && i < MAX_ENTRIES; i++, entry += stride) {
        if (!*tl_hotspot_text(memory, tl_hotspot_word(memory, entry + type_at), type, sizeof type))
            return;
        tl_hotspot_text(memory, tl_hotspot_word(memory, entry + field_at), field, sizeof field);
        note(vm, type, field,
             tl_hotspot_word(memory, entry + address_at)
                 ?: tl_hotspot_word(memory, entry + offset_at));
    }
}

static void read_sizes(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory)
{
    uintptr_t entry = read_export(memory, "gHotSpotVMTypes");
    uintptr_t stride = read_export(memory, "gHotSpotVMTypeEntryArrayStride");
    uintptr_t type_at = read_export(memory, "gHotSpotVMTypeEntryTypeNameOffset");
    uintptr_t size_at = read_export(memory, "gHotSpotVMTypeEntrySizeOffset");
    char type[NAME_BYTES];

    for (unsigned i = 0; entry && i < MAX_ENTRIES; i++, entry += stride) {
        if (!*tl_hotspot_text(memory, tl_hotspot_word(memory, entry + type_at), type, sizeof type))
            return;
        note(vm, type, "", tl_hotspot_word(memory, entry + size_at));
    }
}

bool tl_hotspot_recognise(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory)
{
    *vm = (struct tl_hotspot){0};
    for (size_t i = 0; i < WANTED_COUNT; i++)
        *member_of(vm, &wanted[i]) = MISSING;
    read_fields(vm, memory);
    read_sizes(vm, memory);
    vm->major = tl_hotspot_int(memory, vm->fields.version.major);
    tl_hotspot_text(memory, tl_hotspot_word(memory, vm->fields.version.release), vm->release,
                    sizeof vm->release);
    vm->release[strspn(vm->release, "0123456789.")] = '\0';
    for (size_t i = 0; i < WANTED_COUNT; i++)
        if (*member_of(vm, &wanted[i]) == MISSING)
            return false;
    return KNOWS_FRAMES && (vm->major == 17 || vm->major == 21);
}

bool tl_hotspot_find_code(struct tl_hotspot *vm, const struct tl_hotspot_memory *memory)
{
    const struct tl_hotspot_fields *at = &vm->fields;
    uintptr_t heaps = tl_hotspot_word(memory, at->code.heaps);
    uintptr_t interpreter = tl_hotspot_word(memory, at->code.interpreter);
    vm->call_return = tl_hotspot_word(memory, at->code.call_return);
    if (!heaps || !interpreter || !vm->call_return)
        return false;

    int32_t count = tl_hotspot_int(memory, heaps + at->array.length);
    uintptr_t items = tl_hotspot_word(memory, heaps + at->array.items);
    for (int32_t i = 0; i < count && i < TL_HOTSPOT_MAX_HEAPS; i++) {
        uintptr_t heap = tl_hotspot_word(memory, items + i * sizeof heap);
        vm->heaps[i] = (struct tl_hotspot_heap){
            .address = heap,
            .low = tl_hotspot_word(memory, heap + at->heap.memory + at->heap.low),
            .map = tl_hotspot_word(memory, heap + at->heap.map + at->heap.low),
            .shift = tl_hotspot_int(memory, heap + at->heap.shift) & 31,
        };
    }
    vm->interpreter_start = tl_hotspot_word(memory, interpreter + at->stubs.start);
    vm->interpreter_end =
        vm->interpreter_start + tl_hotspot_int(memory, interpreter + at->stubs.size);
    vm->code_start = tl_hotspot_word(memory, at->code.low);
    vm->code_end = tl_hotspot_word(memory, at->code.high);
    return true;
}

uintptr_t tl_hotspot_find_flag(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                               const char *name)
{
    const struct tl_hotspot_fields *at = &vm->fields;
    uintptr_t flag = tl_hotspot_word(memory, at->flag.all);
    uintptr_t count = tl_hotspot_word(memory, at->flag.count);
    char found[NAME_BYTES];

    for (uintptr_t i = 0; i < count && i < MAX_ENTRIES; i++, flag += at->flag.size) {
        tl_hotspot_text(memory, tl_hotspot_word(memory, flag + at->flag.name), found, sizeof found);
        if (strcmp(found, name) == 0)
            return tl_hotspot_word(memory, flag + at->flag.value);
    }
    return 0;
}
