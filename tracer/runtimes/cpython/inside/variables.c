#include "variables.h"

#include "stack.h"

#include <string.h>

/* As in Queue(), which calls Condition(), which calls RLock(). */
#define MAX_CONSTRUCTORS 4
#define MAX_NAME_BYTES 128
#define MAX_EXTENSIONS 3

struct cursor {
    const struct tl_cpython_reader *reader;
    const struct tl_cpython_opcodes *opcodes;
    uintptr_t code, at;
};

struct instruction {
    uint8_t opcode;
    uint32_t argument;
};

/* A variable's name is its owner's, a dot, and its own. */
struct variable {
    char owner[TL_CPYTHON_NAME_BYTES], name[MAX_NAME_BYTES];
};

static bool is_among(const char *opcodes, uint8_t opcode)
{
    return opcode != 0 && strchr(opcodes, opcode);
}

static struct instruction next_instruction(struct cursor *cursor)
{
    struct instruction instruction = {0};
    for (unsigned i = 0; i <= MAX_EXTENSIONS; i++) {
        instruction.opcode = tl_cpython_byte(cursor->reader, cursor->at++);
        instruction.argument =
            instruction.argument << 8 | tl_cpython_byte(cursor->reader, cursor->at++);
        if (!is_among(cursor->opcodes->extended_argument, instruction.opcode))
            break;
    }
    return instruction;
}

/* Returns false if the frame is not in a call. */
static bool pass_call(struct cursor *cursor, bool has_called_python)
{
    uint8_t opcode = next_instruction(cursor).opcode;
    if (has_called_python && cursor->reader->layout->frame.skips_call_cache)
        return true;
    if (!is_among(cursor->opcodes->call, opcode))
        return is_among(cursor->opcodes->call_without_cache, opcode);
    cursor->at += cursor->opcodes->call_cache_units * sizeof(uint16_t);
    return true;
}

static bool read_name(const struct cursor *cursor, unsigned list, uint32_t index, char *name)
{
    const struct tl_cpython_reader *reader = cursor->reader;
    uintptr_t tuple = tl_cpython_word(reader, cursor->code + list);
    uintptr_t item = tuple + TL_CPYTHON_TUPLE_ITEMS + index * sizeof tuple;
    return index < tl_cpython_word(reader, tuple + TL_CPYTHON_OBJECT_SIZE) &&
           tl_cpython_read_text(reader, tl_cpython_word(reader, item), name, MAX_NAME_BYTES);
}

/* An attribute of `self` belongs to the class of the method. */
static bool read_attribute(struct cursor *cursor, unsigned list, uint32_t index,
                           const struct tl_cpython_place *place, struct variable *variable)
{
    struct instruction store = next_instruction(cursor);
    if (!is_among(cursor->opcodes->store_attribute, store.opcode) ||
        !read_name(cursor, list, index, variable->owner))
        return false;
    const char *dot = strrchr(place->function, '.');
    if (dot && (strcmp(variable->owner, "self") == 0 || strcmp(variable->owner, "cls") == 0))
        *(char *)mempcpy(variable->owner, place->function, dot - place->function) = '\0';
    return read_name(cursor, TL_CPYTHON_CODE_NAMES, store.argument, variable->name);
}

static bool read_target(struct cursor *cursor, const struct tl_cpython_place *place,
                        struct variable *variable)
{
    const struct tl_cpython_opcodes *opcodes = cursor->opcodes;
    struct instruction first = next_instruction(cursor);
    if (is_among(opcodes->load_local, first.opcode))
        return read_attribute(cursor, TL_CPYTHON_CODE_LOCAL_NAMES, first.argument, place, variable);
    if (is_among(opcodes->load_name, first.opcode))
        return read_attribute(cursor, TL_CPYTHON_CODE_NAMES, first.argument, place, variable);

    if (strstr(place->function, "<module>") || is_among(opcodes->store_global, first.opcode))
        tl_cpython_name_module(place->file, variable->owner, sizeof variable->owner);
    else
        memcpy(variable->owner, place->function, sizeof variable->owner);
    if (is_among(opcodes->store_global, first.opcode) ||
        is_among(opcodes->store_name, first.opcode))
        return read_name(cursor, TL_CPYTHON_CODE_NAMES, first.argument, variable->name);
    if (is_among(opcodes->store_local_pair, first.opcode))
        return read_name(cursor, TL_CPYTHON_CODE_LOCAL_NAMES, first.argument >> 4, variable->name);
    return is_among(opcodes->store_local, first.opcode) &&
           read_name(cursor, TL_CPYTHON_CODE_LOCAL_NAMES, first.argument, variable->name);
}

/* Puts "part." before a name, if that leaves it short enough. */
static void prepend(char name[static MAX_NAME_BYTES], const char *part)
{
    size_t length = strlen(name), added = strlen(part) + (length > 0);
    if (!*part || length + added >= MAX_NAME_BYTES)
        return;
    memmove(name + added, name, length + 1);
    memset(name, '.', added);
    memcpy(name, part, added - (length > 0));
}

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static bool is_standard_constructor(const struct tl_cpython_place *place)
{
    return place->record.origin == TL_ORIGIN_RUNTIME &&
           (ends_with(place->function, ".__init__") || strcmp(place->function, "RLock") == 0);
}

const char *tl_python_name_result(void)
{
    static struct tl_cpython_place place;
    static struct variable variable, found;
    static char name[MAX_NAME_BYTES];
    const struct tl_cpython_reader reader = tl_python_reader();
    struct tl_cpython_walk walk = tl_python_walk_begin(&reader);
    struct tl_cpython_frame frame;
    bool has_called_python = false;

    *name = *found.owner = '\0';
    for (unsigned i = 0; i <= MAX_CONSTRUCTORS && tl_cpython_walk_next(&reader, &walk, &frame);
         i++, has_called_python = !frame.entry) {
        struct cursor cursor = {&reader, &reader.layout->opcodes, frame.code, frame.instruction};
        if (!tl_cpython_describe(&reader, &frame, &place))
            continue;
        bool goes_on = is_standard_constructor(&place);
        /* To its user, a Condition or an Event is its lock. */
        if (goes_on && ends_with(place.file, "/threading.py"))
            continue;
        if (!pass_call(&cursor, has_called_python) || !read_target(&cursor, &place, &variable))
            break;
        found = variable;
        prepend(name, found.name);
        if (!goes_on)
            break;
    }
    prepend(name, found.owner);
    return *name ? name : NULL;
}
