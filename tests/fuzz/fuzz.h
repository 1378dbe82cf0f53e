/* Each fuzz_*.c is a libFuzzer target for one parser; scripts/fuzz builds and runs them. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
