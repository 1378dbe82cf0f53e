/*
 * Names for the addresses of traced processes. An address becomes an offset in a module, and the
 * module's stored names answer first. Its files are opened only for what they lack, and only if
 * they are provably the build that ran.
 */
#pragma once

#include "types.h"

struct tl_symbols;
struct tl_symbols *tl_symbols_create(const struct tl_symbol_options *options);
void tl_symbols_destroy(struct tl_symbols *symbols);

/* Takes in the text of symbols.json. After an error, what came before the fault is kept. */
bool tl_symbols_load(struct tl_symbols *symbols, const char *text, size_t size, GError **error);
bool tl_symbols_save(const struct tl_symbols *symbols, const char *path, GError **error);

/* struct tl_module_coverage, for the modules that hold a resolved address, by path. */
GArray *tl_symbols_coverage(const struct tl_symbols *symbols);

void tl_symbols_forget_process(struct tl_symbols *symbols, int32_t pid);
void tl_symbols_forget_processes(struct tl_symbols *symbols);
void tl_symbols_fork(struct tl_symbols *symbols, int32_t pid, int32_t parent_pid);
void tl_symbols_map(struct tl_symbols *symbols, int32_t pid, const struct tl_mapping *mapping);
bool tl_symbols_know_process(const struct tl_symbols *symbols, int32_t pid);

/* Another language's frame, which `id` stands for in any process from now on. */
void tl_symbols_define_frame(struct tl_symbols *symbols, uint64_t id, struct tl_frame frame);

/* Appends the struct tl_frame of a return address or of such an id, innermost first. Their text
 * lives on. */
void tl_symbols_add_frames(struct tl_symbols *symbols, int32_t pid, uint64_t return_address,
                           GArray *frames);
struct tl_variable tl_symbols_find_variable(struct tl_symbols *symbols, int32_t pid,
                                            uint64_t address);
