/* What the program's file tells about how far it can be recorded. */
#pragma once

#include <stdbool.h>

struct tl_executable {
    /* Why wrappers will see nothing of it, to follow "because"; or NULL. */
    const char *obstacle;
    bool refuses_preload;  /* it would fail, or complain, if asked to load them */
    bool gains_privileges; /* by its set-id bits or its capabilities */
    bool is_go, is_python;
};

/* Looks along PATH as an exec would, and at the interpreter of a script. */
struct tl_executable tl_executable_inspect(const char *program);
