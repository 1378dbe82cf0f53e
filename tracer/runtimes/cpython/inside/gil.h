/* The main interpreter's GIL as one lock, in place of the mutexes and conditions that make it. */
#pragma once

#include "python.h"

extern const struct tl_import tl_gil_imports[];
