/*
 * Where each version of CPython keeps what a stack needs. The numbers are byte offsets in its
 * structures on a 64-bit machine, which do not change within a minor version.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TL_CPYTHON_VERSIONS "3.11 to 3.13"

/* The opcodes that tell which variable gets a call's result. Each text lists all forms of one. */
struct tl_cpython_opcodes {
    const char *call, *call_without_cache;
    const char *load_local, *load_name;
    const char *store_local, *store_name, *store_global, *store_attribute;
    const char *store_local_pair; /* the first local's index is the argument's high half */
    const char *extended_argument;
    uint8_t call_cache_units;
};

struct tl_cpython_layout {
    uint8_t minor_version;
    uint16_t main_interpreter; /* in _PyRuntime */
    uint16_t first_thread;     /* in PyInterpreterState */
    struct {
        uint8_t pthread, tid;
        uint8_t frame; /* the innermost frame, or the _PyCFrame that points to it */
    } thread;
    struct {
        uint8_t is_used, frame, previous;
    } cframe;
    struct {
        uint8_t code, previous;
        uint8_t is_entry; /* 0 where a frame that the C stack owns marks the entry instead */
        uint8_t owner;
        /* Whether the instruction of a frame that called Python code is the call's last cache unit.
         */
        uint8_t skips_call_cache;
    } frame;
    struct {
        uint8_t first_line, instructions;
    } code;
    struct {
        uint8_t ascii, other; /* the characters of a compact string */
    } text;
    struct tl_cpython_opcodes opcodes;
};

/* The offsets that all these versions share. */
enum {
    TL_CPYTHON_OBJECT_TYPE = 8,
    TL_CPYTHON_OBJECT_SIZE = 16,
    TL_CPYTHON_TUPLE_ITEMS = 24,
    TL_CPYTHON_BYTES_DATA = 32,
    TL_CPYTHON_TEXT_STATE = 32,
    TL_CPYTHON_TYPE_BASIC_SIZE = 32,
    TL_CPYTHON_TYPE_DEALLOCATE = 48,
    TL_CPYTHON_TYPE_METHODS = 232,
    TL_CPYTHON_TYPE_NEW = 312,
    TL_CPYTHON_THREAD_NEXT = 8,
    TL_CPYTHON_FRAME_INSTRUCTION = 56,
    TL_CPYTHON_FRAME_LOCALS = 72,
    TL_CPYTHON_CODE_NAMES = 32,
    TL_CPYTHON_CODE_LOCAL_NAMES = 96,
    TL_CPYTHON_CODE_FILE = 112,
    TL_CPYTHON_CODE_FUNCTION = 128,
    TL_CPYTHON_CODE_LINES = 136,
    TL_CPYTHON_OWNED_BY_C_STACK = 3,
};

/*
 * `version` is Py_Version. `code_bytes` is the word at TL_CPYTHON_TYPE_BASIC_SIZE in PyCode_Type,
 * which differs in a build with another object header, such as a free-threaded one. Returns NULL
 * for any version or build that is not listed.
 */
const struct tl_cpython_layout *tl_cpython_find_layout(uint64_t version, uint64_t code_bytes);

/* Whether a file is named as one that holds the interpreter and nothing else. */
bool tl_is_cpython_file(const char *path);
