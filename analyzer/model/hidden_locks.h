/* Which hidden lock a stack has to do with. */
#pragma once

#include <threadlane/analyzer/hidden_locks.h>

struct tl_sighting {
    const struct tl_hidden_lock *row; /* or NULL */
    const char *function;             /* as the program's author knows it; interned by GLib */
    enum tl_lock_part part;
};

struct tl_sighting tl_catalogue_recognise(const struct tl_stack *stack);

const struct tl_hidden_lock *tl_catalogue_mmap_lock(void);
/* For the functions that no other row lists. Each counts as a lock of its own. */
const struct tl_hidden_lock *tl_catalogue_other_lock(void);
