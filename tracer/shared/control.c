/* Both sides compile this file. */
#include "control.h"

#include <fnmatch.h>
#include <string.h>

uint64_t tl_control_command(struct tl_control *control, _Atomic uint64_t *latest, bool pauses)
{
    uint64_t command = ++control->generation << 1 | pauses;
    uint64_t former = *latest;
    while (former < command && !atomic_compare_exchange_weak(latest, &former, command))
        continue;
    /* A thread may have seen the first increment before the command. */
    control->generation++;
    return command;
}

bool tl_programs_add(struct tl_programs *programs, const char *name)
{
    size_t length = strpbrk(name, "*?[") ? strlen(name) : strnlen(name, TL_KERNEL_NAME_BYTES);
    for (int i = 0; i < TL_MAX_CHOSEN_PROGRAMS && length <= TL_MAX_PROGRAM_GLOB_BYTES; i++) {
        if (!programs->globs[i][0]) {
            memcpy(programs->globs[i], name, length);
            return true;
        }
    }
    return false;
}

bool tl_programs_include(const struct tl_programs *programs, const char *name)
{
    for (int i = 0; i < TL_MAX_CHOSEN_PROGRAMS && programs->globs[i][0]; i++) {
        char glob[sizeof programs->globs[i]] = "";
        memcpy(glob, programs->globs[i], sizeof glob - 1);
        if (fnmatch(glob, name, 0) == 0)
            return true;
    }
    return !programs->globs[0][0];
}
