/* The DWARF expressions of unwind tables, which libdw parses and leaves to its caller to run. */
#pragma once

#include "snapshot.h"

#include <elfutils/libdw.h>

struct tl_expression_inputs {
    const struct tl_snapshot *snapshot;
    const struct tl_registers *registers;
    uint64_t cfa;
};

/* False if it needs something unknown, or an operation that compilers do not use there. */
bool tl_expression_run(const struct tl_expression_inputs *inputs, const Dwarf_Op *operations,
                       size_t count, uint64_t *result);
