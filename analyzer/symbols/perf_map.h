/*
 * The file in which a JIT compiler names its code for perf: a line "START SIZE NAME" for each
 * piece, with the numbers in hexadecimal.
 */
#pragma once

#include <threadlane/analyzer/event.h>

#include <glib.h>

struct tl_perf_map;

/* Lines that make no sense are passed over. */
struct tl_perf_map *tl_perf_map_parse(const char *text, size_t size);
void tl_perf_map_destroy(struct tl_perf_map *map);

/* NULL unless the file is a trusted user's, and was last written between those two stamps. */
struct tl_perf_map *tl_perf_map_open(const char *path, int32_t pid, int64_t from_ns, int64_t to_ns);

/*
 * Sets `function`, `file`, `line` and `named`, with text that lasts until the next call. Where code
 * has replaced other code, the later line counts.
 */
bool tl_perf_map_describe(struct tl_perf_map *map, uint64_t address, struct tl_frame *frame);
