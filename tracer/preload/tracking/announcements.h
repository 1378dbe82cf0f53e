/* Writes a `module` event for each ELF file, before the first stack or object that lies in it. */
#pragma once

#include "tracer/preload/base/modules.h"

void tl_modules_announce(uintptr_t address) TL_CORE_API(tl_modules_announce);

/* Call after dlclose(). `forget_objects` gets the range of each module that is gone. */
void tl_modules_forget_unloaded(void (*forget_objects)(struct tl_code_range));
