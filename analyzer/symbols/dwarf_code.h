/* Functions, inlined calls and source lines, from DWARF. */
#pragma once

#include <threadlane/analyzer/event.h>

#include "dwarf_index.h"

/*
 * Fills in `function`, `named`, `file` and `line` of at least one frame, innermost first, and
 * returns how many. `symbol` is the linker's name for the outermost, or NULL. Text goes to `texts`.
 */
uint32_t tl_dwarf_describe(struct tl_dwarf_index *index, uint64_t address, const char *symbol,
                           GStringChunk *texts, struct tl_frame *frames, uint32_t room);
