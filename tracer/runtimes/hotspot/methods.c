#include "methods.h"

#include <threadlane/recording.h>

#include <string.h>

#define HAS_LINES 1 /* among a ConstMethod's flags */
#define LONG_PAIR 0xff
#define MAX_PAIRS 65536

bool tl_hotspot_is_standard(const char *name)
{
    static const char *const packages[] = {"java.",    "javax.",  "jdk.",  "sun.",
                                           "com.sun.", "kotlin.", "scala."};
    for (size_t i = 0; i < sizeof packages / sizeof *packages; i++)
        if (tl_starts_with(name, packages[i]))
            return !tl_starts_with(name, "com.sun.tools."); /* javac and its like are programs */
    return false;
}

uintptr_t tl_hotspot_find_bytecodes(const struct tl_hotspot *vm,
                                    const struct tl_hotspot_memory *memory, uintptr_t method)
{
    return tl_hotspot_word(memory, method + vm->fields.method.constant) + vm->fields.method.size;
}

/* Returns false unless it looks like a name. A long one is cut. */
static bool read_symbol(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                        uintptr_t symbol, char text[static TL_HOTSPOT_NAME_BYTES])
{
    size_t length = tl_hotspot_number(memory, symbol + vm->fields.symbol.length, 2);
    length = length < TL_HOTSPOT_NAME_BYTES ? length : TL_HOTSPOT_NAME_BYTES - 1;
    tl_hotspot_text(memory, symbol + vm->fields.symbol.body, text, length + 1);
    return length > 0 && strlen(text) == length;
}

static bool read_constant(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                          uintptr_t pool, uintptr_t index_at,
                          char text[static TL_HOTSPOT_NAME_BYTES])
{
    uintptr_t index = tl_hotspot_number(memory, index_at, 2);
    uintptr_t entry = pool + vm->fields.pool.size + index * sizeof entry;
    return index != 0 && read_symbol(vm, memory, tl_hotspot_word(memory, entry), text);
}

static uint32_t unpack_signed(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                              uintptr_t *stream)
{
    uint32_t folded = tl_hotspot_unpack(vm, memory, stream);
    return folded >> 1 ^ -(folded & 1);
}

/* The table follows the bytecodes. It has steps in index and line, mostly both in one byte. */
static uint32_t find_line(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                          uintptr_t constant, uintptr_t wanted)
{
    const struct tl_hotspot_fields *at = &vm->fields;
    uintptr_t size = tl_hotspot_number(memory, constant + at->method.code_size, 2);
    uintptr_t stream = constant + at->method.size + size;
    uint32_t index = 0, line = 0, best_index = 0, best_line = 0;

    if (!(tl_hotspot_number(memory, constant + at->method.flags, 1) & HAS_LINES))
        return 0;
    wanted = wanted < size ? wanted : 0;
    for (unsigned pairs = 0; pairs < MAX_PAIRS; pairs++) {
        uint32_t steps = tl_hotspot_number(memory, stream++, 1);
        if (steps == 0)
            break;
        index += steps == LONG_PAIR ? unpack_signed(vm, memory, &stream) : steps >> 3;
        line += steps == LONG_PAIR ? unpack_signed(vm, memory, &stream) : steps & 7;
        if (index <= wanted && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return best_line;
}

bool tl_hotspot_describe(const struct tl_hotspot *vm, const struct tl_hotspot_memory *memory,
                         uintptr_t method, uintptr_t index,
                         struct tl_hotspot_description *description)
{
    const struct tl_hotspot_fields *at = &vm->fields;
    uintptr_t constant = tl_hotspot_word(memory, method + at->method.constant);
    uintptr_t pool = tl_hotspot_word(memory, constant + at->method.pool);
    uintptr_t holder = tl_hotspot_word(memory, pool + at->pool.holder);
    char *function = description->function, *file = description->file;

    if (!read_symbol(vm, memory, tl_hotspot_word(memory, holder + at->pool.class_name), function))
        return false;
    /* A source file lies in the folder of its package. */
    const char *last_slash = strrchr(function, '/');
    size_t folder_length = last_slash ? last_slash + 1 - function : 0;
    memcpy(file, function, folder_length);
    if (!read_constant(vm, memory, pool, pool + at->pool.source, file + folder_length))
        file[0] = '\0';

    char *end = function;
    for (; *end; end++)
        if (*end == '/')
            *end = '.';
    description->is_hidden =
        strstr(function, "+0x") || tl_starts_with(function, "java.lang.invoke.LambdaForm") ||
        (tl_starts_with(function, "java.lang.invoke.") && strstr(function, "$Holder"));
    *end = '.';
    if (!read_constant(vm, memory, pool, constant + at->method.name, end + 1))
        return false;
    description->record = (struct tl_frame_record){
        .origin = tl_hotspot_is_standard(function) ? TL_ORIGIN_RUNTIME : TL_ORIGIN_PROGRAM,
        .line = find_line(vm, memory, constant, index),
        .language = "java",
        .function = function,
        .file = file,
    };
    return true;
}
