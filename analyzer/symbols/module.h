/* One build of an ELF file, and the names found in it so far. */
#pragma once

#include "types.h"

/* Inlining deeper than this is cut at its inner end. */
#define TL_MAX_INLINE_DEPTH 64

struct tl_code {
    uint64_t offset;    /* the key */
    uint64_t tail_call; /* the offset at which the function called from here jumps on; or 0 */
    bool checked;       /* against the files, or there is no need */
    bool guessed;       /* no file was found, so it is not worth storing */
    uint32_t depth;
    struct tl_frame frames[];
};

struct tl_datum {
    uint64_t offset; /* the key */
    bool checked;
    struct tl_variable variable;
};

struct tl_symbol_module {
    const char *path, *name;
    const char *build_id; /* or NULL */
    bool system, runtime;
    GHashTable *code; /* struct tl_code */
    GHashTable *data; /* struct tl_datum */
    bool searched;
    struct tl_binary *binary;     /* NULL until searched for, and where nothing was found */
    struct tl_perf_map *perf_map; /* likewise, for a process's generated code */
};

struct tl_symbols {
    struct tl_symbol_options options;
    struct tl_finder *finder;
    GStringChunk *texts;
    GPtrArray *modules;    /* struct tl_symbol_module, in order of appearance */
    GHashTable *by_key;    /* "BUILD-ID NAME" or " PATH" to struct tl_symbol_module */
    GHashTable *frames;    /* of other languages: struct tl_frame, by id */
    GHashTable *processes; /* pid to a GArray of its mapped modules */
};

struct tl_symbol_module *tl_module_intern(struct tl_symbols *symbols, const char *path,
                                          const char *build_id);
void tl_module_destroy(struct tl_symbol_module *module);

/* Takes `function`, `file`, `line`, `named` and `idling` from the frames, and copies the text. */
struct tl_code *tl_module_put_code(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                   uint64_t offset, const struct tl_frame *frames, uint32_t depth);
struct tl_datum *tl_module_put_datum(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                     uint64_t offset, struct tl_variable variable);

const struct tl_code *tl_module_code(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                     uint64_t offset);
/* By the process's perf map, which stands for a module. NULL where that has no name for it. */
const struct tl_code *tl_module_generated_code(struct tl_symbols *symbols, int32_t pid,
                                               uint64_t address);
struct tl_variable tl_module_variable(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                      uint64_t offset);
