/* Sends one module's calls of library functions to other functions, ahead of the wrappers. */
#pragma once

#include <stdbool.h>

struct tl_import {
    const char *name; /* NULL ends the list */
    void *replacement;
};

/*
 * Rewrites the global offset table of the module that holds `address`. No other thread may be in
 * that module. Returns false, having changed nothing, if the table cannot be written.
 */
bool tl_imports_redirect(const void *address, const struct tl_import *imports);
