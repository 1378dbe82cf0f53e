/* Makes linker names readable, and the same whatever the optimiser did. */
#pragma once

/* Demangles C++ and Rust, without parameters, hashes, versions or the suffixes of clones. */
char *tl_readable_name(const char *symbol);
