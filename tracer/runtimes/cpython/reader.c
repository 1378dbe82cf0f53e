#include "reader.h"

#include <string.h>

/* No real code object is this large, so a greater size is a torn read. */
#define MAX_TABLE_BYTES (16 << 20)
#define CODE_UNIT_BYTES 2

/* The bit fields of a string's state. */
#define STATE_WIDTH(state) ((state) >> 2 & 7)
#define STATE_COMPACT 0x20
#define STATE_ASCII 0x40

static size_t encode_utf8(uint32_t character, char bytes[static 4])
{
    static const uint8_t marks[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t count = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = count - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(marks[count] | character);
    return count;
}

bool tl_cpython_read_text(const struct tl_cpython_reader *reader, uintptr_t object, char *text,
                          size_t size)
{
    size_t length = tl_cpython_word(reader, object + TL_CPYTHON_OBJECT_SIZE);
    uint8_t state = tl_cpython_byte(reader, object + TL_CPYTHON_TEXT_STATE);
    size_t width = STATE_WIDTH(state), start = size - 1;
    if (!(state & STATE_COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    uintptr_t characters =
        object + (state & STATE_ASCII ? reader->layout->text.ascii : reader->layout->text.other);

    text[start] = '\0';
    for (size_t i = length; i-- > 0;) {
        uint32_t character = 0;
        char bytes[4];
        if (!reader->read(reader->context, characters + i * width, &character, width))
            return false;
        size_t count = encode_utf8(character, bytes);
        if (count > start)
            break;
        start -= count;
        memcpy(text + start, bytes, count);
    }
    memmove(text, text + start, size - start);
    return true;
}

/* The table of locations is a list of entries, each of which starts with the only byte that has
 * its top bit set. That byte holds a form, and how many code units the entry covers. */
#define ENTRY_START 0x80
#define ENTRY_FORM(byte) ((byte) >> 3 & 15)
#define ENTRY_UNITS(byte) (((byte)&7) + 1)

enum location_form {
    FORM_SAME_LINE = 10, /* the next two add 1 and 2; all before it keep the line too */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LOCATION = 15,
};

/* Six bits a byte, least first. The lowest bit of the whole is the sign. */
static int32_t read_signed_varint(const struct tl_cpython_reader *reader, uintptr_t at)
{
    uint32_t value = 0;
    uint8_t byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 30; shift += 6) {
        byte = tl_cpython_byte(reader, at++);
        value |= (uint32_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* An instruction with no line of its own gets that of the one before. */
static uint32_t find_line(const struct tl_cpython_reader *reader, uintptr_t code, intptr_t unit)
{
    uint32_t line = 0;
    reader->read(reader->context, code + reader->layout->code.first_line, &line, sizeof line);
    uintptr_t table = tl_cpython_word(reader, code + TL_CPYTHON_CODE_LINES);
    size_t size = tl_cpython_word(reader, table + TL_CPYTHON_OBJECT_SIZE);

    for (size_t i = 0; i < size && size < MAX_TABLE_BYTES && unit >= 0; i++) {
        uintptr_t at = table + TL_CPYTHON_BYTES_DATA + i;
        uint8_t byte;
        if (!reader->read(reader->context, at, &byte, sizeof byte))
            return 0;
        if (!(byte & ENTRY_START))
            continue;
        unsigned form = ENTRY_FORM(byte);
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_signed_varint(reader, at + 1);
        else if (form > FORM_SAME_LINE && form != FORM_NO_LOCATION)
            line += form - FORM_SAME_LINE;
        unit -= ENTRY_UNITS(byte);
    }
    return line;
}

static enum tl_frame_origin origin_of(const char *file)
{
    if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/"))
        return TL_ORIGIN_PACKAGE;
    if (strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.") ||
        strncmp(file, "<frozen ", strlen("<frozen ")) == 0)
        return TL_ORIGIN_RUNTIME;
    return TL_ORIGIN_PROGRAM;
}

/* Top-level code is "<module>" in every file, and tables go by function: so "shop.<module>". */
static void qualify_top_level(struct tl_cpython_place *place)
{
    static const char top_level[] = "<module>";
    if (strcmp(place->function, top_level) != 0)
        return;
    size_t length = tl_cpython_name_module(place->file, place->function,
                                           sizeof place->function - sizeof top_level);
    if (length > 0)
        place->function[length++] = '.';
    memcpy(place->function + length, top_level, sizeof top_level);
}

size_t tl_cpython_name_module(const char *file, char *name, size_t size)
{
    const char *end = strrchr(file, '.'), *start = strrchr(file, '/');
    start = start ? start + 1 : file;
    if (start > file && (strcmp(start, "__init__.py") == 0 || strcmp(start, "__main__.py") == 0)) {
        end = start - 1;
        for (start = end; start > file && start[-1] != '/';)
            start--;
    }
    size_t length = *start == '<' ? 0 : end && end >= start ? (size_t)(end - start) : strlen(start);
    length = length < size ? length : size - 1;
    *(char *)mempcpy(name, start, length) = '\0';
    return length;
}

bool tl_cpython_describe(const struct tl_cpython_reader *reader,
                         const struct tl_cpython_frame *frame, struct tl_cpython_place *place)
{
    uintptr_t code = frame->code;
    if (tl_cpython_word(reader, code + TL_CPYTHON_OBJECT_TYPE) != reader->code_type)
        return false;
    /* It is -1 in a frame that has not begun. */
    intptr_t unit =
        (intptr_t)(frame->instruction - code - reader->layout->code.instructions) / CODE_UNIT_BYTES;
    if (unit < -1 || unit >= (intptr_t)tl_cpython_word(reader, code + TL_CPYTHON_OBJECT_SIZE) ||
        !tl_cpython_read_text(reader, tl_cpython_word(reader, code + TL_CPYTHON_CODE_FUNCTION),
                              place->function, sizeof place->function) ||
        !tl_cpython_read_text(reader, tl_cpython_word(reader, code + TL_CPYTHON_CODE_FILE),
                              place->file, sizeof place->file) ||
        strcmp(place->file, "__init__") == 0)
        return false;
    qualify_top_level(place);
    place->record = (struct tl_frame_record){
        .origin = origin_of(place->file),
        .line = find_line(reader, code, unit),
        .language = "python",
        .function = place->function,
        .file = place->file,
    };
    return true;
}
